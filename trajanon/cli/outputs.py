"""The files that a command writes. Where a flag names none, nothing is written."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from trajanon.cli.options import OutputFile
from trajanon.core.errors import InputError


def input_files() -> list[object]:
    """Whatever an argument names, or a flag that takes a file to read."""
    context = click.get_current_context()
    read = (
        p
        for p in context.command.params
        if isinstance(p, click.Argument) or p.metavar in ("FILE", "FOLDER")
    )
    return [*context.params.get("inputs", ()), *(context.params[str(each.name)] for each in read)]


def check_named() -> None:
    """Before the work, so that none is done in vain and no input is replaced."""
    context = click.get_current_context()
    named = [each for each in context.command.params if isinstance(each, OutputFile)]
    check(*((context.params[str(each.name)], each.kind) for each in named))


def check(*files: tuple[Path | None, str]) -> None:
    paths = [(path, kind) for path, kind in files if path is not None]
    if len({path.resolve() for path, _ in paths}) < len(paths):
        raise InputError("Two results have the same name. Give each its own.")
    for path, kind in paths:
        from trajanon.output.files import check_file, check_name

        check_name(path, kind)
        check_file(path, click.get_current_context().params["overwrite"], input_files())


def save(path: Path | None, frame: Any, private: bool = True) -> None:
    if path is not None:
        from trajanon.output.table_files import write_frame

        write_frame(path, frame, private)


def save_plot(path: Path | None, draw: Callable[[], Any]) -> None:
    if path is not None:
        from trajanon.reports import plots

        plots.save_plot(draw(), path, dpi=150, private=True)
