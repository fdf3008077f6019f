"""k-anonymity, l-diversity and t-closeness, for many groups of rows at once.

All three count people. For l and t, the rows of a person within a group weigh 1 together.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np

from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.tabular.items import Groups, number_keys

# A class that is exactly on a bound keeps it, whatever the rounding.
_SLACK = 1e-12
# But a recursive bound must be undercut, and sums of parts of people are not exact.
_MARGIN = 2e-9


class Tally(NamedTuple):
    """The rows of each value in each group, where there are any."""

    group: Ints
    value: Ints
    rows: Ints
    size: int

    def total(self, amounts: Ints) -> Any:
        return np.bincount(self.group, amounts, self.size)

    def where(self, chosen: Ints) -> "Tally":
        return Tally(self.group[chosen], self.value[chosen], self.rows[chosen], self.size)


class Verdict(NamedTuple):
    """By group."""

    unsafe: Flags
    too_small: Flags
    """It has too few people or values, and so has every part of it."""
    doomed: Floats
    """A share of its rows that is in unsafe parts, however it is split."""


def tally(groups: Groups, value: Ints, values: int) -> Tally:
    pair, first = number_keys(groups.group * values + value)
    return Tally(groups.group[first], value[first], np.bincount(pair, groups.weight), groups.size)


def _ranked(found: Tally) -> tuple[Tally, Ints]:
    """The values of each group from the commonest on, and the place of each."""
    found = found.where(np.lexsort((-found.rows, found.group)))
    return found, np.arange(len(found.rows)) - found.group.searchsorted(found.group)


@dataclass(frozen=True, eq=False)
class Secret:
    """A sensitive column. Value 0 is a missing one, and the others are in their order."""

    value: Ints
    """By item."""
    rows: Ints
    """By value, in the table that closeness is measured against."""
    levels: Sequence[Ints]
    """By value, its node at each level below the root. Without a hierarchy there is one level."""
    is_ordered: bool

    def compare(self, groups: Groups, t: float) -> tuple[Flags, Floats]:
        """Which groups are farther than t, and a share of each that no safe parts could keep."""
        if self.is_ordered:
            distance = self._by_rank(tally(groups, self.value[groups.item], len(self.rows)))
            return distance > t + _SLACK, np.zeros(groups.size)
        # In a tree, the earth mover's distance is the mean of that at each level.
        distance = np.zeros(groups.size)
        for node, expected in zip(self.levels, self._shares, strict=True):
            found = tally(groups, node[self.value[groups.item]], len(expected))
            shares = found.rows / found.total(found.rows)[found.group]
            excess = found.total(np.maximum(shares - expected[found.value], 0))
            distance += excess / len(self.levels)
        is_far, doomed = distance > t + _SLACK, np.zeros(groups.size)
        if len(self.levels) == 1:
            # The values that are too rare must make up their share less t of whatever is kept.
            rare = 1 - found.total(shares * (shares > expected[found.value]))[is_far]
            doomed[is_far] = 1 - rare / (rare + distance[is_far] - t) - 1e-9
        return is_far, doomed

    def within(self, rows: Ints) -> "Secret":
        """The column in a table that has these rows of each value. Absent values have no rank."""
        if not self.is_ordered:
            return replace(self, rows=rows)
        is_there = np.append(True, rows[1:] > 0)
        value = (np.cumsum(is_there) - 1)[self.value]
        return Secret(value, rows[is_there], [np.arange(is_there.sum())], is_ordered=True)

    @cached_property
    def _shares(self) -> list[Floats]:
        return [np.bincount(node, self.rows) / self.rows.sum() for node in self.levels]

    @cached_property
    def _below(self) -> tuple[Floats, Floats]:
        below = np.cumsum(self.rows[1:]) / (self.rows[1:].sum() or 1)
        return below, np.append(0, np.cumsum(below))

    def _by_rank(self, found: Tally) -> Floats:
        """A missing value has no rank, so the share of them is held to t on its own."""
        missing = found.total(found.rows * (found.value == 0))
        gap: Floats = np.abs(missing / np.maximum(found.total(found.rows), 1) - self._shares[0][0])
        found = found.where(found.value > 0)
        found = found.where(np.argsort(found.group * len(self.rows) + found.value))
        if not len(found.rows):
            return gap
        below, summed = self._below
        known = found.total(found.rows)
        own = (np.cumsum(found.rows) - (np.cumsum(known) - known)[found.group]) / known[found.group]
        # From each of its values to the next, a group's own share below stays level.
        start, is_first = found.value - 1, np.diff(found.group, prepend=-1) != 0
        end = np.where(np.roll(is_first, -1), len(below), np.roll(start, -1))
        cross = np.clip(below.searchsorted(own), start, end)
        area = own * (2 * cross - start - end) + summed[start] + summed[end] - 2 * summed[cross]
        area += is_first * summed[start]
        return np.asarray(np.maximum(gap, found.total(area) / max(len(below) - 1, 1)))


@dataclass(frozen=True, eq=False)
class Models:
    k: int
    person: Ints | None
    """By item. None if nobody has several rows."""
    meanings: Sequence[Ints]
    """For diversity: by sensitive column and item, a number for the value, or 0 if missing."""
    secrets: Sequence[Secret]
    """For closeness."""
    l_diversity: int
    l_kind: str
    recursive_c: float
    t_closeness: float
    parts_people: bool = False
    """Whether the rows of one person may fall into different classes."""

    @property
    def has_repeats(self) -> bool:
        return self.person is not None

    @property
    def unions_are_safe(self) -> bool:
        """Two safe classes of the same people may join to one in which all have the same value."""
        return not (self.parts_people and (self.meanings or self.secrets))

    def judge(self, groups: Groups) -> Verdict:
        too_small = self._people(groups) < self.k
        unsafe, doomed = too_small.copy(), np.zeros(groups.size)
        for meaning in self.meanings:
            answers = groups.where(np.flatnonzero(meaning[groups.item]))
            is_weighed = self.l_kind != "distinct"
            weighed = self._by_people(answers) if is_weighed else answers
            found = tally(weighed, meaning[answers.item], len(meaning) + 1)
            too_small |= np.bincount(found.group, minlength=found.size) < self.l_diversity
            unsafe |= too_small | self._is_uneven(found, self.l_diversity)
            if self.has_repeats:
                is_covered = self._is_covered(answers, meaning)
                unsafe |= is_covered
                # A value that all have, all of any part have too.
                too_small |= is_covered & (self.l_diversity == 2 and not self.parts_people)
        weighed = self._by_people(groups) if self.secrets else groups
        for secret in self.secrets:
            is_far, share = secret.compare(weighed, self.t_closeness)
            # That is a share of people, which bounds no share of rows where people repeat.
            unsafe, doomed = unsafe | is_far, np.maximum(doomed, share * (not self.has_repeats))
        return Verdict(unsafe, too_small, np.maximum(doomed, too_small))

    def settle(self, groups: Groups, is_lost: Flags) -> Flags:
        """Readers see only the rows that are kept, so t must hold against those too."""
        while self.secrets and is_lost.any() and not is_lost.all():
            kept, lost = groups.where(~is_lost[groups.group]), is_lost.copy()
            whole = self._by_people(kept._replace(group=np.zeros_like(kept.group), size=1))
            kept = self._by_people(kept)
            for secret in self.secrets:
                rows = np.bincount(secret.value[kept.item], whole.weight, len(secret.rows))
                lost |= secret.within(rows).compare(kept, self.t_closeness)[0]
            if (lost == is_lost).all():
                break
            is_lost = lost
        return is_lost

    def _members(self, groups: Groups) -> tuple[Ints, Ints]:
        """`number_keys` of each person in each group."""
        person = cast(Ints, self.person)
        return number_keys(groups.group * len(person) + person[groups.item])

    def _people(self, groups: Groups) -> Ints:
        if not self.has_repeats:
            return groups.rows()
        return np.bincount(groups.group[self._members(groups)[1]], minlength=groups.size)

    def _by_people(self, groups: Groups) -> Groups:
        if not self.has_repeats:
            return groups
        member = self._members(groups)[0]
        return groups._replace(weight=groups.weight / np.bincount(member, groups.weight)[member])

    def _is_covered(self, answers: Groups, meaning: Ints) -> Flags:
        """Whether fewer than l values have as many people as the group: all may have one."""
        member, first = self._members(answers)
        people = np.bincount(answers.group[first], minlength=answers.size)
        once = answers.where(number_keys(member * (len(meaning) + 1) + meaning[answers.item])[1])
        once = once._replace(weight=np.ones(len(once.item)))
        found, rank = _ranked(tally(once, meaning[once.item], len(meaning) + 1))
        return np.asarray(found.total(found.rows * (rank < self.l_diversity - 1)) >= people)

    def _is_uneven(self, found: Tally, least: int) -> Flags:
        if self.l_kind == "entropy":
            shares = found.rows / found.total(found.rows)[found.group]
            return np.asarray(-found.total(shares * np.log(shares)) < math.log(least) - _SLACK)
        if self.l_kind == "recursive":
            found, rank = _ranked(found)
            commonest, tail = (found.total(found.rows * r) for r in (rank == 0, rank >= least - 1))
            return np.asarray(commonest >= self.recursive_c * tail - _MARGIN)
        return np.zeros(found.size, np.bool_)
