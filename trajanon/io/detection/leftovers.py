"""Columns beside the chosen ones that bear on the time or the position.

Each is used or refused. Only one that leaves the result as it is gets by with a note.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.errors import InputError
from trajanon.core.times import MINUTE, NO_TIME
from trajanon.io.detection import names, sides, time_columns
from trajanon.io.detection.chooser import Chooser
from trajanon.io.detection.time_spelling import TimeSigns, find_spelling
from trajanon.io.values.text import UnreadableError, is_text, mostly, to_text
from trajanon.io.values.times import join_time_columns, parse_times
from trajanon.io.values.timezones import zone_named

_HALF = r"(?i)^[AP]\.? ?M\.?$"
_TWELVE_HOURS = r"(^|\D)(0?[1-9]|1[0-2])[:.]\d\d([:.]\d\d(\.\d+)?)?$"
_NAMES_A_ZONE = re.compile(r"timezone|zeitzone|^tz|tz$|(utc|gmt|time)offset")
_LETTERS = (
    r"(?i)^([EWO]|east|west|oeste|ouest|este?|ost)$",
    r"(?i)^([NS]|north|south|norte|nord|su[rdl])$",
)
_NAMED = (names.words("ew we eo oe ow wo"), names.words("ns sn"))
_OF_AXIS = re.compile(r"(lon|lng|lat)\w*(dir|hemi|ref|ind|sign|ns|ew)|(dir|hemi)\w*(lon|lng|lat)")


class Hemispheres(NamedTuple):
    """The columns that say east or west, and north or south, as GPS loggers write them."""

    east_west: str | None = None
    north_south: str | None = None
    is_o_west: bool = False
    """O is Oeste and Ouest, but also Ost."""


def refusal(column: str, what: str, remedy: str) -> InputError:
    return InputError(
        f'"{column}" {what}. {remedy} If it has no such meaning, say `ignore_columns="{column}"`.'
    )


def _always(sample: pa.ChunkedArray, pattern: str) -> bool:
    is_words = is_text(sample) or pa.types.is_dictionary(sample.type)
    return is_words and bool(pc.all(pc.match_substring_regex(to_text(sample), pattern)).as_py())


def find_hemispheres(choose: Chooser, axes: Sequence[str]) -> Hemispheres:
    sample, order = choose.sample, choose.sample.column_names
    lettered = [[c for c in choose.free if _always(sample[c], letters)] for letters in _LETTERS]
    chosen: list[str | None] = []
    for axis, known, own in zip(axes, _NAMED, lettered, strict=True):
        named = names.matching(choose.free, known) + [
            c for c in own if _OF_AXIS.match(names.plain(c))
        ]
        # A column of yes and no may hold nothing but N, so the one nearest the axis is taken.
        near = sorted(own, key=lambda column: abs(order.index(column) - order.index(axis) - 0.1))
        if not named and near and all(lettered):
            choose.guessed += ("hemispheres",)
            named = near
        is_beside = bool(near) and abs(order.index(near[0]) - order.index(axis)) == 1
        if not named and is_beside and not _always(sample[near[0]], "(?i)^[NE]"):
            what = f'seems to give the hemisphere of "{axis}"'
            raise refusal(near[0], what, 'If so, name it "E/W" or "N/S".')
        chosen.append(next(iter(named), None))
    choose.take(list(filter(None, chosen)))
    name = names.plain(chosen[0] or "")
    if (
        chosen[0]
        and name not in _NAMED[0][2:]
        and pc.any(pc.equal(pc.utf8_upper(to_text(sample[chosen[0]])), "O")).as_py()
    ):
        what = "holds O, which is west in Spanish and east in German"
        raise refusal(chosen[0], what, 'Name it "E/O" if O is west, or "O/W" if O is east.')
    return Hemispheres(chosen[0], chosen[1], name in ("eo", "oe"))


def find_halves(choose: Chooser, times: Sequence[Sequence[str]]) -> dict[str, str]:
    """For the last column of each of these times on a clock of 12 hours, that with AM or PM."""
    halves = [column for column in choose.free if _always(choose.sample[column], _HALF)]
    due = [
        time for time in times if time and halves and _always(_text_of(choose, time), _TWELVE_HOURS)
    ]
    if due and len(halves) != len(due):
        raise refusal(
            halves[-1], "says AM or PM, but not of which time", "Put it into that column."
        )
    return dict(zip((time[-1] for time in due), choose.take(halves), strict=False))


def _text_of(choose: Chooser, time: Sequence[str]) -> pa.ChunkedArray:
    return to_text(join_time_columns([choose.sample[c] for c in time], choose.reading.time_format))


def find_zone_column(choose: Chooser) -> str | None:
    for column in choose.free:
        is_named = bool(_NAMES_A_ZONE.search(names.plain(column)))
        if not (is_named or is_text(choose.sample[column])):
            continue
        values = pc.unique(to_text(choose.sample[column])).drop_null().to_pylist()
        # WEST may be a district, and +01:00 a delay.
        is_clear = is_named or "offset" in names.plain(column) or all("/" in v for v in values)
        if values and is_clear and all(zone_named(value) is not None for value in values):
            return choose.take([column])[0]
        if values and is_named and choose.reading.timezone is None:
            choose.notes.append(
                f'"{column}" may give a time zone, but not as +01:00 or Europe/Lisbon do. Times '
                "are used as written. For local times, give `timezone`."
            )
    return None


def check_other_times(choose: Chooser, time: Sequence[str]) -> None:
    """A fix may also have the time at which it was sent, or at which its trip began."""
    sample, chosen = choose.sample, _text_of(choose, time)
    for column in choose.free:
        kind = time_columns.kind_of(sample[column])
        is_clock = kind == time_columns.CLOCK and time_columns.kind_of(chosen) == time_columns.DATE
        is_moment = kind == time_columns.MOMENT or (
            kind == time_columns.EPOCH and names.tells_of_time(column)
        )
        if names.plain(column) in names.NOT_THE_TIME or not (is_clock or is_moment):
            continue
        other = to_text(sample[column])
        fineness = pc.count_distinct(other).as_py() / max(pc.count_distinct(chosen).as_py(), 1)
        spread = _spread_of_difference(chosen, other)
        if fineness > 1.2 or (fineness > 0.8 and spread > MINUTE):
            first = ",".join(time)
            raise InputError(
                f'The time in {choose.sheet.name} could be in more than one column, and "{column}" '
                f'{"changes more often than" if fineness > 1.2 else "differs from"} "{first}". '
                f'Give `time_column="{column}"` or `time_column="{first}"`.'
            )
        if spread:
            choose.notes.append(
                f'The times in "{column}" are not used. To use them, give `time_column`.'
            )


def _spread_of_difference(one: pa.ChunkedArray, other: pa.ChunkedArray) -> float:
    """0 for the same times in another zone or spelling, or for a column that cannot be read."""
    try:
        a, b = (
            parse_times(c, find_spelling(TimeSigns.of(c), None))[0].instant for c in (one, other)
        )
    except UnreadableError:
        return 0
    differences = (a - b)[(a != NO_TIME) & (b != NO_TIME)]
    return float(np.median(np.abs(differences - np.median(differences)))) if len(differences) else 0


def check_other_positions(choose: Chooser, axes: Sequence[str]) -> None:
    others = [c for c in choose.free if any(names.names_axis(c, a) for a in (names.X, names.Y))]
    others = [c for c in others if mostly(to_text(choose.sample[c]), r"\d")]
    if len(others) < 2:
        return
    ends, starts = sides.of_side(others, is_end=True), sides.of_side([*others, *axes], is_end=False)
    if (
        len(ends) == 2
        and not starts
        and not (choose.reading.x_column or choose.reading.geometry_column)
    ):
        xy = sorted(ends, key=lambda column: not names.names_axis(column, names.X))
        raise InputError(
            f'"{xy[0]}" suggests that {choose.sheet.name} has a trip a row. If so, give '
            f'`origin_columns="{",".join(axes)}"` `destination_columns="{",".join(xy)}"`. If the '
            f'rows are fixes, say `ignore_columns="{",".join(xy)}"`.'
        )
    choose.notes.append(f"The positions in {names.quoted(others)} are not used.")
