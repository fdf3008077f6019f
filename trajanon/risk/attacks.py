"""The nine attacks, and what each treats as one element of a person's data.

An instance is a set of elements that the attacker knows. A history is all the elements of one
person or trip.
"""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.errors import InputError
from trajanon.core.kernels import Ints
from trajanon.core.ragged import Ragged
from trajanon.core.times import MINUTE, NO_OFFSET, Times
from trajanon.risk.index import EQUAL, NEAR, PROPORTIONAL, Histories
from trajanon.trips.visits import Visits

_IN_ORDER = ("location-sequence", "frequent-location-sequence")
_WITH_COUNTS = ("frequency", "probability", "proportion")
_UNITS = {"year": "Y", "month": "M", "day": "D", "hour": "h", "minute": "m", "second": "s"}
_SHOWN = {"year": 4, "month": 7, "week": 10, "day": 10, "hour": 13, "minute": 16, "second": 19}


@dataclass(frozen=True)
class Attack:
    """The settings of an attack, with the meanings of the parameters of the same names."""

    attack: str
    knowledge: int
    scope: str
    tolerance: float
    time_precision: str

    def __post_init__(self) -> None:
        if self.tolerance and self.attack not in _WITH_COUNTS:
            raise InputError(
                f"`tolerance` is for the attacks {', '.join(_WITH_COUNTS)}, and not for "
                f"{self.attack}. Leave it out."
            )

    @property
    def size(self) -> int:
        """How many elements an instance has."""
        return 2 if self.attack == "home-work" else self.knowledge


@dataclass(frozen=True, eq=False)
class Elements:
    histories: Histories
    visit: Ints
    """For each element, the index of one visit that it stands for."""
    count: Ints
    """For each element, the number of visits of that kind in its history."""
    visits: Ints
    """The total number of visits of each history."""


