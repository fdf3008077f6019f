"""From what the user has to trips, ready sequences or visits."""

import datetime
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from trajanon.areas.sequences import CellSequences
from trajanon.core import parameters as p
from trajanon.core import workers
from trajanon.core.cluster import Cluster
from trajanon.core.connection import cluster_for
from trajanon.core.errors import InputError, warn
from trajanon.core.progress import Progress, reporting_to
from trajanon.io.fixes import TRIP, Fixes
from trajanon.io.movement import read_movement
from trajanon.io.on_workers.reading import SpreadFixes, read_on
from trajanon.io.options import Reading
from trajanon.trips.cleaning import Cleaning
from trajanon.trips.losses import too_much_erased
from trajanon.trips.making import make_trips
from trajanon.trips.on_workers import clean_on_workers
from trajanon.trips.selection import require_times, visits_within_dates, within_dates
from trajanon.trips.table import SpreadTrips
from trajanon.trips.tracks import Trips
from trajanon.trips.visits import Visits

Raw = Fixes | SpreadFixes | CellSequences | Visits
Loaded = Trips | CellSequences | Visits


def read(source: Any, options: Mapping[str, Any], needs_people: bool = True) -> Raw:
    first, last = p.values_of(p.SELECTING, options).values()
    if first and last and first > last:
        raise InputError("`from_date` is after `to_date`, so no day is left. Swap them.")
    chosen = p.values_of((*p.READING, p.PLACE_COLUMN, p.BY, p.INDEPENDENT), options)
    reading = Reading(**chosen, wants_visits=options.get("wants_visits", False))
    if isinstance(cluster := workers.current.get(), Cluster):
        return read_on(cluster, source, reading, needs_people)
    return read_movement(source, reading, needs_people)


def clean(raw: Raw, options: Mapping[str, Any]) -> Loaded:
    first, last = p.values_of(p.SELECTING, options).values()
    if isinstance(raw, Visits):
        return visits_within_dates(raw, first, last)
    by_trip = raw.log.unit == TRIP
    if isinstance(raw, CellSequences):
        if first or last:
            raise InputError(
                "`from_date` and `to_date` need times of fixes, which ready sequences lack. Leave them out."
            )
        return replace(raw, index=raw.index.each_trip_a_person()) if by_trip else raw
    cleaning = Cleaning(**p.values_of(p.CLEANING, options))
    trips: Trips
    if isinstance(raw, SpreadFixes):
        trips = clean_on_workers(raw, cleaning, first, last)
    else:
        trips = make_trips(raw, cleaning, drop_copies=not raw.log.is_independent)
        if first or last:
            require_times([trips.index.start])
        trips = within_dates(trips, first, last)
    return trips.each_trip_a_person() if by_trip else trips


def read_and_clean(source: Any, options: Mapping[str, Any]) -> Loaded:
    with cluster_for(source) as ends_here:
        data = clean(read(source, options), options)
        return data.gathered if ends_here and isinstance(data, SpreadTrips) else data


def load(source: Any, options: Mapping[str, Any]) -> Loaded:
    """Whichever kind of data `source` holds. Options left out take their defaults."""
    loaded = read_and_clean(source, options)
    if not len(loaded) and isinstance(loaded, Visits):
        raise InputError(
            f"No visit is left of the input ({loaded.log.describe_dropped()}). See with "
            "trajanon inspect how it was understood."
        )
    if not len(loaded) and not (isinstance(loaded, Trips) and loaded.count_lone_fixes()):
        raise _no_trip(loaded)
    for note in loaded.log.notes:
        warn(note)
    return loaded


def _no_trip(data: Loaded) -> InputError:
    return too_much_erased(data.log) or InputError(
        f"No trip is left of the input ({data.log.describe_dropped()}). See with trajanon "
        "inspect how it was understood. If fixes lie far apart in time, raise `max_gap`."
    )


def only_trips(data: Loaded) -> Trips | CellSequences:
    if isinstance(data, Visits):
        raise InputError(
            "The input holds visits to places, with no coordinates and no trips. Name coordinates "
            'with `x_column` and `y_column`, or give a row a trip with a column "cells".'
        )
    if not len(data):
        raise _no_trip(data)
    return data


def as_loaded(data: Any, by: str | None = None, timezone: str | None = None) -> Loaded:
    """For functions that take data as it was read, or else anything to read it from."""
    reading = {"by": by, "timezone": timezone}
    if not isinstance(data, Loaded):
        data = load(data, reading)
        warn_of_dropped(data)
    if data.log.is_independent:
        raise InputError(
            "These trips are for trajanon.noise: a track under two ids counts twice in them. Read "
            "them without independent=True."
        )
    require_read_with(data, **reading)
    loaded: Loaded = data
    return loaded


