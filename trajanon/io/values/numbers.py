"""Numbers as people write them: with a decimal comma, grouped thousands, or a hemisphere."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.kernels import Flags, Floats, in_threads
from trajanon.io.values.text import chunks_with_rows, flags, is_numeric, to_text

EITHER_MARK = ".,"
NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_HEMISPHERE = r"^[NESW] ?([\d.,]+)°?$|^([\d.,]+)°? ?[NESW]$|^([-+]?[\d.,]+)°$"
_SPACE = r"[ '\x{a0}\x{202f}\x{2009}\x{2019}]"
# M is decimal if it comes last and cannot be grouping thousands, or if the other mark G groups.
_AS_DECIMAL = r"^[^M]*([M](\d{1,2}|\d{4,})|[G].*[M]\d+|[G]\d{3}[G]\d{3})$"
_SIGNS = {
    "grouped": r"[.,].*[.,]",
    "comma": _AS_DECIMAL.replace("M", ",").replace("G", "."),
    "point": _AS_DECIMAL.replace("M", ".").replace("G", ","),
}


def parse_numbers(column: pa.ChunkedArray, decimal: str | None) -> tuple[Floats, Flags]:
    """The numbers (NaN where there is none), and flags for the rows with text that is no number.

    Without a `decimal` mark, it is detected from the column. With EITHER_MARK, both "." and "," are
    read as decimal marks.
    """
    if is_numeric(column):
        numbers = np.empty(len(column))
        in_threads(lambda part: _copy(part[0], numbers[part[1]]), chunks_with_rows(column))
        return numbers, np.zeros(len(numbers), np.bool_)
    text = number_text(column, decimal)
    is_number = pc.match_substring_regex(text, NUMBER)
    numbers = pc.if_else(is_number, text, None).cast(pa.float64()).to_numpy()
    return numbers, flags(pc.invert(is_number))


def _copy(chunk: pa.Array, numbers: Floats) -> None:
    numbers[:] = chunk.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def number_text(column: pa.ChunkedArray, decimal: str | None) -> pa.ChunkedArray:
    """The values as text, with numbers in plain form: a decimal point and no grouping."""
    text = _digits_and_marks(column)
    mark = decimal or decimal_mark(lambda sign: _count(text, sign))
    if mark == EITHER_MARK:
        return pc.replace_substring(text, ",", ".")
    group = "," if mark == "." else "."
    is_grouped = pc.match_substring_regex(
        text, rf"^[-+]?\d{{1,3}}([{group}]\d{{3}})+([{mark}]\d*)?$"
    )
    text = pc.if_else(is_grouped, pc.replace_substring(text, group, ""), text)
    return text if mark == "." else pc.replace_substring(text, ",", ".")


def _digits_and_marks(column: pa.ChunkedArray) -> pa.ChunkedArray:
    text = to_text(column)
    if _any(text, r"[^-\d.,]"):
        # Remove spaces only between groups of three: "8 5.5" may be degrees and minutes, not 85.5.
        is_spaced = pc.match_substring_regex(text, rf"^\D?\d{{1,3}}({_SPACE}\d{{3}})+([.,]\d*)?$")
        text = pc.if_else(is_spaced, pc.replace_substring_regex(text, _SPACE, ""), text)
        text = pc.replace_substring_regex(text, r"^[\x{2212}\x{2013}]", "-")
        is_negative = pc.match_substring_regex(text, r"^[SW] ?\d|[\d° ][SW]$")
        text = pc.replace_substring_regex(text, _HEMISPHERE, r"\1\2\3")
        text = pc.if_else(is_negative, pc.binary_join_element_wise("-", text, ""), text)
    return text


def decimal_mark(count: Callable[[str], int]) -> str:
    """Choose the decimal mark. `count` gives the number of values that match each of `_SIGNS`.

    If no value has two marks, both "." and "," are taken as decimal.
    """
    if not count("grouped"):
        return EITHER_MARK
    return "," if count("comma") > count("point") else "."


def signs_of_mark(column: pa.ChunkedArray, is_part: bool) -> Counter[str]:
    """The counts that `decimal_mark` needs.

    If the column `is_part` of a longer one, the counts of all parts can be added up.
    """
    if is_numeric(column):
        return Counter()
    text = _digits_and_marks(column)
    is_telling = is_part or _count(text, "grouped")
    return Counter({sign: _count(text, sign) for sign in _SIGNS if is_telling})


def _count(text: pa.ChunkedArray, sign: str) -> int:
    return int(pc.sum(pc.match_substring_regex(text, _SIGNS[sign])).as_py() or 0)


def _any(text: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(text, pattern)).as_py())
