"""Times in any usual spelling. What could be read in two ways is refused."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, tzinfo
from typing import Any, NamedTuple

import dateutil.parser
import dateutil.tz
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.errors import InputError
from trajanon.core.kernels import Flags, Floats
from trajanon.core.times import MINUTE, NO_OFFSET, NO_TIME, SECOND, Times
from trajanon.io.values.iso_times import parse_iso
from trajanon.io.values.numbers import parse_numbers
from trajanon.io.values.text import UnreadableError, flags, is_numeric, is_text, mostly, to_text

_DAY = 24 * 60 * MINUTE
_UNITS = {
    "seconds": SECOND,
    "milliseconds": 1e3,
    "microseconds": 1,
    "nanoseconds": 1e-3,
    "excel": _DAY,
}
_SHORT = {
    "s": "seconds",
    "%s": "seconds",
    "ms": "milliseconds",
    "us": "microseconds",
    "ns": "nanoseconds",
}
EITHER_ORDER = "day-first or month-first"
OPEN_ORDER = "has dates that can be read in more than one order"
_ORDERS = {"day-first": "cba", "month-first": "cab", "year-first": "abc"}
_EXCEL_DAY_ZERO = -25_569 * _DAY
# Smaller numbers count from some start of their own, and not from 1970.
_LEAST_EPOCH = 1e8
_YEAR_1, _YEAR_9999 = -62_135_510_400 * SECOND, 253_402_128_000 * SECOND

CLOCK = r"(?i)^\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\s*([AP]\.?M\.?)?\s*(Z|UTC|GMT|[-+][\d:]+)?$"
DATE = r"^\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4}"
MIDNIGHT = r"[T ](0?0:00(:00(\.0+)?)?Z?|12:00(:00)? ?AM)"
_MONTH_NAME = r"(?i)(^|[^a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?[-/ ,]*\d"
LOOKS_LIKE_TIME = rf"{DATE}($|[T ,_]+\d{{1,2}}[:.]\d\d)|{_MONTH_NAME}.*\d:\d\d"
_COMPACT = (
    r"^((?:19|20)\d\d)([01]\d)([0-3]\d)(?:[T _]?([0-2]\d):?([0-5]\d):?([0-5]\d)?(Z|[-+][\d:]+)?)?$"
)
_COMPACT_MILLISECONDS = r"^((?:19|20)\d\d)([01]\d)([0-3]\d)[T_]?(\d\d)(\d\d)(\d\d)(\d{3}Z?)$"
_NUMERIC_DATE = (
    r"(?i)^(?P<a>\d{1,4})(?P<mark>[-/.]) ?(?P<b>\d{1,2})[-/.] ?(?P<c>\d{1,4})\.?"
    r"(?:[T ,_]+(?P<hour>\d{1,2})[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?"
    r"[\s\x{202f}]*(?:(?P<half>[AP])\.?M\.?)?\s*(?P<utc>Z|UTC|GMT)?\s*(?P<offset>[-+][\d:]+)?)?$"
)


class Parsed(NamedTuple):
    times: Times
    unreadable: Flags
    how: str
    are_numbers: bool = False


def check_format(time_format: str | None) -> str | None:
    time_format = _SHORT.get(time_format or "", time_format)
    if time_format is None or time_format in (*_UNITS, *_ORDERS):
        return time_format
    try:
        datetime.strptime(datetime.now(UTC).strftime(time_format), time_format)
    except (ValueError, re.error):
        pass
    else:
        if "%" in time_format:
            return time_format
    raise InputError(
        f'`time_format` is "{time_format}", but it must be a pattern such as "%d/%m/%Y %H:%M", or '
        f"one of {', '.join([*_ORDERS, *_UNITS])}."
    )


def digits_of_clock(times: pa.ChunkedArray) -> int:
    """The most that a time of day such as 83000 has, or 0 if they are not written so."""
    return int(pc.max(pc.utf8_length(times)).as_py()) if mostly(times, r"^\d{1,6}$") else 0


def join_time_columns(
    columns: list[pa.ChunkedArray], time_format: str | None, has_seconds: bool = False
) -> pa.ChunkedArray:
    """One column; a date and a time of day; or year, month, day, hour and so on."""
    if len(columns) == 1:
        return columns[0]
    if len(columns) > 2:
        parts = [pc.utf8_lpad(to_text(column), 2, "0") for column in columns]
        year, month, day, hour, minute, second = parts + ["00"] * (6 - len(parts))
        pieces = (year, "-", month, "-", day, "T", hour, ":", minute, ":", second)
        return pc.binary_join_element_wise(*pieces, "")
    date, clock = columns
    # A spreadsheet's date comes with a midnight, and its time of day may come with a date.
    days = pc.replace_substring_regex(to_text(date), f"{MIDNIGHT}$", "")
    times = pc.replace_substring_regex(to_text(clock), r"^\d{4}-\d\d-\d\d[T ]|^0 days ", "")
    if "%H%M" in (time_format or ""):
        times = pc.utf8_lpad(times, 6 if "%S" in str(time_format) else 4, "0")
    elif digits_of_clock(times) > (0 if has_seconds else 4):
        times = pc.replace_substring_regex(pc.utf8_lpad(times, 6, "0"), r"^(..)(..)", r"\1:\2:")
    return pc.binary_join_element_wise(days, times, " ")


def parse_times(
    column: pa.ChunkedArray, time_format: str | None, from_1970: bool = False
) -> Parsed:
    nothing = np.zeros(len(column), np.bool_)
    if pa.types.is_timestamp(column.type):
        return Parsed(_from_timestamps(column), nothing, "stored as times")
    if is_numeric(column):
        start = to_text(column.drop_null()[:1000])
    else:
        if is_text(column) and time_format is None:
            times = parse_iso(column)
            if not (times.instant == NO_TIME).any():
                return Parsed(times, nothing, "ISO 8601")
        column = to_text(column)
        start = column.drop_null()[:1000]

    if time_format is None and mostly(start, _COMPACT_MILLISECONDS):
        spelled = r"\1-\2-\3T\4:\5:\6.\7"
        return _from_text(
            pc.replace_substring_regex(to_text(column), _COMPACT_MILLISECONDS, spelled), None
        )
    is_number = mostly(start, r"^[-+]?[\d ,]*[.,]?\d+([eE][-+]?\d+)?$") and not mostly(
        start, _COMPACT
    )
    if time_format in _UNITS or (is_number and time_format is None):
        numbers, unreadable = parse_numbers(column, None)
        times, how = from_numbers(numbers, time_format, from_1970)
        unreadable = unreadable | (~np.isnan(numbers) & (times.instant == NO_TIME))
        return Parsed(times, unreadable, how, are_numbers=True)
    return _from_text(to_text(column), time_format)


def _from_timestamps(column: pa.ChunkedArray) -> Times:
    instants = column.cast(pa.timestamp("us", column.type.tz), safe=False)
    times = Times.unknown(len(column))
    times.instant[:] = instants.cast(pa.int64()).fill_null(NO_TIME).to_numpy()
    times.instant[(times.instant < _YEAR_1) | (times.instant > _YEAR_9999)] = NO_TIME
    if column.type.tz == "UTC":
        times.offset[:] = 0
    elif column.type.tz:
        clock = pc.local_timestamp(instants).cast(pa.int64())
        times.offset[:] = (
            pc.subtract(clock, instants.cast(pa.int64())).fill_null(0).to_numpy() // MINUTE
        )
    return times


def from_numbers(numbers: Floats, unit: str | None, from_1970: bool = False) -> tuple[Times, str]:
    """Unless they are known to count `from_1970`, their size tells."""
    present = np.flatnonzero(np.isfinite(numbers))
    sample = numbers[present[:: max(len(present) // 10_000, 1)]]
    usual = float(np.median(np.abs(sample))) if len(sample) else 0.0
    if unit not in _UNITS:
        if (
            20_000 < usual < 80_000
            and np.ptp(np.percentile(sample, [1, 99])) < 4_000
            and (sample % 1).any()
        ):
            raise UnreadableError(
                int(present[0]),
                "has times that may be Excel's days or plain seconds. Say which, with "
                '`time_format="excel"` or `time_format="seconds"`',
            )
        if len(sample) and usual < _LEAST_EPOCH:
            raise UnreadableError(
                int(present[0]),
                "has a small number as its time, which is no date. If those numbers count seconds, "
                'say `time_format="seconds"`. If not, name another `time_column`, or say '
                '`time_column="none"` to take the rows in their order',
            )
        # From 1973 to 5138, each unit has sizes of its own.
        unit = list(_UNITS)[int(np.searchsorted([1e11, 1e14, 1e17], usual))]
    with np.errstate(over="ignore"):
        instant = np.rint(numbers * _UNITS[unit])
    if unit == "excel":
        instant = np.round(instant + _EXCEL_DAY_ZERO, -3)
    is_utc = unit != "excel" and (from_1970 or usual * _UNITS[unit] >= _LEAST_EPOCH * SECOND)
    is_time = (instant >= _YEAR_1) & (instant <= _YEAR_9999)
    offset = np.full(len(numbers), 0 if is_utc else NO_OFFSET, np.int16)
    times = Times(np.where(is_time, instant, NO_TIME).astype(np.int64), offset)
    return (
        times,
        "Excel days"
        if unit == "excel"
        else f"{unit} since {1970 if is_utc else 'an unknown start'}",
    )


def _from_text(text: pa.ChunkedArray, time_format: str | None) -> Parsed:
    """Each distinct text is spelled again as ISO 8601, and then read as that."""
    distinct = pc.unique(text)
    which = pc.index_in(text, distinct).to_numpy()
    if time_format is not None and time_format not in _ORDERS:
        iso, how = (
            _one_by_one(distinct, lambda value: datetime.strptime(value, time_format)),
            time_format,
        )
    elif mostly(distinct, CLOCK):
        raise UnreadableError(
            0,
            'has times of day without a date. Name both columns, as in `time_column="date,time"`; if '
            'all is on one day, give the pattern, as in `time_format="%H:%M:%S"`',
        )
    else:
        try:
            iso, how = _from_numeric_dates(distinct, time_format)
        except UnreadableError as error:
            raise UnreadableError(int((which == error.row).argmax()), str(error)) from None
        with_names = pc.if_else(pc.match_substring_regex(distinct, _MONTH_NAME), distinct, None)
        iso = pc.coalesce(iso, _one_by_one(with_names, _with_month_name))
    times = parse_iso(pa.chunked_array([iso])).take(which)
    return Parsed(times, flags(text.is_valid()) & (times.instant == NO_TIME), how)


def _from_numeric_dates(text: pa.Array, order: str | None) -> tuple[pa.Array, str]:
    text = pc.replace_substring_regex(text, _COMPACT, r"\1-\2-\3 \4:\5:\6\7")
    found = pc.extract_regex(
        pc.replace_substring_regex(text, r" ::$|:(Z|[-+][\d:]+|)$", r"\1"), _NUMERIC_DATE
    )

    def part(name: str, default: str = "") -> Any:
        values = pc.struct_field(found, name)
        return pc.if_else(pc.equal(values, ""), default, values)

    def number(name: str) -> Any:
        return part(name, "0").cast(pa.int64()).fill_null(0).to_numpy()

    date = {name: number(name) for name in "abc"}
    year_first = flags(pc.greater(pc.utf8_length(part("a")), 2))
    open_rows = flags(found.is_valid()) & ~year_first
    if order is None and open_rows.any():
        order = _find_order(
            date, open_rows, bool(flags(pc.equal(part("mark"), "."))[open_rows].all())
        )
    year, month, day = (
        np.where(year_first, date[usual], date[name])
        for usual, name in zip("abc", _ORDERS.get(order or "year-first", "cba"), strict=True)
    )
    year = np.where(year < 100, (year + 31) % 100 + 1969, year)
    hour, half = number("hour"), pc.utf8_upper(part("half"))
    hour = np.where(flags(pc.equal(half, "A")) & (hour == 12), 0, hour)
    hour = np.where(flags(pc.equal(half, "P")) & (hour < 12), hour + 12, hour)

    def padded(values: Any, width: int = 2) -> Any:
        return pc.utf8_lpad(pa.array(values).cast(pa.string()), width, "0")

    offset = pc.replace_substring_regex(part("offset"), r"^([-+])(\d)($|:)", r"\10\2\3")
    zone = pc.if_else(pc.and_(pc.equal(offset, ""), pc.not_equal(part("utc"), "")), "Z", offset)
    pieces = [padded(year, 4), "-", padded(month), "-", padded(day), "T", padded(hour), ":"]
    pieces += [part("minute", "00"), ":", part("second", "00"), zone]
    return pc.binary_join_element_wise(*pieces, ""), order or "dates in text"


def _find_order(date: dict[str, Any], rows: Flags, has_dots: bool) -> str:
    day_first, month_first = rows & (date["a"] > 12), rows & (date["b"] > 12)
    remedy = 'Say which, with `time_format="day-first"` or `time_format="month-first"`'
    if day_first.any() and month_first.any():
        rarer = min(day_first, month_first, key=np.count_nonzero)
        raise UnreadableError(
            int(rarer.argmax()), f"mixes day-first and month-first dates. {remedy}"
        )
    if month_first.any():
        return "month-first"
    # No one writes the month first with dots.
    if has_dots:
        return "day-first"
    if (date["c"][rows] < 100).any():
        remedy += ' or `time_format="year-first"`'
    elif day_first.any():
        return "day-first"
    elif (date["a"] == date["b"])[rows].all():
        return EITHER_ORDER
    raise UnreadableError(int(rows.argmax()), f"{OPEN_ORDER}. {remedy}")


def _one_by_one(text: pa.Array, parse: Callable[[str], datetime]) -> pa.Array:
    def iso(value: str | None) -> str | None:
        try:
            return parse(value).isoformat() if value and len(value) < 100 else None
        except (ValueError, ArithmeticError):
            return None

    return pa.array([iso(value) for value in text.to_pylist()], pa.string())


def _with_month_name(text: str) -> datetime:
    def zone(name: str | None, offset: int | None) -> tzinfo | None:
        if offset is None and name:
            raise ValueError("abbreviations such as CST name several zones")
        return None if offset is None else dateutil.tz.tzoffset(None, offset)

    # dateutil takes GMT+1 for an hour behind, as POSIX does and no person does.
    text = re.sub(r"(?:GMT|UTC)(?=[-+])| \(.*\)$", " ", text)
    moment: datetime = dateutil.parser.parse(text, default=datetime(1, 1, 1), tzinfos=zone)
    if moment.year == 1:
        raise ValueError("there is no year")
    return moment
