"""KAM-CUT: a trip is published as its longest prefix that k people share."""

import numpy as np

from trajanon.core.kernels import Ints
from trajanon.core.ragged import Ragged
from trajanon.products.kam.runs import grow_tree, longest_first


def kam_cut(trips: Ragged, person: Ints, k: int, small_counts: bool) -> Ragged:
    """A record or an empty row for each trip. Trips have two cells or more, in order of person."""
    tree = grow_tree(trips, person, np.ones(len(trips), np.int64), k)
    if small_counts:
        return trips.stretches(tree.position, np.where(tree.depth >= 2, tree.depth, 0))
    return longest_first(trips, person, tree, np.full(len(trips), 2), k)
