"""The columns of a stack as numbers, shapes and times that are still unparsed.

Both detection and parsing need these, so each is worked out once.
"""

import json
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.kernels import Flags, Floats
from trajanon.io.plan import END, LISTS, MEASURES, ROW
from trajanon.io.stack import Stack
from trajanon.io.values.geometry import Shapes, parse_geometry
from trajanon.io.values.numbers import parse_numbers
from trajanon.io.values.text import UnreadableError, as_text, to_text
from trajanon.io.values.times import join_time_columns


def numbers_in(stack: Stack, column: str, mark: str) -> tuple[Floats, Flags]:
    return stack.once((column, mark), lambda: parse_numbers(stack.table[column], mark))


def shapes_in(stack: Stack, is_latitude_first: bool) -> Shapes:
    shapes = stack.once("shapes", lambda: parse_geometry(stack.table[stack.roles.axes[0]]))
    return shapes._replace(x=shapes.y, y=shapes.x) if is_latitude_first else shapes


def times_in(stack: Stack, source: str, time_format: str | None, has_seconds: bool) -> Any:
    """The values of one source of time, or None if the stack lacks it."""
    roles = stack.roles
    if source == MEASURES:
        epoch = shapes_in(stack, False).epoch if len(roles.axes) == 1 else None
        return None if epoch is None else pa.chunked_array([epoch])
    if source == LISTS:
        return None if roles.vertex_times is None else pc.list_flatten(lists_of_times(stack))
    parts = [stack.table[name] for name in {ROW: roles.time, END: roles.end}[source]]
    if not parts:
        return None
    return stack.once(
        (source, has_seconds), lambda: join_time_columns(parts, time_format, has_seconds)
    )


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
