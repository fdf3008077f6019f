"""A trip's clock, duration and length, from the text of the audit. Under 0 where unknown."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.compute as pc

from trajanon.verification.products.rules import Array
from trajanon.verification.report import DamagedError


@contextmanager
def reading(what: str, file: str = "audit.csv") -> Iterator[None]:
    try:
        yield
    except (pa.ArrowInvalid, ValueError, OverflowError):
        # The message would quote the value.
        raise DamagedError(f"{file} has {what} that cannot be read.") from None


def _given(text: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.equal(text, ""), None, text)


def _whole(numbers: pa.ChunkedArray) -> Array:
    whole: Array = numbers.cast(pa.int64()).fill_null(-1).to_numpy()
    return whole


def hours(trips: pa.Table) -> Array:
    with reading("a time"):
        return _whole(pc.utf8_slice_codeunits(_given(trips["start"]), 11, 13))


def weekdays(trips: pa.Table) -> Array:
    with reading("a time"):
        days = pc.utf8_slice_codeunits(_given(trips["start"]), 0, 10).cast(pa.date32())
    return _whole(pc.day_of_week(days, count_from_zero=False))


def seconds(trips: pa.Table) -> Array:
    def microseconds(text: pa.ChunkedArray) -> pa.ChunkedArray:
        sign = pc.utf8_slice_codeunits(text, -6, -5)
        has_zone = pc.or_(pc.ends_with(text, "Z"), pc.is_in(sign, pa.array(["+", "-"])))
        with_zone = pc.binary_join_element_wise(text, pc.if_else(has_zone, "", "Z"), "")
        return with_zone.cast(pa.timestamp("us", "UTC")).cast(pa.int64())

    with reading("a time"):
        start, end = (microseconds(_given(trips[name])) for name in ("start", "end"))
    return _whole(pc.subtract(end, start)) // 1_000_000


def metres(trips: pa.Table) -> Array:
    with reading("a length"):
        return _whole(pc.round(pc.multiply(_given(trips["km"]).cast(pa.float64()), 1_000)))
