"""Splitting a large text table between rows, never at a line break within quotes."""

from typing import NamedTuple

import numpy as np

from trajanon.core.kernels import Ints, kernel
from trajanon.io.formats.dialect import Dialect
from trajanon.io.sources import Source

_BLOCK = 1 << 22
_QUOTE, _FEED, _RETURN = b'"\n\r'
_FIELD_START, _PLAIN, _QUOTED, _AFTER_QUOTE = range(4)


class RowRange(NamedTuple):
    """A range of whole rows. `start` and `end` are byte offsets in the file."""

    start: int
    end: int
    lines_before: int


def can_be_cut(dialect: Dialect) -> bool:
    marks = f'\n"{dialect.separator}'
    return marks.isascii() and marks.encode(dialect.encoding).endswith(marks.encode())


def row_ranges(source: Source, dialect: Dialect, size: int) -> list[RowRange]:
    """Split the whole file into ranges of a little over `size` bytes."""
    starts, state, read = [(0, 0)], np.zeros(3, np.int64), 0
    with source.open() as file:
        while block := file.read(min(size // 4 + 1, _BLOCK)):
            at, lines = _first_row(
                np.frombuffer(block, np.uint8), ord(dialect.separator), dialect.lines_before_data,
                state,
            )  # fmt: skip
            if at >= 0 and read + at - starts[-1][0] >= size:
                starts.append((read + at, lines))
            read += len(block)
    ends = [*(start for start, _ in starts[1:]), read]
    return [RowRange(start, end, lines) for (start, lines), end in zip(starts, ends, strict=True)]


@kernel
def _first_row(block: Ints, separator: int, header_lines: int, state: Ints) -> tuple[int, int]:
    """The offset of the first row that begins in `block` (or -1), and the lines before that row.

    `state` is updated, and carries the parser's state to the next block.
    """
    field, previous, lines = state[0], state[1], state[2]
    first = lines_before = -1
    for at in range(len(block)):
        byte = block[at]
        if previous == _FEED or (previous == _RETURN and byte != _FEED):
            lines += 1
            if first < 0 and field != _QUOTED and lines > header_lines:
                first, lines_before = at, lines
        if field == _QUOTED:
            field = _AFTER_QUOTE if byte == _QUOTE else _QUOTED
        elif byte == separator or byte == _FEED or byte == _RETURN:  # noqa: SIM109
            field = _FIELD_START
        else:
            opens = byte == _QUOTE and field != _PLAIN and lines >= header_lines
            field = _QUOTED if opens else _PLAIN
        previous = byte
    state[0], state[1], state[2] = field, previous, lines
    return first, lines_before
