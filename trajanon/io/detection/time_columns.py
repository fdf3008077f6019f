"""Finding the time column, from the columns' names and values."""

import re
from collections.abc import Sequence
from itertools import product, takewhile

import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.errors import InputError
from trajanon.io.detection import names
from trajanon.io.values import times
from trajanon.io.values.text import mostly, to_text

MOMENT, DATE, CLOCK, EPOCH, NUMBER, EMPTY, OTHER = range(7)

_EPOCH = r"^([3-9]\d{8}|[1-4]\d{9})(\d{3}|\d{6}|\d{9})?([.,]\d+)?$|^(19|20)\d{6}[T_]?\d{6}"
_EPOCH += r"(\d{3})?Z?$"
_ZONE = re.compile(
    r"(?i)(utc|(\b|time|date|stamp|zeit)(gmt|zulu))(\b|time|date)"
    r"( ?(?P<sign>[-+])(?P<hours>\d\d?)(:?(?P<minutes>\d\d))?)?"
)
_AT_MIDNIGHT = rf"{times.DATE}\.?({times.MIDNIGHT})?$|^(19|20)\d\d[01]\d[0-3]\d$"
_DOTTED_CLOCK = r"^([01]?\d|2[0-3])(\.[0-5]\d){2}$"
_DOTTED_DATE = r"^(0?[1-9]|[12]\d)\.(0[1-9]|1[0-2])\.\d\d$"


def _always(text: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(text, pattern)).as_py())


def kind_of(sample: pa.ChunkedArray) -> int:
    text = to_text(sample).drop_null()
    if not len(text):
        return EMPTY
    if _always(text, _DOTTED_CLOCK) and not _always(text, _DOTTED_DATE):
        return CLOCK
    if _always(text, _AT_MIDNIGHT):
        return DATE
    patterns = {
        CLOCK: rf"{times.CLOCK}|^(0 days|1899-12-3[01]|1900-01-01) \d\d:",
        MOMENT: times.LOOKS_LIKE_TIME,
        EPOCH: _EPOCH,
        NUMBER: r"^[-+]?\d+([.,]\d+)?$",
    }
    return next((kind for kind, pattern in patterns.items() if mostly(text, pattern)), OTHER)


def find_time_columns(sample: pa.Table, free: Sequence[str], where: str) -> tuple[str, ...]:
    """The columns that hold the time: one, a date and a time of day, year to second, or none."""
    free = [column for column in free if names.plain(column) not in names.NOT_THE_TIME]
    kinds = {column: kind_of(sample[column]) for column in free}
    named = names.matching(free, (*names.TIME, *names.DATE))

    def of_kind(*wanted: int) -> list[str]:
        """The best-named column with these kinds of values, or else all such non-id columns."""
        fitting = [column for column in named if kinds[column] in wanted][:1]
        ids = ("id", "no", "nr", "number")
        others = [c for c in free if kinds[c] in wanted and not names.plain(c).endswith(ids)]
        return fitting or others

    moments, dates, clocks = of_kind(MOMENT, EPOCH), of_kind(DATE), of_kind(CLOCK)
    pairs = [(date, clock) for date in dates for clock in clocks]
    if moments and moments[0] in named:
        return (moments[0],)
    # If there are both UTC and local columns, do not pair the UTC date with the local time.
    every = product([c for c in free if kinds[c] == DATE], [c for c in free if kinds[c] == CLOCK])
    partners = [pair for pair in every if _are_partners(*pair)]
    if len(pairs) == 1 and partners and pairs[0] not in partners:
        pairs = partners[:1]
    if not moments and not pairs and (parts := _parts(free, kinds, dates)):
        return parts
    if len(pairs) == 1 and (not moments or set(pairs[0]) <= set(named)):
        return pairs[0]
    rest = [column for column in named if kinds[column] != DATE]
    dates = dates or [c for c in names.matching(rest[1:], names.DATE) if _is_six_digits(sample[c])]
    if dates and rest and kinds[rest[0]] == NUMBER:
        pairs.append((dates[0], rest[0]))
        choices = [*pairs, (rest[0],)]
    else:
        choices = [*((column,) for column in moments), *pairs]
    # What cannot be read is chosen all the same, so that it is refused by name.
    unread = [c for c in free if names.tells_of_time(c) and kinds[c] != EMPTY]
    choices = choices or [(c,) for c in (rest or named or clocks or unread or dates)[:1]]
    if len(choices) > 1:
        ways = " or ".join(f'`time_column="{",".join(choice)}"`' for choice in choices[:10])
        raise InputError(f"The time in {where} could be in more than one column. Give {ways}.")
    return choices[0] if choices else ()


def _parts(free: Sequence[str], kinds: dict[str, int], dates: Sequence[str]) -> tuple[str, ...]:
    """Year to second, or a date and hour to second, in columns of their own."""
    numbers = [column for column in free if kinds[column] in (NUMBER, EMPTY)]
    found = [next(iter(names.matching(numbers, known)), "") for known in names.TIME_PARTS]
    found[3] = found[3] or next(filter(names.names_hour, numbers), "")
    clock = tuple(takewhile(bool, found[3:]))
    if all(found[:3]) and clock:
        return (*found[:3], *clock)
    return (dates[0], *clock) if dates and clock else ()


def holds_small_numbers(sample: pa.ChunkedArray) -> bool:
    return kind_of(sample) == NUMBER


def utc_offset_in(columns: Sequence[str]) -> int | None:
    """The UTC offset in minutes that a name such as timestamp_utc or "Time (GMT+1)" states."""
    if any("local" in column.casefold() for column in columns):
        return None
    for column in columns:
        if stated := _ZONE.search(" ".join(re.split(r"_|(?<=[a-z])(?=UTC|Utc|GMT|Gmt)", column))):
            minutes = 60 * int(stated["hours"] or 0) + int(stated["minutes"] or 0)
            return -minutes if stated["sign"] == "-" else minutes
    return None


def _are_partners(date: str, clock: str) -> bool:
    return names.plain(date).replace("date", "time") == names.plain(clock)


def _is_six_digits(sample: pa.ChunkedArray) -> bool:
    return mostly(to_text(sample), r"^\d{6}$")
