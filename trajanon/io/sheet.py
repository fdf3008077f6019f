"""A table read from any format, before the meaning of its columns is known."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, Protocol

import pyarrow as pa

from trajanon.core.errors import InputError
from trajanon.io import limits
from trajanon.io.detection import names

SAMPLE_ROWS = 200

Loader = Callable[[Sequence[str], Collection[str]], pa.Table]
"""A function that takes the columns to load, and which of them should hold numbers."""


def row_number(row: int) -> str:
    return f"row {row + 1:,}"


class Divisible(Protocol):
    """A file that can be loaded a range of rows at a time."""

    def ranges(self, fixes: int) -> list[tuple[Any, int]]:
        """Split the file into ranges of about `fixes` fixes. Each comes with its rough count."""

    def within(self, rows: Any) -> tuple[Loader, Callable[[int], str]]:
        """The functions `load` and `locate`, as in `Sheet`, for one of the ranges."""


@dataclass(frozen=True)
class Sheet:
    """One table of the input. Columns are chosen from `sample`, so `load` can skip the others."""

    name: str
    place: PurePath | None
    format: str
    rows: pa.Table
    """All of them, or only the first if there is a `loader`."""
    loader: Loader | None = None
    has_header: bool = True
    crs: str | None = None
    known: Mapping[str, str] = field(default_factory=dict)
    """The columns whose role the format sets, by role: x, y, geometry, time, trip or person."""
    keeps_order: bool = True
    is_typed: bool = False
    """Whether people type into the format, so that it may have titles and empty rows."""
    is_in_utc: bool = False
    """Whether the format says that times without an offset are UTC."""
    locate: Callable[[int], str] = row_number
    dialect: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    divisible: Divisible | None = None

    @property
    def sample(self) -> pa.Table:
        return self.rows[:SAMPLE_ROWS]

    def load(self, columns: Sequence[str], numeric: Collection[str]) -> pa.Table:
        return self.rows.select(columns) if self.loader is None else self.loader(columns, numeric)


class EmptyFileError(InputError):
    """The file has no data. If the input has other files, this one is skipped."""

    def __init__(
        self, name: str, problem: str = "is empty. Check that it is the right file."
    ) -> None:
        super().__init__(f"{name} {problem}")


def distinct_names(given: Sequence[str], where: str) -> list[str]:
    """Unique column names. An empty name becomes the column's number.

    A repeated name gets that number added in brackets.
    """
    if len(given) > limits.MOST_COLUMNS:
        raise InputError(f"{where} has over {limits.MOST_COLUMNS:,} columns. Remove some.")
    distinct: dict[str, None] = {}
    for number, name in enumerate(given, 1):
        name = " ".join(name.replace("\ufeff", "").split()) or str(number)
        while name in distinct:
            name = f"{name} ({number})"
        distinct[name] = None
    return list(distinct)


def choose_layer(
    layers: Sequence[str], likely: Sequence[str], wanted: str | None, where: str
) -> str:
    """The layer that the user named, or else the only one, or the only likely one."""
    if wanted is not None:
        chosen = [name for name in layers if name == wanted]
        chosen = chosen or [name for name in layers if name.casefold() == wanted.casefold()]
    else:
        chosen = list(layers if len(layers) == 1 else likely)
    if len(chosen) == 1:
        return chosen[0]
    if not layers:
        raise EmptyFileError(where)
    problem = "has several layers" if wanted is None else f'has no layer "{wanted}"'
    choices = " or ".join(f'`layer="{name}"`' for name in layers[:20])
    raise InputError(f"{where} {problem}. Choose one with {choices}.")


def note_on_layers(layers: Sequence[str], chosen: str, wanted: str | None) -> list[str]:
    if wanted is not None or len(layers) == 1:
        return []
    others = names.quoted([name for name in layers if name != chosen])
    return [f'The layer "{chosen}" was read, and not {others}. Choose another with `layer`.']
