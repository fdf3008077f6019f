"""What the tables beside the routes share. Each counts all trips, in rows that k people fill."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pyarrow as pa

from trajanon.areas.sequences import CellSequences
from trajanon.areas.tree import AreaTree
from trajanon.core.earth import Geometries
from trajanon.core.ids import Ids
from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.core.ragged import number_distinct
from trajanon.core.times import DAY, NO_TIME, SECOND
from trajanon.products.product import Product
from trajanon.streets.matching import Passages
from trajanon.trips.slots import Slots
from trajanon.trips.speeds import UNKNOWN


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
    passages: Passages | None = None

    @property
    def person(self) -> Ints:
        return self.sequences.index.person.codes

    def has_crowd(self, trips: Flags) -> bool:
        """Whether those are the trips of k people, so that no one person decides a public fact."""
        return bool(np.count_nonzero(np.bincount(self.person[trips])) >= self.k)

    @cached_property
    def has_durations(self) -> bool:
        """False where the times are only dates."""
        start, end = self.sequences.index.start, self.sequences.index.end
        is_longer = (start.instant != NO_TIME) & (end.instant > start.instant)
        return self.has_crowd(is_longer & ((end.clock() - start.clock()) % DAY != 0))

    def seconds(self) -> Ints:
        start, end = self.sequences.index.start.instant, self.sequences.index.end.instant
        is_known = (start != NO_TIME) & (end != NO_TIME) & (end >= start) & self.has_durations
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
    sizes: Floats | None = None
    """What an entry of each row weighs in the share that is kept. Without them, all weigh alike."""


class Drawn(NamedTuple):
    """For each published row, a name and a line that the user gave."""

    names: pa.Array
    lines: Geometries


def rows_of_pairs(
    first: Ints, second: Ints, labels: pa.Array, columns: Any
) -> tuple[Ints, pa.Table]:
    row, pairs = number_distinct(first.astype(np.int64) * len(labels) + second)
    return row, pa.table([labels.take(each) for each in np.divmod(pairs, len(labels))], columns)


@dataclass(frozen=True)
class Table(Product, ABC):
    title: ClassVar[str]
    """The question that it answers."""
    counted: ClassVar[str] = "all that it counts"
    """What the share that it keeps is a share of."""
    known: ClassVar[str] = "one of its rows"
    """What an attacker must know of a trip to look it up."""
    in_short: ClassVar[str] = "counts"
    """What it publishes, for whoever signs."""
    figures: ClassVar[tuple[Figure, ...]] = ()
    places: ClassVar[tuple[str, ...]] = ()
    """The one or two columns that name a cell or an area. With any, the table is a layer too."""
    cell_ids: ClassVar[tuple[str, ...]] = ()
    """Those of them that are never outside or a larger area."""
    has_lines: ClassVar[bool] = False
    """Whether its rows are `drawn` along lines of their own. Then it is a layer too."""
    needs_paths = False

    @property
    def is_layer(self) -> bool:
        return self.has_lines or bool(self.places)

    @abstractmethod
    def tallies(self, material: Material) -> Iterator[Tally]:
        """No two have a row in common."""

    def unjoined(self, material: Material) -> Iterator[tuple[Ints, Ints]]:
        """If it joins rows to fill them: trips, and the finest row that each could have."""
        return iter(())

    def obstacle(self, material: Material) -> str | None:
        """Why this input does not allow the table, if it does not."""
        return NO_PATHS if self.needs_paths and not material.sequences.has_paths else None

    def fitted_to(self, material: Material) -> "Table":
        """With the settings that follow from the input."""
        return self

    def drawn(self, material: Material, public: pa.Table) -> Drawn | None:
        return None

    def private_parts(self, material: Material, keys: Ints) -> Iterator[pa.Table] | None:
        """The file of its name in private/, if the audit does not hold its entries."""
        return None

    def file_description(self) -> str:
        columns = ("slot", *self.columns, "count", *(figure.name for figure in self.figures))
        return f"{', '.join(columns)}. {self.about}"


NO_PATHS = "only the two ends of each trip are known"
