"""Numbers as people write them: with a decimal comma, grouped thousands, or a hemisphere."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.io.values.text import chunks_with_rows, flags, to_text
from trajanon.kernels import Flags, Floats, in_threads

NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_HEMISPHERE = r"^[NESW] ?([\d.,]+)°?$|^([\d.,]+)°? ?[NESW]$|^([-+]?[\d.,]+)°$"
_SPACE = r"[ '\x{a0}\x{202f}\x{2009}\x{2019}]"


def parse_numbers(column: pa.ChunkedArray, decimal: str | None) -> tuple[Floats, Flags]:
    """The numbers, NaN where there is none, and which of those rows hold something else."""
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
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
    """Each value in the form that a program writes, if it is a number at all."""
    text = to_text(column)
    if _any(text, r"[^-\d.,]"):
        # Only between groups of three: 8 5.5 may be degrees and minutes, and is not 85.5.
        is_spaced = pc.match_substring_regex(text, rf"^\D?\d{{1,3}}({_SPACE}\d{{3}})+([.,]\d*)?$")
        text = pc.if_else(is_spaced, pc.replace_substring_regex(text, _SPACE, ""), text)
        text = pc.replace_substring_regex(text, r"^[\x{2212}\x{2013}]", "-")
        is_negative = pc.match_substring_regex(text, r"^[SW] ?\d|[\d° ][SW]$")
        text = pc.replace_substring_regex(text, _HEMISPHERE, r"\1\2\3")
        text = pc.if_else(is_negative, pc.binary_join_element_wise("-", text, ""), text)
    if decimal is None and not _any(text, r"[.,].*[.,]"):
        return pc.replace_substring(text, ",", ".")
    mark = decimal or _decimal_mark(text)
    group = "," if mark == "." else "."
    is_grouped = pc.match_substring_regex(
        text, rf"^[-+]?\d{{1,3}}([{group}]\d{{3}})+([{mark}]\d*)?$"
    )
    text = pc.if_else(is_grouped, pc.replace_substring(text, group, ""), text)
    return text if mark == "." else pc.replace_substring(text, ",", ".")


def _decimal_mark(text: pa.ChunkedArray) -> str:
    """The mark that most often stands last and alone, where no group of thousands could."""

    def evidence(mark: str, group: str) -> int:
        pattern = rf"^[^{mark}]*([{mark}](\d{{1,2}}|\d{{4,}})|[{group}].*[{mark}]\d+)$"
        pattern += rf"|^[^{mark}]*[{group}]\d{{3}}[{group}]\d{{3}}$"
        return int(pc.sum(pc.match_substring_regex(text, pattern)).as_py() or 0)

    return "," if evidence(",", ".") > evidence(".", ",") else "."


def _any(text: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(text, pattern)).as_py())
