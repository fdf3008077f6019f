"""Each trip's row in od.csv, for one slot."""

import numpy as np

from trajanon.areas.tree import AreaTree
from trajanon.core.kernels import Flags, Ints
from trajanon.core.ragged import number_distinct, people_per
from trajanon.products.crowds import earlier_copies, within_weight
from trajanon.products.od.candidates import Tickets
from trajanon.products.od.moves import NONE
from trajanon.products.od.search import Search

_ROUNDS = 4
_LEFT_FOR_LATER = 0.7


def assign(
    ends: Ints,
    person: Ints,
    tree: AreaTree,
    k: int,
    most: int,
    due: int,
    effort: float = 1.0,
    is_beyond: Flags | None = None,
) -> Ints:
    """The two areas of each trip, or NONE twice, from its two cells. Every row keeps Crowd and
    Weight, with at most `most` trips of one person. At least `due` trips get one, if they can.

    A pair of cells with k people is a row. The search places the other trips. Then it runs again
    on those that are left, so that a commuter's trips beyond Weight count in a coarser row.
    The trips that count in their own pair of cells may be left out, if `is_beyond` marks the
    others of those pairs.
    """
    beyond = np.zeros(len(ends), np.bool_) if is_beyond is None else is_beyond

    def number(pairs: Ints) -> Ints:
        return number_distinct((pairs[:, 0] + np.int64(1)) * (len(tree) + 1) + pairs[:, 1] + 1)[0]

    def within_limits(areas: Ints) -> Flags:
        row = number(areas)
        counts: Flags = within_weight(row, person, k) & (areas[:, 0] != NONE)
        counts &= ~(beyond & (areas == ends).all(axis=1))
        if most < len(row):
            counts &= earlier_copies(row, person) < most
        return counts

    # In the order of the tree, a row's tickets lie close together in memory.
    pair = number(tree.spans[ends, 0])
    is_left = (people_per(pair, person, 0)[pair] < k) & ~beyond
    areas = np.where((is_left | beyond)[:, None], NONE, ends)
    for turn in range(_ROUNDS):
        left = np.flatnonzero(is_left)
        missing = due - int((within_limits(areas) if not turn else ~is_left).sum())
        if len(left) >= k and (missing > 0 or not turn):
            seat = pair[left] * (int(person.max()) + 1) + person[left]
            _, first, ticket, trips = np.unique(seat, True, True, True)
            origin, target = ends[left[first]].T.astype(np.int64)
            search = Search(Tickets(origin, target, person[left[first]], trips), tree, k, most)
            # Even where the pairs of cells would be enough, the outskirts get their rows.
            missing = missing if turn else max(missing, len(left) // 2)
            areas[left] = search.areas(
                missing, effort / (1 + 3 * turn), _LEFT_FOR_LATER * (not turn)
            )[ticket]
        elif turn:
            break
        is_left = ~within_limits(areas)
        areas[is_left] = NONE
    return areas
