"""Parsing a trip table: where and when the trip of each row began and ended."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.errors import InputError
from trajanon.core.ids import Ids
from trajanon.core.kernels import Flags, Floats
from trajanon.core.times import DAY, MINUTE, NO_TIME, SECOND, Times
from trajanon.io.columns import ids_in, shapes_in
from trajanon.io.detection.trip_tables import End
from trajanon.io.plan import END, ROW, Plan
from trajanon.io.positions import Positions, in_degrees, read_times
from trajanon.io.stack import Stack
from trajanon.io.stations import BESIDE, NEAR, REACH, Stations, rough_metres
from trajanon.io.values.ids import NO_ID, named
from trajanon.io.values.numbers import parse_numbers
from trajanon.io.values.text import to_text

_HOUR = 60 * MINUTE
_UNITS = {"milliseconds": 1e3, "seconds": SECOND, "minutes": MINUTE, "hours": _HOUR}
_TWO_PARTS = {"seconds": r"\1min \2s", "minutes": r"\1h \2min"}
_METRES = {"metres": 1.0, "kilometres": 1_000.0, "miles": 1_609.344, "feet": 0.3048}
_FARTHEST = 1e8
_LONGEST = 1_000 * DAY

UNKNOWN_STATION = "unknown station or zone"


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
    _check_axes(stack, origin, destination, is_usable)
    metres = _distances(stack, plan)
    return Positions(origin.lon, origin.lat, start, unusable, None, None, end, arrival, metres)


def _check_axes(stack: Stack, origin: Positions, destination: Positions, is_usable: Flags) -> None:
    def apart(one: Floats, other: Floats) -> Floats:
        return np.abs(one - other)

    is_swapped = (apart(origin.lon, destination.lat) < 1) & (apart(origin.lat, destination.lon) < 1)
    is_swapped &= is_usable & (apart(origin.lon, destination.lon) > 5)
    stack.tally.tolerate(
        "swapped ends", np.count_nonzero(is_swapped), np.count_nonzero(is_usable), 0.5,
        lambda: InputError(
            f"In {stack.name}, longitude and latitude are swapped at one end of the trips. Give "
            "`origin_columns` and `destination_columns`, each with the longitude first."
        ),
    )  # fmt: skip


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
    if end.name is not None and not is_given.all():
        station = np.where(is_given, station, stations.find(ids_in(stack, end.name), by_id=False))
    is_placed, has_own = station >= 0, ~np.any(list(found.unusable.values()), axis=0)
    lon, lat = stations.lon[station], stations.lat[station]
    if not stations.is_public:
        apart = rough_metres(lon, lat, found.lon, found.lat)
        # An id may have been given to another station since.
        is_placed &= ~has_own | (apart <= REACH)
        vouches = has_own & (apart <= NEAR)
        vouches &= stations.are_named(station, ids_in(stack, str(end.name or end.station)))
        lat[~vouches] += BESIDE
    is_unknown = is_given & ~is_placed & ~has_own
    unusable = {why: rows & ~is_placed & ~is_unknown for why, rows in found.unusable.items()}
    lon, lat = np.where(is_placed, lon, found.lon), np.where(is_placed, lat, found.lat)
    return Positions(lon, lat, found.time, {**unusable, UNKNOWN_STATION: is_unknown}, None)


def _end_times(stack: Stack, plan: Plan, start: Times) -> Times:
    roles, end = plan.roles, read_times(stack, plan, END)
    if end is not None and len(roles.end) == 2 and roles.end[0] == roles.time[0]:
        # The date is that of the start.
        is_next_day = (end.instant < start.instant) & (end.instant != NO_TIME)
        return Times(end.instant + DAY * is_next_day, end.offset)
    if end is not None or roles.duration is None:
        return end or Times.unknown(len(start.instant))
    lasting = _durations(stack, plan, *roles.duration)
    is_known = (lasting >= 0) & (lasting < _LONGEST) & (start.instant != NO_TIME)
    instant = start.instant + np.where(is_known, np.rint(lasting), 0).astype(np.int64)
    return Times(np.where(is_known, instant, NO_TIME), start.offset)


def _durations(stack: Stack, plan: Plan, name: str, unit: str) -> Floats:
    """In microseconds, from numbers or from such as 0:12:30 and 1h 5min."""
    column = stack.table[name]
    if pa.types.is_duration(column.type):
        column = column.cast(pa.duration("us"), safe=False).cast(pa.int64())
        return parse_numbers(column, None)[0]
    numbers, is_other = parse_numbers(column, plan.decimal)
    lasting: Floats = numbers * _UNITS[unit]
    if is_other.any():
        spelled = pc.replace_substring_regex(to_text(column.filter(is_other)), r"\.( |$)", r"\1")
        if whole := _TWO_PARTS.get(plan.stated_duration_unit or ""):
            spelled = pc.replace_substring_regex(spelled, r"^(\d+):(\d\d)$", whole)
        lasting[is_other] = (
            pd.to_timedelta(spelled.to_pandas(), errors="coerce").dt.total_seconds() * SECOND
        )
        stack.tolerate_few(
            is_other & np.isnan(lasting),
            f'has a duration in "{name}" that cannot be read. For such as 17:39, give the '
            '`duration_unit` of its last part. Or else say `duration_column="none"`',
        )
    return lasting


def _distances(stack: Stack, plan: Plan) -> Floats | None:
    if plan.roles.distance is None:
        return None
    name, unit = plan.roles.distance
    numbers, unreadable = parse_numbers(stack.table[name], plan.decimal)
    remedy = 'Mend it, or say `distance_column="none"`'
    stack.tolerate_few(unreadable, f'has a distance in "{name}" that is no number. {remedy}')
    metres = numbers * _METRES[unit]
    return np.where((metres >= 0) & (metres < _FARTHEST), metres, np.nan)


def hours_of(start: Times) -> Ids:
    """Where no people are named, the hour of the start stands in, to sort and divide the trips."""
    codes, hours = pd.factorize(start.instant // _HOUR - NO_TIME // _HOUR)
    return named(codes, pc.utf8_lpad(pa.array(hours).cast(pa.string()), 10, "0"))
