"""The public functions that read each kind of movement data, and lists of ids."""

import datetime
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from trajanon.areas.sequences import CellSequences
from trajanon.core import parameters as p
from trajanon.core.errors import InputError
from trajanon.core.progress import Progress, reporting_to
from trajanon.inputs.loading import load, only_trips
from trajanon.io.formats.text import read_document
from trajanon.io.options import Reading, source_and_reading
from trajanon.io.sources import find_sources
from trajanon.io.values.formulas import from_spreadsheet_text
from trajanon.trips.table import Trips
from trajanon.trips.visits import Visits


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
    ignore_columns: Sequence[str] | str | None = None,
    origin_columns: Sequence[str] | str | None = None,
    destination_columns: Sequence[str] | str | None = None,
    end_time_column: str | None = None,
    duration_column: str | None = None,
    duration_unit: str | None = None,
    distance_column: str | None = None,
    distance_unit: str | None = None,
    stations: Any = None,
    station_id: str | None = None,
    by: str | None = None,
    from_date: datetime.date | str | None = None,
    to_date: datetime.date | str | None = None,
    max_speed: float | None = None,
    max_gap: float | None = None,
    min_stay: float = p.MIN_STAY.default,
    stay_radius: float = p.STAY_RADIUS.default,
    independent: bool = p.INDEPENDENT.default,
    progress: Progress | None = None,
) -> Trips:
    """Read GPS fixes, clean them and split them into trips. A warning counts what is dropped.

    Columns and formats are detected. Where there is doubt, the error names the option that
    settles it. Without a person column, `person_from` must say what is protected.

    A trip ends at a change of trip id, at a long gap, at a stay, and where the value of `by`
    changes. Unless they are given, the limits of speed and gap follow each person's own fixes,
    so that a train or an hourly tracker loses nothing. In a trip table, which has an origin and a
    destination in each row, a row is one trip and is not cleaned.

    Parameters
    ----------
    source : path, DataFrame or list of those
        A file, an archive, a folder, a pattern, a TrajectoryCollection, or a DataFrame of pandas,
        GeoPandas or Dask.

    Returns
    -------
    Trips
        The clean trips. They are personal data.

    Examples
    --------
    >>> trips = ta.read_trips(ta.synthetic_city(people=60))
    >>> trips.people
    60
    """
    reading = Reading(
        user_column=user_column, person_from=person_from, trip_column=trip_column,
        time_column=time_column, x_column=x_column, y_column=y_column,
        geometry_column=geometry_column, axis_order=axis_order, crs=crs, timezone=timezone,
        time_format=time_format, fix_interval=fix_interval, layer=layer, separator=separator,
        decimal=decimal, encoding=encoding, header_row=header_row, by=by, from_date=from_date,
        to_date=to_date, max_speed=max_speed, max_gap=max_gap, min_stay=min_stay,
        stay_radius=stay_radius, independent=independent, ignore_columns=ignore_columns,
        origin_columns=origin_columns, destination_columns=destination_columns,
        end_time_column=end_time_column, duration_column=duration_column,
        duration_unit=duration_unit, distance_column=distance_column, distance_unit=distance_unit,
        stations=stations, station_id=station_id,
    )  # fmt: skip
    with reporting_to(progress):
        trips = load(*source_and_reading(source, reading))
    trips = trips if independent else only_trips(trips)
    if not isinstance(trips, Trips):
        raise InputError("The input holds ready sequences, but fixes are needed here.")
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

    Parameters
    ----------
    source : path, DataFrame or list of those
        A file, an archive, a folder, a pattern, a TrajectoryCollection, or a DataFrame of pandas,
        GeoPandas or Dask.

    Returns
    -------
    CellSequences
        The trips. They are personal data.

    Examples
    --------
    >>> rides = pd.DataFrame({"user_id": list("abcd"), "cells": ["A B C"] * 3 + ["A D"]})
    >>> len(ta.read_sequences(rides))
    4
    """
    reading = Reading(
        user_column=user_column, person_from=person_from, trip_column=trip_column, layer=layer,
        separator=separator, encoding=encoding, header_row=header_row, time_column=time_column,
        timezone=timezone, time_format=time_format, by=by,
    )  # fmt: skip
    sequences = load(*source_and_reading(source, reading))
    if not isinstance(sequences, CellSequences):
        raise InputError('The input has no column "cells". For GPS fixes, use read_trips.')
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

    Parameters
    ----------
    source : path, DataFrame or list of those
        A file, an archive, a folder, a pattern, a TrajectoryCollection, or a DataFrame of pandas,
        GeoPandas or Dask.

    Returns
    -------
    Visits
        The visits, in order of person and time. They are personal data.

    Examples
    --------
    >>> taps = pd.DataFrame({"user_id": ["a", "a", "b"], "place": ["Zoo", "Port", "Zoo"]})
    >>> ta.read_visits(taps).people
    2
    """
    reading = Reading(
        user_column=user_column, person_from=person_from, place_column=place_column,
        trip_column=trip_column, time_column=time_column, timezone=timezone,
        time_format=time_format, layer=layer, separator=separator, encoding=encoding,
        header_row=header_row, from_date=from_date, to_date=to_date, wants_visits=True,
    )  # fmt: skip
    visits = load(*source_and_reading(source, reading))
    if not isinstance(visits, Visits):
        raise InputError("The input holds fixes or ready sequences. Name a `place_column`.")
    return visits


def read_ids(path: str, encoding: str | None) -> list[str]:
    with find_sources([path]) as (sources, _):
        texts = [read_document(source, encoding)[0].splitlines() for source in sources]
    ids = [line for lines in texts for line in lines[lines[:1] == ["user_id"] :] if line.strip()]
    return list(from_spreadsheet_text(pa.array(ids, pa.string())).to_pylist())
