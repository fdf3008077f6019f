"""Where and when: a stack's coordinates in degrees, and its times."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.errors import InputError
from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.core.ragged import offsets_of, positions_in
from trajanon.core.times import MINUTE, NO_OFFSET, NO_TIME, SECOND, Times
from trajanon.io.detection import names, time_columns
from trajanon.io.options import Reading
from trajanon.io.stack import Stack
from trajanon.io.tally import LONG_CLOCK, SHORT_CLOCK
from trajanon.io.values import crs as systems
from trajanon.io.values.geometry import Shapes, parse_geometry
from trajanon.io.values.numbers import parse_numbers, signs_of_mark
from trajanon.io.values.text import UnreadableError, as_text, flags, to_text
from trajanon.io.values.times import (
    check_format,
    digits_of_clock,
    from_numbers,
    join_time_columns,
    parse_times,
)

NOT_GUESSED = ("stored as times", "ISO 8601", "dates in text")
_NOT_READ = Times.unknown(0)


@dataclass
class Positions:
    """One entry a fix, but for `lengths`, `start` and `end`, which tell of rows that are lines."""

    lon: Floats
    lat: Floats
    time: Times
    unusable: dict[str, Flags]
    lengths: Ints | None
    start: Times | None = None
    end: Times | None = None
    understood: dict[str, str] = field(default_factory=dict)

    def of_rows(self, rows: Ints, offsets: Ints | None) -> "Positions":
        """`offsets` are those of the lengths."""
        fixes, lengths = rows, None
        if self.lengths is not None and offsets is not None:
            lengths = self.lengths[rows]
            fixes = positions_in(offsets[rows], lengths)
        unusable = {reason: where[fixes] for reason, where in self.unusable.items()}
        start, end = (times and times.take(rows) for times in (self.start, self.end))
        places = self.lon[fixes], self.lat[fixes], self.time.take(fixes)
        return Positions(*places, unusable, lengths, start, end, self.understood)


def read_positions(stack: Stack, reading: Reading) -> Positions:
    shapes = _read_shapes(stack, reading)
    offsets = None if shapes.lengths is None else offsets_of(shapes.lengths)
    remedy = "Mend the file, or check `x_column`, `y_column` and `decimal`"
    problem = f"holds no point, line or number where one is due. {remedy}"
    stack.tolerate_few(shapes.unreadable, problem, offsets)
    positions = _in_degrees(stack, shapes, reading.independent)

    with stack.locating():
        row_times = read_times(stack, stack.roles.time, reading, positions.understood)
        is_by_row = shapes.lengths is None
        positions.time = row_times if row_times and is_by_row else Times.unknown(len(shapes.x))
        if not is_by_row:
            positions.start = row_times
            positions.end = read_times(stack, stack.roles.end, reading, {})
    if reading.time_column != "none":
        if shapes.epoch is not None and (offsets is not None or row_times is None):
            unit = (reading.time_format or "seconds") if reading.independent else None
            positions.time, positions.understood["times"] = from_numbers(
                shapes.epoch, unit, reading.independent
            )
        if offsets is not None:
            _time_the_vertices(stack, positions, offsets, reading)
    return positions


def _read_shapes(stack: Stack, reading: Reading) -> Shapes:
    columns = [stack.table[name] for name in stack.roles.axes]
    if len(columns) == 1:
        with stack.locating():
            shapes = parse_geometry(columns[0], reading.layer, stack.tally.is_mixed)
        stack.tally.counts.update(shapes.kinds)
        if stack.tally.has_lines and shapes.lengths is None:
            shapes = shapes._replace(lengths=np.ones(len(shapes.x), np.int64))
        says_so = names.matching(stack.roles.axes, names.LATITUDE_FIRST)
        is_swapped = (reading.axis_order or ("lat-lon" if says_so else "")) == "lat-lon"
        return shapes._replace(x=shapes.y, y=shapes.x) if is_swapped else shapes
    (x, bad_x), (y, bad_y) = (_read_axis(stack, name, reading) for name in stack.roles.axes)
    if stack.roles.hemispheres:
        east_west, north_south = (to_text(stack.table[name]) for name in stack.roles.hemispheres)
        x = np.where(flags(pc.match_substring_regex(east_west, "^[Ww]")), -np.abs(x), x)
        y = np.where(flags(pc.match_substring_regex(north_south, "^[Ss]")), -np.abs(y), y)
    return Shapes(x, y, bad_x | bad_y)


def _read_axis(stack: Stack, name: str, reading: Reading) -> tuple[Floats, Flags]:
    column, tally = stack.table[name], stack.tally
    if tally.is_chunk and not (reading.decimal or tally.marks):
        tally.counts.update({f"{sign} in {name}": n for sign, n in signs_of_mark(column).items()})
    return parse_numbers(column, reading.decimal or tally.marks.get(name))


def _in_degrees(stack: Stack, shapes: Shapes, is_independent: bool) -> Positions:
    crs = stack.crs or (systems.stored_crs(shapes.crs, stack.name) if shapes.crs else None)
    missing = np.isnan(shapes.x) | np.isnan(shapes.y)
    at_zero = (shapes.x == 0) & (shapes.y == 0)
    lon, lat = (shapes.x, shapes.y) if crs is None else systems.to_degrees(shapes.x, shapes.y, crs)
    tally = stack.tally
    tally.counts.update(systems.signs_of_full_circle(lon, tally.is_chunk))
    if tally.full_circle is None:
        tally.full_circle = is_independent or systems.is_full_circle(tally.counts)
    if tally.full_circle:
        lon = np.where((lon > 180) & (lon <= 360), lon - 360, lon)
    outside = ~(systems.in_range(lon, lat) | missing | at_zero)
    is_given = ~(missing | at_zero)

    given, wrong = np.count_nonzero(is_given), np.count_nonzero(outside)
    tally.tolerate(
        "no degrees", wrong, given, 0.5, lambda: _not_degrees(stack, lon[outside], lat[outside])
    )
    if crs is not None and crs.is_projected and is_given.any():
        some = np.flatnonzero(is_given)[:: len(lon) // 1_000 + 1]
        x, y = shapes.x[some], shapes.y[some]
        misfit = systems.in_range(x, y).all() or not systems.mostly_within(x, y, crs)
        refusal = InputError(
            f"The coordinates in {stack.name} do not fit {systems.describe(crs)}. Name the "
            "right CRS with `crs`, or check the order of `x_column` and `y_column`."
        )
        tally.tolerate("another CRS", given * misfit, given, 0.5, lambda: refusal)
    unusable = {
        "unreadable coordinates": shapes.unreadable,
        "no coordinates": missing & ~shapes.unreadable,
        "coordinates out of range": outside,
        "at (0, 0)": at_zero,
    }
    understood = {"crs": "degrees" if crs is None else systems.describe(crs)}
    return Positions(lon, lat, _NOT_READ, unusable, shapes.lengths, understood=understood)


def _not_degrees(stack: Stack, x: Floats, y: Floats) -> InputError:
    axes = stack.roles.axes
    if systems.in_range(y, x).mean() > 0.5:
        remedy = 'Say which comes first, with `axis_order="lat-lon"` or `axis_order="lon-lat"`'
        if len(axes) == 2:
            remedy = f'Give `x_column="{axes[1]}"` `y_column="{axes[0]}"`'
        return InputError(f"Longitude and latitude seem to be swapped in {stack.name}. {remedy}.")
    stated = (
        "no CRS is stated" if stack.crs is None else f"do not fit {systems.describe(stack.crs)}"
    )
    return InputError(
        f"The coordinates in {stack.name} are not degrees, and {stated}. Name their CRS with "
        '`crs`, such as `crs="EPSG:25832"`.'
    )


def read_times(
    stack: Stack, columns: tuple[str, ...], reading: Reading, understood: dict[str, str]
) -> Times | None:
    if not columns:
        return None
    parts, tally = [stack.table[name] for name in columns], stack.tally
    if tally.is_chunk and len(parts) == 2 and (digits := digits_of_clock(to_text(parts[1]))):
        tally.counts[LONG_CLOCK if digits > 4 else SHORT_CLOCK] += 1
    joined = join_time_columns(parts, reading.time_format, tally.has_seconds)
    times, understood["times"] = _parse(stack, joined, names.quoted(columns, " and "), reading)
    return _with_stated_offset(times, stack, columns)


def _with_stated_offset(times: Times, stack: Stack, columns: Sequence[str]) -> Times:
    """Times without an offset get the one that their format or their column's name states."""
    sheet = stack.sheets[0]
    offset = time_columns.utc_offset_in(columns)
    if offset is None and (
        sheet.is_in_utc or names.matching(sheet.sample.column_names, names.OF_UTC_EXPORTS)
    ):
        offset = 0
    if offset is None:
        return times
    lacks = (times.offset == NO_OFFSET) & (times.instant != NO_TIME)
    instant = np.where(lacks, times.instant - offset * MINUTE, times.instant)
    return Times(instant, np.where(lacks, np.int16(offset), times.offset))


