"""Results that are personal data: readable by their owner only, and written whole or not at all."""

import glob
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import pyarrow as pa

from trajanon.core.errors import InputError
from trajanon.output.csv_writer import write_spreadsheet_csv
from trajanon.output.staging import check_writable, staged


def is_release(folder: Path) -> bool:
    return any(os.path.isfile(at / "release.json") for at in (folder, folder / "public"))  # noqa: PTH113


def check_file(path: Path, overwrite: bool, inputs: Iterable[object] = ()) -> None:
    """Refuse a place where writing would fail, or destroy anything that was not asked for."""
    folder = Path(os.path.realpath(path)).parent
    in_whole = any(is_release(at) and (at / "private").is_dir() for at in (folder, folder.parent))
    if in_whole or (is_release(folder) and not (folder / "public").is_dir()):
        raise InputError(f"{path} lies within a release. Name a file outside it.")
    # pathlib fails on a name that is too long.
    if os.path.exists(path) and not path.is_file():  # noqa: PTH110
        raise InputError(f"{path} is no ordinary file. Name a new file.")
    check_writable(path)
    if not path.exists():
        return
    named = [str(given) for given in inputs if isinstance(given, str | Path)]
    found = (at for name in named for at in (name, *glob.glob(name, recursive=True)))  # noqa: PTH207
    if any(path.resolve().is_relative_to(os.path.realpath(given)) for given in found):
        raise InputError(f"{path} is an input too. Name a new file.")
    if not overwrite:
        raise InputError(f"{path} already exists. Name a new file, or add `overwrite=True`.")
    if path.suffix.lower() == ".gpkg" and _count_layers(path) > 1:
        raise InputError(f"{path} holds several layers, which would all be lost. Name a new file.")


def _count_layers(path: Path) -> int:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            return int(database.execute("SELECT count(*) FROM gpkg_contents").fetchone()[0])
    except sqlite3.Error:
        return 0


def check_table_name(path: Path) -> None:
    if path.suffix.lower() not in ("", ".csv", ".txt"):
        raise InputError(f"{path} would hold a CSV table. End its name with .csv.")


@contextmanager
def staged_file(path: Path, private: bool = True, replace: bool = True) -> Iterator[Path]:
    """A file to write, which takes the place of `path` if all ends without an error."""
    with staged(path, replace, 0o700 if private else 0o777) as file:
        yield file
        if not file.is_file():
            raise OSError("nothing was written")
        if private:
            file.chmod(0o600)


def write_private_table(path: Path, table: pa.Table) -> None:
    with staged_file(path) as file:
        write_spreadsheet_csv(file, table)
