"""Making results appear whole and together, or not at all.

Each result is built in a work folder beside its target, and renamed when all are on the disk.
"""

import ctypes
import errno
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from trajanon.core.errors import OutputError, TrajanonError
from trajanon.output import windows
from trajanon.output.work_folders import Work, new_batch, work_folder

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


@dataclass
class _Batch:
    name: str = field(default_factory=new_batch)
    cleanup: ExitStack = field(default_factory=ExitStack)
    works: dict[Path, Work] = field(default_factory=dict)
    replaceable: set[Path] = field(default_factory=set)
    shared: set[Path] = field(default_factory=set)
    costs: list[str] = field(default_factory=list)


_batch: ContextVar[_Batch | None] = ContextVar("batch", default=None)


@contextmanager
def together() -> Iterator[_Batch]:
    """Make the files staged in this block appear together when the outermost such block ends.

    After an error, none of them appears.
    """
    if outer := _batch.get():
        yield outer
        return
    token = _batch.set(batch := _Batch())
    try:
        with batch.cleanup:
            yield batch
            _commit(batch)
            for place in filter(Path.exists, batch.shared):
                windows.inherit_rights(place)
    except BaseException as error:
        for cost in dict.fromkeys(batch.costs):
            if isinstance(error, TrajanonError):
                error.args = (f"{error} {cost}",)
            else:
                error.add_note(cost)
        raise
    finally:
        _batch.reset(token)


@contextmanager
def at_once() -> Iterator[None]:
    """Ignore any enclosing `together`: files staged here do not wait for it or fail with it."""
    token = _batch.set(None)
    try:
        yield
    finally:
        _batch.reset(token)


def tell_on_failure(cost: str) -> None:
    """If the enclosing `together` fails, add `cost` to the error: what could not be undone."""
    if batch := _batch.get():
        batch.costs.append(cost)


@contextmanager
def staged(target: Path, replace: bool = True, is_private: bool = False) -> Iterator[Path]:
    """Yield the path at which to build the replacement of `target`.

    If nothing is built there, `target` is removed.
    """
    with together() as batch, _writing(target):
        place = _place_of(target)
        missing = list(takewhile(lambda folder: not folder.exists(), place.parents))
        for folder in reversed(missing):
            batch.cleanup.callback(_remove_if_empty, folder)
        place.parent.mkdir(0o700 if is_private else 0o777, parents=True, exist_ok=True)
        work = batch.works.pop(place, None)
        work = work or batch.cleanup.enter_context(work_folder(place, batch.name))
        yield work.new
        flush(work.new)
        batch.works[place] = work
        if replace:
            batch.replaceable.add(place)
        if not is_private:
            batch.shared.add(place)


def staged_at(target: Path) -> Path:
    """The path at which the file that was just staged for `target` can be read."""
    batch = _batch.get()
    return target if batch is None else batch.works[_place_of(target)].new


def remove_with_the_rest(target: Path) -> None:
    with staged(target):
        pass


@contextmanager
def staged_folder(target: Path, replace: bool) -> Iterator[Path]:
    """An empty folder that takes the place of `target` if the block ends without an error."""
    # Files written inside the folder must appear at once, so that they can be verified.
    with at_once(), staged(Path(os.path.realpath(target)), replace) as folder, at_once():
        folder.mkdir()
        yield folder


def check_writable(target: Path) -> None:
    """Check, before the work starts, that `target` can be written. Leaves nothing behind."""
    try:
        place = _place_of(target)
        if os.path.ismount(place):
            raise OSError(errno.EBUSY, "a drive is mounted there")
        first = next(at for at in (place, *place.parents) if at.parent.exists())
        with work_folder(first, new_batch()) as work:
            trial = work.new / place.relative_to(first)
            trial.parent.mkdir(parents=True, exist_ok=True)
            trial.write_bytes(b"\n")
    except (OSError, StopIteration) as error:
        reason = getattr(error, "strerror", None) or "there is no such drive"
        raise OutputError(
            f"{target} cannot be written ({reason}). Free some space, or choose a place that you "
            "may write to."
        ) from None


def _place_of(target: Path) -> Path:
    return Path(os.path.realpath(target.parent), target.name)


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if isinstance(error, TrajanonError):
            raise
        cause, remedy = (
            error.strerror or error,
            "Free some space, or choose a place that you may write to.",
        )
        if windows.is_open_elsewhere(error):
            cause = "it is open in another program, or protected"
            remedy = "Remove its layers from QGIS and close its files, or choose a new name."
        raise OutputError(
            f"{target} could not be written ({cause}), so no result was saved, and earlier "
            f"results are as they were. {remedy}"
        ) from error


def _commit(batch: _Batch) -> None:
    works = list(batch.works.values())
    for work in works:
        with _writing(work.target):
            # Something else may have been created at the target during the work.
            is_taken = os.path.lexists(work.target) and work.target not in batch.replaceable
            if is_taken or (work.target.is_dir() and not work.new.is_dir()):
                raise FileExistsError(errno.EEXIST, "something else has taken its name")
            if len(works) == 1 and _replace_in_one_step(work):
                return
    _replace_in_turn(works)


def _replace_in_one_step(work: Work) -> bool:
    if work.new.is_dir() and work.target.exists():
        return _exchange(work.new, work.target)
    if not work.new.exists():
        return False
    windows.patiently(work.new.replace, work.target)
    return True


def _replace_in_turn(works: list[Work]) -> None:
    """Move all old files away, then move the new ones in.

    In this order, even a killed process leaves no new file beside an old one.
    """
    due = [work for work in works if work.new.exists()]
    try:
        for work in works:
            with _writing(work.target):
                if os.path.lexists(work.target):
                    windows.patiently(work.target.rename, work.old)
        for work in works:
            with _writing(work.target):
                work.placing.touch()
        for work in due:
            with _writing(work.target):
                windows.patiently(work.new.rename, work.target)
    except BaseException:
        # Without their `placing` marks, the work folders restore the old files as they close.
        for work in due:
            if not work.new.exists():
                work.target.rename(work.new)
        for work in works:
            work.placing.unlink(missing_ok=True)
        raise


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step, where the system can."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    names = (_AT_FDCWD, os.fsencode(first), _AT_FDCWD, os.fsencode(second))
    return rename is not None and rename(*names, _RENAME_EXCHANGE) == 0


def flush(built: Path) -> None:
    """Flush the files to disk, so that a power cut cannot leave incomplete files under the name."""
    for path in built.rglob("*") if built.is_dir() else [built]:
        if path.is_file():
            with path.open("r+b") as file:
                os.fsync(file.fileno())


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
