"""The commands and their parameters as data, from which the QGIS plugin makes its dialogs.

python -m trajanon.cli.catalogue > qgis_plugin/trajanon_qgis/catalogue.json
"""

import json
import math
from typing import Any

import click

from trajanon.cli import main
from trajanon.io.detection import names


def commands_of(group: click.Group) -> dict[str, click.Command]:
    """By the words that run them."""
    found: dict[str, click.Command] = {}
    for name, command in group.commands.items():
        inner = commands_of(command) if isinstance(command, click.Group) else {"": command}
        found |= {f"{name} {words}".strip(): each for words, each in inner.items()}
    return found


def _describe(option: click.Option) -> dict[str, Any]:
    declared = getattr(option, "declared", None)
    if declared is None:
        about = {"kind": "path", "flag": option.opts[-1], "required": option.required}
        return {"name": option.name, **about}
    about = {
        **vars(declared),
        "kind": declared.kind.__name__,
        "flag": (option.secondary_opts or option.opts)[0],
    }
    unset = (None, "", (), math.inf, -math.inf)
    return {
        key: value
        for key, value in about.items()
        if value not in unset and (value is not False or key == "default")
    }


def catalogue() -> str:
    """JSON, with a line for each distinct parameter and for each command."""
    parameters: dict[str, Any] = {}
    commands: dict[str, list[str]] = {}
    for words, command in commands_of(main).items():
        commands[words] = []
        for option in command.params:
            if isinstance(option, click.Option) and option.name != "as_json" and not option.hidden:
                about = _describe(option)
                key = next((k for k, known in parameters.items() if known == about), None)
                key = key or f"{about['name']}{f' of {words}' * (about['name'] in parameters)}"
                parameters[key] = about
                commands[words].append(key)
    # A guess is passed on as the user's own choice, so it must be beyond all doubt.
    people = tuple(name for name in names.HUMAN if name.endswith("id"))
    guesses = {"user_column": people, "trip_column": names.TRIP}
    guesses["time_column"] = (*names.TIME, *names.DATE, *names.START)
    parts = [
        f'"{part}": {{\n' + ",\n".join(f'"{k}": {json.dumps(v)}' for k, v in items.items()) + "\n}"
        for part, items in (("parameters", parameters), ("commands", commands), ("names", guesses))
    ]
    return "{\n" + ",\n".join(parts) + "\n}"


if __name__ == "__main__":
    print(catalogue())
