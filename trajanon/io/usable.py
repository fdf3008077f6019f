"""Putting the stacks' fixes together, less those that lack a place, a person or a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trajanon.core.ids import Ids, plain_ids
from trajanon.core.kernels import Flags, Ints
from trajanon.core.ragged import changes_in, with_gaps
from trajanon.core.times import NO_OFFSET, NO_TIME, Times
from trajanon.io.fixes import Arrivals, Counted, Fixes, InputLog, Spans
from trajanon.io.positions import Positions
from trajanon.io.values.ids import NO_ID
from trajanon.io.values.timezones import in_zone

_UNTIMED = (
    "{:,} fixes are in tracks without times. They are taken in their given order, and jumps, gaps "
    "and stays cannot be found in them."
)
_OTHER_ZONE = (
    "{:,} times state another UTC offset than that of `timezone`, and were converted. Check that "
    "it is the zone where the trips took place, as it decides their days and hours."
)


def assemble_fixes(
    person: Ids,
    trip: Ids | None,
    group: Ids | None,
    parts: Sequence[Positions],
    timezone: str | None,
    log: InputLog,
) -> Fixes:
    """`person`, `trip` and `group` are by row, and a row may be a line of many fixes."""
    spans = None
    if trip is not None and any(part.lengths is not None for part in parts):
        spans = _spans(person, trip, parts, timezone)
        lengths = np.concatenate([_lengths(part) for part in parts])
        row = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        person, trip, group = person.take(row), trip.take(row), group and group.take(row)

    dropped: Counter[str] = Counter()
    for part in parts:
        dropped.update({reason: np.count_nonzero(rows) for reason, rows in part.unusable.items()})
    usable = ~_joined([reduce(np.logical_or, part.unusable.values()) for part in parts])
    located = np.count_nonzero(usable)

    def drop(reason: str, rows: Flags) -> None:
        dropped[reason] += int(np.count_nonzero(usable[rows]))
        usable[rows] = False

    drop("no person", person.codes == NO_ID)
    is_present = np.zeros(len(person.names), np.bool_)
    codes = person.codes if usable.all() else person.codes[usable]
    is_present[codes[changes_in(codes)]] = True
    people = len(plain_ids(person.names.filter(is_present)).unique())
    given = Times.concatenate([part.time for part in parts])
    destinations = [part.destination for part in parts if part.destination]
    time = in_zone(given, None if destinations else person.codes, timezone)
    notes = list(log.notes)
    if time is not given:
        is_local = (given.offset != 0) & (given.offset != NO_OFFSET)
        if count := np.count_nonzero(is_local & (given.offset != time.offset) & usable):
            notes.append(Counted.of(_OTHER_ZONE, count))
        drop("unclear at a clock change", (time.instant == NO_TIME) & (given.instant != NO_TIME))
    if not destinations and (lacks_time := (time.instant == NO_TIME) & usable).any():
        untimed = _in_untimed_track(person, trip, usable, lacks_time)
        drop("no time", lacks_time & ~untimed)
        time = Times(np.where(untimed, NO_TIME, time.instant), time.offset)
        if count := np.count_nonzero(untimed):
            notes.append(Counted.of(_UNTIMED, count))

    rows = slice(None) if usable.all() else usable
    log = replace(
        log.dropping(dropped), notes=tuple(notes), located=int(located), people=int(people)
    )
    lon, lat = (_joined([getattr(part, axis) for part in parts])[rows] for axis in ("lon", "lat"))
    trip, group = trip and trip.take(rows), group and group.take(rows)
    arrivals = None
    if destinations:
        end = in_zone(Times.concatenate([part.end for part in parts if part.end]), None, timezone)
        to_lon, to_lat = (_joined(axis)[rows] for axis in zip(*destinations, strict=True))
        metres = with_gaps([part.metres for part in parts], [len(part.lon) for part in parts])
        arrivals = Arrivals(
            to_lon, to_lat, end.take(rows), None if metres is None else metres[rows]
        )
    return Fixes(person.take(rows), trip, time.take(rows), lon, lat, log, spans, group, arrivals)


def _joined(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _lengths(part: Positions) -> Ints:
    return np.ones(len(part.lon), np.int64) if part.lengths is None else part.lengths


def _spans(person: Ids, trip: Ids, parts: Sequence[Positions], timezone: str | None) -> Spans:
    def by_trip(columns: list[Times | None]) -> Times:
        rows = [
            times or Times.unknown(len(_lengths(p)))
            for times, p in zip(columns, parts, strict=True)
        ]
        given = in_zone(Times.concatenate(rows), person.codes, timezone)
        # One more, for the code of fixes that have no trip id.
        times, known = Times.unknown(len(trip.names) + 1), given.instant != NO_TIME
        times.instant[trip.codes[known]] = given.instant[known]
        times.offset[trip.codes[known]] = given.offset[known]
        return times

    return Spans(by_trip([part.start for part in parts]), by_trip([part.end for part in parts]))


def _in_untimed_track(person: Ids, trip: Ids | None, usable: Flags, lacks_time: Flags) -> Flags:
    """A track that mostly lacks times keeps all its fixes, in their given order, and no time."""
    track = person.codes[usable].astype(np.int64)
    if trip is not None:
        pairs = track * (len(trip.names) + 1) + trip.codes[usable] + 1
        track = np.unique(pairs, return_inverse=True)[1]
    untimed = np.zeros(len(usable), np.bool_)
    untimed[usable] = (2 * np.bincount(track, lacks_time[usable]) > np.bincount(track))[track]
    return untimed
