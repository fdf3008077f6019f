"""Counting the moves that survive."""

from typing import NamedTuple

import numpy as np

from trajanon.core.kernels import Ints, kernel
from trajanon.core.ragged import Ragged
from trajanon.products.records import Records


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
    shown = records.cells
    return _count_kept(trips.values, trips.offsets, shown.values, shown.offsets, records.trip)


@kernel
def _count_kept(cells: Ints, offsets: Ints, shown: Ints, shown_offsets: Ints, owner: Ints) -> Ints:
    matched = np.zeros(len(cells), np.bool_)
    kept = np.zeros(len(offsets) - 1, np.int64)
    resume = 0
    for record, trip in enumerate(owner):
        first, moves = offsets[trip], offsets[trip + 1] - offsets[trip] - 1
        resume = resume if kept[trip] else 0
        for move in range(shown_offsets[record], shown_offsets[record + 1] - 1):
            # Going on from the last match finds most moves at the first try.
            for step in range(moves):
                at = first + (resume + step) % moves
                if (
                    cells[at] == shown[move]
                    and cells[at + 1] == shown[move + 1]
                    and not matched[at]
                ):
                    matched[at] = True
                    kept[trip] += 1
                    resume = at - first + 1
                    break
    return kept
