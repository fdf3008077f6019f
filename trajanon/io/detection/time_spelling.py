"""How a column writes its times. What could be read in two ways is refused."""

import re
from collections import Counter
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.errors import InputError
from trajanon.core.kernels import Floats, in_threads
from trajanon.core.ragged import bytes_of
from trajanon.core.times import SECOND
from trajanon.io import limits
from trajanon.io.values.numbers import parse_numbers
from trajanon.io.values.text import is_text, mostly, to_text
from trajanon.io.values.times import CLOCK, COMPACT, NUMERIC_DATE, ORDERS, UNITS, TimeSpelling

LEAST_EPOCH = 1e8
"""Smaller numbers count from some start of their own, and not from 1970."""
_SAMPLE = 1_000
_EITHER = "day-first or month-first"
_SHORT = {
    "s": "seconds", "%s": "seconds", "ms": "milliseconds", "us": "microseconds",
    "ns": "nanoseconds",
}  # fmt: skip
_NUMBER = r"^[-+]?[\d ,]*[.,]?\d+([eE][-+]?\d+)?$"
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(\d{1,4})($|[.Tt ,_])")
_ONLY_CLOCKS = (
    'has times of day without a date. Name both columns, as in `time_column="date,time"`; if all '
    'is on one day, give the pattern, as in `time_format="%H:%M:%S"`'
)
_EXCEL_OR_SECONDS = (
    "has times that may be Excel's days or plain seconds. Say which, with "
    '`time_format="excel"` or `time_format="seconds"`'
)
_YEAR = 365.25 * 86_400 * SECOND
# Most numbers of 9 to 14 digits that are no such count fall outside.
_LIKELY_YEARS = range(1996, 2040)
_SHORTENED = r"^\d([.,]\d{1,6})?[eE]\+(09|[1-9]\d?)$"
_ROUNDED = (
    "has a time that a spreadsheet has rounded to a few digits, so hours are lost. Export it again "
    "from the source, with that column as text"
)
_CLOCK_OR_SECONDS = (
    'has numbers that seem to be times of day. If so, say `time_format="%H%M%S"`, and name their '
    'date too if there is one, as in `time_column="date,time"`. If they count seconds, say '
    '`time_format="seconds"`'
)
_SMALL_NUMBER = (
    "has a small number as its time, which is no date. If those numbers count seconds, say "
    '`time_format="seconds"`. If not, name another `time_column`, or say `time_column="none"` to '
    "do without"
)


class TimeSigns(NamedTuple):
    """What some rows show of their spelling. The signs of all parts of a column add up."""

    sample: list[str]
    counts: Counter[str]

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> "TimeSigns":
        if pa.types.is_timestamp(column.type):
            return cls([], Counter({"stored": 1}))
        if pa.types.is_dictionary(column.type):
            column = to_text(column)
        if len(some := to_text(_spread(column)).drop_null()) < min(len(column), _SAMPLE) // 2:
            some = _spread(column := to_text(column).drop_null())
        order = _signs_of_order(column.cast(pa.string())) if is_text(column) else Counter()
        return cls(some.to_pylist(), order + Counter(rows=len(column)))

    def with_order_of(self, counts: Counter[str]) -> "TimeSigns":
        more = Counter({sign: counts[sign] for sign in ("day-first", "month-first")})
        is_settled = self.counts["day-first"] or self.counts["month-first"]
        return self if is_settled else self._replace(counts=self.counts + more)

    def plus(self, other: "TimeSigns") -> "TimeSigns":
        """A small part has a denser sample, which is thinned so that it does not outvote."""
        step = max(each.counts["rows"] / (len(each.sample) or np.inf) for each in (self, other))
        sample = []
        for each in (each for each in (self, other) if each.sample):
            places = np.linspace(0, len(each.sample), round(each.counts["rows"] / step), False)
            sample += [each.sample[int(at)] for at in places]
        return TimeSigns(sample, self.counts + other.counts)


