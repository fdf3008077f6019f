"""A fast reader for ISO 8601 times that, unlike Arrow's and pandas', keeps each one's offset."""

import numpy as np
import pyarrow as pa

from trajanon.core.kernels import Ints, in_threads, kernel, lean_kernel
from trajanon.core.times import MINUTE, NO_OFFSET, NO_TIME, SECOND, Times
from trajanon.io.values.text import chunks_with_rows

_ZERO, _DASH, _PLUS, _COLON, _DOT, _COMMA, _SPACE, _T, _Z = b"0-+:., TZ"
_BAD = -1_000_000


def parse_iso(texts: pa.ChunkedArray) -> Times:
    """`2021-03-04[T10:20[:30[.5]][Z|+01[[:]00]]]`; any other text gives no time."""
    times = Times(np.empty(len(texts), np.int64), np.empty(len(texts), np.int16))
    in_threads(lambda part: _parse_chunk(part[0], times.take(part[1])), chunks_with_rows(texts))
    return times


def _parse_chunk(chunk: pa.Array, times: Times) -> None:
    chunk = chunk.cast(pa.string()).fill_null("")
    _, offsets, data = chunk.buffers()
    times.instant[:], times.offset[:] = NO_TIME, NO_OFFSET
    if len(chunk) and data is not None:
        bounds = np.frombuffer(offsets, np.int32)[chunk.offset : chunk.offset + len(chunk) + 1]
        text = np.frombuffer(data, np.uint8)
        # Arrow's buffers are writable or not by their origin, and numba would compile for each.
        bounds.flags.writeable = text.flags.writeable = False
        _parse(text, bounds, times.instant, times.offset)


@lean_kernel
def _two_digits(text: Ints, at: int, end: int) -> int:
    if at + 2 > end:
        return _BAD
    tens, ones = int(text[at]) - _ZERO, int(text[at + 1]) - _ZERO
    return 10 * tens + ones if 0 <= tens <= 9 and 0 <= ones <= 9 else _BAD


@kernel
def _day_number(year: int, month: int, day: int) -> int:
    """Days since 1970. Years are counted from March, so that the leap day comes last."""
    year, month = (year, month - 3) if month > 2 else (year - 1, month + 9)
    leap_days = year // 4 - year // 100 + year // 400
    return 365 * year + leap_days + (153 * month + 2) // 5 + day - 719_469


@lean_kernel
def _parse_date(text: Ints, at: int, end: int) -> int:
    if end - at < 10 or text[at + 4] != _DASH or text[at + 7] != _DASH:
        return NO_TIME
    year = 100 * _two_digits(text, at, end) + _two_digits(text, at + 2, end)
    month, day = _two_digits(text, at + 5, end), _two_digits(text, at + 8, end)
    if year < 1 or not 1 <= month <= 12 or day < 1:
        return NO_TIME
    number = _day_number(year, month, day)
    if day > 28 and number >= _day_number(year + month // 12, month % 12 + 1, 1):
        return NO_TIME
    return number * 24 * 60 * MINUTE


@lean_kernel
def _parse_clock(text: Ints, at: int, end: int) -> tuple[int, int]:
    """Microseconds since midnight, or a negative number, and where the clock's text ends."""
    hour, minute = _two_digits(text, at + 1, end), _two_digits(text, at + 4, end)
    if not (0 <= hour < 24 and 0 <= minute < 60) or text[at + 3] != _COLON:
        return _BAD, at
    if text[at] != _T and text[at] != _SPACE:
        return _BAD, at
    clock, at = (60 * hour + minute) * MINUTE, at + 6
    if at < end and text[at] == _COLON:
        second = _two_digits(text, at + 1, end)
        if not 0 <= second <= 60:
            return _BAD, at
        clock, at = clock + second * SECOND, at + 3
        if at < end and (text[at] == _DOT or text[at] == _COMMA):
            unit, at = SECOND // 10, at + 1
            while at < end and _ZERO <= text[at] <= _ZERO + 9:
                clock, unit, at = clock + (int(text[at]) - _ZERO) * unit, unit // 10, at + 1
    return clock, at


@lean_kernel
def _parse_offset(text: Ints, at: int, end: int) -> int:
    if at == end:
        return NO_OFFSET
    if text[at] == _SPACE and at + 1 < end:
        at += 1
    if text[at] == _Z and at + 1 == end:
        return 0
    hours, minutes = _two_digits(text, at + 1, end), _two_digits(text, end - 2, end)
    if end - at == 3:
        minutes = 0
    elif end - at != 5 and not (end - at == 6 and text[at + 3] == _COLON):
        return _BAD
    if not (0 <= hours <= 23 and 0 <= minutes < 60) or (text[at] != _PLUS and text[at] != _DASH):
        return _BAD
    return (60 * hours + minutes) * (1 if text[at] == _PLUS else -1)


@lean_kernel
def _parse(text: Ints, bounds: Ints, instant: Ints, offset: Ints) -> None:
    for row in range(len(instant)):
        at, end = bounds[row], bounds[row + 1]
        date = _parse_date(text, at, end)
        if date == NO_TIME:
            continue
        clock, after = (0, end) if at + 10 == end else _parse_clock(text, at + 10, end)
        minutes = _parse_offset(text, after, end)
        if clock >= 0 and minutes != _BAD:
            instant[row] = date + clock - (0 if minutes == NO_OFFSET else minutes * MINUTE)
            offset[row] = minutes
