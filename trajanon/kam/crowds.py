"""Counting the people behind a sequence, and the moves that survive."""

from typing import NamedTuple

import numpy as np

from trajanon.kernels import Ints, kernel
from trajanon.model.ragged import Ragged


class Moves(NamedTuple):
    """Cell-to-cell moves: of the trips, of their records, and of both."""

    original: int
    published: int
    kept: int

    @property
    def false(self) -> int:
        return self.published - self.kept


def people_per(key: Ints, person: Ints, size: int) -> Ints:
    """How many distinct people each key below `size` occurs with."""
    everyone = int(person.max(initial=0)) + 1
    pairs = np.sort(key.astype(np.int64) * everyone + person)
    return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] // everyone, minlength=size)


def count_moves(trips: Ragged, records: Ragged) -> Moves:
    """A move is kept as often as it appears both in a trip and in that trip's own record."""
    original, published = (int(np.maximum(rows.lengths - 1, 0).sum()) for rows in (trips, records))
    return Moves(original, published, int(kept_per_trip(trips, records).sum()))


def kept_per_trip(trips: Ragged, records: Ragged) -> Ints:
    return _count_kept(trips.values, trips.offsets, records.values, records.offsets)


@kernel
def _count_kept(cells: Ints, offsets: Ints, shown: Ints, shown_offsets: Ints) -> Ints:
    matched = np.zeros(len(cells), np.bool_)
    kept = np.zeros(len(offsets) - 1, np.int64)
    for trip in range(len(offsets) - 1):
        first, moves = offsets[trip], offsets[trip + 1] - offsets[trip] - 1
        resume = 0
        for move in range(shown_offsets[trip], shown_offsets[trip + 1] - 1):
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
