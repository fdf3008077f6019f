"""Parsing times in any usual spelling, once it is known which spelling a column has."""

import re
from collections.abc import Callable
from datetime import datetime, tzinfo
from typing import Any, NamedTuple

import dateutil.parser
import dateutil.tz
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.core.times import DAY, MINUTE, NO_OFFSET, NO_TIME, SECOND, Times
from trajanon.io.values.iso_times import parse_iso, parse_uniform_iso
from trajanon.io.values.numbers import parse_numbers
from trajanon.io.values.text import UnreadableError, flags, is_text, mostly, to_text

UNITS = {
    "seconds": SECOND,
    "milliseconds": 1e3,
    "microseconds": 1,
    "nanoseconds": 1e-3,
    "excel": DAY,
}
ORDERS = {"day-first": "cba", "month-first": "cab", "year-first": "abc"}
_EXCEL_DAY_ZERO = -25_569 * DAY
_YEAR_1, _YEAR_9999 = -62_135_510_400 * SECOND, 253_402_128_000 * SECOND

CLOCK = r"(?i)^\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\s*([AP]\.?M\.?)?\s*(Z|UTC|GMT|[-+][\d:]+)?$"
DATE = r"^\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4}"
MIDNIGHT = r"[T ](0?0:00(:00(\.0+)?)?Z?|12:00(:00)? ?AM)"
_MONTH_NAME = r"(?i)(^|[^a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?[-/ ,]*\d"
_BETWEEN = r"(?:[T ,_]+|[ ,]*(?:[\pL@.-]{1,5} ?){1,2})"
LOOKS_LIKE_TIME = rf"{DATE}($|{_BETWEEN}\d{{1,2}}[:.h]\d\d)|{_MONTH_NAME}.*\d:\d\d"
ABBREVIATIONS = {
    "UTC": 0, "GMT": 0, "WET": 0, "WEST": 60, "CET": 60, "MEZ": 60, "CEST": 120, "MESZ": 120,
    "EET": 120, "EEST": 180, "MSK": 180, "HKT": 480, "SGT": 480, "JST": 540, "KST": 540,
    "AEST": 600, "AEDT": 660, "NZST": 720, "NZDT": 780, "EDT": -240, "MDT": -360, "PDT": -420,
}  # fmt: skip
"""Offsets in minutes. CST, EST, IST, BST and the like are left out, as each names several zones."""
_COMPACT = (
    r"^((?:19|20)\d\d)([01]\d)([0-3]\d)(?:[T _]?([0-2]\d):?([0-5]\d):?([0-5]\d)?(Z|[-+][\d:]+)?)?$"
)
_COMPACT_MILLISECONDS = r"^((?:19|20)\d\d)([01]\d)([0-3]\d)[T_]?(\d\d)(\d\d)(\d\d)(\d{3}Z?)$"
_HOUR_ALONE = r"^(\d{4}-\d\d-\d\d[T ]\d\d)(Z|[-+][\d:]+|)$"
COMPACT = f"{_COMPACT}|{_COMPACT_MILLISECONDS}"
NUMERIC_DATE = (
    r"(?i)^(?P<a>\d{1,4})(?P<mark>[-/.]) ?(?P<b>\d{1,2})[-/.] ?(?P<c>\d{1,4})\.?"
    rf"(?:{_BETWEEN}(?P<hour>\d{{1,2}})[:.h](?P<minute>\d\d)"
    r"(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?[\s\x{202f}]*(?:(?P<half>[AP])\.? ?M\.?|Uhr|h)?\s*"
    rf"(?P<zone>Z|{'|'.join(ABBREVIATIONS)})?\s*(?P<offset>[-+][\d:]+)?)?$"
)


class TimeSpelling(NamedTuple):
    """How a column writes its times."""

    format: str | None
    """A unit of numbers, an order of day and month, or a pattern. None if the year comes first."""
    description: str
    is_guess: bool = False
    """Whether the format was inferred from the values, and not stated."""
    counts_from_1970: bool = True
    refusal: str = ""
    """Why the column cannot be read. It is raised at the column's first time."""


def digits_of_clock(times: pa.ChunkedArray) -> int:
    """The most that a time of day such as 83000 has, or 0 if they are not written so."""
    return int(pc.max(pc.utf8_length(times)).as_py()) if mostly(times, r"^\d{1,6}$") else 0


