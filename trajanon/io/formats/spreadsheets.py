"""Workbooks of Excel and LibreOffice: finding the sheet and its header."""

import io
import itertools
import warnings
from collections.abc import Iterable, Iterator

import pyarrow as pa

from trajanon.core.errors import InputError
from trajanon.io import limits
from trajanon.io.formats import workbooks
from trajanon.io.formats.header import find_header, known_names
from trajanon.io.options import Reading
from trajanon.io.sheet import SAMPLE_ROWS, Sheet, choose_layer, distinct_names, note_on_layers
from trajanon.io.sources import Source, open_archive
from trajanon.io.values.text import as_text


def read(source: Source, reading: Reading) -> Sheet:
    content = source.read()
    kind, opener = "Excel", workbooks.of_xls
    if content.startswith(b"PK"):
        with open_archive(source, io.BytesIO(content)) as archive:
            members = archive.namelist()
        if "xl/workbook.xml" not in members and "content.xml" not in members:
            raise InputError(f"{source.name} is an archive, but no workbook. Rename it to .zip.")
        kind, opener = (
            ("ODS", workbooks.of_ods) if "content.xml" in members else (kind, workbooks.of_xlsx)
        )
    elif "EncryptedPackage".encode("utf-16-le") in content:
        raise InputError(f"{source.name} has a password. Save it without one.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            titles, title, rows = _read_rows(opener(content), source, reading)
    except (InputError, MemoryError):
        raise
    except Exception:
        # A damaged workbook fails anywhere in its library, with any kind of error.
        raise source.damaged("is a damaged workbook, or has a password") from None

    width = max(map(len, rows))
    if width * len(rows) > limits.MOST_CELLS:
        raise _too_large(source)
    start = [[*row, *[""] * (width - len(row))] for row in rows[:SAMPLE_ROWS]]
    header, first = find_header(start, width, reading, source.name)
    columns = distinct_names([""] * width if header is None else start[header], source.name)
    values = list(itertools.zip_longest(*rows[first:], fillvalue=""))
    values += [("",) * (len(rows) - first)] * (width - len(values))
    table = pa.table([pa.array(column, pa.string()) for column in values], columns)
    return Sheet(
        source.name, source.place, kind, table, has_header=header is not None, is_typed=True,
        locate=lambda row: f"row {first + row + 1:,}", dialect={"layer": title},
        notes=note_on_layers(titles, title, reading.layer),
    )  # fmt: skip


def _read_rows(
    book: workbooks.Book, source: Source, reading: Reading
) -> tuple[list[str], str, list[list[str]]]:
    starts = {
        title: list(itertools.islice(_rows(cells(), source, reading), SAMPLE_ROWS))
        for title, cells in book.items()
    }
    filled = [title for title, rows in starts.items() if any(rows)]
    likely = [t for t in filled if any(known_names(row, reading) >= 2 for row in starts[t])]
    title = choose_layer(filled, likely, reading.layer, source.name)
    rows = list(_rows(book[title](), source, reading))
    while not rows[-1]:
        rows.pop()
    return filled, title, rows


def _rows(sheet: Iterable[list[object]], source: Source, reading: Reading) -> Iterator[list[str]]:
    count = 0
    for number, cells in enumerate(sheet, 1):
        count += len(cells)
        if (
            len(cells) > limits.MOST_COLUMNS
            or number > limits.MOST_ROWS
            or count > limits.MOST_CELLS
        ):
            raise _too_large(source)
        row = [_spelled(cell, reading.decimal or ".") for cell in cells]
        while row and not row[-1]:
            row.pop()
        yield row


def _too_large(source: Source) -> InputError:
    return InputError(
        f"{source.name} has over {limits.MOST_COLUMNS:,} columns, {limits.MOST_ROWS:,} rows or "
        f"{limits.MOST_CELLS:,} cells. Save the table alone as CSV."
    )


def _spelled(cell: object, decimal: str) -> str:
    """A cell as text, with `decimal` as the decimal mark of numbers.

    With a decimal comma, a number written as 1.234 would later be read as 1234.
    """
    text = as_text(cell) or ""
    return text.replace(".", decimal) if isinstance(cell, float) else text
