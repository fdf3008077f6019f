"""Matching on its own. What it gives is personal data."""

from typing import Any

import numpy as np
from geopandas import GeoDataFrame as GeoDataFrame

from trajanon.core import parameters as p
from trajanon.core.errors import require_kind
from trajanon.core.frames import geodataframe
from trajanon.core.progress import Progress, reporting_to
from trajanon.streets.matching import match
from trajanon.streets.reading import StreetSettings
from trajanon.trips.table import Trips


@p.checked(*p.MATCHING)
def match_streets(
    trips: Trips,
    *,
    streets: Any,
    street_id: str | None = None,
    street_name: str | None = None,
    street_layer: str | None = None,
    street_mode: str | None = None,
    progress: Progress | None = None,
) -> GeoDataFrame:
    """Find the street segments that each trip passed. This is not yet anonymous.

    Parameters
    ----------
    trips : Trips
        As `read_trips` gives them.

    Returns
    -------
    GeoDataFrame
        A row for each passage, in order, with `user_id`, `trip_id`, `street_id`, `direction`,
        `speed_kmh`, `name` and the segment's line. Its `attrs` have the share of the trips' length
        that was `matched`, and the number of trips for each of the `modes`.

    Examples
    --------
    >>> trips = ta.read_trips(ta.synthetic_city(people=60))
    >>> ta.match_streets(trips, streets=ta.synthetic_streets()).attrs["matched"] > 0.95
    True
    """
    require_kind(trips, Trips, "read_trips")
    settings = StreetSettings(streets, street_id, street_name, street_layer, street_mode)
    with reporting_to(progress):
        matching = match(trips, settings)
    network, passages = matching.network, matching.gathered()
    segment, table = passages.arcs.values >> 1, passages.table(trips.index, network.ids)[0]
    table = table.append_column("name", network.names.take(segment))
    used, which = np.unique(segment, return_inverse=True)
    frame = geodataframe(table.to_pandas(), network.lines(used)[which])
    frame.attrs |= {"matched": matching.matched, "modes": matching.modes}
    return frame
