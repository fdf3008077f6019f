"""Results that are personal data: readable by their owner only, and written whole or not at all."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from trajanon.errors import InputError, OutputError, TrajanonError
from trajanon.io.csv_writer import as_spreadsheet_text, write_csv


def check_file(path: Path, overwrite: bool, inputs: Iterable[object] = ()) -> None:
    """Refuse a place where writing would destroy anything that was not asked for."""
    if not os.path.exists(path):  # noqa: PTH110, as pathlib fails on a name that is too long
        return
    if not path.is_file():
        raise InputError(f"{path} is no ordinary file. Name a new file.")
    files = (str(given) for given in inputs if isinstance(given, str | Path))
    if any(os.path.exists(given) and path.samefile(given) for given in files):  # noqa: PTH110
        raise InputError(f"{path} is an input too. Name a new file.")
    if not overwrite:
        raise InputError(f"{path} already exists. Name a new file, or add --overwrite.")


@contextmanager
def private_file(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` if the block ends without an error."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{path.name}.partial-", dir=path.parent) as work:
            staged = Path(work, path.name)
            yield staged
            staged.chmod(0o600)
            with staged.open("r+b") as file:
                os.fsync(file.fileno())
            staged.replace(path)
    except OSError as error:
        if isinstance(error, TrajanonError):
            raise
        raise OutputError(
            f"{path} could not be written ({error.strerror or error}), and nothing there has "
            "changed. Free some space, or choose a place that you may write to."
        ) from error


def write_private_table(path: Path, table: pa.Table) -> None:
    columns = [
        as_spreadsheet_text(column) if column.type in (pa.string(), pa.large_string()) else column
        for column in table.columns
    ]
    with private_file(path) as staged:
        write_csv(staged, [pa.table(columns, table.column_names)])