def join_time_columns(
    columns: list[pa.ChunkedArray], time_format: str | None, has_seconds: bool = False
) -> pa.ChunkedArray:
    """One column; a date and a time of day; or a date, or its three parts, then hour and so on."""
    if len(columns) == 1:
        return columns[0]
    if len(columns) > 2:
        parts = [pc.utf8_lpad(to_text(column), 2, "0") for column in columns]
        if len(parts) == 6 or mostly(parts[0], r"^\d{1,4}$"):
            parts[:3] = [pc.binary_join_element_wise(*parts[:3], "-")]
        # Seconds may have a fraction.
        parts[3:] = [pc.replace_substring_regex(s, r"^\d[.,]", r"0\0") for s in parts[3:]]
        clock = pc.binary_join_element_wise(*[*parts[1:], "00", "00", "00"][:3], ":")
        columns = [parts[0], clock]
    date, clock = columns
    # A spreadsheet's date comes with a midnight, and its time of day may come with a date.
    days = pc.replace_substring_regex(to_text(date), f"{MIDNIGHT}$", "")
    times = pc.replace_substring_regex(to_text(clock), r"^\d{4}-\d\d-\d\d[T ]|^0 days ", "")
    if "%H%M" in (time_format or ""):
        times = pc.utf8_lpad(times, 6 if "%S" in str(time_format) else 4, "0")
    elif digits_of_clock(times) > (0 if has_seconds else 4):
        times = pc.replace_substring_regex(pc.utf8_lpad(times, 6, "0"), r"^(..)(..)", r"\1:\2:")
    return pc.binary_join_element_wise(days, times, " ")


def parse_times(column: pa.ChunkedArray, spelling: TimeSpelling) -> tuple[Times, Flags]:
    """The times, and the rows that hold something else."""
    are_numbers, nothing = spelling.format in UNITS, np.zeros(len(column), np.bool_)
    if spelling.refusal and (is_given := flags(to_text(column).is_valid())).any():
        raise UnreadableError(int(is_given.argmax()), spelling.refusal)
    if pa.types.is_timestamp(column.type) and not (are_numbers and spelling.is_guess):
        return _from_timestamps(column), nothing
    if are_numbers:
        numbers, unreadable = parse_numbers(column, None)
        times = _from_numbers(numbers, str(spelling.format), spelling.counts_from_1970)
        return times, unreadable | (~np.isnan(numbers) & (times.instant == NO_TIME))
    uniform = parse_uniform_iso(column) if is_text(column) and spelling.format is None else None
    return _from_text(to_text(column), spelling) if uniform is None else (uniform, nothing)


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


def _from_numbers(numbers: Floats, unit: str, counts_from_1970: bool) -> Times:
    with np.errstate(over="ignore"):
        instant = np.rint(numbers * UNITS[unit])
    if unit == "excel":
        instant = np.round(instant + _EXCEL_DAY_ZERO, -3)
    is_time = (instant >= _YEAR_1) & (instant <= _YEAR_9999)
    offset = np.full(len(numbers), 0 if counts_from_1970 else NO_OFFSET, np.int16)
    return Times(np.where(is_time, instant, NO_TIME).astype(np.int64), offset)


def _from_text(text: pa.ChunkedArray, spelling: TimeSpelling) -> tuple[Times, Flags]:
    """Each distinct text is spelled again as ISO 8601, and then read as that."""
    distinct, pattern = pc.unique(text), spelling.format or ""
    which = pc.index_in(text, distinct).to_numpy()
    if "%" in pattern:
        iso = _one_by_one(distinct, lambda value: datetime.strptime(value, pattern))
    else:
        try:
            iso = _from_numeric_dates(distinct, spelling)
        except UnreadableError as error:
            raise UnreadableError(int((which == error.row).argmax()), str(error)) from None
        with_names = pc.if_else(pc.match_substring_regex(distinct, _MONTH_NAME), distinct, None)
        iso = pc.coalesce(iso, _one_by_one(with_names, _with_month_name))
    # A time that is rounded up to midnight is 24:00 of the day before.
    is_next_day = flags(pc.match_substring(iso, "T24:00:00"))
    times = parse_iso(pc.replace_substring(iso, "T24:00:00", "T00:00:00"))
    times.instant[is_next_day & (times.instant != NO_TIME)] += DAY
    times = times.take(which)
    return times, flags(text.is_valid()) & (times.instant == NO_TIME)


