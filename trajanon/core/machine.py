"""This machine's memory, and a scratch folder for what does not fit in it."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

import psutil
from filelock import FileLock

from trajanon.core.errors import InputError, OutputError

_UNITS = {"k": 1, "m": 2, "g": 3, "t": 4}
# Python and the libraries alone take about 400 MB.
_SMALLEST_LIMIT = 1_000_000_000
stated_limit: ContextVar[int | None] = ContextVar("memory_limit", default=None)
_PREFIX = "trajanon-spill-"


def parse_limit(text: str | None) -> int | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d+\.?\d*) ?([kmgt])(i?)b?", text.strip().lower())
    size = int(float(found[1]) * (1024 if found[3] else 1000) ** _UNITS[found[2]]) if found else 0
    if size < _SMALLEST_LIMIT:
        raise InputError(f'`memory_limit` is "{text}". Give 1GB or more, such as 8GB.')
    return size


def of_machine() -> int:
    """The memory of this machine in bytes, or the container's limit if that is lower."""
    sizes = [int(psutil.virtual_memory().total)]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            sizes.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return min(sizes)


@contextmanager
def scratch_folder(parent: str | None) -> Iterator[Path]:
    """A temporary folder that only its owner can enter.

    It is removed at the end of the block or, if the process is killed, by the next run.
    """
    base = Path(parent or tempfile.gettempdir())
    try:
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=base))
    except OSError as error:
        raise OutputError(
            f"No folder can be made in {base} ({error.strerror}). Set TMPDIR to one with space."
        ) from None
    try:
        with FileLock(folder / "lock"):
            (folder / "data").mkdir()
            for other in base.glob(f"{_PREFIX}*"):
                if other != folder:
                    _clear_if_abandoned(other, folder.stat().st_uid)
            yield folder / "data"
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _clear_if_abandoned(folder: Path, owner: int) -> None:
    # A run takes its lock before it makes "data", so a folder without "data" may be just starting.
    with suppress(OSError):
        if not folder.is_symlink() and folder.stat().st_uid == owner and (folder / "data").exists():
            with FileLock(folder / "lock", timeout=0):
                pass
            shutil.rmtree(folder, ignore_errors=True)
