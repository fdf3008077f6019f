"""New people on a model's places, beside the population that they are to hide in."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from trajanon.areas.choosing import CellSettings
from trajanon.areas.following import Cells, lie_outside
from trajanon.areas.points import PointRules, find_points
from trajanon.areas.voronoi.tessellation import Tessellation, VoronoiMap
from trajanon.core.errors import InputError, warn
from trajanon.core.ids import Ids
from trajanon.core.kernels import Floats, Ints
from trajanon.core.times import Times
from trajanon.inputs.loading import as_loaded
from trajanon.io.fixes import TRIP
from trajanon.prediction.company import Company
from trajanon.prediction.risk_model import RiskModel
from trajanon.risk.places import PlaceSettings, to_visits, visits_on
from trajanon.trips.table import Trips
from trajanon.trips.tracks import Tracks
from trajanon.trips.visits import Visits

_MOST_LOOKALIKES = 0.25
_ANOTHER_CITY = 'For another city, or other places, give `population="input"`.'


def company_of(data: Any, model: RiskModel, population: str, asked: CellSettings) -> Company:
    loaded, learned = as_loaded(data, asked), model._learned
    given, cells = asked.chosen_by, learned.cells
    if (loaded.log.unit == TRIP) != (learned.population.log.unit == TRIP):
        raise InputError(
            f"The model learned the risk of a {learned.population.log.unit}, and is asked for "
            f"that of a {loaded.log.unit}, so its levels may be too low. Give `person_from` as "
            "in the training, or train another model."
        )
    places = PlaceSettings(asked)
    if isinstance(loaded, Trips):
        trained = model.settings
        # Cells that are asked for replace those of the training.
        own_cells = asked if given else CellSettings(trained["max_radius"], trained["grid"])
        own_cells = replace(own_cells, interpolate=trained["interpolate"])
        places = PlaceSettings(own_cells, trained["visits"], trained["attack"])
    if population == "input":
        own = to_visits(loaded, places)
        return Company(own, own)
    if given:
        raise InputError(f"{given} cannot change the model's places. {_ANOTHER_CITY}")
    if isinstance(loaded, Trips) != (cells is not None):
        kinds = ("fixes", "named places")[:: 1 if cells is not None else -1]
        raise InputError(
            f"The model knows {kinds[0]}, and the input has {kinds[1]}. {_ANOTHER_CITY}"
        )
    if isinstance(loaded, Trips) and cells is not None:
        own = _on_the_cells(loaded.with_lone_fixes(), cells, places)
    else:
        own = to_visits(loaded, places)
    company = Company(own, learned.population)
    if own.log.unit != TRIP:
        company = company.in_place_of(company.namesakes())
    if known := int(company.is_member.sum()):
        warn(
            f"{known:,} of the {len(company):,} have the id of someone whom the model was trained "
            "on, and take that person's place. They are no test of the model."
        )
    company = _without_their_doubles(company)
    if _share_of_new_moves(company) > 0.5:
        warn(f"Most moves were made by nobody whom the model knows. {_ANOTHER_CITY}")
    return company


def _without_their_doubles(company: Company) -> Company:
    """Under a new id a training person would hide behind themselves, and get too low a level."""
    doubles = company.lookalikes()
    if (doubles >= 0).mean() <= _MOST_LOOKALIKES:
        return company
    company = company.in_place_of(doubles)
    if (company.lookalikes() >= 0).mean() > _MOST_LOOKALIKES:
        raise InputError(
            "The input seems to hold people whom the model was trained on under several ids each, "
            "so they would hide behind themselves. Remove the copies. If they are different "
            'people, give `population="input"`.'
        )
    warn(
        f"{(doubles >= 0).sum():,} of the {len(company):,} go exactly the way of one person whom "
        "the model was trained on. They are taken for that person, so as not to hide behind "
        "themselves."
    )
    return company


def _on_the_cells(trips: Trips, cells: Cells, places: PlaceSettings) -> Visits:
    visits = visits_on(trips, cells, places)
    if isinstance(cells, Tessellation | VoronoiMap):
        visits = _with_new_places(visits, trips, cells)
    if not len(visits):
        raise InputError(f"Nobody is ever in the model's places. {_ANOTHER_CITY}")
    if absent := (trips.log.people or 0) - visits.people:
        warn(f"{absent:,} people are never in any of the places, so they get no level.")
    return visits


def _with_new_places(visits: Visits, trips: Trips, cells: Cells) -> Visits:
    """Where no cell was fitted, nobody went. Leaving that out would hide the highest risk."""
    parts, rows = trips.in_parts()
    bare = cells.cell_map if isinstance(cells, Tessellation) else cells
    found = parts.map(_first_outside, bare, each=[each.start for each in rows]).gather()
    strays, places, times = zip(*found, strict=True)
    trip, names = np.concatenate(strays), visits.place.names
    if not len(trip) or visits.trip is None or visits.centres is None:
        return visits
    # Numbers, so that ties between the other places still go by numeric order.
    new = np.arange(len(trip)) + len(names)
    trip_codes = np.concatenate([visits.trip.codes, trip])
    time = Times.concatenate([visits.time, *times])
    joined = replace(
        visits,
        person=trips.index.person.take(trip_codes),
        trip=Ids(trip_codes, visits.trip.names),
        place=Ids(
            np.concatenate([visits.place.codes, new]),
            pa.concat_arrays([names, pa.array(len(names) - 1 - new).cast(names.type)]),
        ),
        time=time,
        centres=np.vstack([visits.centres, *places]),
    )
    return joined.take(np.lexsort((time.instant, trip_codes)))


def _first_outside(trips: Tracks, trips_before: int, cells: Cells) -> tuple[Ints, Floats, Times]:
    """The trips with a characteristic point in no cell, and where and when the first one is."""
    fix, trip, _ = find_points(trips, PointRules())
    outside = lie_outside(trips.lon[fix], trips.lat[fix], cells)
    trip, first = np.unique(trip[outside], return_index=True)
    fix = fix[outside][first]
    places = np.column_stack([trips.lon[fix], trips.lat[fix]])
    return trip + trips_before, places, trips.time.take(fix)


def _share_of_new_moves(company: Company) -> float:
    own, theirs = (
        (side.place[:-1] * len(company.labels) + side.place[1:])[np.diff(side.person) == 0]
        for side in (company.own, company.population)
    )
    return float(np.isin(own, theirs, invert=True).mean()) if len(own) else 0.0
