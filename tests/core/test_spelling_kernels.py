"""The audit's text and the checksums for the draws, against Python's own."""

import datetime
import zlib

import numpy as np
import pyarrow as pa

from trajanon.core.times import NO_OFFSET, NO_TIME, SECOND, Times
from trajanon.products.checksums import checksums


def naive_text(instant, offset):
    if instant == NO_TIME:
        return ""
    moment = datetime.datetime.fromtimestamp(0, datetime.UTC)
    moment += datetime.timedelta(microseconds=instant)
    if offset == NO_OFFSET:
        return moment.replace(tzinfo=None).isoformat()
    local = moment.astimezone(datetime.timezone(datetime.timedelta(minutes=offset)))
    return local.isoformat().replace("+00:00", "Z")


def test_times_are_spelled_as_python_does():
    random = np.random.default_rng(0)
    instant = random.integers(-(10**9), 4 * 10**9, 2_000) * SECOND
    instant += random.choice([0, 1, 250_000, 999_999], 2_000)
    instant[::7] = NO_TIME
    offset = random.choice([NO_OFFSET, 0, 60, -210, 345, -720], 2_000).astype(np.int16)
    expected = list(map(naive_text, instant.tolist(), offset.tolist()))
    assert Times(instant, offset).as_text().to_pylist() == expected
    assert Times.unknown(0).as_text().to_pylist() == []


def test_checksums_are_those_of_zlib():
    random = np.random.default_rng(0)
    texts = ["".join(random.choice(list("a,é漢 0"), size)) for size in random.integers(0, 40, 500)]
    for kind in (pa.string(), pa.large_string()):
        found = checksums(pa.array(texts, kind)[3:])
        assert found.tolist() == [zlib.crc32(text.encode()) for text in texts[3:]]
