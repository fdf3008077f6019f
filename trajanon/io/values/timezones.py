"""Converting times to a time zone, allowing for daylight saving time."""

import re
import zoneinfo
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from trajanon.core.errors import InputError
from trajanon.core.ids import Ids
from trajanon.core.kernels import BATCH_SIZE, Flags, Ints, in_threads
from trajanon.core.ragged import rows_by_value
from trajanon.core.times import MINUTE, NO_OFFSET, NO_TIME, Times
from trajanon.io.values.times import ABBREVIATIONS

_HOUR = 60 * MINUTE
_OFFSET = re.compile(r"(?:UTC|GMT|(?=[-+]\d\d:\d\d|[-+]0\d{3})) ?([-+])(0?\d|1[0-4]):?([0-5]\d)?")
_known_zones = cache(zoneinfo.available_timezones)


def find_zone(name: str) -> zoneinfo.ZoneInfo:
    try:
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(
            f'`timezone="{name}"` is unknown. Give a name such as Europe/Lisbon, or UTC.'
        ) from None


def mixed_offsets() -> InputError:
    return InputError(
        "Some times have a UTC offset and others have none, so they cannot be put in "
        'order. Name the zone of the others with `timezone`, such as `timezone="UTC"`.'
    )


def in_zone(times: Times, person: Ints | None, name: str | None) -> Times:
    """The times with the offsets of the zone `name`. A time without an offset is read as local.

    A local time becomes NO_TIME if the clocks skipped it, or if it occurred twice and nothing shows
    which one is meant. Without a `person` for each, no order shows that, and none is lost: each
    keeps its time on the clock, and a skipped one moves to the change.
    """
    is_clock = (times.offset == NO_OFFSET) & (times.instant != NO_TIME)
    if name is None:
        if is_clock.any() and (~is_clock & (times.instant != NO_TIME)).any():
            raise mixed_offsets()
        return times
    zone = find_zone(name)
    instant = times.instant.copy() if is_clock.any() else times.instant
    if is_clock.any() and person is None:
        clock = _index(instant[is_clock])
        summer = np.ones(len(clock), np.bool_)
        instant[is_clock] = clock.tz_localize(zone, summer, "shift_forward").asi8
    elif is_clock.any() and person is not None:
        instant[is_clock] = _from_clock(instant[is_clock], person[is_clock], zone)

    def offsets(some: Ints) -> Ints:
        local = _index(some).tz_localize("UTC").tz_convert(zone).tz_localize(None).asi8
        minutes: Ints = ((local - some) // MINUTE).astype(np.int16)
        return minutes

    parts = np.array_split(instant, len(instant) // BATCH_SIZE + 1)
    return Times(instant, np.concatenate(in_threads(offsets, parts)))


def zone_named(text: str) -> int | str | None:
    """An offset in minutes, or the name of a zone. None if `text` is neither."""
    if offset := _OFFSET.fullmatch(text):
        minutes = 60 * int(offset[2]) + int(offset[3] or 0)
        return -minutes if offset[1] == "-" else minutes
    return text if text in _known_zones() and "/" in text else ABBREVIATIONS.get(text)


def in_own_zones(times: Times, zones: Ids) -> Times:
    """Each time in the zone of its row. A row whose zone is unknown loses its time."""
    result = Times.unknown(len(zones.codes))
    for code, rows in rows_by_value(zones.codes + 1):
        zone, own = zone_named(zones.names[code - 1].as_py()) if code else None, times.take(rows)
        if isinstance(zone, str):
            own = in_zone(own, None, zone)
        elif zone is not None:
            is_clock = (own.offset == NO_OFFSET) & (own.instant != NO_TIME)
            own = Times(own.instant - is_clock * zone * MINUTE, np.full(len(rows), zone))
        if zone is not None:
            result.instant[rows], result.offset[rows] = own.instant, own.offset
    return result


def _index(microseconds: Ints) -> Any:
    return pd.DatetimeIndex(microseconds.view("datetime64[us]"))


def _from_clock(clock: Ints, person: Ints, zone: zoneinfo.ZoneInfo) -> Ints:
    readings = [
        _index(clock)
        .tz_localize(zone, ambiguous=np.full(len(clock), summer), nonexistent="NaT")
        .asi8
        for summer in (True, False)
    ]
    instant: Ints = np.minimum(*readings)
    later = np.maximum(*readings)
    twice = instant != later
    day = clock // (24 * _HOUR)
    for night in np.unique(day[twice]):
        repeated = clock[twice & (day == night)]
        near = np.flatnonzero(
            (clock > repeated.min() - 3 * _HOUR) & (clock < repeated.max() + 3 * _HOUR)
        )
        for own in pd.Series(near).groupby(person[near]).indices.values():
            rows = near[own]
            if len(unclear := rows[twice[rows]]):
                second = _second_time_round(clock[unclear], clock[rows[~twice[rows]]])
                instant[unclear] = (
                    NO_TIME
                    if second is None
                    else np.where(second, later[unclear], instant[unclear])
                )
    return instant


def _second_time_round(clock: Ints, around: Ints) -> Flags | None:
    """For one person's times in the repeated hour, which come after the clock change.

    Returns None if their order does not show it. `around` holds the person's nearby times outside
    that hour.
    """
    steps = np.diff(clock)
    if (steps < 0).sum() > (steps > 0).sum():
        newest_first = _second_time_round(clock[::-1], around)
        return None if newest_first is None else newest_first[::-1]
    backward = np.flatnonzero(steps < 0)
    if len(backward) > 1:
        return None
    if len(backward):
        return np.arange(len(clock)) > int(backward[0])
    # No step goes back, so put them all on the side where the person's other fixes are closer.
    since = clock[0] - around[around < clock[0]].max(initial=clock[0] - 3 * _HOUR)
    until = around[around > clock[-1]].min(initial=clock[-1] + 3 * _HOUR) - clock[-1]
    return np.full(len(clock), until < since)
