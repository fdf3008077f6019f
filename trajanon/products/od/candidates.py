"""The pairs of areas that could be rows, each with the trips between them.

A *ticket* is all the trips of one person from one cell to one cell.
"""

from typing import NamedTuple

import numpy as np

from trajanon.areas.tree import NO_PARENT, AreaTree
from trajanon.core.kernels import Ints
from trajanon.core.ragged import Ragged, offsets_of, owners_of


class Tickets(NamedTuple):
    origin: Ints
    target: Ints
    person: Ints
    trips: Ints


class Candidates(NamedTuple):
    """The tickets of a candidate are `members[first:end]`."""

    origin: Ints
    target: Ints
    first: Ints
    end: Ints
    members: Ints


def find_candidates(tickets: Tickets, tree: AreaTree, k: int) -> Candidates:
    """Those with k tickets, unless a part of their target holds them all. The smallest first."""
    spans, parent = tree.spans, tree.parent
    # For each area, the tickets that start in it, in the order of their targets' places.
    ticket = np.argsort(spans[tickets.target, 0], kind="stable").astype(np.int32)
    area, levels = tickets.origin[ticket], []
    while len(ticket):
        levels.append((area, ticket))
        goes_on = parent[area] != NO_PARENT
        ticket, area = ticket[goes_on], parent[area[goes_on]]
    area, members = (np.concatenate(each) for each in zip(*levels, strict=True))
    keys = area * len(tree) + spans[tickets.target, 0][members]
    order = np.argsort(keys, kind="stable")
    keys, members = keys[order], members[order]

    origin, target, first, end = _descend(keys, tree, k).T
    size = tree.spreads[origin] + tree.spreads[target]
    # The search follows this order, so ties are settled too: by origin, then by the tree.
    above = parent[target]
    place = np.where(above == NO_PARENT, -1, spans[above, 0])
    order = np.lexsort((target, -above, place, origin, end - first, size))
    return Candidates(origin[order], target[order], first[order], end[order], members)


def _descend(keys: Ints, tree: AreaTree, k: int) -> Ints:
    """Rows of origin, target, first and end. For all origins at once, a level of targets a time."""
    areas, spans = len(tree), tree.spans
    # The parts of an area are in the row after its number, and the roots in the first.
    bounds = offsets_of(np.bincount(tree.parent + 1, minlength=areas + 1))
    parts = Ragged(np.argsort(tree.parent, kind="stable"), bounds)

    def with_enough(origin: Ints, above: Ints) -> tuple[Ints, Ints]:
        inner = parts.take(above + 1)
        whole, target = owners_of(inner.offsets), inner.values
        ranges = np.searchsorted(keys, origin[whole, None] * areas + spans[target])
        has_k = ranges[:, 1] - ranges[:, 0] >= k
        return np.column_stack([origin[whole], target, ranges])[has_k], whole[has_k]

    level, _ = with_enough(np.arange(areas), np.full(areas, NO_PARENT))
    found = [level[:0]]
    while len(level):
        finer, whole = with_enough(level[:, 0], level[:, 1])
        found.append(np.delete(level, whole[(finer[:, 2:] == level[whole, 2:]).all(axis=1)], 0))
        level = finer
    return np.concatenate(found)
