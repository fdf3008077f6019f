"""Text ids as small whole numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from trajanon.core.kernels import Ints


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
        """Empty where a row has no id."""
        return self.names.take(pa.array(self.codes, mask=self.codes < 0)).fill_null("")


def in_natural_order(ids: Ids) -> Ids:
    """The same ids, with numbers in numeric order, and then other labels as text."""

    def key(label: str) -> tuple[bool, int, str, str]:
        is_number = label.isascii() and label.isdigit()
        digits = label.lstrip("0") if is_number else ""
        return not is_number, len(digits), digits, label

    keys = list(map(key, ids.names.to_pylist()))
    order = np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)
    return Ids(np.argsort(order)[ids.codes], ids.names.take(order))