def require_read_with(data: Loaded, **reading: str | None) -> None:
    for name, value in reading.items():
        if value not in (None, getattr(data.log, name)):
            raise InputError(f"The data is read already. Give {name}= to the call that reads it.")


def warn_of_dropped(data: Loaded) -> None:
    if count := sum(data.log.dropped.values()):
        fate = "are dropped" if isinstance(data, Visits) else "are in no trip"
        message = f"{count:,} of {data.log.rows:,} rows {fate}"
        warn(f"{message} ({data.log.describe_dropped()}).")


@p.checked(*p.READING, p.BY, *p.SELECTING, *p.CLEANING, p.INDEPENDENT)
def read_trips(
    source: Any,
    *,
    user_column: str | None = None,
    person_from: str | None = None,
    trip_column: str | None = None,
    time_column: str | None = None,
    x_column: str | None = None,
    y_column: str | None = None,
    geometry_column: str | None = None,
    axis_order: str | None = None,
    crs: str | None = None,
    timezone: str | None = None,
    time_format: str | None = None,
    fix_interval: float | None = None,
    layer: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    by: str | None = None,
    from_date: datetime.date | str | None = None,
    to_date: datetime.date | str | None = None,
    max_speed: float | None = None,
    max_gap: float | None = None,
    min_stay: float = p.MIN_STAY.default,
    stay_radius: float = p.STAY_RADIUS.default,
    independent: bool = False,
    progress: Progress | None = None,
) -> Trips:
    """Read GPS fixes, clean them and split them into trips. It warns of what it drops.

    `source` is a file, an archive, a folder, a pattern, a TrajectoryCollection or a DataFrame of
    pandas, GeoPandas or Dask, or a list of those. Columns and formats are detected; a doubt is
    refused, with the option that settles it. Without a person column, `person_from` must say
    whether a "file" or a "folder" is one person, or that each "trip" is protected instead.

    Fixes reached faster than `max_speed` (km/h) are dropped. A trip ends at a change of trip id,
    at a gap of over `max_gap` minutes, and at a stay of `min_stay` minutes within `stay_radius`
    metres. With `by`, it also ends where that column's value changes. Left out, the speed and the
    gap follow each person's own fixes, so that a train or an hourly tracker loses nothing.

    `trajanon.noise` needs `independent` trips, which were cleaned without comparing people.
    """
    given = dict(locals())
    with reporting_to(progress):
        # For noise, data without a trip must give a result as any other does.
        trips = read_and_clean(source, given) if independent else only_trips(load(source, given))
    if not isinstance(trips, Trips):
        raise InputError("The input holds ready sequences, not fixes. Use read_sequences.")
    for note in trips.log.notes if independent else ():
        warn(note)
    warn_of_dropped(trips)
    return trips


@p.checked(*p.READING_TABLES, *p.READING_TIMES, p.BY)
def read_sequences(
    source: Any,
    *,
    user_column: str | None = None,
    person_from: str | None = None,
    trip_column: str | None = None,
    layer: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    time_column: str | None = None,
    timezone: str | None = None,
    time_format: str | None = None,
    by: str | None = None,
) -> CellSequences:
    """Read trips that are cells already: a row a trip, with the columns `user_id` and `cells`.

    `cells` holds labels separated by spaces. They are published as they are, so they must be
    public names, such as those of stations. For time slots, name the `time_column` of the start.
    """
    sequences = load(source, locals())
    if not isinstance(sequences, CellSequences):
        raise InputError('The input has no column "cells". For GPS fixes, use read_trips.')
    warn_of_dropped(sequences)
    return sequences


@p.checked(*p.READING_VISITS, *p.SELECTING)
def read_visits(
    source: Any,
    *,
    user_column: str | None = None,
    person_from: str | None = None,
    place_column: str | None = None,
    trip_column: str | None = None,
    time_column: str | None = None,
    timezone: str | None = None,
    time_format: str | None = None,
    layer: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    from_date: datetime.date | str | None = None,
    to_date: datetime.date | str | None = None,
) -> Visits:
    """Read records of a person, a place and perhaps a time: `user_id`, `place` and `time`.

    A place is any label, such as a station, a shop or a film. Visits are for assessing risk.
    """
    visits = load(source, {**locals(), "wants_visits": True})
    if not isinstance(visits, Visits):
        raise InputError("The input holds fixes or ready sequences. Name a `place_column`.")
    warn_of_dropped(visits)
    return visits
