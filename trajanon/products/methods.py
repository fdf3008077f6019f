"""What the methods have in common: slots, a fixed order, trips of one cell, and Weight."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from trajanon.core.kernels import Ints
from trajanon.core.progress import quietly, report
from trajanon.core.ragged import Ragged, offsets_of, owners_of
from trajanon.core.workers import elsewhere
from trajanon.products import pairs
from trajanon.products.crowds import people_per
from trajanon.products.kam.cut import kam_cut
from trajanon.products.kam.rec import kam_rec
from trajanon.products.kam.split import kam_split
from trajanon.products.records import Records
from trajanon.products.weight import earlier_copies, within_weight


@dataclass(frozen=True)
class Method:
    """As the parameters of the same names."""

    name: str
    k: int
    min_trip_share: float
    allow_small_counts: bool
    min_cells: int = 3
    max_repeats: int | None = None

    @property
    def is_tabulation(self) -> bool:
        """Whether it counts all trips, so that its counts must be rounded."""
        return self.name in ("links", "ends")


def publish_slots(trips: Ragged, person: Ints, slot: Ints, method: Method) -> Records:
    """Each slot on its own, so that the crowd of a record is in its slot."""
    bounds = offsets_of(np.bincount(slot))
    if len(bounds) == 2:
        return publish(trips, person, method)
    by_slot = np.argsort(slot, kind="stable")
    slots = [by_slot[a:b] for a, b in pairwise(bounds.tolist()) if b - a >= method.k]
    if (cluster := elsewhere()) is not None and len(slots) >= cluster.threads:
        shares = cluster.parts([(trips.take(rows), person[rows]) for rows in slots])
        found = shares.map(_publish_share, method).gather("Anonymizing")
    else:
        found, done = [], 0
        for rows in slots:
            report("Anonymizing", done / len(slot))
            with quietly():
                found.append(publish(trips.take(rows), person[rows], method))
            done += len(rows)
    nothing = Records.one_a_trip(Ragged.from_lists([]))
    return Records.merge([nothing, *map(Records.of_trips, found, slots)])


def _publish_share(share: tuple[Ragged, Ints], method: Method) -> Records:
    return publish(*share, method)


def publish(trips: Ragged, person: Ints, method: Method) -> Records:
    """Neither the trips' order nor the ids change which records there are."""
    moving, staying = np.flatnonzero(trips.lengths >= 2), np.flatnonzero(trips.lengths == 1)
    parts = [Records(trips.take(staying), staying)]
    if len(moving):
        order, anonymous = _fixed_order(trips.take(moving), person[moving])
        found = _apply(method, trips.take(moving[order]), anonymous)
        parts.append(_weighed(found, anonymous, method).of_trips(moving[order]))
    parts[0] = _weighed(parts[0], person, method)
    parts[0] = _without_rare_cells(parts, person, method)
    return Records.merge(parts)


def _apply(method: Method, trips: Ragged, person: Ints) -> Records:
    k, small_counts = method.k, method.allow_small_counts
    if method.name == "kam-cut":
        return Records.one_a_trip(kam_cut(trips, person, k, small_counts))
    if method.name == "kam-rec":
        return Records.one_a_trip(kam_rec(trips, person, k, method.min_trip_share, small_counts))
    if method.name == "kam-split":
        return kam_split(trips, person, k, method.min_cells, small_counts)
    return (pairs.links if method.name == "links" else pairs.ends)(trips, person, k)


def _fixed_order(trips: Ragged, person: Ints) -> tuple[Ints, Ints]:
    """Trips by person and route, with people sorted and renumbered by their routes alone."""
    route = trips.ranks()
    by_person = np.lexsort((route, person))
    history = Ragged.from_lengths(route[by_person], np.bincount(person))
    number = np.argsort(np.argsort(history.ranks(), kind="stable"))[person]
    order = np.lexsort((route, number))
    return order, np.unique(number[order], return_inverse=True)[1].astype(np.int32)


def _weighed(records: Records, person: Ints, method: Method) -> Records:
    """Under Weight and `max_repeats`. Every person stays in each crowd that they were in."""
    row, owner = records.cells.ranks(), person[records.trip]
    counts = within_weight(row, owner, method.k)
    if method.max_repeats is not None:
        counts &= earlier_copies(row, owner) < method.max_repeats
    return records if counts.all() else records.take(np.flatnonzero(counts))


def _without_rare_cells(parts: list[Records], person: Ints, method: Method) -> Records:
    """Those of the one-cell records, which are the first part, that have a crowd.

    With small counts, longer records are part of that crowd, but only those that are published:
    a prefix that k people's trips share may be too short for most of them to publish.
    """
    singles = parts[0]
    crowd = Records.merge(parts) if method.allow_small_counts else singles
    cells, trip = crowd.cells.values, crowd.trip[owners_of(crowd.cells.offsets)]
    if method.name == "kam-cut":
        cells, trip = cells[crowd.cells.offsets[:-1]], crowd.trip
    people = people_per(cells, person[trip], int(cells.max(initial=0)) + 1)
    return singles.take(np.flatnonzero(people[singles.cells.values] >= method.k))
