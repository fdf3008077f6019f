"""The two methods whose records are pairs of cells: every move, or a trip's two ends."""

import numpy as np

from trajanon.core.kernels import Ints
from trajanon.core.ragged import Ragged, owners_of
from trajanon.core.words import ENGLISH
from trajanon.products.method import Method
from trajanon.products.product import Entries, SlottedTrips
from trajanon.products.records import Records


def moves_of(trips: Ragged) -> Records:
    at = np.flatnonzero(trips.has_successor())
    return _pairs(trips.values[at], trips.values[at + 1], owners_of(trips.offsets)[at])


def ends_of(trips: Ragged, shortest: int) -> Records:
    """Of the trips that have at least so many cells. A round trip is its first cell twice."""
    return _pairs(*trips.ends(shortest), np.flatnonzero(trips.lengths >= shortest))


def _pairs(origin: Ints, target: Ints, trip: Ints) -> Records:
    cells = np.column_stack([origin, target]).ravel()
    return Records(Ragged.from_lengths(cells, np.full(len(trip), 2)), trip)


class Moves(Method):
    name = "links"
    about = ENGLISH("method.links")
    known = "a move from one place to the next"
    in_short = "moves from each place to the next"

    def records(self, trips: SlottedTrips, moving: Ints) -> Records:
        return moves_of(trips.sequences.cells)

    def what_is_shared(self) -> str:
        return "share a move"


class Ends(Method):
    name = "ends"
    about = ENGLISH("method.ends")
    known = "where it began and where it ended"
    in_short = "trips from each place to each"
    joins_ends = has_outside = True
    needs_paths = False

    def records(self, trips: SlottedTrips, moving: Ints) -> Records:
        return ends_of(trips.sequences.cells, 2)

    def entries(self, trips: SlottedTrips) -> Entries:
        cells, lengths = trips.sequences.cells, trips.sequences.cells.lengths
        if lengths.max(initial=0) > 2:
            return super().entries(trips)
        # As in a trip table, the trips are their own records.
        kept = np.flatnonzero(lengths)
        ends = Ragged.from_lengths(cells.values, lengths[kept])
        return Entries(Records(ends, kept), trips.sequences.labels)

    def what_is_shared(self) -> str:
        return "share both ends of a trip"
