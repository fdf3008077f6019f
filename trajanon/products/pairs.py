"""Records of two cells: every move, or a trip's two ends."""

import numpy as np

from trajanon.core.kernels import Ints
from trajanon.core.ragged import Ragged, number_distinct, owners_of
from trajanon.products.crowds import people_per
from trajanon.products.records import Records


def links(trips: Ragged, person: Ints, k: int) -> Records:
    at = np.flatnonzero(trips.has_successor())
    return _shared(trips.values[at], trips.values[at + 1], owners_of(trips.offsets)[at], person, k)


def ends(trips: Ragged, person: Ints, k: int) -> Records:
    """Trips have two cells or more. A round trip is its first cell twice."""
    return _shared(*trips.ends(2), np.arange(len(trips)), person, k)


def _shared(origin: Ints, target: Ints, trip: Ints, person: Ints, k: int) -> Records:
    pair, kinds = number_distinct(origin.astype(np.int64) << 32 | target)
    kept = people_per(pair, person[trip], len(kinds))[pair] >= k
    cells = np.column_stack([origin[kept], target[kept]]).ravel()
    return Records(Ragged.from_lengths(cells, np.full(len(cells) // 2, 2)), trip[kept])
