"""Times, as microseconds since 1970 with the UTC offset that they were recorded in."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from trajanon.core.kernels import Flags, Ints, kernel, kernel_part
from trajanon.core.ragged import bytes_of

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
        which, days = pd.factorize(day)
        dates = pa.array(days.astype(np.int32), pa.date32()).cast(pa.string()).take(which)
        text = _with_clock(*bytes_of(dates), within, self.offset, is_known)
        return pa.StringArray.from_buffers(len(day), *map(pa.py_buffer, text))

    def to_pandas(self) -> pd.DatetimeIndex:
        """The times as a pandas index: in UTC if any offset is known, otherwise without a zone."""
        index = pd.DatetimeIndex(self.instant.view("datetime64[us]"))
        return index.tz_localize("UTC") if (self.offset != NO_OFFSET).any() else index


@kernel
def _with_clock(
    starts: Ints, dates: Ints, within: Ints, offset: Ints, is_known: Flags
) -> tuple[Ints, Ints]:
    """Offsets and bytes of each date with such as T08:30:00.250000+01:00 behind it."""
    text = np.empty(starts[-1] - starts[0] + 22 * len(within), np.uint8)
    ends, at = np.zeros(len(within) + 1, np.int32), 0
    for row in range(len(within)):
        if is_known[row]:
            for letter in range(starts[row], starts[row + 1]):
                text[at], at = dates[letter], at + 1
            seconds, fraction = divmod(within[row], SECOND)
            at = _put(text, at, ord("T"), seconds // 3600, 2)
            at = _put(text, at, ord(":"), seconds // 60 % 60, 2)
            at = _put(text, at, ord(":"), seconds % 60, 2)
            if fraction:
                at = _put(text, at, ord("."), fraction, 6)
            minutes = int(offset[row])
            if minutes == 0:
                at = _put(text, at, ord("Z"), 0, 0)
            elif minutes != NO_OFFSET:
                at = _put(text, at, ord("+") if minutes > 0 else ord("-"), abs(minutes) // 60, 2)
                at = _put(text, at, ord(":"), abs(minutes) % 60, 2)
        ends[row + 1] = at
    return ends, text[:at]


@kernel_part
def _put(text: Ints, at: int, mark: int, number: int, digits: int) -> int:
    text[at] = mark
    for place in range(at + digits, at, -1):
        text[place], number = ord("0") + number % 10, number // 10
    return at + digits + 1
