"""Errors and warnings. A message names the cause and the remedy, never an id or a coordinate.

A message mentions a parameter as Python spells it, in backticks: `max_gap`, or with a value
`person_from="trip"`. Another front end gives `respelled` its own spelling, such as a flag.
"""

import inspect
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Spelling = Callable[[str, str | None], str]
"""From a parameter's name, and a value as Python writes it, to the words that a user knows."""

_MENTION = re.compile(r'`([a-z_]+)(?:=("[^"]*"|[^`]*))?`')


def respelled(message: str, spelling: Spelling) -> str:
    return _MENTION.sub(lambda mention: spelling(mention[1], mention[2]), message)


def as_keyword(name: str, value: str | None) -> str:
    return f"`{name}`" if value is None else f"`{name}={value}`"


class TrajanonError(Exception):
    """Base of every error that trajanon raises on purpose."""

    @property
    def parameters(self) -> list[str]:
        """The names of the parameters that the message mentions."""
        return list(dict.fromkeys(name for name, _ in _MENTION.findall(str(self))))

    def reworded(self, message: str) -> "TrajanonError":
        """The same error. A new one of its type would not do, as some build their own message."""
        self.args = (message,)
        return self


class InputError(TrajanonError, ValueError):
    """The data or a parameter cannot be used as given."""


class NoCellsError(InputError):
    """No place has enough people for a cell."""


class BudgetError(InputError):
    """A release would spend more than its ledger has left."""


class OutputError(TrajanonError, OSError):
    """A result could not be written. Whatever stood in its place is unchanged."""


class ClusterError(TrajanonError):
    """A Dask cluster could not be reached, or was lost. Nothing was written."""


class VerificationError(TrajanonError):
    """A release broke one of its promises, so it was not published."""


class DataWarning(UserWarning):
    """Rows were dropped, or a result is weaker than it looks."""


class DroppedRowsWarning(DataWarning):
    """Rows of the input are in no trip. The command line says that in its summary instead."""


class LongWorkWarning(DataWarning):
    """The work that is about to begin may take very long."""


@contextmanager
def known_as(**outer_names: str) -> Iterator[None]:
    """For a step whose parameters have other names in the public function that calls it."""
    try:
        yield
    except InputError as error:
        message = respelled(str(error), lambda name, v: as_keyword(outer_names.get(name, name), v))
        raise error.reworded(message) from None


def require_kind(value: object, kind: type, maker: str) -> None:
    if not isinstance(value, kind):
        given = type(value).__name__
        raise InputError(f"This step takes {kind.__name__}, not {given}. Call {maker} first.")


def warn(message: str, category: type[DataWarning] = DataWarning) -> None:
    """The warning points to the user's own line of code."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("trajanon."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
