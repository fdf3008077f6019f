"""Writing CSV, with quotes only where a value needs them."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.kernels import in_threads
from trajanon.core.ragged import bytes_of
from trajanon.io.values.formulas import as_spreadsheet_text
from trajanon.io.values.text import is_numeric, is_text, to_given_text

_ROWS_PER_BATCH = 65_536
# A spreadsheet may split a line at semicolons and tabs too, but not within quotes.
_NEEDS_QUOTES = r'[,"\r\n]|[;\t]\s*[=+@-]'


def write_csv(path: Path, tables: Iterable[pa.Table]) -> None:
    """Write tables with the same columns one below the other, in UTF-8."""
    with path.open("wb") as file:
        for number, table in enumerate(tables):
            if number == 0:
                file.write(_header(table))
            file.writelines(_rows(table))


def csv_text(table: pa.Table) -> str:
    """What `write_csv` would write."""
    return b"".join([_header(table), *_rows(table)]).decode()


def _header(table: pa.Table) -> bytes:
    names = _field(as_spreadsheet_text(pa.array(table.column_names))).to_pylist()
    return f"{','.join(names)}\n".encode()


def _rows(table: pa.Table) -> list[bytes]:
    return in_threads(_lines, [batch for batch in table.to_batches(_ROWS_PER_BATCH) if len(batch)])


def write_spreadsheet_csv(path: Path, table: pa.Table) -> None:
    """Write a table with text from the user, so that no spreadsheet runs it as a formula."""
    columns = [c if is_numeric(c) else as_spreadsheet_text(_text(c)) for c in table.columns]
    write_csv(path, [pa.table(columns, table.column_names)])


def _text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column if is_text(column) else to_given_text(column)


def _lines(batch: pa.RecordBatch) -> bytes:
    fields = [_field(column) for column in batch.columns]
    fields[-1] = pc.binary_join_element_wise(fields[-1], "\n", "")
    return _bytes_of(pc.binary_join_element_wise(*fields, ","))


def _bytes_of(text: pa.Array) -> bytes:
    starts, content = bytes_of(text)
    return content[starts[0] : starts[-1]].tobytes()


def _field(column: pa.Array) -> pa.Array:
    text = column.cast(pa.string()).fill_null("")
    if is_numeric(column) or not any(map(_bytes_of(text).__contains__, b',"\r\n;\t')):
        return text
    special = pc.match_substring_regex(text, _NEEDS_QUOTES)
    if not pc.any(special).as_py():
        return text
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(special, quoted, text)
