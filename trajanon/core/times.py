"""Times, as microseconds since 1970 with the UTC offset that they were recorded in."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.kernels import Ints

SECOND = 1_000_000
MINUTE = 60 * SECOND
DAY = 24 * 60 * MINUTE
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
        is_known = self.instant != NO_TIME
        day, within = np.divmod(np.where(is_known, self.clock(), 0), DAY)
        seconds, fraction = np.divmod(within, SECOND)
        parts = [
            _spelled(day, lambda days: pa.array(days.astype(np.int32), pa.date32())),
            _clocks().take(seconds),
            _spelled(fraction, _fractions),
            _spelled(
                self.offset, lambda offsets: pa.array(map(_zone, offsets.tolist()), pa.string())
            ),
        ]
        text = pc.binary_join_element_wise(*parts, "")
        return text if is_known.all() else pc.if_else(is_known, text, "")

    def to_pandas(self) -> pd.DatetimeIndex:
        """The times as a pandas index: in UTC if any offset is known, otherwise without a zone."""
        index = pd.DatetimeIndex(self.instant.view("datetime64[us]"))
        return index.tz_localize("UTC") if (self.offset != NO_OFFSET).any() else index


@cache
def _clocks() -> pa.Array:
    seconds = pa.array(np.arange(DAY // SECOND, dtype=np.int32), pa.time32("s"))
    return pc.binary_join_element_wise("T", seconds.cast(pa.string()), "")


def _spelled(values: Ints, spell: Callable[[Ints], pa.Array]) -> pa.Array | pa.Scalar:
    """Each distinct value is spelled once."""
    if len(values) and values.min() == values.max():
        return spell(values[:1]).cast(pa.string())[0]
    which, distinct = pd.factorize(values)
    return spell(distinct).cast(pa.string()).take(which)


def _fractions(microseconds: Ints) -> pa.Array:
    digits = pc.utf8_lpad(pa.array(microseconds).cast(pa.string()), 6, "0")
    return pc.if_else(microseconds > 0, pc.binary_join_element_wise(".", digits, ""), "")


def _zone(minutes: int) -> str:
    if minutes in (0, NO_OFFSET):
        return "" if minutes else "Z"
    return "{}{:02}:{:02}".format("-+"[minutes > 0], *divmod(abs(minutes), 60))
