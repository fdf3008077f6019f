"""Counts of people by row that add up over parts, so that they can be reduced on the workers."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from trajanon.core.kernels import Ints
from trajanon.core.ragged import changes_in, number_distinct, offsets_of
from trajanon.core.workers import Parts
from trajanon.products.crowds import doubled_medians
from trajanon.products.population import Material, Population

_LARGEST = 10**9
_LOW = (1 << 32) - 1


@dataclass(frozen=True, eq=False)
class Tally:
    """Each time that a trip of a part adds 1 to a row, in order of trip."""

    trip: Ints
    row: Ints
    """A number that means the same in every part."""
    figures: Mapping[Any, Ints] = field(default_factory=dict)
    """What each entry gives for them, or UNKNOWN."""

    def keys(self, part: Material) -> Ints:
        """The rows, told apart by slot too."""
        keys: Ints = (
            self.row.astype(np.int64) * len(part.slots.names) + part.slots.of_trip[self.trip]
        )
        return keys


class Histogram(NamedTuple):
    """How many people have each value in each row. `codes` are sorted: row << 32 | value."""

    codes: Ints
    people: Ints

    @classmethod
    def of(cls, row: Ints, values: Ints) -> "Histogram":
        return cls(*np.unique(row.astype(np.int64) << 32 | values, return_counts=True))

    @property
    def row(self) -> Ints:
        return self.codes >> 32

    @property
    def value(self) -> Ints:
        return self.codes & _LOW

    def sums(self, values: Ints | int, rows: int) -> Ints:
        return sums_of(self.row, self.people * values, rows)

    def ranked(self, place: Ints) -> Ints:
        """For each row, the value of the person in that place, from the lowest, or 0."""
        people = self.sums(1, len(place))
        at = np.searchsorted(np.cumsum(self.people), offsets_of(people)[:-1] + place, "right")
        return np.where(people > 0, np.append(self.value, 0)[at.clip(max=len(self.codes))], 0)


class Counts(NamedTuple):
    keys: Ints
    """Those of the rows that occur, sorted. The histograms number them."""
    trip_keys: Ints
    """For each row, the sum of those of its entries."""
    repeats: Histogram
    figures: Mapping[Any, Histogram]
    """Of twice each person's own median."""

    @property
    def people(self) -> Ints:
        return self.repeats.sums(1, len(self.keys))

    @property
    def entries(self) -> Ints:
        return self.repeats.sums(self.repeats.value, len(self.keys))

    def most_that_count(self, k: int, max_repeats: int | None = None) -> Ints:
        """Weight: the repeats of each row's third most frequent traveller; at k=2, the second."""
        most = self.repeats.ranked((self.people - min(3, k)).clip(0))
        return most if max_repeats is None else np.minimum(most, max_repeats)

    def weighed(self, most: Ints, power: int = 1) -> Ints:
        repeats = np.minimum(self.repeats.value, most[self.repeats.row])
        return self.repeats.sums(repeats**power, len(self.keys))


Tallies = Callable[..., Iterable[Tally]]


def count(population: Population, tallies: Tallies, *shared: Any) -> Parts[Counts]:
    """One part, which stays where it was made. No two tallies may have a row in common."""
    return population.parts.map(_count_part, tallies, *shared).reduced(_merged)


def _count_part(part: Material, tallies: Tallies, *shared: Any) -> Counts:
    return _merged([_count_tally(tally, part) for tally in tallies(part, *shared)])


def _count_tally(tally: Tally, part: Material) -> Counts:
    row, keys = number_distinct(tally.keys(part))
    # A seat is one person in one row. The entries are in order of person, which a stable sort uses.
    seats = part.person[tally.trip].astype(np.int64) * len(keys) + row
    order = np.argsort(seats, kind="stable")
    is_first = changes_in(seats[order])
    seat, row_of_seat = np.cumsum(is_first) - 1, row[order[is_first]]
    figures = {}
    for figure, given in tally.figures.items():
        is_known = (values := given[order]) >= 0
        known, medians = doubled_medians(seat[is_known], values[is_known].clip(max=_LARGEST))
        figures[figure] = Histogram.of(row_of_seat[known], medians)
    repeats = Histogram.of(row_of_seat, np.bincount(seat))
    return Counts(keys, sums_of(row, part.keys[tally.trip], len(keys)), repeats, figures)


def _merged(parts: list[Counts]) -> Counts:
    if len(parts) == 1:
        return parts[0]
    keys, row = np.unique(np.concatenate([part.keys for part in parts]), return_inverse=True)
    rows = np.split(row, np.cumsum([len(part.keys) for part in parts[:-1]]))

    def joined(own: Iterable[Histogram]) -> Histogram:
        pairs = [
            (to[each.row] << 32 | each.value, each.people)
            for each, to in zip(own, rows, strict=True)
        ]
        codes, people = map(np.concatenate, zip(*pairs, strict=True))
        order = np.argsort(codes, kind="stable")
        firsts = np.flatnonzero(np.diff(codes[order], prepend=-1))
        return Histogram(codes[order[firsts]], np.add.reduceat(people[order], firsts))

    return Counts(
        keys,
        sums_of(row, np.concatenate([part.trip_keys for part in parts]), len(keys)),
        joined(part.repeats for part in parts),
        {name: joined(part.figures[name] for part in parts) for name in parts[0].figures},
    )


def sums_of(row: Ints, values: Ints, rows: int) -> Ints:
    sums = np.zeros(rows, np.int64)
    np.add.at(sums, row, values.astype(np.int64, copy=False))
    return sums
