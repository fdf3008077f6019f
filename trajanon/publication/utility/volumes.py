"""Counts on links and in cells, true and published."""

import math
from typing import NamedTuple

import numpy as np

from trajanon.core.kernels import Ints
from trajanon.core.ragged import Ragged, number_distinct, offsets_of
from trajanon.products.method import Method
from trajanon.products.pairs import ends_of
from trajanon.products.records import Rows


class Links(NamedTuple):
    """Each move that a trip or a record has in a slot, in order."""

    slot: Ints
    origin: Ints
    target: Ints
    true: Ints
    published: Ints


def count_links(trips: Ragged, slot: Ints, rows: Rows, method: Method) -> Links:
    """Under ends, a link is a trip's pair of first and last cell."""
    size, slots = int(trips.values.max(initial=0)) + 1, int(slot.max()) + 1
    if method.joins_ends:
        trips, slot = (ends := ends_of(trips, 2)).cells, slot[ends.trip]

    def moves(cells: Ragged, slot_of_row: Ints) -> Ints:
        keys: Ints = np.repeat(slot_of_row.astype(np.int64) * size, cells.lengths)
        keys += cells.values
        keys *= size
        keys[:-1] += cells.values[1:]
        return keys[cells.has_successor()]

    real, shown = moves(trips, slot), moves(rows.cells, rows.slot)
    which, keys = number_distinct(np.concatenate([real, shown]))
    true = np.bincount(which[: len(real)], minlength=len(keys))
    counts = np.repeat(rows.count, rows.cells.lengths - 1)
    published = np.bincount(which[len(real) :], counts, len(keys)).astype(np.int64)
    slot, origin, target = np.unravel_index(keys, (slots, size, size))
    return Links(slot, origin, target, true, published)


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
