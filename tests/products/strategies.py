import numpy as np
from hypothesis import strategies as st

from trajanon.core.ragged import Ragged
from trajanon.products.methods import publish


def pieces_of(trips, people, method):
    """The records of each trip."""
    records = publish(Ragged.from_lists(trips), np.array(people, np.int32), method)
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
