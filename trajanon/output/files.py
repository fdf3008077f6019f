"""Checking an output path before the work starts, and writing the file whole or not at all."""

import glob
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from trajanon.core.errors import InputError
from trajanon.core.sqlite_files import read_only
from trajanon.output.staging import check_writable, staged

LAYER_ENDINGS = (".gpkg", ".geojson", ".parquet")
_ENDINGS = {
    "table": (".csv", ".txt", ""),
    "layer": (".csv", *LAYER_ENDINGS),
    "table or layer": (".csv", *LAYER_ENDINGS, ".txt", ""),
    "plot": (".png", ".svg", ".pdf"),
}
_BYTES_TO_TELL = 1 << 16


def is_release(folder: Path) -> bool:
    return any(os.path.isfile(at / "release.json") for at in (folder, folder / "public"))  # noqa: PTH113


def check_file(path: Path, overwrite: bool, inputs: Iterable[object] = ()) -> None:
    """Raise an error if writing to `path` would fail, or destroy something without consent."""
    folder = Path(os.path.realpath(path)).parent
    in_whole = any(is_release(at) and (at / "private").is_dir() for at in (folder, folder.parent))
    if in_whole or (is_release(folder) and not (folder / "public").is_dir()):
        raise InputError(f"{path} lies within a release. Name a file outside it.")
    # os.path is used because pathlib raises an error on a name that is too long.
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
        with read_only(path) as database:
            return int(database.execute("SELECT count(*) FROM gpkg_contents").fetchone()[0])
    except sqlite3.Error:
        return 0


def check_name(path: Path, kind: str) -> None:
    """Raise an error if the extension of `path` does not suit `kind`.

    `kind` is "table" for CSV, "layer" for a table that may have geometry, "table or layer", or
    "plot".
    """
    endings = _ENDINGS.get(kind)
    if endings and path.suffix.lower() not in endings:
        allowed = ".csv" if kind == "table" else ", ".join(endings[:4])
        what = "plot" if kind == "plot" else "CSV file" if kind == "table" else "table"
        raise InputError(f"{path} has the wrong ending for a {what}. End its name with {allowed}.")


@contextmanager
def staged_file(path: Path, private: bool = True, replace: bool = True) -> Iterator[Path]:
    """Yield a temporary path to write to. The file replaces `path` if no error occurs."""
    with staged(path, replace, private) as file:
        yield file
        if not file.is_file():
            raise OSError("nothing was written")
        if private:
            file.chmod(0o600)


def start_of(path: Path) -> str:
    """The start of a file, enough to tell what wrote it. Empty if it is not a regular file."""
    try:
        if path.is_symlink() or not path.is_file():
            return ""
        with path.open("rb") as file:
            return file.read(_BYTES_TO_TELL).decode(errors="replace")
    except OSError:
        return ""


def check_companion(
    path: Path, is_ours: bool, overwrite: bool, inputs: Iterable[object] = ()
) -> None:
    """Check the path of a file that is written beside the output that the user named.

    `overwrite` allows replacing it only if trajanon wrote it.
    """
    check_file(path, overwrite, inputs)
    if os.path.lexists(path) and not is_ours:
        raise InputError(
            f"{path} was not written by trajanon, and `overwrite=True` would replace it. Move it "
            "away, or give the output another name."
        )
