from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from hypothesis import strategies as st

from trajanon.areas.sequences import CellSequences
from trajanon.core.ids import Ids
from trajanon.core.ragged import Ragged
from trajanon.products.protection import Protection, protect
from trajanon.products.registry import METHODS
from trajanon.trips.index import TripIndex


@dataclass
class Run:
    name: str
    k: int
    min_trip_share: float
    allow_small_counts: bool
    min_cells: int = 3
    max_repeats: int | None = None


def pieces_of(trips, people, method):
    """The records of each trip."""
    index = TripIndex(Ids(np.array(people, np.int32), None), None, None, None)
    labels = pa.array(map(str, range(max(map(max, trips)) + 1)))
    sequences = CellSequences(index, Ragged.from_lists(trips), labels, None)
    product = METHODS[method.name](
        method.min_trip_share, method.min_cells, method.allow_small_counts
    )
    slot = np.zeros(len(trips), np.int32)
    records = protect(product, sequences, slot, Protection(method.k, method.max_repeats)).records
    found = [[] for _ in trips]
    for trip, cells in zip(records.trip, records.cells.to_lists(), strict=True):
        found[trip].append(cells)
    return found


@st.composite
def small_cities(draw, least_cells=1):
    """Trips and their people, in order of person: variations on a few routes, so some match."""
    cells = st.integers(0, 6)
    routes = draw(st.lists(st.lists(cells, min_size=2, max_size=7), min_size=1, max_size=3))
    trips = []
    for _ in range(draw(st.integers(1, 16))):
        route = draw(st.sampled_from(routes))
        trip = route[draw(st.integers(0, len(route) - 2)) :][: draw(st.integers(least_cells, 7))]
        if draw(st.booleans()):
            at = draw(st.integers(0, len(trip)))
            trip = [*trip[:at], *draw(st.lists(cells, min_size=1, max_size=2)), *trip[at:]]
        trips.append(trip)
    return trips, sorted(draw(st.integers(0, 7)) for _ in trips)
