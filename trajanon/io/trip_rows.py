"""Parsing a trip table: where and when the trip of each row began and ended."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.errors import InputError
from trajanon.core.ids import Ids
from trajanon.core.kernels import Floats
from trajanon.core.times import MINUTE, NO_TIME, SECOND, Times
from trajanon.io.columns import ids_in, shapes_in
from trajanon.io.detection.trip_tables import End
from trajanon.io.plan import END, ROW, Plan
from trajanon.io.positions import Positions, in_degrees, read_times
from trajanon.io.stack import Stack
from trajanon.io.stations import REACH, Stations, metres_between
from trajanon.io.values.ids import NO_ID, named
from trajanon.io.values.numbers import parse_numbers
from trajanon.io.values.text import to_text

_HOUR = 60 * MINUTE
_DAY = 24 * _HOUR
_UNITS = {"milliseconds": 1e3, "seconds": SECOND, "minutes": MINUTE, "hours": _HOUR}
_LONGEST = 1_000 * _DAY


def read_rows(stack: Stack, plan: Plan) -> Positions:
    origin, destination = (_places(stack, plan, end) for end in plan.roles.ends)
    is_usable = np.ones(len(stack.table), np.bool_)
    start = read_times(stack, plan, ROW)
    reasons = [*origin.unusable.items(), *destination.unusable.items()]
    reasons += [] if start is None else [("no time", start.instant == NO_TIME)]
    unusable = {reason: np.zeros_like(is_usable) for reason, _ in reasons}
    for reason, rows in reasons:
        unusable[reason] |= rows & is_usable
        is_usable &= ~rows
    start = start or Times.unknown(len(is_usable))
    end = _end_times(stack, plan, start)
    arrival = destination.lon, destination.lat
    return Positions(origin.lon, origin.lat, start, unusable, None, None, end, arrival)


def _places(stack: Stack, plan: Plan, end: End) -> Positions:
    nowhere = np.full(0 if end.axes else len(stack.table), np.nan)
    found = Positions(
        nowhere, nowhere, Times.unknown(0), {"no coordinates": np.isnan(nowhere)}, None
    )
    if end.axes:
        shapes = shapes_in(stack, end.axes, plan.decimal_marks, plan.is_latitude_first)
        if shapes.lengths is not None:
            raise InputError(
                f'"{end.axes[0]}" holds lines, where points are due. Name other `origin_columns`.'
            )
        found = in_degrees(stack, shapes, plan)
    if plan.stations is None or end.station is None:
        return found
    return _at_stations(stack, found, end, plan.stations)


def _at_stations(stack: Stack, found: Positions, end: End, stations: Stations) -> Positions:
    ids = ids_in(stack, str(end.station))
    station, is_given = stations.find(ids), ids.codes != NO_ID
    if stations.is_public:
        unknown, given = np.count_nonzero(is_given & (station < 0)), np.count_nonzero(is_given)
        stack.tally.tolerate(
            "unknown stations", unknown, given, 0.5,
            lambda: InputError(
                f'Most ids in "{end.station}" of {stack.name} are not among the stations or zones. '
                "Name the column that has them, with `station_id` or `zone_id`."
            ),
        )  # fmt: skip
    is_placed, has_own = station >= 0, ~np.any(list(found.unusable.values()), axis=0)
    lon, lat = stations.lon[station], stations.lat[station]
    if not stations.is_public:
        # An id may have been given to another station since.
        moved = np.flatnonzero(is_placed & has_own & ((lon != found.lon) | (lat != found.lat)))
        is_placed[moved] = (
            metres_between(*(a[moved] for a in (lon, lat, found.lon, found.lat))) <= REACH
        )
    is_unknown = is_given & ~is_placed & ~has_own
    unusable = {why: rows & ~is_placed & ~is_unknown for why, rows in found.unusable.items()}
    lon, lat = np.where(is_placed, lon, found.lon), np.where(is_placed, lat, found.lat)
    return Positions(
        lon, lat, found.time, {**unusable, "unknown station or zone": is_unknown}, None
    )


def _end_times(stack: Stack, plan: Plan, start: Times) -> Times:
    roles, end = plan.roles, read_times(stack, plan, END)
    if end is not None and len(roles.end) == 2 and roles.end[0] == roles.time[0]:
        # The date is that of the start.
        is_next_day = (end.instant < start.instant) & (end.instant != NO_TIME)
        return Times(end.instant + _DAY * is_next_day, end.offset)
    if end is not None or roles.duration is None:
        return end or Times.unknown(len(start.instant))
    lasting = _durations(stack.table[roles.duration[0]], roles.duration[1])
    is_known = (lasting >= 0) & (lasting < _LONGEST) & (start.instant != NO_TIME)
    instant = start.instant + np.where(is_known, np.rint(lasting), 0).astype(np.int64)
    return Times(np.where(is_known, instant, NO_TIME), start.offset)


def _durations(column: pa.ChunkedArray, unit: str) -> Floats:
    """In microseconds, from numbers or from such as 0:12:30 and 1h 5min."""
    if pa.types.is_duration(column.type):
        column = column.cast(pa.duration("us"), safe=False).cast(pa.int64())
        return parse_numbers(column, None)[0]
    numbers, is_other = parse_numbers(column, None)
    lasting: Floats = numbers * _UNITS[unit]
    if is_other.any():
        spelled = pc.replace_substring_regex(to_text(column.filter(is_other)), r"\.( |$)", r"\1")
        lasting[is_other] = (
            pd.to_timedelta(spelled.to_pandas(), errors="coerce").dt.total_seconds() * SECOND
        )
    return lasting


def hours_of(start: Times) -> Ids:
    """Where no people are named, the hour of the start stands in, to sort and divide the trips."""
    codes, hours = pd.factorize(start.instant // _HOUR - NO_TIME // _HOUR)
    return named(codes, pc.utf8_lpad(pa.array(hours).cast(pa.string()), 10, "0"))
