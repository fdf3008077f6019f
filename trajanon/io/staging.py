"""Making a folder appear whole or not at all.

It is built in a hidden folder beside its place, which only its owner can enter, and then renamed.
A lock marks that folder as in use, so a later run can clear away what a killed one left.
"""

import ctypes
import glob
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from trajanon.errors import OutputError, TrajanonError

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


@contextmanager
def staged_folder(target: Path, replace: bool) -> Iterator[Path]:
    """An empty folder that takes the place of `target` if the block ends without an error."""
    target = target.resolve()
    prefix = f".{target.name}.partial-"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        for leftover in target.parent.glob(glob.escape(prefix) + "*"):
            _clear_if_abandoned(leftover, target)
        work = Path(tempfile.mkdtemp(prefix=prefix, dir=target.parent))
        try:
            with FileLock(work / "lock"):
                (work / "new").mkdir()
                yield work / "new"
                _flush(work / "new")
                _put_in_place(work, target, replace)
        finally:
            _clear(work, target)
    except OSError as error:
        if isinstance(error, TrajanonError):
            raise
        raise OutputError(
            f"{target} could not be written ({error.strerror or error}), and nothing there has "
            "changed. Free some space, or choose a folder that you may write to."
        ) from error


def _put_in_place(work: Path, target: Path, replace: bool) -> None:
    if replace and target.exists():
        if _exchange(work / "new", target):
            return
        target.rename(work / "old")
    (work / "new").rename(target)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step, where the system can."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    names = (_AT_FDCWD, os.fsencode(first), _AT_FDCWD, os.fsencode(second))
    return rename is not None and rename(*names, _RENAME_EXCHANGE) == 0


def _flush(folder: Path) -> None:
    """Without this, a power cut could leave the new name on files that were never stored."""
    for path in folder.rglob("*"):
        if path.is_file():
            with path.open("r+b") as file:
                os.fsync(file.fileno())


def _clear_if_abandoned(work: Path, target: Path) -> None:
    # A run takes its lock before it makes "new", so a folder without one may be just starting.
    with suppress(OSError):
        if (work / "new").exists() or (work / "old").exists():
            with FileLock(work / "lock", timeout=0):
                pass
            _clear(work, target)


def _clear(work: Path, target: Path) -> None:
    if (work / "old").exists() and not target.exists():
        (work / "old").rename(target)
    shutil.rmtree(work, ignore_errors=True)
