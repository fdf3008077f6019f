"""The three KAM methods, which publish the routes that k people share."""

from abc import abstractmethod
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np

from trajanon.core.kernels import Ints
from trajanon.core.progress import quietly, report
from trajanon.core.ragged import (
    Ragged,
    changes_in,
    number_distinct,
    ordered_keys,
    owners_of,
    people_per,
    rows_by_value,
)
from trajanon.core.words import ENGLISH
from trajanon.core.workers import remote_workers
from trajanon.products.kam.rec import kam_rec
from trajanon.products.kam.runs import grow_tree, longest_first
from trajanon.products.kam.split import kam_split
from trajanon.products.method import Method
from trajanon.products.product import SlottedTrips
from trajanon.products.records import Records


class _Slot(NamedTuple):
    """Its trips of two cells or more."""

    cells: Ragged
    person: Ints
    route: Ints
    trip: Ints


class Kam(Method):
    is_rounded = False

    @abstractmethod
    def search(self, trips: Ragged, person: Ints, k: int) -> Records:
        """Within one slot."""

    @property
    def has_own_crowds(self) -> bool:
        return self.allow_small_counts

    def records(self, trips: SlottedTrips, moving: Ints) -> Records:
        """Each slot on its own, so that the crowd of a record is in its slot."""
        own_rows = (moving[rows] for _, rows in rows_by_value(trips.slot[moving]))
        slots = [
            _Slot(trips.sequences.cells.take(rows), trips.person[rows], trips.route[rows], rows)
            for rows in own_rows
            if len(rows) >= trips.k
        ]
        if (cluster := remote_workers()) is not None and len(slots) >= max(cluster.threads, 2):
            found = cluster.parts(slots).map(_search, self, trips.k).gather("Anonymizing")
        else:
            found, done = [], 0
            for slot in slots:
                report("Anonymizing", done / len(moving))
                with quietly() if len(slots) > 1 else nullcontext():
                    found.append(_search(slot, self, trips.k))
                done += len(slot.trip)
        return Records.merge([Records.one_a_trip(Ragged.from_lists([])), *found])

    def single_cells(self, singles: Records, others: Records, trips: SlottedTrips) -> Records:
        """With small counts, a cell's crowd includes the longer records that hold it.

        Only published ones count: a part that k people's trips share may be too short to publish.
        """
        if not self.allow_small_counts:
            return singles
        cells, trip = self.cells_held(Records.merge([singles, others]))
        size = len(trips.sequences.labels)
        own = trips.slot[singles.trip].astype(np.int64) * size + singles.cells.values
        place, places = number_distinct(trips.slot[trip].astype(np.int64) * size + cells)
        people = people_per(place, trips.person[trip], len(places))
        return singles.take(np.flatnonzero(people[places.searchsorted(own)] >= trips.k))

    def cells_held(self, records: Records) -> tuple[Ints, Ints]:
        """The cells in which these records give company to a one-cell record, and their trips."""
        return records.cells.values, records.trip[owners_of(records.cells.offsets)]


def _search(slot: _Slot, method: Kam, k: int) -> Records:
    """People are sorted and numbered by their routes alone, so ids and order change no record."""
    by_person = np.argsort(ordered_keys([slot.person, slot.route]), kind="stable")
    history = Ragged.from_lengths(slot.route[by_person], np.bincount(slot.person))
    number = np.argsort(np.argsort(history.ranks(), kind="stable"))[slot.person]
    order = np.argsort(ordered_keys([number, slot.route]), kind="stable")
    anonymous = np.cumsum(changes_in(number[order]), dtype=np.int32) - 1
    return method.search(slot.cells.take(order), anonymous, k).of_trips(slot.trip[order])


class KamRec(Kam):
    name = "kam-rec"
    about = ENGLISH("method.kam-rec")
    may_skip_cells = counts_kept_trips = True
    counts_what = "whole"
    keeping_more = ("kam-split", "links")

    def search(self, trips: Ragged, person: Ints, k: int) -> Records:
        found = kam_rec(trips, person, k, self.min_trip_share, self.allow_small_counts)
        return Records.one_a_trip(found)

    def what_is_shared(self) -> str:
        return f"share a route that covers {self.min_trip_share:.0%} of their trips"

    def stated_settings(self) -> dict[str, Any]:
        return {**super().stated_settings(), "min_trip_share": self.min_trip_share}

    def remedies(self) -> list[str]:
        return ["lower `min_trip_share`"] if self.min_trip_share else []


class KamSplit(Kam):
    name = "kam-split"
    about = ENGLISH("method.kam-split")
    counts_what = "pieces"
    keeping_more = ("links",)

    def search(self, trips: Ragged, person: Ints, k: int) -> Records:
        return kam_split(trips, person, k, self.min_cells, self.allow_small_counts)

    def what_is_shared(self) -> str:
        return f"share {self.min_cells} cells in a row"

    def stated_settings(self) -> dict[str, Any]:
        return {**super().stated_settings(), "min_cells": self.min_cells}


class KamCut(Kam):
    name = "kam-cut"
    about = ENGLISH("method.kam-cut")
    counts_kept_trips = True
    counts_what = "beginnings"
    keeping_more = ("kam-rec", "kam-split", "links")

    def search(self, trips: Ragged, person: Ints, k: int) -> Records:
        tree = grow_tree(trips, person, np.ones(len(trips), np.int64), k)
        if self.allow_small_counts:
            found = trips.stretches(tree.position, np.where(tree.depth >= 2, tree.depth, 0))
        else:
            found = longest_first(trips, person, tree, np.full(len(trips), 2), k)
        return Records.one_a_trip(found)

    def what_is_shared(self) -> str:
        return "begin a trip with the same two cells"

    def cells_held(self, records: Records) -> tuple[Ints, Ints]:
        return records.cells.ends(1)[0], records.trip
