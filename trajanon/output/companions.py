"""Files that go beside a result, under names that the user did not give."""

import os
from collections.abc import Iterable
from pathlib import Path

from trajanon.core.errors import InputError
from trajanon.output.private_files import check_file

_BYTES_TO_TELL = 1 << 16


def start_of(path: Path) -> str:
    """Enough of a file to tell who wrote it. Nothing, if it is no ordinary file."""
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
    """`overwrite` is consent for the named file, and for what trajanon wrote beside it."""
    check_file(path, overwrite, inputs)
    if os.path.lexists(path) and not is_ours:
        raise InputError(
            f"{path} was not written by trajanon, and `overwrite=True` would replace it. Move it "
            "away, or give the output another name."
        )
