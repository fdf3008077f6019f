"""A budget in a file. A charge is on the disk before any noise is drawn."""

import datetime
import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

from filelock import FileLock

from trajanon.core import parameters as p
from trajanon.core.errors import BudgetError, InputError, OutputError, TrajanonError
from trajanon.output.files import staged_file
from trajanon.output.staging import at_once, tell_on_failure, together

FORMAT_VERSION = 1
NOTHING_SPENT = "Nothing was spent."
_KIND = "trajanon ledger"
_SECONDS_TO_WAIT = 120


def exact(epsilon: float) -> Fraction:
    """As the user wrote it, so that ten times 0.1 is 1."""
    return Fraction(repr(epsilon))


@dataclass(frozen=True)
class Ledger:
    """A ledger as it was when it was read. A charge has `time`, `what`, `unit` and `epsilon`."""

    budget: float
    charges: tuple[dict[str, Any], ...]
    _file: Path = field(repr=False, compare=False)

    def __fspath__(self) -> str:
        """It stands for its file, so a charge never relies on what was read earlier."""
        return str(self._file)

    @property
    def spent(self) -> float:
        return float(exact(self.budget) - self._left)

    @property
    def remaining(self) -> float:
        return float(self._left)

    @property
    def _left(self) -> Fraction:
        return exact(self.budget) - sum(exact(charge["epsilon"]) for charge in self.charges)

    def require(self, epsilon: float) -> None:
        if exact(epsilon) > self._left:
            raise BudgetError(
                f"`epsilon` is {epsilon:.10g}, but only {self.remaining:.10g} of the budget of "
                f"{self.budget:.10g} is left. Nothing was spent or written. Ask for less."
            )


@p.checked(p.BUDGET)
def create_ledger(path: str | os.PathLike[str], *, epsilon: float) -> Ledger:
    """Start a budget. A file that exists is never replaced.

    Parameters
    ----------
    path : path
        The file.

    Returns
    -------
    Ledger
        The new budget. `ledger=` takes it, or its path.

    Examples
    --------
    >>> ledger = ta.noise.create_ledger("budget.json", epsilon=2)
    >>> ledger.remaining
    2.0
    """
    with _locked(path) as real:
        if real.exists():
            raise InputError(f"{path} exists, and a budget is never reset. Name a new file.")
        return _store(real, Ledger(epsilon, (), real))


@p.checked()
def read_ledger(path: str | os.PathLike[str]) -> Ledger:
    """Read a budget, and what has been charged to it.

    Parameters
    ----------
    path : path
        The file.

    Returns
    -------
    Ledger
        The budget and its charges, as they are now.

    Examples
    --------
    >>> ledger = ta.noise.create_ledger("budget.json", epsilon=2)
    >>> ta.noise.read_ledger("budget.json").spent
    0.0
    """
    path = path._file if isinstance(path, Ledger) else path
    try:
        content = Path(path).read_bytes()
    except (OSError, TypeError, ValueError):
        raise InputError(
            f"The ledger {path} cannot be read. Check the path, or make one with trajanon dp "
            "ledger create."
        ) from None
    is_later = False
    with suppress(ValueError, TypeError, LookupError, AttributeError, RecursionError):
        stored = json.loads(content)
        is_later = stored["format"] == _KIND and stored["format_version"] > FORMAT_VERSION
        if stored.pop("sha256") == _digest(stored) and not is_later:
            return Ledger(stored["budget"], tuple(stored["charges"]), Path(path).absolute())
    if is_later:
        raise InputError(f"{path} is of a later version of trajanon. Upgrade trajanon.")
    raise InputError(
        f"{path} is damaged, was edited, or is no ledger, so what is left is unknown. Nothing was "
        "spent. Restore a copy that has all the charges."
    )


def charge(path: Any, epsilon: float, what: str, unit: str) -> Ledger:
    read_ledger(path)  # so that a mistyped path makes no folder and no lock
    with together(), _locked(path) as real:
        ledger = read_ledger(real)
        ledger.require(epsilon)
        if real.stat().st_nlink > 1:
            raise InputError(
                f"{path} has a second name (a hard link), which a charge would not reach. Remove "
                "that name, or use a symbolic link."
            )
        time = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        entry = {"time": time, "what": what, "unit": unit, "epsilon": epsilon}
        charged = Ledger(ledger.budget, (*ledger.charges, entry), real)
        try:
            return _store(real, charged)
        finally:
            # Storing may fail before the charge is in place, or after.
            is_paid = read_ledger(real) == charged
            tell_on_failure(spent(epsilon, charged.remaining) if is_paid else NOTHING_SPENT)


def spent(epsilon: float, remaining: float) -> str:
    return f"Epsilon {epsilon:.10g} was spent and stays in the ledger; {remaining:.10g} is left."


@contextmanager
def _locked(path: Any) -> Iterator[Path]:
    """The file behind any link, as two names must not make two budgets."""
    real = Path(os.path.realpath(path))
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(real.with_name(f".{real.name}.lock"), timeout=_SECONDS_TO_WAIT, mode=0o666):
            yield real
    except OSError as error:
        if isinstance(error, TrajanonError):
            raise
        raise OutputError(
            f"The ledger {path} is in use, or its folder cannot be written to. Nothing was "
            "released. Try again, or check the permissions."
        ) from error


def _store(path: Path, ledger: Ledger) -> Ledger:
    content = {"format": _KIND, "format_version": FORMAT_VERSION, "budget": ledger.budget}
    content |= {"charges": list(ledger.charges)}
    with at_once(), staged_file(path, private=False) as staged:
        staged.write_text(json.dumps({**content, "sha256": _digest(content)}, indent=1) + "\n")
        if path.exists():
            shutil.copymode(path, staged)
    # Otherwise a power cut could undo the renaming. Windows cannot open a folder.
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    return ledger


def _digest(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
