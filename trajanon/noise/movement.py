"""Differentially private counts of flows, origin-destination pairs and visits."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import shapely

from trajanon.areas.choosing import CellSettings
from trajanon.areas.voronoi.tessellation import Tessellation
from trajanon.areas.zones.reading import FITTED
from trajanon.areas.zones.stations import station_cells, stations_in
from trajanon.areas.zones.zone_map import ZoneMap
from trajanon.core import parameters as p
from trajanon.core.connection import cluster_for
from trajanon.core.earth import Projection
from trajanon.core.errors import InputError, warn
from trajanon.core.progress import Progress, reporting_to
from trajanon.ground.describing import ground_of
from trajanon.ground.own_tracks import require_public
from trajanon.ground.reading import GroundSettings
from trajanon.inputs.loading import load, reading_with
from trajanon.inputs.stations import read_stations
from trajanon.io.fixes import TRIP
from trajanon.io.options import Input
from trajanon.noise.contributions import Keys, exact_counts
from trajanon.noise.laplace import Laplace
from trajanon.noise.ledger import charge, exact, read_ledger
from trajanon.noise.result import NoisyResult, about
from trajanon.products.noisy import NoisyCounts, NoisyEnds, NoisyFlows, NoisyVisits
from trajanon.trips.losses import require_little_erased
from trajanon.trips.slots import SlotSettings
from trajanon.trips.table import Trips

_MOST_SQUARES = 100_000


def _independent_trips(
    data: Any, product: NoisyCounts, by: str | None, timezone: str | None, cells: CellSettings
) -> Trips:
    source, reading = reading_with(data, by, timezone, cells)
    trips = (
        source if isinstance(source, Trips) else load(source, replace(reading, independent=True))
    )
    if not isinstance(trips, Trips):
        raise InputError("Noisy counts are made from fixes or lines, and the input has neither.")
    if not trips.log.is_independent:
        raise InputError(
            "These trips were cleaned by comparing people, so one person could change many counts. "
            "Read them with read_trips(..., independent=True)."
        )
    # A refusal depends on the data. Whoever read the trips has seen the losses, and gets none.
    if trips is not source:
        require_little_erased(trips.log)
        product.require_paths(trips.has_paths)
    return trips


def _stated(data: Any, name: str) -> Any:
    """An option of reading. Nothing is read for it."""
    if isinstance(data, Trips):
        return data.log.stated.get(name)
    return getattr(data, name) if isinstance(data, Input) else None


def _plan(
    data: Any, product: NoisyCounts, cells: CellSettings, bounds: Any, slots: SlotSettings,
    groups: Sequence[str] | None, most: int | None,
) -> tuple[Keys, int]:  # fmt: skip
    """The rows, and how much one person adds to them. Both follow from the options alone."""
    if product.counts_a_trip_once and _stated(data, "person_from") == TRIP:
        if most not in (None, 1):
            warn("`max_per_person` is not used, because a trip counts once.")
        most = 1
    if most is None:
        raise InputError("`max_per_person` has no default. Say how much one person may add.")
    stations, encoding = _stated(data, "stations"), _stated(data, "encoding")
    if not cells.chosen_by and isinstance(data, Input) and stations is not None:
        found = read_stations(stations, data.station_id, encoding)
        zones = station_cells(stations_in([found])) if found.are_points else None
    else:
        zones = None
    return Keys.of(
        product, zones or public_cells(cells, bounds, encoding), slots, groups or ()
    ), most


def _margins(noise: Laplace, counts: int) -> dict[str, int]:
    return {
        "margin": noise.margin(),
        "threshold": noise.threshold(counts),
        "change_margin": noise.change_margin(),
        "change_threshold": noise.change_margin(0.05 / counts) + 1,
    }


@p.checked(p.EPSILON, p.MAX_OF_MOVEMENT, *p.OF_NOISY_ROWS)
def preview(
    kind: str,
    data: Any = None,
    *,
    epsilon: float,
    max_per_person: int | None = None,
    zones: Any = None,
    zone_id: str | None = None,
    zone_name: str | None = None,
    zone_layer: str | None = None,
    grid: float | None = None,
    bounds: Any = None,
    time_slots: Any = None,
    split_weekend: bool = p.SPLIT_WEEKEND.default,
    groups: Sequence[str] | None = None,
) -> dict[str, int]:
    """How large the noise on counts of movement would be. No trip is read, and nothing is spent.

    Parameters
    ----------
    kind : str
        "flows", "od" or "visits".
    data : Input, optional
        Only its `stations` and `person_from` are looked at.

    Returns
    -------
    dict
        The number of `counts`; the `margin`, `threshold`, `change_margin` and `change_threshold`
        that they would have; and the fewest `people` with whom a count reaches the threshold.

    Examples
    --------
    >>> area = {"grid": 5000, "bounds": (-35.2, 41.9, -34.8, 42.1)}
    >>> ta.noise.preview("od", epsilon=1, max_per_person=5, **area)["margin"]
    15
    """
    products = {each.name: each for each in (NoisyFlows(), NoisyEnds(), NoisyVisits())}
    if kind not in products:
        raise InputError(f"The kind of counts must be one of {', '.join(products)}.")
    cells = CellSettings(None, grid, zones, zone_id, zone_layer, zone_name=zone_name)
    slots = SlotSettings(time_slots, split_weekend)
    keys, most = _plan(data, products[kind], cells, bounds, slots, groups, max_per_person)
    margins = _margins(Laplace(most, exact(epsilon)), len(keys))
    return {"counts": len(keys), **margins, "people": math.ceil(margins["threshold"] / most)}


def _counter(product: NoisyCounts, summary: str) -> Callable[..., NoisyResult]:
    def counts(
        data: Any,
        *,
        epsilon: float,
        max_per_person: int | None = None,
        ledger: Any,
        zones: Any = None,
        zone_id: str | None = None,
        zone_name: str | None = None,
        zone_layer: str | None = None,
        grid: float | None = None,
        bounds: Any = None,
        time_slots: Any = None,
        split_weekend: bool = p.SPLIT_WEEKEND.default,
        by: str | None = None,
        groups: Sequence[str] | None = None,
        timezone: str | None = None,
        interpolate: bool = p.INTERPOLATE.default,
        title: str | None = None,
        period: str | None = None,
        names: Any = None,
        name_column: str | None = None,
        name_layer: str | None = None,
        backdrop: Any = None,
        backdrop_layer: str | None = None,
        words: Any = None,
        progress: Progress | None = None,
    ) -> NoisyResult:
        """{summary} It spends epsilon.

        Parameters
        ----------
        data : Trips, Input or source
            Fixes or lines. Trips must have been read with ``independent=True``.

        Returns
        -------
        NoisyResult
            A count for every possible row. It may be negative.

        Examples
        --------
        >>> ledger = ta.noise.create_ledger("budget.json", epsilon=2)
        >>> result = ta.noise.{name}(
        ...     ta.synthetic_city(people=60), epsilon=1, max_per_person=5, ledger=ledger,
        ...     grid=5000, bounds=(-35.2, 41.9, -34.8, 42.1),
        ... )
        >>> result.remaining
        1.0
        """
        read_ledger(ledger).require(epsilon)
        cells = CellSettings(None, grid, zones, zone_id, zone_layer, interpolate, zone_name)
        slots = SlotSettings(time_slots, split_weekend)
        if bool(by or _stated(data, "by")) != bool(groups):
            raise InputError(
                "`by` and `groups` go together. Groups taken from the data could show one person."
            )
        keys, most = _plan(data, product, cells, bounds, slots, groups, max_per_person)
        noise = Laplace(most, exact(epsilon))
        given = GroundSettings(names, name_column, name_layer, backdrop, backdrop_layer, words)
        sources = given.read(_stated(data, "encoding"))
        ground = ground_of(keys.zones, None, sources), sources.words
        with reporting_to(progress), cluster_for(data):
            trips = _independent_trips(data, product, by, timezone, cells)
            if isinstance(trips, Trips):
                require_public(sources, trips)
            unit = TRIP if trips.log.unit == TRIP else trips.log.id_names
            exact_values, private = exact_counts(trips, keys, slots, interpolate, most)
            remaining = charge(ledger, epsilon, product.name, unit).remaining
            table = keys.table(noise.add_to(exact_values))
        public = {
            **about(product.name, epsilon, unit, most),
            **{"title": title, "period": period, "grid": grid, "timezone": trips.log.timezone},
            **_margins(noise, len(keys)),
        }
        if unit == TRIP:
            warn("Trips are protected, not people. For someone with n trips, epsilon is n times.")
        if not exact_values.any():
            warn(
                "No trip was counted, so this is only noise. Check the cells, times and dates, "
                "and that any `groups` are spelled as in the data."
            )
        return NoisyResult(
            table, public, {**private, "dropped": trips.dropped}, remaining, keys, ground
        )

    counts.__name__ = counts.__qualname__ = product.name
    counts.__doc__ = str(counts.__doc__).format(summary=summary, name=product.name)
    return p.checked(*p.COUNTING_MOVEMENT, p.BY, p.TIMEZONE)(counts)


flows = _counter(NoisyFlows(), "Noisy counts of the moves between cells that touch.")
od = _counter(NoisyEnds(), "Noisy counts of the trips by their first and last cell.")
visits = _counter(NoisyVisits(), "Noisy counts of the trips' visits to each cell.")


def public_cells(settings: CellSettings, bounds: Any, encoding: str | None = None) -> ZoneMap:
    if isinstance(settings.zones, Tessellation):
        raise InputError(FITTED)
    if settings.grid is not None:
        return _grid(settings.grid, bounds)
    if settings.zones is None:
        raise InputError(
            "Counts need public cells. Give `zones`, `stations`, or `grid` with `bounds`."
        )
    if bounds is not None:
        raise InputError("`bounds` is for a `grid`. Leave it out.")
    return settings.read_zones(must_be_public=True, encoding=encoding)


def _grid(side: float, bounds: Any) -> ZoneMap:
    if bounds is None:
        raise InputError(
            "`grid` needs `bounds`: west, south, east and north. Bounds taken from the data "
            "would show the farthest trip."
        )
    try:
        west, south, east, north = map(
            float, bounds.split(",") if isinstance(bounds, str) else bounds
        )
    except (TypeError, ValueError):
        west = south = east = north = math.nan
    if not (
        -180 <= west < east <= min(180, west + 60) and -89 <= south < north <= min(89, south + 60)
    ):
        raise InputError(
            "`bounds` must be west, south, east and north in degrees, such as -8.7,41.1,-8.5,41.2, "
            "and span 60 degrees at most."
        )
    plane = Projection(round((west + east) / 2), round((south + north) / 2))
    rim = shapely.get_coordinates(shapely.segmentize(shapely.box(west, south, east, north), 0.1))
    corners = plane.to_metres(*np.ascontiguousarray(rim.T)) / side
    low, high = np.floor(corners.min(axis=0)).astype(int), np.ceil(corners.max(axis=0)).astype(int)
    if (high - low).prod() > _MOST_SQUARES:
        raise InputError(f"The grid has over {_MOST_SQUARES:,} squares. Make them larger.")
    squares = np.mgrid[low[1] : high[1], low[0] : high[0]].reshape(2, -1)[::-1].T
    shapes = plane.shapes_to_degrees(shapely.box(*(np.hstack([squares, squares + 1]) * side).T))
    codes = pa.array([f"E{column}N{row}" for column, row in (squares - low).tolist()])
    return ZoneMap(shapes, plane.to_degrees((squares + 0.5) * side), codes, codes)
