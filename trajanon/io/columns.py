"""The columns of a stack as numbers, shapes and times that are still unparsed.

Both detection and parsing need these, so each is worked out once.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.ids import Ids
from trajanon.core.kernels import Flags, Floats
from trajanon.io.detection import names
from trajanon.io.plan import END, LISTS, MEASURES, ROW
from trajanon.io.stack import Stack
from trajanon.io.values.geometry import Shapes, parse_geometry
from trajanon.io.values.ids import encode_ids
from trajanon.io.values.numbers import parse_numbers
from trajanon.io.values.text import UnreadableError, as_text, to_text
from trajanon.io.values.times import join_time_columns


def ids_in(stack: Stack, column: str) -> Ids:
    return stack.once(("ids", column), lambda: encode_ids(stack.table[column]))


def numbers_in(stack: Stack, column: str, mark: str) -> tuple[Floats, Flags]:
    def parse() -> tuple[Floats, Flags]:
        numbers, unreadable = parse_numbers(stack.table[column], mark)
        return numbers if (scale := names.scale_of(column)) == 1 else numbers / scale, unreadable

    return stack.once((column, mark), parse)


def shapes_in(
    stack: Stack, axes: Sequence[str], marks: Mapping[str, str], is_latitude_first: bool
) -> Shapes:
    """From x and y with their decimal `marks`, or from one column of geometry."""
    if len(axes) == 2:
        (x, bad_x), (y, bad_y) = (numbers_in(stack, axis, marks[axis]) for axis in axes)
        return Shapes(x, y, bad_x | bad_y)
    shapes = stack.once(("shapes", axes[0]), lambda: parse_geometry(stack.table[axes[0]]))
    return shapes._replace(x=shapes.y, y=shapes.x) if is_latitude_first else shapes


def times_in(stack: Stack, source: str, time_format: str | None, has_seconds: bool) -> Any:
    """The values of one source of time, or None if the stack lacks it."""
    roles = stack.roles
    if source == MEASURES:
        epoch = shapes_in(stack, roles.axes, {}, False).epoch if len(roles.axes) == 1 else None
        return None if epoch is None else pa.chunked_array([epoch])
    if source == LISTS:
        return None if roles.vertex_times is None else pc.list_flatten(lists_of_times(stack))
    columns = {ROW: roles.time, END: roles.end}[source]

    def joined() -> pa.ChunkedArray:
        parts = [stack.table[name] for name in columns]
        is_hour = len(parts) == 2 and names.names_hour(columns[1]) and not has_seconds
        if is_hour and "%H" not in (time_format or ""):
            parts[1] = pc.replace_substring_regex(to_text(parts[1]), r"^\d\d?$", r"\0:00")
        times = join_time_columns(parts, time_format, has_seconds)
        if (half := roles.halves.get(columns[-1])) is None:
            return times
        return pc.binary_join_element_wise(to_text(times), to_text(stack.table[half]), " ")

    return stack.once((source, has_seconds), joined) if columns else None


def lists_of_times(stack: Stack) -> pa.ChunkedArray:
    with stack.locating():
        return stack.once(LISTS, lambda: _as_lists(stack.table[stack.roles.vertex_times]))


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
