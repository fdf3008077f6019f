"""Finding the header among a table's first rows, below any titles."""

import re
from collections.abc import Sequence

from trajanon.core.errors import InputError
from trajanon.io.detection import names
from trajanon.io.options import Reading

Row = Sequence[str]

_VALUE = re.compile(r"\s*[-+−]?\d[\d.,:/ T+Z-]*$|\s*\[\[|\s*(POINT|LINESTRING)\s*\(")  # noqa: RUF001


def known_names(row: Row, reading: Reading) -> int:
    """How many fields read like the names of columns that trajanon looks for."""
    given = {names.plain(name) for name in reading.named_columns() if not name.isdigit()}
    return sum(name in names.KNOWN or name in given for name in map(names.plain, row[:200]))


def find_header(
    rows: Sequence[Row], width: int, reading: Reading, where: str
) -> tuple[int | None, int]:
    """The header's index in `rows` (or None), and the index of the first row of data."""
    if reading.header_row is not None:
        if reading.header_row > len(rows):
            raise InputError(f"`header_row` is past the start of {where}. Count its lines from 1.")
        header = reading.header_row - 1 if reading.header_row else None
        return header, 0 if header is None else _below_headings(rows, header)

    if reading.wants_table:
        first = _header_of_table(rows, width, reading, where)
        return first, _below_headings(rows, first)

    header, best = None, 0
    for number, row in enumerate(rows):
        filled = [field for field in row if field.strip()]
        known, values = known_names(row, reading), sum(bool(_VALUE.match(f)) for f in filled)
        if known >= 2 and len(row) >= width - 1:
            # A title such as "Vehicle:, All, Date:" also contains known column names.
            if any(_is_better_header(later, row, reading) for later in rows[number + 1 :][:10]):
                continue
            return number, number + 1
        if len(row) != width or 2 * len(filled) <= width or row[0].startswith("#"):
            continue
        # A title such as "Exported;2021" is as wide as a narrow table, so check for a header below.
        if values and not any(known_names(later, reading) >= 2 for later in rows[number:][:10]):
            return header, number if header is None else header + 1
        if not values and (header is None or known > best):
            header, best = number, known
    # The table is all text. Its first row may be data, which messages must not quote as names.
    return (header, header + 1) if header is not None and best else (None, 0)


def _below_headings(rows: Sequence[Row], header: int) -> int:
    """Qualtrics puts the questions under the header, and then a row of its own ids."""
    for at in (header + 1, header + 2):
        if at < len(rows) and any(field.startswith('{"ImportId"') for field in rows[at]):
            return at + 1
    return header + 1


def _header_of_table(rows: Sequence[Row], width: int, reading: Reading, where: str) -> int:
    """The index of the first row with the most named columns, or else the first non-title row.

    The names that trajanon knows are ignored here: "student" and "car" are values in a survey.
    """
    given = {names.plain(name) for name in reading.named_columns() if not name.isdigit()} - {""}

    def likeness(row: Row) -> tuple[int, bool]:
        filled = [field for field in row if field.strip()]
        is_full = len(row) >= width - 1 and 2 * len(filled) > width and row[0][:2] != "# "
        return len(given.intersection(map(names.plain, filled))) * is_full, is_full

    header = max(range(len(rows)), key=lambda at: likeness(rows[at]))
    if any(likeness(row)[1] for row in rows[:header]):
        raise InputError(
            f"The named columns are in row {header + 1:,} of {where}, but rows that look like data "
            "stand above it. If those are titles, say where the header is with `header_row`."
        )
    return header


def _is_better_header(later: Row, row: Row, reading: Reading) -> bool:
    if any(_VALUE.match(field) for field in later):
        return False
    # With equally many known names, the later row wins only if this one holds values or labels.
    is_title = any(_VALUE.match(field) or field.strip().endswith(":") for field in row)
    return known_names(later, reading) + is_title > known_names(row, reading)
