"""Converting values to text, and recognizing missing values."""

import json
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.kernels import Flags

# How R, SQL, pandas and spreadsheets write a missing value.
_MISSING = pa.array(
    ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "None", "NaN", "nan", "NaT", "\\N"]
)
EXACT_WHOLE_NUMBERS = 2**53


def as_text(value: Any) -> str | None:
    """A Python value as a CSV file would hold it."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer() and abs(value) < EXACT_WHOLE_NUMBERS:
        return str(int(value))
    if isinstance(value, list | tuple | dict | np.ndarray):
        return json.dumps(value, default=lambda item: getattr(item, "tolist", item.__str__)())
    return value.hex() if isinstance(value, bytes) else str(value)


def is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string(), pa.string_view())


def is_numeric(column: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_floating(column.type) or pa.types.is_integer(column.type))


def to_text(column: Any) -> Any:
    """Trimmed text, with null for every spelling of a missing value."""
    text = to_given_text(column)
    return pc.if_else(pc.is_in(text, _MISSING), None, text)


def to_given_text(column: Any) -> Any:
    """Trimmed text, with no word read as a missing value: NA may be Namibia."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_floating(column.type):
        # Arrow would write a large whole number as 1e+15.
        text = pa.array(map(as_text, column.to_pylist()), pa.string(), size=len(column))
    elif is_text(column) or pa.types.is_integer(column.type) or pa.types.is_timestamp(column.type):
        text = column.cast(pa.string())
    else:
        text = pa.array([as_text(value) for value in column.to_pylist()], pa.string())
    text = pc.utf8_trim_whitespace(text)
    if pc.any(pc.starts_with(text, '"')).as_py():
        # The CSV parser leaves the quotes on if a space follows the separator.
        text = pc.replace_substring_regex(text, r'^"\s*(.*?)\s*"$', r"\1")
    return pa.chunked_array([text]) if isinstance(text, pa.Array) else text


def is_unknown(text: pa.Array) -> Flags:
    """For each value, whether it only marks something as unknown or suppressed."""
    return flags(pc.or_(pc.is_in(text, _MISSING), pc.match_substring_regex(text, r"^[-?*.]+$")))


def is_no_answer(text: pa.Array) -> Flags:
    """For each distinct value of a sensitive column, whether it means "no answer".

    Doubtful values count as missing. But "-" is a test result if the column also has "+", and "*"
    is a rating if it also has "**".
    """
    pattern = r"(?i)^(|[-?.]+|\*|n[./]?a\.?|#n/a|<na>|#?null!?|none|nan|nat|\\n|missing|unknown)$"
    marks = [
        mark for mark, beside in (("-", "+"), ("*", "**")) if pc.index(text, beside).as_py() >= 0
    ]
    is_mark = pc.is_in(text, pa.array(marks, text.type))
    return flags(pc.and_not(pc.match_substring_regex(text, pattern), is_mark))


def is_starred(text: pa.Array) -> Flags:
    return flags(pc.match_substring_regex(text, r"^\*+$"))


def flags(condition: Any) -> Flags:
    """An Arrow condition in numpy, with null as false."""
    found: Flags = np.asarray(condition.fill_null(False), np.bool_)
    return found


def mostly(text: pa.ChunkedArray, pattern: str) -> bool:
    """Whether more than half of the non-null values match `pattern`."""
    return bool((pc.mean(pc.match_substring_regex(text, pattern)).as_py() or 0) > 0.5)


class UnreadableError(Exception):
    """A value that cannot be used. The caller knows the file and the line, and adds them."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


def chunks_with_rows(column: pa.ChunkedArray) -> list[tuple[pa.Array, slice]]:
    """Each chunk with its slice of rows, so it can be converted straight into one shared array."""
    bounds = pairwise(accumulate(map(len, column.chunks), initial=0))
    return [(chunk, slice(*rows)) for chunk, rows in zip(column.chunks, bounds, strict=True)]
