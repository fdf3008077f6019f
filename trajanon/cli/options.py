"""Arguments and flags. Most are made from the declarations in `core.parameters`."""

import datetime
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from trajanon.cli.console import BAD_INPUT, fail
from trajanon.core import parameters as p
from trajanon.core.errors import InputError
from trajanon.core.parameters.declaration import Parameter

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class OutputFile(click.Option):
    """Its `kind` says which endings it may have: "table", "layer", "plot" or "any"."""

    def __init__(self, *names: Any, kind: str, **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.kind = kind


def output(kind: str, help: str, required: bool = True, flag: str = "") -> Decorator:
    """A file that is checked before the work. With no `kind`, the command checks it itself."""
    names, checked = [flag] if flag else ["-o", "--output"], {"cls": OutputFile, "kind": kind}
    settings: dict[str, Any] = checked if kind else {}
    return click.option(*names, type=PATH, required=required, help=help, **settings)


PATH = click.Path(path_type=Path)
FOLDER: Decorator = click.argument("folder", metavar="DIR", type=PATH)
INPUTS: Decorator = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
SOURCE: Decorator = click.argument("source", metavar="INPUT")
JSON: Decorator = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
LAYER_HELP = "A .csv, .gpkg, .geojson or .parquet to write."
CSV, LAYER = output("table", "The CSV file to write."), output("layer", LAYER_HELP)
PLOT = output("plot", "A plot to write: .png, .svg or .pdf.", required=False, flag="--plot")

Flags = tuple[Decorator | Parameter[Any], ...]
OF_TRIPS: Flags = (INPUTS, *p.READING, *p.SELECTING, *p.CLEANING, *p.RUNNING)
OF_PEOPLE: Flags = (INPUTS, *p.READING, p.PLACE_COLUMN, *p.SELECTING, *p.CLEANING, *p.RUNNING)
OF_A_TABLE: Flags = (SOURCE, *p.READING_FILE)


class _Declared(click.Option):
    def __init__(self, *names: Any, declared: Parameter[Any], **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.declared = declared


def option_for(parameter: Parameter[Any]) -> Decorator:
    flag, name = parameter.flag, parameter.name
    about: dict[str, Any] = {"cls": _Declared, "declared": parameter, "help": parameter.help}
    if parameter.kind is bool:
        flags = f"{flag}/--no-{flag[2:]}" if parameter.default else flag
        return click.option(flags, name, is_flag=True, default=parameter.default, **about)

    def check(_context: click.Context, _option: click.Parameter, value: Any) -> Any:
        try:
            return parameter.check(value)
        except InputError as error:
            fail(str(error), BAD_INPUT)

    # To click, a default of None is a value, and a required flag would no longer be missed.
    default = {} if parameter.default is None else {"default": parameter.default}
    kind: Any = parameter.kind if parameter.kind in (int, float) else str
    metavar = {datetime.date: "YYYY-MM-DD", object: "FILE"}.get(parameter.kind)
    if parameter.many:
        kind, metavar = str, f"{parameter.unit.upper() or 'LIST'}{',...' * bool(parameter.unit)}"
        default = {key: ",".join(map(str, values)) for key, values in default.items()}
    elif parameter.name == "hierarchies":
        metavar = "FOLDER"
    elif parameter.choices:
        kind = click.Choice(parameter.choices)
    return click.option(
        flag,
        name,
        type=kind,
        required=parameter.required,
        show_default=bool(default),
        metavar=(not parameter.many and parameter.unit.upper()) or metavar,
        callback=check,
        **about,
        **default,
    )
