"""The cells of each kind of workbook. A code that is shown with leading zeros keeps them."""

import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import repeat
from typing import Any

from trajanon.io import limits

Book = dict[str, Callable[[], Iterator[list[object]]]]
"""For each sheet's title, a function that gives its rows."""

_CODE_FORMAT = re.compile(r"00[0 -]*")


def _as_shown(value: object, number_format: str | None) -> object:
    """In a format such as 00000 or 0000-000. No other is applied, as it would round the number."""
    if not (number_format and "00" in number_format and isinstance(value, int | float)):
        return value
    mask = re.sub(r'\[[^]]*\]|[\\"]', "", number_format.partition(";")[0])
    if not _CODE_FORMAT.fullmatch(mask) or value < 0 or value % 1:
        return value
    digits = f"{int(value):0{mask.count('0')}d}"
    extra = len(digits) - mask.count("0")
    return digits[:extra] + mask.replace("0", "{}").format(*digits[extra:])


def of_xlsx(content: bytes) -> Book:
    # With defusedxml installed, openpyxl refuses XML entities.
    import openpyxl

    def rows(sheet: Any) -> Iterator[list[object]]:
        # The size that a sheet states is often wrong.
        sheet.reset_dimensions()
        for cells in sheet.iter_rows():
            yield [_as_shown(cell.value, cell.number_format) for cell in cells]

    book = openpyxl.load_workbook(
        io.BytesIO(content), read_only=True, data_only=True, keep_links=False
    )
    return {sheet.title: partial(rows, sheet) for sheet in book.worksheets}


def of_xls(content: bytes) -> Book:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=content, logfile=io.StringIO(), formatting_info=True, ragged_rows=True
    )

    def value_of(cell: Any) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE and 0 <= cell.value < 2e6:
            moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
            return moment.time() if cell.value < 1 else moment
        if cell.ctype in (xlrd.XL_CELL_BOOLEAN, xlrd.XL_CELL_ERROR):
            return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else "#N/A"
        style = book.format_map.get(book.xf_list[cell.xf_index].format_key)
        return _as_shown(cell.value, style and style.format_str)

    def rows(sheet: Any) -> Iterator[list[object]]:
        return (list(map(value_of, cells)) for cells in sheet.get_rows())

    return {sheet.name: partial(rows, sheet) for sheet in book.sheets()}


def of_ods(content: bytes) -> Book:
    import odfdo

    tables = odfdo.Document(io.BytesIO(content)).body.tables
    return {table.name: partial(_rows_of_ods, table) for table in tables}


def _rows_of_ods(table: Any) -> Iterator[list[object]]:
    """Runs of like rows and cells are stored once, and the last runs go to the sheet's far end."""
    empty_rows = 0
    for row in table.get_elements("descendant::table:table-row"):
        cells, empty = list[object](), 0
        for cell in row.children:
            count = _repeats(cell, "columns")
            if (value := _value_in_ods(cell)) == "":
                empty += count
            elif len(cells) <= limits.MOST_COLUMNS:
                cells += [""] * min(empty, limits.MOST_COLUMNS) + [value] * count
                empty = 0
        if cells:
            yield from repeat([], empty_rows)
            yield from repeat(cells, _repeats(row, "rows"))
        empty_rows = 0 if cells else empty_rows + _repeats(row, "rows")


def _repeats(element: Any, what: str) -> int:
    count = int(element.get_attribute(f"table:number-{what}-repeated") or 1)
    return min(count, limits.MOST_COLUMNS + 1) if what == "columns" else count


def _value_in_ods(cell: Any) -> object:
    kind = cell.get_attribute("office:value-type")
    shown = "\n".join(part.inner_text for part in cell.children if part.tag == "text:p")
    if kind in ("float", "currency", "percentage") and not re.fullmatch(
        r"0\d[\d -]*|\d+-\d+", shown
    ):
        return float(cell.get_attribute("office:value"))
    if kind == "time" and (
        clock := re.fullmatch(r"PT(\d+)H(\d+)M([\d.]+)S", cell.get_attribute("office:time-value"))
    ):
        return ":".join(part.zfill(2) for part in clock.groups())
    return cell.get_attribute("office:date-value") if kind == "date" else shown
