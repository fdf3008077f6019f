"""Times, as microseconds since 1970 with the UTC offset that they were recorded in."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.kernels import Ints

SECOND = 1_000_000
MINUTE = 60 * SECOND
NO_TIME = int(np.iinfo(np.int64).min)
NO_OFFSET = int(np.iinfo(np.int16).min)


@dataclass(frozen=True, eq=False)
class Times:
    """A column of times. `offset` is the UTC offset in minutes.

    `instant` is in UTC where the offset is known. Elsewhere it is the local clock time.
    """

    instant: Ints
    offset: Ints

    @classmethod
    def unknown(cls, count: int) -> "Times":
        return cls(np.full(count, NO_TIME, np.int64), np.full(count, NO_OFFSET, np.int16))

    @classmethod
    def concatenate(cls, parts: list["Times"]) -> "Times":
        if len(parts) == 1:
            return parts[0]
        return cls(
            np.concatenate([part.instant for part in parts]),
            np.concatenate([part.offset for part in parts]),
        )

    def take(self, rows: Any) -> "Times":
        return Times(self.instant[rows], self.offset[rows])

    def or_else(self, other: "Times") -> "Times":
        missing = self.instant == NO_TIME
        instant = np.where(missing, other.instant, self.instant)
        return Times(instant, np.where(missing, other.offset, self.offset))

    def clock(self) -> Ints:
        """The local clock time of each entry."""
        known = (self.offset != NO_OFFSET) & (self.instant != NO_TIME)
        clock: Ints = self.instant + np.where(known, self.offset, 0).astype(np.int64) * MINUTE
        return clock

    def as_text(self) -> pa.Array:
        """The times in ISO 8601, with the offset where it is known. A missing time is empty."""
        clock = pa.array(self.clock(), pa.timestamp("us"), mask=self.instant == NO_TIME)
        text = pc.replace_substring(clock.cast(pa.string()), ".000000", "")
        offsets, which = np.unique(self.offset, return_inverse=True)
        suffixes = pa.array([_suffix(offset) for offset in offsets.tolist()], pa.string())
        text = pc.binary_replace_slice(text, 10, 11, "T")
        return pc.binary_join_element_wise(text, suffixes.take(which), "").fill_null("")

    def to_pandas(self) -> pd.DatetimeIndex:
        """The times as a pandas index: in UTC if any offset is known, otherwise without a zone."""
        index = pd.DatetimeIndex(self.instant.view("datetime64[us]"))
        return index.tz_localize("UTC") if (self.offset != NO_OFFSET).any() else index


def _suffix(offset: int) -> str:
    if offset in (NO_OFFSET, 0):
        return "" if offset else "Z"
    return "{}{:02d}:{:02d}".format("+" if offset > 0 else "-", *divmod(abs(offset), 60))
