"""Flags, made from the declarations in `trajanon.core.parameters`."""

import datetime
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from trajanon.cli.console import BAD_INPUT, fail
from trajanon.core.errors import InputError
from trajanon.core.parameters import Parameter

_Command = TypeVar("_Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path)

inputs_argument = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
layer_output = click.option(
    "-o", "--output", type=PATH, required=True, help="A .csv, .gpkg, .geojson or .parquet to write."
)
plot_option = click.option("--plot", type=PATH, help="A plot to write: .png, .svg or .pdf.")


class _Declared(click.Option):
    def __init__(self, *names: Any, declared: Parameter[Any], **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.declared = declared


def options(*parameters: Parameter[Any]) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for parameter in reversed(parameters):
            command = _option(parameter)(command)
        return command

    return decorate


def _option(parameter: Parameter[Any]) -> Callable[[_Command], _Command]:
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
