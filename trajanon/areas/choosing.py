"""Choosing the cells that the options ask for, and turning any input into visits to them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from trajanon.areas.following import Cells, Grid, to_sequences
from trajanon.areas.points import PointRules, locate_points
from trajanon.areas.sequences import CellSequences
from trajanon.areas.voronoi.fitting import fit_cells
from trajanon.areas.voronoi.scale import find_crowd
from trajanon.areas.zones.reading import read_zones
from trajanon.areas.zones.zone_map import ZoneMap
from trajanon.core import parameters as p
from trajanon.core.errors import InputError, warn
from trajanon.core.ragged import owners_of
from trajanon.core.times import Times
from trajanon.io.fixes import Ids
from trajanon.trips.losses import require_little_erased
from trajanon.trips.tracks import Trips
from trajanon.trips.visits import Visits, in_order_of_id

_KINDS_OF_CELLS = (p.MAX_RADIUS, p.GRID, p.ZONES)
_OF_ZONES = (p.ZONE_ID, p.ZONE_NAME, p.ZONE_LAYER)


def check_cells(options: Mapping[str, Any]) -> list[str]:
    """The parameter that chooses the cells, if one does."""
    given = [str(kind) for kind in _KINDS_OF_CELLS if options.get(kind.name) is not None]
    if len(given) > 1:
        raise InputError(f"{' and '.join(given)} each choose the cells. Give one.")
    for detail in _OF_ZONES if options.get("zones") is None else ():
        if options.get(detail.name) is not None:
            raise InputError(f"{detail} needs `zones`. Name the file of polygons too.")
    return given


def choose_cells(trips: Trips, options: Mapping[str, Any], min_people: int) -> Cells:
    check_cells(options)
    if options.get("zones") is not None:
        return read_zones(options["zones"], *p.values_of(_OF_ZONES, options).values())
    rules = PointRules(**p.values_of(p.POINTS, options))
    if options.get("grid") is not None:
        return Grid(find_crowd(locate_points(trips, rules), min_people).projection, options["grid"])
    return fit_cells(trips, options.get("max_radius"), min_people, rules)


def to_cells(trips: Trips, options: Mapping[str, Any], k: int) -> CellSequences:
    """The trips on the cells of a release."""
    cells = choose_cells(trips, options, k)
    if isinstance(cells, ZoneMap) and cells.plane().stretch(cells.seeds_in_metres()).max() > 2:
        raise InputError(
            "The zones span over half of the earth, so lines between them cannot be drawn. Keep "
            "only those of the region."
        )
    return to_sequences(trips, cells, options.get("interpolate", True))


def to_visits(data: Trips | CellSequences | Visits, options: Mapping[str, Any]) -> Visits:
    return cells_and_visits(data, options)[1]


def cells_and_visits(
    data: Trips | CellSequences | Visits, options: Mapping[str, Any]
) -> tuple[Cells | None, Visits]:
    """Cells are fitted to single people, because a rare place is just what puts one at risk."""
    only_stops = options.get("visits") == "stops"
    if not isinstance(data, Trips):
        if needless := check_cells(options) or ['`visits="stops"`'] * only_stops:
            raise InputError(f"{needless[0]} needs fixes, but the input has places. Leave it out.")
        if isinstance(data, Visits):
            return None, data
        return None, _visits_in(data)

    if data.count_lone_fixes() >= len(data) and not check_cells(options):
        raise InputError(
            "Most fixes stand alone, so no size of cell follows from the trips. Give `max_radius`, "
            "`grid` or `zones`, or name a `place_column`."
        )
    require_little_erased(data.log, uses_lone_fixes=True)
    data = data.with_lone_fixes()
    cells = choose_cells(data, options, min_people=1)
    visits = visits_on(data, cells, options)
    if absent := (data.log.people or 0) - visits.people:
        warn(f"{absent:,} people are never in any of the places, so they are not assessed.")
    return cells, visits


def takes_stops(options: Mapping[str, Any]) -> bool:
    # Every cell of a commute is passed as often as its ends are.
    is_usual = options.get("visits") is None and options.get("attack") == "home-work"
    return is_usual or options.get("visits") == "stops"


def visits_on(data: Trips, cells: Cells, options: Mapping[str, Any]) -> Visits:
    stops = PointRules(**p.values_of(p.POINTS, options)) if takes_stops(options) else None
    return _visits_in(to_sequences(data, cells, options.get("interpolate", True), stops))


def _visits_in(sequences: CellSequences) -> Visits:
    trip = owners_of(sequences.cells.offsets).astype(np.int64)
    index, cell_map = sequences.index, sequences.cell_map
    labels = cell_map.codes if isinstance(cell_map, ZoneMap) else sequences.labels
    place, order = in_order_of_id(Ids(sequences.cells.values, labels.cast(pa.string())))
    time = Times.unknown(len(trip))
    if sequences.entered is not None:
        time = Times(sequences.entered, index.start.offset[trip])
    centres = None if cell_map is None else cell_map.seeds_in_degrees()[order]
    return Visits(
        index.person.take(trip),
        Ids(trip, index.trip_names()),
        place,
        time,
        sequences.log,
        centres,
    )
