"""From what the user has to trips, ready sequences or visits."""

import warnings
from dataclasses import replace
from typing import Any

from trajanon.areas.choosing import CellSettings
from trajanon.areas.sequences import CellSequences
from trajanon.core import workers
from trajanon.core.cluster import Cluster
from trajanon.core.connection import cluster_for
from trajanon.core.errors import DataWarning, DroppedRowsWarning, InputError, warn
from trajanon.core.workers import Parts
from trajanon.inputs.labelled_rows import as_sequences, as_visits
from trajanon.inputs.stations import with_stations_read, zones_as_stations
from trajanon.io.fixes import TRIP, Fixes, LabelledRows
from trajanon.io.movement import read_movement
from trajanon.io.on_workers.reading import SpreadFixes, read_on
from trajanon.io.options import Reading, source_and_reading
from trajanon.trips.cleaning import Cleaning
from trajanon.trips.losses import too_much_erased
from trajanon.trips.making import clean_on_workers, make_trips
from trajanon.trips.selection import OUTSIDE_DATES, require_times, visits_within_dates, within_dates
from trajanon.trips.table import Trips
from trajanon.trips.visits import Visits

Raw = Fixes | SpreadFixes | CellSequences | Visits
Loaded = Trips | CellSequences | Visits


def read(source: Any, reading: Reading, needs_people: bool = True) -> Raw:
    reading = with_stations_read(reading)
    if isinstance(cluster := workers.current.get(), Cluster):
        found = read_on(cluster, source, reading, needs_people)
    else:
        found = read_movement(source, reading, needs_people)
    if isinstance(found, LabelledRows):
        return as_visits(found) if found.are_visits else as_sequences(found)
    return found


def clean(raw: Raw, reading: Reading) -> Loaded:
    first, last, by_trip = reading.from_date, reading.to_date, raw.log.unit == TRIP
    if isinstance(raw, Visits):
        return visits_within_dates(raw, first, last)
    if isinstance(raw, CellSequences):
        if first or last:
            raise InputError(
                "`from_date` and `to_date` need times of fixes, which ready sequences lack. Leave "
                "them out."
            )
        return replace(raw, index=raw.index.each_trip_a_person()) if by_trip else raw
    cleaning = Cleaning(reading.max_speed, reading.max_gap, reading.min_stay, reading.stay_radius)
    if isinstance(raw, SpreadFixes):
        trips = clean_on_workers(raw, cleaning, first, last)
    else:
        tracks = make_trips(raw, cleaning, drop_copies=not raw.log.is_independent)
        if first or last:
            require_times([tracks.index.start])
        trips = Trips.of(Parts([within_dates(tracks, first, last)]))
    return trips.each_trip_a_person() if by_trip else trips


def load(source: Any, reading: Reading) -> Loaded:
    """Whichever kind of data `source` holds, with warnings of what was noticed and dropped."""
    with cluster_for(source) as ends_here:
        data = clean(read(source, reading), reading)
        if ends_here and isinstance(data, Trips):
            data = Trips.of(Parts([data.gathered()]))
    # For noise, data without a trip must give a result as any other does.
    if not (len(data) or reading.independent or (isinstance(data, Trips) and data.lone_fixes)):
        raise _nothing_left(data)
    for note in data.log.notes:
        warn(note)
    if count := sum(data.log.dropped.values()):
        fate = "are dropped" if isinstance(data, Visits) else "are in no trip"
        message = f"{count:,} of {data.log.rows:,} rows {fate} ({data.log.describe_dropped()})."
        warn(message, DroppedRowsWarning)
    return replace(data, log=replace(data.log, stated=reading.as_recipe()))


def _nothing_left(data: Loaded) -> InputError:
    what, remedy = "trip", " If fixes lie far apart in time, raise `max_gap`."
    if isinstance(data, Visits):
        what, remedy = "visit", ""
    if erased := too_much_erased(data.log):
        return erased
    if OUTSIDE_DATES in data.log.dropped:
        return InputError(f"No {what} starts between `from_date` and `to_date`. Give other dates.")
    return InputError(
        f"No {what} is left of the input ({data.log.describe_dropped()}). See with trajanon "
        f"inspect how it was understood.{remedy}"
    )


def only_trips(data: Loaded) -> Trips | CellSequences:
    if isinstance(data, Visits):
        raise InputError(
            "The input holds visits to places, with no coordinates and no trips. Name coordinates "
            'with `x_column` and `y_column`, or give a row a trip with a column "cells".'
        )
    if not len(data):
        raise _nothing_left(data)
    return data


def reading_with(
    data: Any,
    by: str | None,
    timezone: str | None,
    cells: CellSettings | None,
    cleaning: Cleaning | None = None,
) -> tuple[Any, Reading]:
    """For the functions that make slots and cells, and so take some options of reading too."""
    source, reading = source_and_reading(data)
    if isinstance(source, Loaded) and reading.stated():
        raise InputError("The data is read already. Give the options to the call that reads it.")
    stated = source.log if isinstance(source, Loaded) else reading
    for name, given, own in (("by", by, stated.by), ("timezone", timezone, stated.timezone)):
        if given not in (None, own) and (own is not None or stated is not reading):
            raise InputError(f"The data is read already. Give `{name}` to the call that reads it.")
    for name, value in vars(cleaning).items() if cleaning else ():
        usual = getattr(Reading(), name)
        own = source.log.stated.get(name) if isinstance(source, Loaded) else getattr(reading, name)
        if value not in (usual, own):
            if isinstance(source, Loaded) or own != usual:
                raise InputError(
                    f"The data is read already. Give `{name}` to the call that reads it."
                )
            reading = replace(reading, **{name: value})
    if cells and cells.zone_id is not None and not isinstance(source, Loaded):
        with warnings.catch_warnings():
            # They are read again as cells.
            warnings.simplefilter("ignore", DataWarning)
            zones = zones_as_stations(cells.read_zones(encoding=reading.encoding))
        reading = replace(reading, zones=zones)
    return source, replace(reading, by=by or reading.by, timezone=timezone or reading.timezone)


def as_loaded(
    data: Any,
    cells: CellSettings | None,
    by: str | None = None,
    timezone: str | None = None,
    cleaning: Cleaning | None = None,
) -> Loaded:
    """For functions that take data as it was read, or else anything to read it from."""
    source, reading = reading_with(data, by, timezone, cells, cleaning)
    loaded = source if isinstance(source, Loaded) else load(source, reading)
    if loaded.log.is_independent:
        raise InputError(
            "These trips are for trajanon.noise: a track under two ids counts twice in them. Read "
            "them without `independent=True`."
        )
    return loaded
