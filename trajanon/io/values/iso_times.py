"""ISO 8601 times, each with its own offset from UTC. Arrow and pandas would drop the offsets."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.kernels import Ints, in_threads
from trajanon.core.ragged import bytes_of
from trajanon.core.times import MINUTE, NO_OFFSET, NO_TIME, Times
from trajanon.io.values.text import chunks_with_rows, flags

_OFFSET = r"(?:(?P<utc>Z)|(?P<sign>[-+])(?P<hours>[01]\d|2[0-3])(?::?(?P<minutes>[0-5]\d))?)"
_ISO = rf"^(?P<clock>\d{{4}}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?)?)(?: ?{_OFFSET})?$"


def parse_uniform_iso(texts: pa.ChunkedArray) -> Times | None:
    """The fast way. None unless all are sound, and either all or none have an offset."""
    times = Times(np.empty(len(texts), np.int64), np.empty(len(texts), np.int16))
    are_cast = in_threads(lambda at: _cast(at[0], times.take(at[1])), chunks_with_rows(texts))
    return times if all(are_cast) else None


def _cast(chunk: pa.Array, times: Times) -> bool:
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            # Arrow goes through all rows even after an error, so the first is tried alone.
            chunk[:1].cast(pa.timestamp("us", zone))
            instant = chunk.cast(pa.timestamp("us", zone)).cast(pa.int64())
            times.instant[:] = instant.fill_null(NO_TIME).to_numpy()
            times.offset[:] = NO_OFFSET if zone is None else 0
            if zone and not _are_in_utc(chunk):
                ends = pc.binary_slice(chunk.cast(pa.binary()).fill_null(b"Z"), -6, 1 << 30)
                ends = ends.dictionary_encode()
                offsets = _offsets(
                    pc.extract_regex(ends.dictionary.cast(pa.string()), f"{_OFFSET}$")
                )
                times.offset[:] = offsets[ends.indices.to_numpy()]
            return True
    return False


def _are_in_utc(chunk: pa.Array) -> bool:
    if chunk.null_count or chunk.type not in (pa.string(), pa.large_string()):
        return False
    starts, content = bytes_of(chunk)
    return bool((content.take(starts[1:] - 1) == ord("Z")).all())


def parse_iso(texts: pa.Array) -> Times:
    """`2021-03-04[T10:20[:30[.5]][Z|+01[[:]00]]]`; any other text gives no time."""
    found = pc.extract_regex(texts, _ISO)
    clock = pc.replace_substring_regex(pc.struct_field(found, "clock"), r"[.,](\d{1,6})\d*", r".\1")
    local = pd.to_datetime(clock.to_pandas(), format="ISO8601", errors="coerce")
    instant, offset = local.to_numpy("datetime64[us]").view(np.int64), _offsets(found)
    is_moved = (instant != NO_TIME) & (offset != NO_OFFSET)
    return Times(instant - is_moved * offset.astype(np.int64) * MINUTE, offset)


def _offsets(found: pa.StructArray) -> Ints:
    """In minutes, from the groups of `_OFFSET`."""
    utc, sign, hours, minutes = (
        pc.struct_field(found, name).fill_null("") for name in ("utc", "sign", "hours", "minutes")
    )
    size = [pc.utf8_lpad(part, 1, "0").cast(pa.int16()).to_numpy() for part in (hours, minutes)]
    signed = (60 * size[0] + size[1]) * np.where(flags(pc.equal(sign, "-")), -1, 1)
    has_none = flags(pc.equal(sign, "")) & flags(pc.equal(utc, ""))
    return np.where(has_none, NO_OFFSET, signed).astype(np.int16)
