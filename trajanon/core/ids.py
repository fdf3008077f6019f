"""Text ids, encoded as small integers.

Twins are ids that differ only in spelling, such as 7 and 007.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.kernels import Ints

_SAME_NUMBER = ((r"^(.*\d)[.,]0+$", r"\1"), (r"^0+(.)", r"\1"), (r"^([^\d.,]*)0+(\d)", r"\1\2"))


@dataclass(frozen=True, eq=False)
class Ids:
    """A text id for each row. `names` is sorted, so codes do not depend on the order of rows."""

    codes: Ints
    names: pa.Array

    def take(self, rows: Any) -> "Ids":
        return Ids(self.codes[rows], self.names)

    def without_unused(self) -> "Ids":
        is_used = np.zeros(len(self.names) + 1, np.bool_)
        is_used[self.codes] = True
        code = np.cumsum(is_used, dtype=np.int32) - 1
        code[-1] = -1
        return Ids(code[self.codes], self.names.filter(is_used[:-1]))

    def as_text(self) -> pa.Array:
        """The id of each row as text; an empty string where a row has no id."""
        return self.names.take(pa.array(self.codes, mask=self.codes < 0)).fill_null("")


def in_natural_order(ids: Ids) -> Ids:
    """The same ids, recoded so that numbers come first in numeric order, then the other labels."""

    def key(label: str) -> tuple[bool, int, str, str]:
        is_number = label.isascii() and label.isdigit()
        digits = label.lstrip("0") if is_number else ""
        return not is_number, len(digits), digits, label

    keys = list(map(key, ids.names.to_pylist()))
    order = np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)
    return Ids(np.argsort(order)[ids.codes], ids.names.take(order))


def plain_ids(names: pa.Array) -> pa.Array:
    """The normalized spelling of each id, which is the same for all its twins."""
    if pc.all(pc.string_is_ascii(names)).as_py() is False:
        names = pa.array([name.casefold() for name in names.to_pylist()], pa.string())
    plain = pc.ascii_lower(names)
    for pattern, kept in _SAME_NUMBER:
        plain = pc.replace_substring_regex(plain, pattern, kept)
    return plain


def merge_twins(ids: Ids) -> Ids:
    """Give all twins one code, named by the first of their ids. Returns `ids` if it has none."""
    person = plain_ids(ids.names).dictionary_encode().indices.to_numpy()
    # Codes are assigned in order of first appearance, so the names that are kept stay sorted.
    first = np.unique(person, return_index=True)[1]
    if len(first) == len(person):
        return ids
    return Ids(np.append(person, np.int32(-1))[ids.codes], ids.names.take(first))
