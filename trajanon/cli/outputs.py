"""The files that a command writes. It is imported only when a command runs."""

from pathlib import Path

import click

from trajanon.core.errors import InputError
from trajanon.output.private_files import check_file, check_table_name
from trajanon.output.table_files import check_layer_name, write_csv_frame, write_frame
from trajanon.reports.plots import check_plot_name, save_privately

__all__ = ["check", "input_files", "save_privately", "write_csv_frame", "write_frame"]

_READ = (
    "source register file zones hierarchies original key_file within addresses ledger model plan "
    "targets_file"
)


def input_files() -> list[object]:
    flags = click.get_current_context().params
    return [*flags.get("inputs", ()), *map(flags.get, _READ.split())]


def check(
    *others: Path | None, table: Path | None = None, layer: Path | None = None,
    plot: Path | None = None,
) -> None:  # fmt: skip
    """Before the work, so that none is done in vain and no input is replaced."""
    for path, check_name in (
        (table, check_table_name),
        (layer, check_layer_name),
        (plot, check_plot_name),
    ):
        if path is not None:
            check_name(path)
    paths = [path for path in (table, layer, plot, *others) if path is not None]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("Two results have the same name. Give each its own.")
    for path in paths:
        check_file(path, click.get_current_context().params["overwrite"], input_files())