def elements_of(visits: Visits, attack: Attack, all_copies: bool = False) -> Elements:
    """The history of each person or trip, as the elements that `attack` uses.

    Unless `all_copies`, a repeated element is kept only as often as an instance can hold it.
    """
    name, unit = attack.attack, _units(visits, attack.scope)
    kind = _timed_kinds(visits, attack.time_precision) if name == "visit" else visits.place.codes
    totals = np.bincount(unit)
    if name == "location-sequence":
        visit = np.argsort(unit, kind="stable")
        return _assemble(visits, unit, visit, kind[visit], np.ones(len(visit), np.int64), totals)

    _, visit, count = np.unique(unit * (kind.max() + 1) + kind, True, False, True)
    if name in ("frequent-location-sequence", "home-work"):
        # The sort is stable, so of equally frequent places the one with the lower code is first.
        order = np.lexsort((-count, unit[visit]))
        if name == "home-work":
            sorted_units = unit[visit[order]]
            order = order[np.arange(len(order)) - sorted_units.searchsorted(sorted_units) < 2]
        visit, count = visit[order], count[order]
    symbol = kind[visit]
    if name in ("frequency", "probability") and not attack.tolerance:
        total = totals[unit[visit]] if name == "probability" else np.ones_like(count)
        common = np.gcd(count, total)
        symbol = _distinct(_distinct(symbol, count // common), total // common)
    if name not in _IN_ORDER:
        # Rare symbols come first, because they narrow the search fastest.
        symbol = np.argsort(np.argsort(np.bincount(symbol), kind="stable"))[symbol]
        order = np.argsort(unit[visit] * (symbol.max() + 1) + symbol)
        if name in ("location", "visit"):
            order = np.repeat(
                order, count[order].clip(max=len(visits) if all_copies else attack.size)
            )
        visit, count, symbol = visit[order], count[order], symbol[order]

    elements = _assemble(visits, unit, visit, symbol, count, totals)
    rule = PROPORTIONAL if name == "proportion" else NEAR if attack.tolerance else EQUAL
    if rule == EQUAL:
        return elements
    weighed = replace(
        elements.histories, rule=rule, count=count, as_shares=name == "probability",
        tolerance=attack.tolerance,
    )  # fmt: skip
    return replace(elements, histories=weighed)


def _units(visits: Visits, scope: str) -> Ints:
    if scope == "person":
        return visits.person.codes.astype(np.int64)
    if visits.trip is None:
        raise InputError(
            '`scope="trip"` needs trips, and these visits have none. Name a `trip_column`, or use '
            '`scope="person"`.'
        )
    return visits.trip.codes.astype(np.int64)


def _assemble(
    visits: Visits, unit: Ints, visit: Ints, symbol: Ints, count: Ints, totals: Ints
) -> Elements:
    starts = np.flatnonzero(np.diff(unit[visit], prepend=-1))
    symbols = Ragged.from_lengths(symbol, np.diff(starts, append=len(visit)))
    histories = Histories(symbols, visits.person.codes[visit[starts]])
    return Elements(histories, visit, count, totals[unit[visit[starts]]])


def _distinct(first: Ints, second: Ints) -> Ints:
    """A code for each distinct pair of non-negative integers."""
    return np.unique(first * np.int64(second.max() + 1) + second, return_inverse=True)[1]


def _timed_kinds(visits: Visits, precision: str) -> Ints:
    if not visits.is_timed:
        raise InputError(
            "The visit attack needs a time for every visit, and the input lacks some or all. "
            'Name a `time_column`, or use `attack="location"`.'
        )
    period = np.unique(cut_times(visits.time, precision).instant, return_inverse=True)[1]
    return _distinct(visits.place.codes, period)


def cut_times(times: Times, precision: str) -> Times:
    """The start of each time's period, by the local clock.

    For periods of a day or longer, the result has no UTC offset.
    """
    clock = times.clock().view("datetime64[us]")
    if precision == "week":
        # numpy's weeks begin on Thursdays.
        shift = np.timedelta64(3, "D")
        start = (clock + shift).astype("datetime64[W]") - shift
    else:
        start = clock.astype(f"datetime64[{_UNITS[precision]}]")
    local = start.astype("datetime64[us]").view(np.int64)
    if precision not in ("hour", "minute", "second"):
        return Times(local, np.full(len(local), NO_OFFSET, np.int16))
    offset = np.where(times.offset == NO_OFFSET, 0, times.offset).astype(np.int64)
    return Times(local - offset * MINUTE, times.offset)


def picked(elements: Elements, histories: Ints, picks: Ints) -> Ragged:
    """For each history, the indices of the elements that its row of `picks` selects."""
    lengths = (picks >= 0).sum(axis=1)
    at = elements.histories.symbols.offsets[histories, None] + picks
    return Ragged.from_lengths(at[picks >= 0], lengths)


def describe(visits: Visits, attack: Attack, elements: Elements, instances: Ragged) -> pa.Array:
    """Each instance in words, such as `12 > 40`, or `12 (3 visits) + 40 (1 visit)`."""
    visit, count = elements.visit[instances.values], elements.count[instances.values]
    words = visits.place.take(visit).as_text()
    details = None
    if attack.attack == "visit":
        times = cut_times(visits.time.take(visit), attack.time_precision).as_text()
        shown = pc.utf8_slice_codeunits(times, 0, _SHOWN[attack.time_precision])
        details = pc.replace_substring_regex(shown, r"T(\d\d)$", r" \1h")
    elif attack.attack == "probability":
        offsets = elements.histories.symbols.offsets
        total = elements.visits[offsets.searchsorted(instances.values, "right") - 1]
        details = pa.array([f"{a} of {b} visits" for a, b in zip(count, total, strict=True)])
    elif attack.attack in _WITH_COUNTS:
        details = pa.array([f"{n} visit" if n == 1 else f"{n} visits" for n in count.tolist()])
    if details is not None:
        words = pc.binary_join_element_wise(words, " (", details, ")", "")
    rows = pa.LargeListArray.from_arrays(instances.offsets, words)
    return pc.binary_join(rows, " > " if attack.attack in _IN_ORDER else " + ")
