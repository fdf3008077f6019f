"""Any input as visits to places, which is what the attacks work on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from trajanon.areas.choosing import CellSettings, choose_cells, follow
from trajanon.areas.following import Cells
from trajanon.areas.sequences import CellSequences
from trajanon.areas.zones.zone_map import ZoneMap
from trajanon.core.errors import InputError, warn
from trajanon.core.ids import Ids
from trajanon.core.ragged import owners_of
from trajanon.core.times import Times
from trajanon.inputs.loading import Loaded, as_loaded
from trajanon.trips.losses import require_little_erased
from trajanon.trips.table import Trips
from trajanon.trips.visits import Visits, in_order_of_id


@dataclass(frozen=True, eq=False)
class PlaceSettings:
    """What counts as a place, and as a visit to one."""

    cells: CellSettings
    visits: str | None = None
    attack: str | None = None

    @property
    def takes_stops(self) -> bool:
        # Every cell of a commute is passed as often as its ends are.
        return self.visits == "stops" or (self.visits is None and self.attack == "home-work")


def to_visits(data: Any, places: PlaceSettings) -> Visits:
    return cells_and_visits(as_loaded(data, places.cells), places)[1]


def cells_and_visits(data: Loaded, places: PlaceSettings) -> tuple[Cells | None, Visits]:
    """Cells are fitted to single people, because a rare place is just what puts one at risk."""
    if not isinstance(data, Trips):
        if needless := places.cells.chosen_by or '`visits="stops"`' * (places.visits == "stops"):
            raise InputError(f"{needless} needs fixes, but the input has places. Leave it out.")
        return None, data if isinstance(data, Visits) else _visits_in(data)

    if data.lone_fixes >= len(data) and not places.cells.chosen_by:
        raise InputError(
            "Most fixes stand alone, so no size of cell follows from the trips. Give `max_radius`, "
            "`grid` or `zones`, or name a `place_column`."
        )
    require_little_erased(data.log, uses_lone_fixes=True)
    data = data.with_lone_fixes()
    cells = choose_cells(data, places.cells, min_people=1)
    visits = visits_on(data, cells, places)
    if absent := (data.log.people or 0) - visits.people:
        warn(f"{absent:,} people are never in any of the places, so they are not assessed.")
    return cells, visits


def visits_on(data: Trips, cells: Cells, places: PlaceSettings) -> Visits:
    stops = places.cells.points if places.takes_stops else None
    return _visits_in(follow(data, cells, places.cells.interpolate, stops))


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
