"""Slots: disjoint sets of trips by group, weekday or weekend, and hour. k holds in each slot."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.errors import InputError
from trajanon.core.ids import Ids
from trajanon.core.kernels import Ints
from trajanon.core.ragged import number_distinct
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

    def of(self, index: TripIndex, chosen: SlotSettings) -> "Slots":
        """The same slots, for these trips."""
        which, names, _ = _own_slots(index, chosen)
        codes = pc.index_in(pa.array(names, pa.string()), self.names).to_numpy()
        return replace(self, of_trip=codes[which])


def minutes_of(hours: Sequence[float]) -> list[int]:
    minutes = sorted({round(hour * 60) % _DAY for hour in hours})
    if len(minutes) < 2:
        raise InputError("`time_slots` needs two different hours or more, such as 7,10,16,20.")
    return minutes


class _Survey(NamedTuple):
    """What some trips show of the slots."""

    group_of: dict[str, str]
    """By the name of each slot that has a trip."""
    groups: list[str] | None
    trips: int
    untimed: int
    is_in_utc: bool
    has_minutes: bool
    days: set[int]
    """The first and the last."""


def find_slots(index: TripIndex, chosen: SlotSettings, timezone: str | None) -> Slots:
    return settle_slots([survey_slots(index, chosen)], chosen, timezone).of(index, chosen)


def survey_slots(index: TripIndex, chosen: SlotSettings) -> _Survey:
    _, names, groups = _own_slots(index, chosen)
    start = index.start.take(slice(None if chosen.hours or chosen.split_weekend else 0))
    day, minute = np.divmod(start.clock() // MINUTE, _DAY)
    return _Survey(
        dict(zip(names, groups, strict=True)), _groups(index)[1] if index.group else None,
        len(index),
        int((start.instant == NO_TIME).sum()), bool((start.offset == 0).any()), bool(minute.any()),
        {int(day.min()), int(day.max())} if len(day) else set(),
    )  # fmt: skip


def settle_slots(surveys: Sequence[_Survey], chosen: SlotSettings, timezone: str | None) -> Slots:
    """The slots of all parts, as yet of no trip."""
    is_timed = bool(chosen.hours or chosen.split_weekend)
    settings: dict[str, Any] = {"grouped": True} if surveys[0].groups is not None else {}
    groups = {name for each in surveys for name in each.groups or ()}
    # A negative number is not a formula, unless a time label is added after it.
    if risky := sum(bool(_FORMULA.match(name + " " * is_timed)) for name in groups):
        raise InputError(
            f"{risky:,} of the values of `by` start with =, +, - or @, so a spreadsheet would run "
            "them as formulas. Rename those groups."
        )
    if is_timed:
        _check_clock(surveys, chosen, timezone)
        settings |= {"timezone": timezone} if timezone else {}
        settings |= {"split_weekend": True} if chosen.split_weekend else {}
        spans = clock_parts(np.empty(0, np.int64), chosen)[-1][1]
        settings |= {"time_slots": [span[:5] for span in spans]} if chosen.hours else {}
    group_of = {name: group for each in surveys for name, group in each.group_of.items()}
    names = named(np.empty(0, np.int32), list(group_of)).names
    group = np.unique([group_of[name] for name in names.to_pylist()], return_inverse=True)[1]
    return Slots(np.empty(0, np.int32), names, group, settings)


def _own_slots(index: TripIndex, chosen: SlotSettings) -> tuple[Ints, list[str], list[str]]:
    """Each trip's slot among those that occur here, and their names and groups."""
    parts = [_groups(index)] if index.group else []
    parts += clock_parts(index.start.clock(), chosen)
    codes, labels = zip(*parts or [(np.zeros(len(index), np.int32), [WHOLE_DAY])], strict=True)
    shape = [len(names) for names in labels]
    which, keys = number_distinct(np.asarray(np.ravel_multi_index(codes, shape)))
    words = [
        [own[code] for code, own in zip(key, labels, strict=True)]
        for key in zip(*np.unravel_index(keys, shape), strict=True)
    ]
    return which, list(map(" ".join, words)), [own[0] if index.group else "" for own in words]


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


def _groups(index: TripIndex) -> tuple[Ints, list[str]]:
    own = cast(Ids, index.group)
    given = [" ".join(name.split()) for name in own.names.to_pylist()]
    groups = named(own.codes % (len(given) + 1), [*given, NO_GROUP])
    return groups.codes, groups.names.to_pylist()


def _check_clock(surveys: Sequence[_Survey], chosen: SlotSettings, timezone: str | None) -> None:
    parameter = "`time_slots`" if chosen.hours else "`split_weekend`"
    if untimed := sum(each.untimed for each in surveys):
        raise InputError(
            f"{parameter} needs times, and {untimed:,} of the "
            f"{sum(each.trips for each in surveys):,} trips have none. Name a `time_column`, or "
            "leave those trips out."
        )
    if timezone is None and any(each.is_in_utc for each in surveys):
        raise _in_utc(parameter)
    days = {day for each in surveys for day in each.days}
    if chosen.split_weekend and max(days, default=0) < FIRST_REAL_DAY:
        raise InputError(
            "`split_weekend` needs dates, but the times count from an unknown day. Name a "
            "`time_column` with dates."
        )
    if chosen.hours and not any(each.has_minutes for each in surveys) and len(days) > 1:
        raise InputError(
            "`time_slots` needs the time of day, but every trip starts at midnight. Name a "
            "`time_column` with hours, or two as in date,time."
        )


def require_local_clock(start: Times, timezone: str | None, parameter: str) -> None:
    if timezone is None and (start.offset == 0).any():
        raise _in_utc(parameter)


def _in_utc(parameter: str) -> InputError:
    return InputError(
        f"{parameter} goes by the local clock, but the times are in UTC. Name the place's "
        'zone, as in `timezone="Europe/Lisbon"`.'
    )
