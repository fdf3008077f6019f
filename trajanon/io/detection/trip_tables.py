"""Recognizing a table with a trip a row, and finding the columns of its two ends."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from trajanon.core.errors import InputError, known_as
from trajanon.io.detection import names, sides, time_columns
from trajanon.io.detection.axes import require_order
from trajanon.io.detection.chooser import Chooser
from trajanon.io.values.geometry import parse_geometry
from trajanon.io.values.numbers import parse_numbers
from trajanon.io.values.text import mostly, to_text

_DURATION = re.compile(r"dura[tc]|dauer|duree|duur|traveltime|^(trip|total)?(second|minute)s$")
_UNITS = {
    "milliseconds": r"ms|millis\w*", "seconds": r"s|secs?|seconds?|sek\w*",
    "minutes": r"mins?|minut\w*", "hours": r"h|hrs?|hours?",
}  # fmt: skip
_DISTANCE = re.compile(
    r"dist(an|$)|strecke|afstand|^(trip|total)?(miles|km|kilomet\w+|met(er|re)s)$"
)
_LENGTHS = {
    "metres": r"m|met(er|re|ro)s?", "kilometres": r"kms?|kilomet\w+", "miles": r"mi|miles?",
    "feet": r"ft|feet",
}  # fmt: skip
_OF_TIME = (time_columns.MOMENT, time_columns.DATE, time_columns.CLOCK, time_columns.EPOCH)


class End(NamedTuple):
    """The columns of an origin or a destination."""

    axes: tuple[str, ...] = ()
    station: str | None = None
    name: str | None = None

    def columns(self) -> list[str]:
        return list(filter(None, (*self.axes, self.station, self.name)))


class Timing(NamedTuple):
    start: tuple[str, ...]
    end: tuple[str, ...]
    duration: tuple[str, str] | None
    """Its column and its unit."""


def find_ends(choose: Chooser) -> tuple[End, End] | None:
    """None unless the sheet is a trip table."""
    reading = choose.reading
    if reading.origin_columns:
        origin = _stated(choose, reading.origin_columns, "`origin_columns`")
        ends = origin, _stated(choose, reading.destination_columns, "`destination_columns`")
    elif choose.sheet.has_header and (found := _detected(choose)):
        ends = found
    else:
        return None
    for end in ends:
        choose.take(end.columns())
        if len(end.axes) == 1:
            require_order(choose, end.axes[0])
    return ends


def _stated(choose: Chooser, wanted: Sequence[str], parameter: str) -> End:
    columns = [found for name in wanted for found in choose.given(name, parameter) or ()]
    if len(columns) > 3:
        raise InputError(f"{parameter} has over three columns. Give x,y, or one column, or x,y,id.")
    if len(columns) == 1 and not _holds_points(choose, columns[0]):
        return End(station=columns[0])
    return End(tuple(columns[:2]), *columns[2:])


def _holds_points(choose: Chooser, column: str) -> bool:
    values = choose.sample[column]
    is_stored = (
        values.type in (pa.binary(), pa.large_binary())
        or choose.sheet.known.get("geometry") == column
    )
    return is_stored or choose.holds_geometry(column) or mostly(to_text(values), r"^\[ ?-?\d")


def _detected(choose: Chooser) -> tuple[End, End] | None:
    where, pairs = choose.sheet.name, sides.pairs_in(choose.free)
    xs, ys = sides.of_axis(pairs, names.X), sides.of_axis(pairs, names.Y)
    points = [
        p for p in pairs if _holds_points(choose, p.origin) and _holds_points(choose, p.destination)
    ]
    located = [[x, y] for x, y in zip(xs, ys, strict=False)] or [[pair] for pair in points]
    times = [pair for pair in pairs if _are_times(choose.sample[pair.origin], pair.rest)]
    kinds = sides.ids_and_names([p for p in pairs if p not in (*xs, *ys, *points, *times)])
    paired = {column for pair in pairs for column in pair[1:]}
    _refuse_one_side(choose, located)
    if _has_own_position(choose, [c for c in choose.free if c not in paired], bool(located)):
        return None
    if len(located) > 1:
        choices = " or ".join(
            f'`origin_columns="{",".join(p.origin for p in each)}"` '
            f'`destination_columns="{",".join(p.destination for p in each)}"`'
            for each in located[:5]
        )
        raise InputError(f"{where} has more than one position for each end. Give {choices}.")
    if not (located or kinds):
        return None
    if len(kinds) > 1 and not located:
        choices = " or ".join(
            f'`origin_columns="{ids.origin}"` `destination_columns="{ids.destination}"`'
            for ids, _ in kinds[:5]
        )
        raise InputError(f"{where} has more than one kind of id for each end. Give {choices}.")
    station, name = kinds[0] if kinds else (None, None)
    axes = located[0] if located else []
    origin, destination = (
        End(tuple(pair[side] for pair in axes), station and station[side], name and name[side])
        for side in (1, 2)
    )
    return origin, destination


def _are_times(values: pa.ChunkedArray, rest: str) -> bool:
    kind = time_columns.kind_of(values)
    # The code of a census tract may look like seconds since 1970.
    return kind in _OF_TIME and (kind != time_columns.EPOCH or not rest)


def _refuse_one_side(choose: Chooser, located: Sequence[Sequence[sides.Pair]]) -> None:
    reading, sided = choose.reading, [c for each in located for pair in each for c in pair[1:]]
    given = filter(None, (reading.x_column, reading.y_column, reading.geometry_column))
    if chosen := names.matching(sided, list(map(names.plain, given))):
        raise InputError(
            f'"{chosen[0]}" is one end of the trips in {choose.sheet.name}, which has a trip a '
            "row. Read as fixes, the rows would be chained into trips that nobody made. Leave out "
            "`x_column`, `y_column` and `geometry_column`."
        )


def _has_own_position(choose: Chooser, others: Sequence[str], ends_are_located: bool) -> bool:
    """A fix, a line or a visit may also state where its trip began and ended."""
    reading, known = choose.reading, choose.sheet.known
    if reading.x_column or reading.y_column or reading.geometry_column or reading.place_column:
        return True
    if "x" in known or names.matching(others, [names.CELLS]):
        return True
    if all(
        any(names.plain(c) in axis or names.names_axis(c, axis) for c in others)
        for axis in (names.X, names.Y)
    ):
        return True
    shapes = [c for c in others if c == known.get("geometry") or choose.holds_geometry(c)]
    if shapes and ends_are_located:
        # A GIS layer of trips often has the start, or a straight line, as its geometry.
        lengths = parse_geometry(choose.sample[shapes[0]]).lengths
        return lengths is not None and bool((lengths > 2).any())
    return bool(shapes)


def find_timing(choose: Chooser, start: tuple[str, ...] | None) -> Timing:
    """`start` is what the user has named."""
    reading, sample, where = choose.reading, choose.sample, choose.sheet.name
    end = choose.given(reading.end_time_column, "`end_time_column`")
    duration = choose.given(reading.duration_column, "`duration_column`")
    kinds = {column: time_columns.kind_of(sample[column]) for column in choose.free}
    timed = [
        column
        for column in choose.free
        if (kinds[column] in _OF_TIME or names.tells_of_time(column) or names.names_hour(column))
        and not _DURATION.search(names.plain(column))
        and not names.plain(column).endswith(("id", "number"))
    ]
    starts, ends = sides.of_side(timed, is_end=False), sides.of_side(timed, is_end=True)
    neither = [column for column in timed if column not in (*starts, *ends)]

    def among(own: list[str], dates: Sequence[str]) -> tuple[str, ...]:
        """Times of day may share a column of dates."""
        lacks_date = own and all(kinds[column] == time_columns.CLOCK for column in own)
        hours = filter(names.names_hour, neither) if own is starts else ()
        columns = [*own, *(dates if lacks_date else ()), *hours]
        return time_columns.find_time_columns(sample, columns, where)

    if start is None:
        dates = [column for column in neither if kinds[column] == time_columns.DATE]
        rest = [c for c in choose.free if c not in ends and not _DURATION.search(names.plain(c))]
        start = (
            among(starts, dates) if starts else time_columns.find_time_columns(sample, rest, where)
        )
        by_name = [
            c for c in starts or rest if names.tells_of_time(c) or not sides.is_more_than_a_side(c)
        ]
        choose.guessed += ("time",) * (set(start) != set(by_name))
    if not start or reading.independent:
        # Noisy counts go by the start alone.
        return Timing(choose.take(start), (), None)
    if end is None and not duration:
        with known_as(time_column="end_time_column"):
            end = among(ends, start[:1] if len(start) == 2 else ())
    if duration is None and not end:
        duration = tuple(c for c in choose.free if _DURATION.search(names.plain(c)))[:1]
    lasting = (duration[0], _unit_of(choose, duration[0])) if duration and not end else None
    choose.take([*start, *(end or ()), *(duration or ())])
    return Timing(start, end or (), lasting)


def _unit_of(choose: Chooser, column: str) -> str:
    named = _unit_in_name(column, _UNITS)
    numbers = parse_numbers(choose.sample[column], choose.reading.decimal)[0]
    if choose.reading.duration_unit or named or np.isnan(numbers).all():
        return choose.reading.duration_unit or named or "seconds"
    # The usual trip takes from two minutes to two hours.
    unit = ("minutes", "seconds", "milliseconds")[
        int(np.searchsorted([120, 20_000], np.nanmedian(numbers)))
    ]
    choose.notes.append(f'"{column}" is taken to be in {unit}. If it is not, give `duration_unit`.')
    return unit


def find_distance(choose: Chooser) -> tuple[str, str] | None:
    """The column with the length of each trip, and its unit."""
    reading = choose.reading
    found = choose.given(reading.distance_column, "`distance_column`")
    if found is None:
        named = [column for column in choose.free if _DISTANCE.search(names.plain(column))]
        found = choose.take([c for c in named if mostly(to_text(choose.sample[c]), r"\d")][:1])
    if not found or reading.independent:
        return None
    unit = reading.distance_unit or _unit_in_name(found[0], _LENGTHS)
    if unit is None:
        choose.notes.append(f'"{found[0]}" is not used. To use it, give `distance_unit`.')
    return None if unit is None else (found[0], unit)


def _unit_in_name(column: str, units: Mapping[str, str]) -> str | None:
    words = names.words_of(column)
    fits = (unit for unit, known in units.items() if any(re.fullmatch(known, w) for w in words))
    return next(fits, None)
