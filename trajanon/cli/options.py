"""Flags, made from the declarations in `trajanon.core.parameters`."""

import datetime
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

import trajanon as ta
from trajanon.cli.console import BAD_INPUT, fail
from trajanon.core import parameters as p
from trajanon.core.errors import InputError
from trajanon.core.parameters import Parameter

_Result = TypeVar("_Result")
_Command = Callable[..., Any]
_Decorator = Callable[[_Command], _Command]

PATH = click.Path(path_type=Path)

inputs_argument = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
source_argument = click.argument("source", metavar="INPUT")
plot_option = click.option("--plot", type=PATH, help="A plot to write: .png, .svg or .pdf.")


class _Declared(click.Option):
    def __init__(self, *names: Any, declared: Parameter[Any], **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.declared = declared


def options(*parameters: Parameter[Any]) -> _Decorator:
    def decorate(command: _Command) -> _Command:
        for parameter in reversed(parameters):
            command = _option(parameter)(command)
        return command

    return decorate


def output_option(help: str, required: bool = True) -> _Decorator:
    return click.option("-o", "--output", type=PATH, required=required, help=help)


layer_output: _Decorator = output_option("A .csv, .gpkg, .geojson or .parquet to write.")
csv_output: _Decorator = output_option("The CSV file to write.")
reading_options: _Decorator = options(
    *p.READING, p.PLACE_COLUMN, *p.SELECTING, *p.CLEANING, *p.RUNNING
)


def call(function: Callable[..., _Result], *arguments: Any, **instead: Any) -> _Result:
    """A public function, with each of its keywords taken from the command's flag of that name."""
    flags, declared = click.get_current_context().params, getattr(function, "declared", ())
    keywords = {each.name: flags[each.name] for each in declared if each.name in flags}
    return function(*arguments, **{**keywords, **instead})


def movement_input() -> "ta.Input":
    """The command's INPUT..., to be read as its flags say."""
    return call(ta.Input, list(click.get_current_context().params["inputs"]))


def table_input() -> "ta.Input":
    """The same for a table. Its person column is no matter of reading."""
    return call(ta.Input, click.get_current_context().params["source"], user_column=None)


def _option(parameter: Parameter[Any]) -> _Decorator:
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
        show_default=True,
        metavar=(not parameter.many and parameter.unit.upper()) or metavar,
        callback=check,
        **about,
        **default,
    )
