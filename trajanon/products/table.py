"""What the tables beside the routes share. Each counts all trips, in rows that k people fill."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pyarrow as pa

from trajanon.areas.sequences import CellSequences
from trajanon.areas.tree import AreaTree
from trajanon.core.ids import Ids
from trajanon.core.kernels import Ints
from trajanon.core.ragged import number_distinct
from trajanon.core.times import NO_TIME, SECOND
from trajanon.products.product import Product
from trajanon.trips.slots import Slots

UNKNOWN = -1


class Figure(NamedTuple):
    """A median beside the count. Entries give whole numbers, of which `step` are one digit."""

    name: str
    step: int
    decimals: int = 0


SPEED, MINUTES, KM = Figure("speed_kmh", 10), Figure("minutes", 60), Figure("km", 100, 1)


@dataclass(frozen=True, eq=False)
class Material:
    """What every table is made from."""

    sequences: CellSequences
    slots: Slots
    tree: AreaTree | None
    k: int
    max_repeats: int | None = None

    @property
    def person(self) -> Ints:
        return self.sequences.index.person.codes

    def seconds(self) -> Ints:
        start, end = self.sequences.index.start.instant, self.sequences.index.end.instant
        is_known = (start != NO_TIME) & (end != NO_TIME) & (end >= start)
        return np.where(is_known, (end - start) // SECOND, UNKNOWN)

    def metres(self) -> Ints:
        return whole_metres(self.sequences)


def whole_metres(sequences: CellSequences) -> Ints:
    if sequences.metres is None:
        return np.full(len(sequences), UNKNOWN)
    return np.rint(np.nan_to_num(sequences.metres, nan=UNKNOWN)).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Tally:
    """Each time that a trip adds 1 to one of some `rows`, in order of trip."""

    trip: Ints
    row: Ints
    rows: pa.Table
    """The table's `columns` as text, sorted. Numbers come first, and in their own order."""
    figures: Mapping[Figure, Ints] = field(default_factory=dict)
    """What each entry gives for them, or UNKNOWN."""
    audit: Mapping[str, Ids] = field(default_factory=dict)
    """Columns for private/audit.csv, of what the verifier could not work out."""
    summary: Mapping[str, Any] = field(default_factory=dict)


def rows_of_pairs(
    first: Ints, second: Ints, labels: pa.Array, columns: Any
) -> tuple[Ints, pa.Table]:
    row, pairs = number_distinct(first.astype(np.int64) * len(labels) + second)
    return row, pa.table([labels.take(each) for each in np.divmod(pairs, len(labels))], columns)


@dataclass(frozen=True)
class Table(Product, ABC):
    title: ClassVar[str]
    """The question that it answers."""
    figures: ClassVar[tuple[Figure, ...]] = ()
    places: ClassVar[tuple[str, ...]] = ()
    """The one or two columns that name a cell or an area. With any, the table is a layer too."""
    cell_ids: ClassVar[tuple[str, ...]] = ()
    """Those of them that are never outside or a larger area."""
    needs_paths = False

    @abstractmethod
    def tallies(self, material: Material) -> Iterator[Tally]:
        """No two have a row in common."""

    def obstacle(self, sequences: CellSequences) -> str | None:
        """Why this input does not allow the table, if it does not."""
        return NO_PATHS if self.needs_paths and not sequences.has_paths else None

    def fitted_to(self, sequences: CellSequences) -> "Table":
        """With the settings that follow from the input."""
        return self

    def file_description(self) -> str:
        columns = ("slot", *self.columns, "count", *(figure.name for figure in self.figures))
        return f"{', '.join(columns)}. {self.about}"


NO_PATHS = "only the two ends of each trip are known"
