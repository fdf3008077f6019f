"""Writing CSV, with quotes only where a value needs them."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.kernels import in_threads
from trajanon.io.values.text import is_numeric, is_text, to_given_text

_ROWS_PER_BATCH = 65_536
# Apostrophes are passed over, so that text which looks like an escaped form is escaped in turn.
_START = r"^'*[\s\p{Z}\p{Cc}\p{Cf}]*"
# Some spreadsheets take the full-width forms for the signs themselves.
_FORMULA = _START + r"[=+@\x{ff1d}\x{ff0b}\x{ff0d}\x{ff20}-]"
_NUMBER = r"[+-][.,]?\d[\d.,'\x{a0}\x{202f}\x{2019}]*([eE][+-]?\d+)?%?|-\d{1,3}( \d{3})+([.,]\d+)?"
_MARK = r"[+-][-+/?*.]*"
_HARMLESS = rf"{_START}({_NUMBER}|{_MARK})\s*$"
# A spreadsheet may split a line at semicolons and tabs too, but not within quotes.
_NEEDS_QUOTES = r'[,"\r\n]|[;\t]\s*[=+@-]'


def as_spreadsheet_text(values: pa.Array) -> pa.Array:
    """Put an apostrophe before what a spreadsheet would run. Distinct values stay distinct.

    Numbers stay as they are, and so do marks such as - and +/-, which have nothing to compute.
    """
    is_formula = _is_formula(values)
    if is_formula is None:
        return values
    return pc.if_else(is_formula, pc.utf8_replace_slice(values, 0, 0, "'"), values)


def from_spreadsheet_text(values: pa.Array) -> pa.Array:
    """The values that `as_spreadsheet_text` was given."""
    is_marked = pc.starts_with(values, "'")
    is_formula = _is_formula(values) if pc.any(is_marked).as_py() else None
    if is_formula is None:
        return values
    return pc.if_else(pc.and_(is_marked, is_formula), pc.utf8_slice_codeunits(values, 1), values)


def _is_formula(values: pa.Array) -> pa.Array | None:
    """None if none is."""
    has_sign = pc.match_substring_regex(values, _FORMULA)
    if not pc.any(has_sign).as_py():
        return None
    return pc.and_not(has_sign, pc.match_substring_regex(values, _HARMLESS))


def write_csv(path: Path, tables: Iterable[pa.Table]) -> None:
    """Write tables with the same columns one below the other, in UTF-8."""
    with path.open("wb") as file:
        for number, table in enumerate(tables):
            if number == 0:
                header = _field(as_spreadsheet_text(pa.array(table.column_names))).to_pylist()
                file.write(f"{','.join(header)}\n".encode())
            batches = [batch for batch in table.to_batches(_ROWS_PER_BATCH) if len(batch)]
            file.writelines(in_threads(_lines, batches))


def write_spreadsheet_csv(path: Path, table: pa.Table) -> None:
    """Write a table in which any text may be the user's."""
    columns = [c if is_numeric(c) else as_spreadsheet_text(_text(c)) for c in table.columns]
    write_csv(path, [pa.table(columns, table.column_names)])


def _text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column if is_text(column) else to_given_text(column)


def _lines(batch: pa.RecordBatch) -> pa.Buffer:
    fields = [_field(column) for column in batch.columns]
    fields[-1] = pc.binary_join_element_wise(fields[-1], "\n", "")
    lines = pc.binary_join_element_wise(*fields, ",")
    _, offsets, text = lines.buffers()
    return text[: int(np.frombuffer(offsets, np.int32)[len(lines)])]


def _field(column: pa.Array) -> pa.Array:
    text = column.cast(pa.string()).fill_null("")
    if is_numeric(column):
        return text
    special = pc.match_substring_regex(text, _NEEDS_QUOTES)
    if not pc.any(special).as_py():
        return text
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(special, quoted, text)
