"""What the methods have in common: a fixed order of the trips, and trips of a single cell."""

from dataclasses import dataclass

import numpy as np

from trajanon.kam.crowds import people_per
from trajanon.kam.cut import kam_cut
from trajanon.kam.rec import kam_rec
from trajanon.kernels import Ints
from trajanon.model.ragged import Ragged, owners_of


@dataclass(frozen=True)
class Method:
    name: str
    k: int
    min_trip_share: float
    allow_small_counts: bool


def publish(trips: Ragged, person: Ints, method: Method) -> Ragged:
    """Each trip's record, or an empty row. Neither the trips' order nor ids change the records."""
    moving = np.flatnonzero(trips.lengths >= 2)
    order, anonymous = _fixed_order(trips.take(moving), person[moving])
    ordered = trips.take(moving[order])
    if not len(ordered):
        found = ordered
    elif method.name == "kam-cut":
        found = kam_cut(ordered, anonymous, method.k, method.allow_small_counts)
    else:
        share, small_counts = method.min_trip_share, method.allow_small_counts
        found = kam_rec(ordered, anonymous, method.k, share, small_counts)
    records = trips.replace(moving[order], found)
    return _withhold_rare_cells(records, person, method)


def _fixed_order(trips: Ragged, person: Ints) -> tuple[Ints, Ints]:
    """Trips by person and route, with people sorted and renumbered by their routes alone."""
    route = trips.ranks()
    by_person = np.lexsort((route, person))
    history = Ragged.from_lengths(route[by_person], np.bincount(person))
    number = np.argsort(np.argsort(history.ranks(), kind="stable"))[person]
    order = np.lexsort((route, number))
    return order, np.unique(number[order], return_inverse=True)[1].astype(np.int32)


def _withhold_rare_cells(records: Ragged, person: Ints, method: Method) -> Ragged:
    """Empty the one-cell records that lack a crowd.

    With small counts, longer records are part of that crowd, but only those that are published:
    a prefix that k people's trips share may be too short for most of them to publish.
    """
    single = np.flatnonzero(records.lengths == 1)
    if not method.allow_small_counts:
        position = records.offsets[single]
    elif method.name == "kam-cut":
        position = records.offsets[:-1][records.lengths > 0]
    else:
        position = np.arange(len(records.values))
    cells = records.values
    owner = person[owners_of(records.offsets)[position]]
    crowd = people_per(cells[position], owner, int(cells.max(initial=0)) + 1)
    lengths = records.lengths
    lengths[single[crowd[cells[records.offsets[single]]] < method.k]] = 0
    return records.stretches(records.offsets[:-1], lengths)