def _from_numeric_dates(text: pa.Array, spelling: TimeSpelling) -> pa.Array:
    text = pc.replace_substring_regex(text, _COMPACT_MILLISECONDS, r"\1-\2-\3T\4:\5:\6.\7")
    text = pc.replace_substring_regex(text, _COMPACT, r"\1-\2-\3 \4:\5:\6\7")
    text = pc.replace_substring_regex(text, r" ::$|[:.](Z|[-+][\d:]+|)$", r"\1")
    found = pc.extract_regex(
        pc.replace_substring_regex(text, _HOUR_ALONE, r"\1:00\2"), NUMERIC_DATE
    )

    def part(name: str, default: str = "") -> Any:
        values = pc.struct_field(found, name)
        return pc.if_else(pc.equal(values, ""), default, values)

    def number(name: str) -> Any:
        return part(name, "0").cast(pa.int64()).fill_null(0).to_numpy()

    date = {name: number(name) for name in "abc"}
    year_first = flags(pc.greater(pc.utf8_length(part("a")), 2))
    _require_order(date, flags(found.is_valid()) & ~year_first, spelling)
    year, month, day = (
        np.where(year_first, date[usual], date[name])
        for usual, name in zip("abc", ORDERS.get(spelling.format or "", "cba"), strict=True)
    )
    year = np.where((year < 100) & ~year_first, (year + 31) % 100 + 1969, year)
    hour, second, half = number("hour"), part("second", "00"), pc.utf8_upper(part("half"))
    hour = np.where(flags(pc.equal(half, "A")) & (hour == 12), 0, hour)
    hour = np.where(flags(pc.equal(half, "P")) & (hour < 12), hour + 12, hour)

    def padded(values: Any, width: int = 2) -> Any:
        return pc.utf8_lpad(pa.array(values).cast(pa.string()), width, "0")

    offset = pc.replace_substring_regex(part("offset"), r"^([-+])(\d)($|:)", r"\10\2\3")
    named = pc.index_in(pc.utf8_upper(part("zone")), pa.array(["", "Z", *ABBREVIATIONS]))
    spelled = pa.array(["", "Z", *(f"{at // 60:+03d}:00" for at in ABBREVIATIONS.values())])
    zone = pc.if_else(pc.equal(offset, ""), spelled.take(named), offset)
    pieces = [padded(year, 4), "-", padded(month), "-", padded(day), "T", padded(hour), ":"]
    pieces += [part("minute", "00"), ":", pc.replace_substring_regex(second, "^60", "59"), zone]
    return pc.binary_join_element_wise(*pieces, "")


def _require_order(date: dict[str, Ints], rows: Flags, spelling: TimeSpelling) -> None:
    """`rows` do not begin with a whole year. They need an order, and must agree with it."""
    remedy = 'Say which, with `time_format="day-first"` or `time_format="month-first"`'
    if spelling.format is None and rows.any():
        remedy += ' or `time_format="year-first"`' * bool((date["c"][rows] < 100).any())
        problem = f"has dates that can be read in more than one order. {remedy}"
        raise UnreadableError(int(rows.argmax()), problem)
    month = date["a" if spelling.format == "month-first" else "b"]
    if spelling.is_guess and (other := rows & (month > 12)).any():
        problem = f"mixes day-first and month-first dates. {remedy}"
        raise UnreadableError(int(other.argmax()), problem)


def _one_by_one(text: pa.Array, parse: Callable[[str], datetime]) -> pa.Array:
    def iso(value: str | None) -> str | None:
        try:
            return parse(value).isoformat() if value and len(value) < 100 else None
        except (ValueError, ArithmeticError):
            return None

    return pa.array([iso(value) for value in text.to_pylist()], pa.string())


def _with_month_name(text: str) -> datetime:
    def zone(name: str | None, offset: int | None) -> tzinfo | None:
        if offset is None and name in ABBREVIATIONS:
            offset = 60 * ABBREVIATIONS[name]
        if offset is None and name:
            raise ValueError("abbreviations such as CST name several zones")
        return None if offset is None else dateutil.tz.tzoffset(None, offset)

    # dateutil takes GMT+1 for an hour behind, as POSIX does and no person does.
    text = re.sub(r"(?:GMT|UTC)(?=[-+])| \(.*\)$", " ", text)
    # SAS writes 14MAR2024:08:55:00, and web servers 14/Mar/2024:08:55:00.
    text = re.sub(r"^(\d\d?)[-/]?([A-Za-z]{3})[-/]?(\d{4}):", r"\1 \2 \3 ", text)
    moment: datetime = dateutil.parser.parse(text, default=datetime(1, 1, 1), tzinfos=zone)
    if moment.year == 1:
        raise ValueError("there is no year")
    return moment
