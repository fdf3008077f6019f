"""With small counts allowed, a trip may take its best common subsequence with any anchor."""

import numpy as np

from trajanon.core.kernels import Flags, Ints, kernel
from trajanon.core.ragged import Ragged, people_per
from trajanon.products.kam.assignment import NONE
from trajanon.products.kam.candidates import MOVE
from trajanon.products.kam.common_parts import best_common_parts
from trajanon.products.records import Records, kept_per_trip


def add_small_counts(
    trips: Ragged, person: Ints, shortest: Ints, records: Ragged, cost: int, k: int
) -> Ragged:
    """Give a trip a better part of any anchor, if its own anchor keeps k people without it."""
    anchors, anchor = _needed_anchors(records)
    kept = kept_per_trip(trips, Records.one_a_trip(records))
    held = kept * MOVE - (np.maximum(records.lengths - 1, 0) - kept) * cost
    parts, gain = best_common_parts(trips, anchors, shortest, held, anchor, cost)

    seat = np.unique(anchor * len(trips) + person, return_inverse=True)[1]
    people = people_per(anchor[anchor != NONE], person[anchor != NONE], len(anchors))
    better = np.flatnonzero(parts.lengths)
    most_first = better[np.argsort((held - gain)[better], kind="stable")]
    leaving = np.flatnonzero(_may_leave(most_first, anchor, seat, np.bincount(seat), people, k))
    return records.replace(leaving, parts.take(leaving))


def _needed_anchors(records: Ragged) -> tuple[Ragged, Ints]:
    """The distinct records that are not part of another, and each trip's index among them, or -1.

    A record that is part of a longer anchor is protected by that anchor's people, so its trips are
    free to change.
    """
    members = np.flatnonzero(records.lengths)
    _, first, own = np.unique(records.ranks()[members], return_index=True, return_inverse=True)
    distinct = records.take(members[first])
    nothing, itself = np.zeros(len(distinct), np.int64), np.arange(len(distinct))
    within, _ = best_common_parts(distinct, distinct, distinct.lengths, nothing, itself, 0)
    needed = within.lengths == 0
    anchor = np.full(len(records), NONE)
    anchor[members] = np.where(needed, np.cumsum(needed) - 1, NONE)[own]
    return distinct.take(np.flatnonzero(needed)), anchor


@kernel
def _may_leave(order: Ints, anchor: Ints, seat: Ints, seated: Ints, people: Ints, k: int) -> Flags:
    """Which of the trips in `order` can leave their anchors in turn, so that k people stay."""
    leaves = np.zeros(len(anchor), np.bool_)
    for trip in order:
        if anchor[trip] == NONE:
            leaves[trip] = True
        elif seated[seat[trip]] > 1 or people[anchor[trip]] > k:
            leaves[trip] = True
            seated[seat[trip]] -= 1
            people[anchor[trip]] -= seated[seat[trip]] == 0
    return leaves