def _spread(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Chunk by chunk, as taking from the whole column would copy it first."""
    step = len(column) // _SAMPLE + 1
    return pa.chunked_array(
        [c.take(np.arange(0, len(c), step)) for c in column.chunks], column.type
    )


def _is_of_one_year(chunk: pa.Array) -> bool:
    """A quick test, for texts of one length."""
    starts, content = bytes_of(chunk)
    lengths = np.diff(starts)
    if not len(chunk) or not 4 <= lengths.min() == lengths.max():
        return False
    years = content[starts[0] : starts[-1]].reshape(len(chunk), -1)[:, :4].view(np.uint32)
    return bool(years[0].tobytes().isdigit() and (years == years[0]).all())


def _without_year_first(chunk: pa.Array) -> pa.Array:
    if _is_of_one_year(chunk):
        return chunk[:0]
    years = pc.binary_slice(chunk.cast(pa.binary()), 0, 4)
    return chunk.filter(
        pc.invert(pc.ascii_is_decimal(years.cast(options=pc.CastOptions.unsafe(pa.string()))))
    )


def _signs_of_order(column: pa.ChunkedArray) -> Counter[str]:
    """From every row, as a single date such as 25/03 settles the order of all."""
    others = to_text(pa.chunked_array(in_threads(_without_year_first, column.chunks), pa.string()))
    dates = others.filter(pc.match_substring_regex(others, NUMERIC_DATE))
    dated = pc.utf8_slice_codeunits(dates, 0, 13)
    signs: Counter[str] = Counter()
    for start, rows in zip(*(c.to_pylist() for c in pc.value_counts(dated).flatten()), strict=True):
        if date := _YEAR_LAST.match(start):
            first, second, year = int(date[1]), int(date[3]), int(date[4])
            shows = {
                "open": True, "day-first": first > 12, "month-first": second > 12,
                "no dots": date[2] != ".", "short year": year < 100, "unequal": first != second,
            }  # fmt: skip
            signs.update({sign: rows for sign, is_shown in shows.items() if is_shown})
    return signs


def find_spelling(signs: TimeSigns, time_format: str | None) -> TimeSpelling:
    stated, sample = check_format(time_format), pa.array(signs.sample, pa.string())
    if signs.counts["stored"] and not len(sample):
        return TimeSpelling(stated, "stored as times")
    are_numbers = stated is None and mostly(sample, _NUMBER) and not mostly(sample, COMPACT)
    if are_numbers or stated in UNITS:
        spelling = _of_numbers(parse_numbers(pa.chunked_array([sample]), None)[0], stated)
        return spelling._replace(refusal=_ROUNDED) if mostly(sample, _SHORTENED) else spelling
    refusal = _ONLY_CLOCKS if "%" not in (stated or "") and mostly(sample, CLOCK) else ""
    if stated is None and signs.counts["open"]:
        order = _order_of(signs.counts)
        return TimeSpelling(order, order or "dates in text", is_guess=order is not None)
    is_iso = mostly(sample, r"^\d{4}-\d\d-\d\d")
    return TimeSpelling(stated, stated or "ISO 8601" * is_iso or "dates in text", refusal=refusal)


def _order_of(signs: Counter[str]) -> str | None:
    """Where both orders show, the commoner: parsing then names the first row of the other."""
    if signs["month-first"]:
        return max("day-first", "month-first", key=signs.__getitem__)
    # No one writes the month first with dots.
    if not signs["no dots"]:
        return "day-first"
    if signs["short year"]:
        return None
    return "day-first" if signs["day-first"] else None if signs["unequal"] else _EITHER


def _of_numbers(numbers: Floats, stated: str | None) -> TimeSpelling:
    sizes = np.abs(numbers[np.isfinite(numbers)])
    usual = float(np.median(sizes)) if len(sizes) else 0.0
    # From 1973 to 5138, each unit has sizes of its own.
    steps, names, refusal = [1e11, 1e14, 1e17], list(UNITS), ""
    unit = stated or names[int(np.searchsorted(steps, usual))]
    counts = np.bincount(np.searchsorted(steps, sizes[sizes >= LEAST_EPOCH]))
    common = [names[at] for at in np.flatnonzero(counts > limits.MOST_UNREADABLE * len(sizes))]
    if stated is None and usual < LEAST_EPOCH:
        is_narrow = 20_000 < usual < 80_000 and np.ptp(np.percentile(sizes, [1, 99])) < 4_000
        refusal = _EXCEL_OR_SECONDS if is_narrow and (sizes % 1).any() else _SMALL_NUMBER
        is_clock = (sizes % 100 < 60) & (sizes % 10_000 < 6_000) & (sizes < 240_000)
        if usual > 2_400 and is_clock.all() and not (sizes % 1).any():
            refusal = _CLOCK_OR_SECONDS
    elif stated is None and len(common) > 1:
        refusal = (
            f"is the first of times of which some seem to be {' and others '.join(common)}. Spell "
            "them all alike, or say which they are with `time_format`"
        )
    elif stated is None and (year := int(1970 + usual * UNITS[unit] / _YEAR)) not in _LIKELY_YEARS:
        patterns = {10: "%y%m%d%H%M", 11: "%d%m%y%H%M%S", 12: "%y%m%d%H%M%S", 14: "%d%m%Y%H%M%S"}
        pattern = patterns.get(len(f"{usual:.0f}"))
        refusal = f"has a time that, as {unit} since 1970, would be in {year}. " + (
            f'If its digits spell a date, give their order, such as `time_format="{pattern}"`'
            if pattern
            else "If it counts from another start, as in GPS and FIT, convert it to a date"
        )
        refusal += f'. If that year is right, say `time_format="{unit}"`'
    if unit == "excel":
        return TimeSpelling(unit, "Excel days", counts_from_1970=False)
    from_1970 = usual * UNITS[unit] >= LEAST_EPOCH * SECOND
    description = f"{unit} since {1970 if from_1970 else 'an unknown start'}"
    return TimeSpelling(unit, description, stated is None, from_1970, refusal)


def check_format(time_format: str | None) -> str | None:
    time_format = _SHORT.get(time_format or "", time_format)
    if time_format is None or time_format in (*UNITS, *ORDERS):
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
        f"one of {', '.join([*ORDERS, *UNITS])}."
    )
