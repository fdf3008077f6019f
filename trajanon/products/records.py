"""What trips are published as, and the moves that survive. This is personal data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.kernels import Flags, Ints, lean_kernel
from trajanon.core.ragged import Ragged, number_distinct, offsets_of, ordered_keys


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
        return cls(Ragged.from_lengths(rows.values, rows.lengths[trips]), trips)

    @classmethod
    def merge(cls, parts: Sequence["Records"]) -> "Records":
        trip = np.concatenate([part.trip for part in parts])
        joined = cls(Ragged.concatenate(part.cells for part in parts), trip)
        is_sorted = (trip[1:] >= trip[:-1]).all()
        return joined if is_sorted else joined.take(np.argsort(trip, kind="stable"))

    def __len__(self) -> int:
        return len(self.trip)

    def take(self, rows: Any) -> "Records":
        return Records(self.cells.take(rows), self.trip[rows])

    def only(self, is_kept: Flags) -> "Records":
        lengths = self.cells.lengths
        values = self.cells.values[np.repeat(is_kept, lengths)]
        return Records(Ragged.from_lengths(values, lengths[is_kept]), self.trip[is_kept])

    def between(self, trips: slice) -> "Records":
        """Those of a range of trips, which are numbered from 0."""
        rows = slice(*np.searchsorted(self.trip, [trips.start, trips.stop]))
        return Records(self.cells.between(rows), self.trip[rows] - trips.start)

    def of_trips(self, numbers: Ints) -> "Records":
        """With each trip under another number. They need a `merge` to be in order again."""
        return Records(self.cells, numbers[self.trip])

    def rows(self, slot_of_trip: Ints) -> Ints:
        """Each record's row in the public table, which is sorted by slot and then by cells."""
        if not slot_of_trip.any():
            return self.cells.ranks()
        return number_distinct(ordered_keys([slot_of_trip[self.trip], self.cells.ranks()]))[0]

    def tabulate(self, slot_of_trip: Ints, row: Ints) -> Rows:
        """With their exact counts. `row` is as `rows` gives it."""
        count = np.bincount(row)
        example = np.empty(len(count), np.int64)
        example[row] = np.arange(len(row))
        return Rows(self.cells.take(example), slot_of_trip[self.trip[example]], count)

    def offsets(self, trips: int) -> Ints:
        """Where each trip's records begin."""
        return offsets_of(np.bincount(self.trip, minlength=trips))

    def as_text(self, labels: pa.Array, trips: int) -> pa.Array:
        """Each trip's records, joined by |."""
        rows = pa.LargeListArray.from_arrays(self.offsets(trips), self.cells.as_text(labels))
        return pc.binary_join(rows, pa.scalar("|", pa.large_string()))


class MoveCounts(NamedTuple):
    """Cell-to-cell moves: of the trips, of their records, and of both."""

    original: int
    published: int
    kept: int

    @property
    def false(self) -> int:
        return self.published - self.kept


def count_moves(trips: Ragged, records: Records) -> MoveCounts:
    original = int(np.maximum(trips.lengths - 1, 0).sum())
    published = len(records.cells.values) - len(records)
    return MoveCounts(original, published, int(kept_per_trip(trips, records).sum()))


def kept_per_trip(trips: Ragged, records: Records) -> Ints:
    """A move is kept as often as it appears both in a trip and in that trip's own records."""
    shown, kept = records.cells, np.zeros(len(trips), np.int64)
    matched = np.zeros(len(trips.values), np.bool_)
    _count_kept(
        trips.values, trips.offsets, shown.values, shown.offsets, records.trip, matched, kept
    )
    return kept


@lean_kernel
def _count_kept(
    cells: Ints, offsets: Ints, shown: Ints, shown_offsets: Ints, owner: Ints, matched: Flags,
    kept: Ints,
) -> None:  # fmt: skip
    resume = 0
    for record in range(len(owner)):
        trip = owner[record]
        first, moves = offsets[trip], offsets[trip + 1] - offsets[trip] - 1
        resume = resume if kept[trip] else 0
        for move in range(shown_offsets[record], shown_offsets[record + 1] - 1):
            # Going on from the last match finds most moves at the first try.
            for step in range(moves):
                at = first + resume + step - moves * (resume + step >= moves)
                if (
                    cells[at] == shown[move]
                    and cells[at + 1] == shown[move + 1]
                    and not matched[at]
                ):
                    matched[at] = True
                    kept[trip] += 1
                    resume = at - first + 1
                    break
