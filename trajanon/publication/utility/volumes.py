"""Counts on links and in cells, true and published."""

import math
from typing import NamedTuple

import numpy as np

from trajanon.core.kernels import Ints
from trajanon.core.ragged import Ragged, number_distinct, offsets_of
from trajanon.products.pairs import ends_of
from trajanon.products.records import Rows


class Links(NamedTuple):
    """Each move that a trip or a record has in a slot, in order."""

    slot: Ints
    origin: Ints
    target: Ints
    true: Ints
    published: Ints


class Moves(NamedTuple):
    """The trips' side of the links. A key is a flat index into slots, origins and targets."""

    shape: tuple[int, int, int]
    keys: Ints
    counts: Ints


def true_moves(trips: Ragged, slot: Ints, joins_ends: bool) -> Moves:
    """Under ends, a link is a trip's pair of first and last cell."""
    size = int(trips.values.max(initial=0)) + 1
    shape = int(slot.max()) + 1, size, size
    if joins_ends:
        trips, slot = (ends := ends_of(trips, 2)).cells, slot[ends.trip]
    which, keys = number_distinct(_keys_of_moves(trips, slot, size))
    return Moves(shape, keys, np.bincount(which, minlength=len(keys)))


def count_links(real: Moves, rows: Rows) -> Links:
    shown = _keys_of_moves(rows.cells, rows.slot, real.shape[1])
    which, keys = number_distinct(np.concatenate([real.keys, shown]))
    counts = real.counts, np.repeat(rows.count, rows.cells.lengths - 1)
    true, published = (
        np.bincount(own, count, len(keys)).astype(np.int64)
        for own, count in zip(np.split(which, [len(real.keys)]), counts, strict=True)
    )
    slot, origin, target = np.unravel_index(keys, real.shape)
    return Links(slot, origin, target, true, published)


def _keys_of_moves(cells: Ragged, slot: Ints, size: int) -> Ints:
    keys: Ints = np.repeat(slot.astype(np.int64) * size, cells.lengths)
    keys += cells.values
    keys *= size
    keys[:-1] += cells.values[1:]
    return keys[cells.has_successor()]


def count_both(before: Ints, after: Ints) -> tuple[Ints, Ints, Ints]:
    """The keys that either has, and how often each has them."""
    which, keys = number_distinct(np.concatenate([before, after]))
    first, second = (
        np.bincount(part, minlength=len(keys)) for part in np.split(which, [len(before)])
    )
    return keys, first, second


def cell_visits(rows: Ragged, size: int) -> Ints:
    """As in a release: the larger of the moves in and out, plus the rows of one cell."""
    size = max(size, int(rows.values.max(initial=0)) + 1)
    begun, ended = (np.bincount(cells, minlength=size) for cells in rows.ends(2))
    visits: Ints = np.bincount(rows.values, minlength=size) - np.minimum(begun, ended)
    return visits


def relative_error(true: Ints, published: Ints) -> float | None:
    """All that is missing or too much, as a share of the true total."""
    return float(np.abs(published - true).sum() / true.sum()) if true.any() else None


def kendall_tau(true: Ints, published: Ints) -> float | None:
    """Tau-b over the cells that have a visit. None where either side has all cells alike."""
    true, published = true[true > 0], published[true > 0]
    if len(set(true)) < 2 or len(set(published)) < 2:
        return None
    # Importing scipy.stats takes longer than all the measures together.
    both = true * (published.max() + 1) + published
    in_true, in_published, in_either = map(_unequal_pairs, (true, published, both))
    against = _inversions(published[np.argsort(both)])
    agreement = in_true + in_published - in_either - 2 * against
    return agreement / math.sqrt(in_true * in_published)


def _unequal_pairs(values: Ints) -> int:
    return (len(values) ** 2 - int((np.unique(values, return_counts=True)[1] ** 2).sum())) // 2


def _inversions(values: Ints) -> int:
    """Pairs with the larger value first. Each counts at the highest bit in which they differ."""
    found = 0
    for bit in range(int(values.max()).bit_length()):
        alike = values[np.argsort(values >> bit + 1, kind="stable")] >> bit
        ones = offsets_of(alike & 1)
        before = ones[:-1] - ones[np.searchsorted(alike >> 1, alike >> 1)]
        found += int(before[alike & 1 == 0].sum())
    return found
