"""The hidden folder in which a result is built, beside its target. Only its owner can enter it.

A lock marks it as in use, so a later run can remove what a killed run left behind.
"""

import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

_NAME = re.compile(r"\.(?P<target>.+)\.partial-(?P<batch>\w+)", re.DOTALL)
_PARTS = {"lock", "new", "old", "placing"}
_SECONDS_TO_START = 3600
# Some network drives never refuse a lock to the process that holds it.
_held_here: set[str] = set()


@dataclass(frozen=True)
class Work:
    target: Path
    batch: str
    """An id that is shared by all results that appear together."""

    @property
    def folder(self) -> Path:
        return self.target.with_name(f".{self.target.name}.partial-{self.batch}")

    @property
    def new(self) -> Path:
        return self.folder / "new" / self.target.name

    @property
    def old(self) -> Path:
        """The path at which the previous result is kept until all the new ones are in place."""
        return self.folder / "old"

    @property
    def placing(self) -> Path:
        """A marker file that exists once all the batch's previous results have been moved away."""
        return self.folder / "placing"


def new_batch() -> str:
    return secrets.token_hex(4)


@contextmanager
def work_folder(target: Path, batch: str) -> Iterator[Work]:
    clear_abandoned(target.parent)
    work = Work(target, batch)
    work.folder.mkdir(0o700)
    try:
        _held_here.add(work.folder.name)
        with FileLock(work.folder / "lock"):
            try:
                work.new.parent.mkdir()
                yield work
            finally:
                with suppress(OSError):  # A later run tries again.
                    _settle(work, work.placing.exists())
    finally:
        _held_here.discard(work.folder.name)
        if not os.path.lexists(work.old):
            shutil.rmtree(work.folder, ignore_errors=True)


def clear_abandoned(folder: Path) -> None:
    """Clean up the work folders that killed runs left in `folder`, whatever their targets."""
    found: list[Work] = []
    with suppress(OSError), os.scandir(folder) as entries:
        names = (_NAME.fullmatch(entry.name) for entry in entries if entry.name not in _held_here)
        found = [Work(folder / name["target"], name["batch"]) for name in names if name]
    # One `placing` marker applies to its whole batch, so folders that have one are removed last.
    for work in sorted(found, key=_is_placing):
        with suppress(OSError, ValueError):
            if _is_ours(work) and (_has_started(work) or _never_will(work)):
                with FileLock(work.folder / "lock", timeout=0):
                    _settle(work, any(_is_placing(w) for w in found if w.batch == work.batch))
                shutil.rmtree(work.folder, ignore_errors=True)


def _is_placing(work: Work) -> bool:
    with suppress(OSError, ValueError):
        return work.placing.exists()
    return False


def _is_ours(work: Work) -> bool:
    if work.folder.is_symlink():
        return False
    if sys.platform != "win32" and work.folder.stat().st_uid != os.geteuid():
        return False
    # File managers add hidden files of their own.
    names = {path.name for path in work.folder.iterdir() if not path.name.startswith(".")}
    return all(name in _PARTS or name.startswith(work.target.name) for name in names)


def _has_started(work: Work) -> bool:
    """Whether the run that made this folder has taken its lock.

    A run takes its lock before it makes "new", so a folder without "new" may be just starting.
    """
    return work.new.parent.exists() or os.path.lexists(work.old)


def _never_will(work: Work) -> bool:
    found = work.folder.stat()
    is_private = sys.platform == "win32" or not found.st_mode & 0o077
    is_old = time.time() - found.st_mtime > _SECONDS_TO_START
    return is_private and is_old and len(work.batch) == len(new_batch())


def _settle(work: Work, is_placing: bool) -> None:
    """Move the new or the old result to a missing target, so a batch ends all new or all old."""
    due = work.new if is_placing else work.old
    if os.path.lexists(due) and not os.path.lexists(work.target):
        due.rename(work.target)
    if os.path.lexists(work.old):
        # Rename it before deleting it, so that a half-deleted result is never restored.
        work.new.parent.mkdir(exist_ok=True)
        work.old.rename(work.new.with_name(new_batch()))
    shutil.rmtree(work.new.parent, ignore_errors=True)
