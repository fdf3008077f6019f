"""The pairs of areas that could be rows, each with the trips between them.

A *ticket* is all the trips of one person from one cell to one cell.
"""

from typing import NamedTuple

import numpy as np

from trajanon.areas.tree import NO_PARENT, AreaTree
from trajanon.core.kernels import Ints, kernel
from trajanon.core.ragged import offsets_of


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

    parts = np.argsort(parent, kind="stable")
    bounds = offsets_of(np.bincount(parent + 1, minlength=len(tree) + 1))
    origin, target, first, end = _descend(keys, spans, parts, bounds, k).reshape(-1, 4).T
    size = tree.spreads[origin] + tree.spreads[target]
    order = np.lexsort((end - first, size))
    return Candidates(origin[order], target[order], first[order], end[order], members)


@kernel
def _descend(keys: Ints, spans: Ints, parts: Ints, bounds: Ints, k: int) -> Ints:
    """The parts of an area are `parts[bounds[area + 1]:bounds[area + 2]]`, and the roots first."""
    found, areas = [0][:0], len(spans)
    for origin in range(areas):
        start = np.searchsorted(keys, origin * areas)
        own = keys[start : np.searchsorted(keys, (origin + 1) * areas)]
        waiting = [NO_PARENT]
        while waiting:
            above = waiting.pop()
            for target in parts[bounds[above + 1] : bounds[above + 2]]:
                first = start + np.searchsorted(own, origin * areas + spans[target, 0])
                end = start + np.searchsorted(own, origin * areas + spans[target, 1])
                if end - first < k:
                    continue
                waiting.append(target)
                low, high = keys[first] % areas, keys[end - 1] % areas
                is_needed = True
                for part in parts[bounds[target + 1] : bounds[target + 2]]:
                    is_needed &= not (spans[part, 0] <= low and high < spans[part, 1])
                if is_needed:
                    found.extend([origin, target, first, end])
    return np.array(found)
