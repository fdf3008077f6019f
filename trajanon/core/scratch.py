"""A temporary folder for personal data: what does not fit in memory, or a copy of an input."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from trajanon.core.errors import OutputError

_PREFIX = "trajanon-spill-"


@contextmanager
def scratch_folder(parent: str | None) -> Iterator[Path]:
    """Only its owner can enter it. It is removed at the end, or by the next run after a kill."""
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
    # A run takes its lock before it makes "data", so a folder without one may be just starting.
    with suppress(OSError):
        if not folder.is_symlink() and folder.stat().st_uid == owner and (folder / "data").exists():
            with FileLock(folder / "lock", timeout=0):
                pass
            shutil.rmtree(folder, ignore_errors=True)
