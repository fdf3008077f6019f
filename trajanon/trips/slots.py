"""Slots: disjoint sets of trips by group, weekday or weekend, and hour. k holds in each slot."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from trajanon.core.errors import InputError
from trajanon.core.ids import Ids
from trajanon.core.kernels import Ints
from trajanon.core.times import MINUTE, NO_TIME, Times
from trajanon.io.values.ids import named
from trajanon.trips.index import TripIndex

NO_GROUP = "unknown"
_FORMULA = re.compile(r"[=+@]|-(?!\d+$)")
_DAY = 24 * 60
# Seconds from an unknown start, and times of day without a date, are read as dates before 1973.
FIRST_REAL_DAY = 3 * 365


WHOLE_DAY = "all"
"""The slot of a release that has no time slots or groups."""


@dataclass(frozen=True)
class SlotSettings:
    hours: Sequence[float] | None = None
    split_weekend: bool = False

    def __post_init__(self) -> None:
        if self.hours is not None:
            minutes_of(self.hours)


@dataclass(frozen=True, eq=False)
class Slots:
    of_trip: Ints
    names: pa.Array
    """The slots' names, sorted. Every slot has at least one trip."""
    group: Ints
    """For each slot, the number of its group."""
    settings: dict[str, Any]


def minutes_of(hours: Sequence[float]) -> list[int]:
    minutes = sorted({round(hour * 60) % _DAY for hour in hours})
    if len(minutes) < 2:
        raise InputError("`time_slots` needs two different hours or more, such as 7,10,16,20.")
    return minutes


def find_slots(index: TripIndex, chosen: SlotSettings, timezone: str | None) -> Slots:
    hours, split_weekend = chosen.hours, chosen.split_weekend
    group, groups = _groups(index, bool(hours or split_weekend))
    parts: list[tuple[Ints, list[str]]] = [(group, groups)] if index.group else []
    settings: dict[str, Any] = {"grouped": True} if index.group else {}
    if hours or split_weekend:
        _check_clock(index.start, timezone, "`time_slots`" if hours else "`split_weekend`")
        day, minute = np.divmod(index.start.clock() // MINUTE, _DAY)
        if split_weekend and day.max(initial=0) < FIRST_REAL_DAY:
            raise InputError(
                "`split_weekend` needs dates, but the times count from an unknown day. Name a "
                "`time_column` with dates."
            )
        if hours and not minute.any() and len(set(day)) > 1:
            raise InputError(
                "`time_slots` needs the time of day, but every trip starts at midnight. Name a "
                "`time_column` with hours, or two as in date,time."
            )
        parts += clock_parts(index.start.clock(), chosen)
        settings |= {"timezone": timezone} if timezone else {}
        settings |= {"split_weekend": True} if split_weekend else {}
        settings |= {"time_slots": [span[:5] for span in parts[-1][1]]} if hours else {}
    codes, labels = zip(*parts or [(group, [WHOLE_DAY])], strict=True)
    key = np.ravel_multi_index(codes, [len(names) for names in labels])
    _, first, which = np.unique(key, return_index=True, return_inverse=True)
    names = [
        " ".join(own[code[trip]] for code, own in zip(codes, labels, strict=True)) for trip in first
    ]
    slot: Ids = named(which, names)
    group_of_slot = np.empty(len(slot.names), np.int64)
    group_of_slot[slot.codes] = group
    return Slots(slot.codes, slot.names, group_of_slot, settings)


def clock_parts(clock: Ints, chosen: SlotSettings) -> list[tuple[Ints, list[str]]]:
    """Classify local times by weekday or weekend, and by span of hours, if `chosen` asks for it.

    Each classification is returned as the code of each time and the names of all codes.
    """
    day, minute = np.divmod(clock // MINUTE, _DAY)
    # 1970 began on a Thursday.
    parts = [((day + 3) % 7 // 5, ["weekday", "weekend"])] if chosen.split_weekend else []
    if chosen.hours:
        bounds = minutes_of(chosen.hours)
        clocks = ["{:02d}:{:02d}".format(*divmod(bound, 60)) for bound in bounds]
        spans = [f"{a}-{b}" for a, b in zip(clocks, [*clocks[1:], clocks[0]], strict=True)]
        parts.append(((np.searchsorted(bounds, minute, "right") - 1) % len(bounds), spans))
    return parts


def _groups(index: TripIndex, is_timed: bool) -> tuple[Ints, list[str]]:
    if index.group is None:
        return np.zeros(len(index), np.int32), []
    given = [" ".join(name.split()) for name in index.group.names.to_pylist()]
    groups = named(index.group.codes % (len(given) + 1), [*given, NO_GROUP])
    names: list[str] = groups.names.to_pylist()
    # A negative number is not a formula, unless a time label is added after it.
    if risky := sum(bool(_FORMULA.match(name + " " * is_timed)) for name in names):
        raise InputError(
            f"{risky:,} of the values of `by` start with =, +, - or @, so a spreadsheet would run "
            "them as formulas. Rename those groups."
        )
    return groups.codes, names


def _check_clock(start: Times, timezone: str | None, parameter: str) -> None:
    if untimed := int((start.instant == NO_TIME).sum()):
        raise InputError(
            f"{parameter} needs times, and {untimed:,} of the {len(start.instant):,} trips have "
            "none. Name a `time_column`, or leave those trips out."
        )
    require_local_clock(start, timezone, parameter)


def require_local_clock(start: Times, timezone: str | None, parameter: str) -> None:
    if timezone is None and (start.offset == 0).any():
        raise InputError(
            f"{parameter} goes by the local clock, but the times are in UTC. Name the place's "
            'zone, as in `timezone="Europe/Lisbon"`.'
        )
