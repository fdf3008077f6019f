"""Parsing a stack's coordinates and times. It follows the plan, and guesses nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.errors import InputError, known_as
from trajanon.core.kernels import BATCH_SIZE, Flags, Floats, Ints, in_threads
from trajanon.core.ragged import offsets_of, positions_in
from trajanon.core.times import MINUTE, NO_OFFSET, NO_TIME, SECOND, Times
from trajanon.io.columns import ids_in, lists_of_times, shapes_in, times_in
from trajanon.io.detection import names, time_columns
from trajanon.io.plan import END, LISTS, MEASURES, ROW, Plan
from trajanon.io.stack import Stack
from trajanon.io.values import crs as systems
from trajanon.io.values.geometry import Shapes
from trajanon.io.values.text import flags, to_text
from trajanon.io.values.times import parse_times
from trajanon.io.values.timezones import in_own_zones

_NOT_READ = Times.unknown(0)
_BEYOND_ANY_GRID = 6e7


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
    destination: tuple[Floats, Floats] | None = None
    """In a trip table. There an entry is a row: its origin, its start as `time`, and its `end`."""
    metres: Floats | None = None

    def of_rows(self, rows: Ints, offsets: Ints | None) -> "Positions":
        """`offsets` are those of the lengths."""
        fixes, lengths = rows, None
        if self.lengths is not None and offsets is not None:
            lengths = self.lengths[rows]
            fixes = positions_in(offsets[rows], lengths)
        unusable = {reason: where[fixes] for reason, where in self.unusable.items()}
        start, end = (times and times.take(rows) for times in (self.start, self.end))
        places = self.lon[fixes], self.lat[fixes], self.time.take(fixes)
        destination = self.destination and (self.destination[0][rows], self.destination[1][rows])
        metres = None if self.metres is None else self.metres[rows]
        return Positions(*places, unusable, lengths, start, end, destination, metres)


def read_positions(stack: Stack, plan: Plan) -> Positions:
    shapes = _read_shapes(stack, plan)
    offsets = None if shapes.lengths is None else offsets_of(shapes.lengths)
    positions = in_degrees(stack, shapes, plan, offsets)

    row_times = read_times(stack, plan, ROW)
    positions.time = row_times if row_times and offsets is None else Times.unknown(len(shapes.x))
    if MEASURES in plan.times and shapes.epoch is not None:
        positions.time, _ = parse_times(pa.chunked_array([shapes.epoch]), plan.times[MEASURES])
    if offsets is not None:
        positions.start, positions.end = row_times, read_times(stack, plan, END)
        _time_the_vertices(stack, positions, offsets, plan)
    return positions


def _read_shapes(stack: Stack, plan: Plan) -> Shapes:
    shapes = shapes_in(stack, plan.roles.axes, plan.decimal_marks, plan.is_latitude_first)
    if len(plan.roles.axes) == 1:
        if plan.refuses_other_kind and (other := shapes.rows_of_kind(not plan.are_lines)).any():
            raise InputError(
                f"{stack.locate(int(other.argmax()))}, mixes points and lines. Choose with "
                '`layer="points"` or `layer="lines"`.'
            )
        return shapes.as_kind(plan.are_lines)
    east_west, north_south, is_o_west = plan.roles.hemispheres
    west = f"w|west|oeste|ouest{'|o' * is_o_west}"

    def signed(axis: Floats, column: str | None, negative: str) -> Floats:
        if column is None:
            return axis
        is_negative = pc.match_substring_regex(to_text(stack.table[column]), f"(?i)^({negative})$")
        return np.where(flags(is_negative), -np.abs(axis), axis)

    x, y = signed(shapes.x, east_west, west), signed(shapes.y, north_south, "s|south|su[rdl]")
    return shapes._replace(x=x, y=y)


def in_degrees(stack: Stack, shapes: Shapes, plan: Plan, offsets: Ints | None = None) -> Positions:
    remedy = "Mend the file, or check the columns of coordinates and `decimal`"
    problem = f"holds no point, line or number where one is due. {remedy}"
    stack.tolerate_few(shapes.unreadable, problem, offsets)
    crs, tally = plan.crs, stack.tally
    lon, lat = (shapes.x, shapes.y) if crs is None else systems.to_degrees(shapes.x, shapes.y, crs)
    if plan.is_full_circle:
        lon = np.where((lon > 180) & (lon <= 360), lon - 360, lon)
    missing, at_zero, outside, is_given = np.empty((4, len(lon)), np.bool_)

    def judge(first: int) -> None:
        some = slice(first, first + BATCH_SIZE)
        x, y = shapes.x[some], shapes.y[some]
        missing[some], at_zero[some] = np.isnan(x) | np.isnan(y), (x == 0) & (y == 0)
        is_given[some] = ~(missing[some] | at_zero[some])
        outside[some] = is_given[some] & ~systems.in_range(lon[some], lat[some])

    in_threads(judge, range(0, len(lon), BATCH_SIZE))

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
    return Positions(lon, lat, _NOT_READ, unusable, shapes.lengths)


def _not_degrees(stack: Stack, x: Floats, y: Floats) -> InputError:
    axes = stack.roles.all_axes()[0]
    if systems.in_range(y, x).mean() > 0.5:
        remedy = 'Say which comes first, with `axis_order="lat-lon"` or `axis_order="lon-lat"`'
        if len(axes) == 2:
            remedy = f'Give `x_column="{axes[1]}"` `y_column="{axes[0]}"`'
        if len(axes) == 2 and stack.roles.ends:
            remedy = "Give `origin_columns` and `destination_columns`, with the longitude first"
        return InputError(f"Longitude and latitude seem to be swapped in {stack.name}. {remedy}.")
    if stack.crs is None and np.median(np.abs(x) + np.abs(y)) > _BEYOND_ANY_GRID:
        return InputError(
            f"The coordinates in {names.quoted(axes, ' and ')} of {stack.name} are too large for "
            "degrees or metres. If they are degrees times ten million, end those names with E7."
        )
    stated = (
        "no CRS is stated" if stack.crs is None else f"do not fit {systems.describe(stack.crs)}"
    )
    return InputError(
        f"The coordinates in {stack.name} are not degrees, and {stated}. Name their CRS with "
        '`crs`, such as `crs="EPSG:25832"`.'
    )


def read_times(stack: Stack, plan: Plan, source: str) -> Times | None:
    if source not in plan.times:
        return None
    columns = plan.roles.time if source == ROW else plan.roles.end
    times = _parse(stack, plan, source, names.quoted(columns, " and "))
    times = _with_stated_offset(times, stack, columns)
    return times if plan.roles.zone is None else in_own_zones(times, ids_in(stack, plan.roles.zone))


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


def _parse(stack: Stack, plan: Plan, source: str, label: str, offsets: Ints | None = None) -> Times:
    spelling = plan.times[source]
    other = "end_time_column" if source == END else "time_column"
    with known_as(time_column=other), stack.locating(offsets, f"in {label} "):
        values = times_in(stack, source, spelling.format, plan.has_seconds)
        times, unreadable = parse_times(values, spelling)
    remedy = f'Give its pattern, as in `time_format="%d/%m/%Y %H:%M"`, another `{other}`, or none'
    stack.tolerate_few(unreadable, f"has a time in {label} that cannot be read. {remedy}", offsets)
    return times


def _time_the_vertices(stack: Stack, positions: Positions, offsets: Ints, plan: Plan) -> None:
    lengths = np.diff(offsets)
    if LISTS in plan.times:
        counts = pc.list_value_length(lists_of_times(stack)).fill_null(0).to_numpy()
        if (unequal := (counts > 0) & (counts != lengths)).any():
            raise InputError(
                f"{stack.locate(int(unequal.argmax()))}, has another number of times than of "
                "positions. Mend the file."
            )
        times = _parse(stack, plan, LISTS, f'"{plan.roles.vertex_times}"', offsets_of(counts))
        timed = positions_in(offsets[:-1], counts)
        positions.time.instant[timed], positions.time.offset[timed] = times.instant, times.offset
    elif plan.fix_interval is not None:
        if positions.start is None:
            raise InputError("`fix_interval` needs each line's start. Name it with `time_column`.")
        start = positions.start.take(np.repeat(np.arange(len(lengths)), lengths))
        elapsed = positions_in(np.zeros_like(lengths), lengths) * round(plan.fix_interval * SECOND)
        instant = np.where(start.instant == NO_TIME, NO_TIME, start.instant + elapsed)
        positions.time = Times(instant, start.offset)
