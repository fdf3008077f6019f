"""Excel workbooks."""

import io
import itertools
import warnings
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from trajanon.core.errors import InputError
from trajanon.io import limits
from trajanon.io.formats.header import find_header, known_names
from trajanon.io.options import Reading
from trajanon.io.sheet import SAMPLE_ROWS, Sheet, choose_layer, distinct_names, note_on_layers
from trajanon.io.sources import Source, open_archive
from trajanon.io.values.text import as_text

_MOST_ROWS = 1 << 20


def read(source: Source, reading: Reading) -> Sheet:
    content = io.BytesIO(source.read())
    with open_archive(source, content) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(f"{source.name} is an archive, but no workbook. Rename it to .zip.")
    try:
        titles, title, rows = _read_rows(content, source, reading)
    except (InputError, MemoryError):
        raise
    except Exception:
        # A damaged workbook fails anywhere in openpyxl, with any kind of error.
        raise source.damaged("is a damaged workbook") from None

    width = max(map(len, rows))
    start = [[*row, *[""] * (width - len(row))] for row in rows[:SAMPLE_ROWS]]
    header, first = find_header(start, width, reading, source.name)
    columns = distinct_names([""] * width if header is None else start[header], source.name)
    values = list(itertools.zip_longest(*rows[first:], fillvalue=""))
    values += [("",) * (len(rows) - first)] * (width - len(values))
    table = pa.table([pa.array(column, pa.string()) for column in values], columns)
    return Sheet(
        source.name, source.place, "Excel", table, has_header=header is not None,
        locate=lambda row: f"row {first + row + 1:,}", dialect={"layer": title},
        notes=note_on_layers(titles, title, reading.layer),
    )  # fmt: skip


def _read_rows(
    content: io.BytesIO, source: Source, reading: Reading
) -> tuple[list[str], str, list[list[str]]]:
    # With defusedxml installed, openpyxl refuses XML entities.
    import openpyxl

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        book = openpyxl.load_workbook(content, read_only=True, data_only=True, keep_links=False)
        starts = {
            sheet.title: list(itertools.islice(_rows(sheet, source, reading), SAMPLE_ROWS))
            for sheet in book.worksheets
        }
        filled = [title for title, rows in starts.items() if any(rows)]
        likely = [t for t in filled if any(known_names(row, reading) >= 2 for row in starts[t])]
        title = choose_layer(filled, likely, reading.layer, source.name)
        rows = list(_rows(book[title], source, reading))
    while not rows[-1]:
        rows.pop()
    return filled, title, rows


def _rows(sheet: Any, source: Source, reading: Reading) -> Iterator[list[str]]:
    # The size that a sheet states is often wrong.
    sheet.reset_dimensions()
    for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        if len(cells) > limits.MOST_COLUMNS or number > _MOST_ROWS:
            raise source.damaged(f"has over {limits.MOST_COLUMNS:,} columns or {_MOST_ROWS:,} rows")
        row = [_spelled(cell, reading.decimal or ".") for cell in cells]
        while row and not row[-1]:
            row.pop()
        yield row


def _spelled(cell: object, decimal: str) -> str:
    """A cell as text, with `decimal` as the decimal mark of numbers.

    With a decimal comma, a number written as 1.234 would later be read as 1234.
    """
    text = as_text(cell) or ""
    return text.replace(".", decimal) if isinstance(cell, float) else text
