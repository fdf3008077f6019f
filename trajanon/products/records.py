"""What trips are published as. This links records to trips, so it is personal data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.kernels import Ints
from trajanon.core.ragged import Ragged, number_distinct, offsets_of


@dataclass(frozen=True, eq=False)
class Rows:
    """The distinct records of each slot, sorted by slot and then by cells."""

    cells: Ragged
    slot: Ints
    count: Ints


@dataclass(frozen=True, eq=False)
class Records:
    """In order of trip, and a trip's own in the order that it went. None is empty."""

    cells: Ragged
    trip: Ints

    @classmethod
    def one_a_trip(cls, rows: Ragged) -> "Records":
        """An empty row is a trip that is withheld."""
        trips = np.flatnonzero(rows.lengths)
        return cls(rows.take(trips), trips)

    @classmethod
    def merge(cls, parts: Sequence["Records"]) -> "Records":
        trip = np.concatenate([part.trip for part in parts])
        joined = cls(Ragged.concatenate(part.cells for part in parts), trip)
        return joined.take(np.argsort(trip, kind="stable"))

    def __len__(self) -> int:
        return len(self.trip)

    def take(self, rows: Any) -> "Records":
        return Records(self.cells.take(rows), self.trip[rows])

    def of_trips(self, numbers: Ints) -> "Records":
        """With each trip under another number. They need a `merge` to be in order again."""
        return Records(self.cells, numbers[self.trip])

    def rows(self, slot_of_trip: Ints) -> Ints:
        """Each record's row in the public table, which is sorted by slot and then by cells."""
        slot = slot_of_trip[self.trip].astype(np.int64)
        return number_distinct(slot * len(self) + self.cells.ranks())[0]

    def tabulate(self, slot_of_trip: Ints) -> tuple[Rows, Ints]:
        """The rows with their exact counts, and each record's row."""
        row = self.rows(slot_of_trip)
        count = np.bincount(row)
        example = np.empty(len(count), np.int64)
        example[row] = np.arange(len(row))
        return Rows(self.cells.take(example), slot_of_trip[self.trip[example]], count), row

    def offsets(self, trips: int) -> Ints:
        """Where each trip's records begin."""
        return offsets_of(np.bincount(self.trip, minlength=trips))

    def as_text(self, labels: pa.Array, trips: int) -> pa.Array:
        """Each trip's records, joined by |."""
        rows = pa.LargeListArray.from_arrays(self.offsets(trips), self.cells.as_text(labels))
        return pc.binary_join(rows, pa.scalar("|", pa.large_string()))