def _parse(
    stack: Stack, values: pa.ChunkedArray, label: str, reading: Reading, offsets: Ints | None = None
) -> tuple[Times, str]:
    parsed = parse_times(values, check_format(reading.time_format), reading.independent)
    if reading.independent and reading.time_format is None and parsed.how not in NOT_GUESSED:
        raise InputError(
            f"The times in {label} seem to be {parsed.how}, but one person's rows could change "
            "that guess. State it with `time_format`."
        )
    remedy = 'Give its pattern, as in `time_format="%d/%m/%Y %H:%M"`, or another `time_column`'
    problem = f"has a time in {label} that cannot be read. {remedy}"
    stack.tolerate_few(parsed.unreadable, problem, offsets)
    if stack.tally.is_chunk and (parsed.times.instant != NO_TIME).any():
        stack.tally.times_are_numbers[label] = parsed.are_numbers
    return parsed.times, parsed.how


def _time_the_vertices(stack: Stack, positions: Positions, offsets: Ints, reading: Reading) -> None:
    lengths = np.diff(offsets)
    if (column := stack.roles.vertex_times) is not None:
        with stack.locating():
            lists = _as_lists(stack.table[column])
            counts = pc.list_value_length(lists).fill_null(0).to_numpy()
            if (unequal := (counts > 0) & (counts != lengths)).any():
                problem = "has another number of times than of positions. Mend the file"
                raise UnreadableError(int(unequal.argmax()), problem)
        of_times = offsets_of(counts)
        with stack.locating(of_times):
            times, positions.understood["times"] = _parse(
                stack, pc.list_flatten(lists), f'"{column}"', reading, of_times
            )
        timed = positions_in(offsets[:-1], counts)
        positions.time.instant[timed], positions.time.offset[timed] = times.instant, times.offset
    elif reading.fix_interval is not None:
        if positions.start is None:
            raise InputError("`fix_interval` needs each line's start. Name it with `time_column`.")
        start = positions.start.take(np.repeat(np.arange(len(lengths)), lengths))
        elapsed = positions_in(np.zeros_like(lengths), lengths) * round(
            reading.fix_interval * SECOND
        )
        instant = np.where(start.instant == NO_TIME, NO_TIME, start.instant + elapsed)
        positions.time = Times(instant, start.offset)


def _as_lists(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if column.type == pa.list_(pa.string()):
        return column
    lists = []
    for row, text in enumerate(to_text(column).to_pylist()):
        try:
            lists.append([as_text(time) for time in json.loads(text or "[]")])
        except (ValueError, TypeError, RecursionError):
            raise UnreadableError(row, "has no JSON list of times. Mend the file") from None
    return pa.chunked_array([pa.array(lists, pa.list_(pa.string()))])
