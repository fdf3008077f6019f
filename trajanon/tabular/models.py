"""k-anonymity, l-diversity and t-closeness, for many groups of rows at once.

All three count people. For l and t, the rows of one person in a group have a total weight of 1.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np

from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.tabular.items import Groups, number_keys

# A class that is exactly on a bound passes, despite floating-point rounding.
_SLACK = 1e-12
# But the bound of recursive l-diversity is strict, and sums of fractional weights are not exact.
_MARGIN = 2e-9


class Tally(NamedTuple):
    """The number of rows of each value in each group, for the pairs that occur."""

    group: Ints
    value: Ints
    rows: Ints
    size: int

    def total(self, amounts: Ints) -> Any:
        return np.bincount(self.group, amounts, self.size)

    def where(self, chosen: Ints) -> "Tally":
        return Tally(self.group[chosen], self.value[chosen], self.rows[chosen], self.size)


class Verdict(NamedTuple):
    """The result of checking the models, with one entry per group."""

    unsafe: Flags
    too_small: Flags
    """Whether the group has too few people or values, so that every part of it has too few."""
    doomed: Floats
    """A lower bound on the share of the group's rows in unsafe parts, however it is split."""


def tally(groups: Groups, value: Ints, values: int) -> Tally:
    pair, first = number_keys(groups.group * values + value)
    return Tally(groups.group[first], value[first], np.bincount(pair, groups.weight), groups.size)


def _ranked(found: Tally) -> tuple[Tally, Ints]:
    """The tally sorted by group and then commonest value first, and each value's rank from 0."""
    found = found.where(np.lexsort((-found.rows, found.group)))
    return found, np.arange(len(found.rows)) - found.group.searchsorted(found.group)


@dataclass(frozen=True, eq=False)
class SensitiveColumn:
    """A sensitive column. Code 0 means missing, and the other codes follow the values' order."""

    value: Ints
    """The value code of each item."""
    rows: Ints
    """The number of rows of each value, in the table that closeness is measured against."""
    levels: Sequence[Ints]
    """For each level below the root, the node of each value. One level if there is no hierarchy."""
    is_ordered: bool

    def compare(self, groups: Groups, t: float) -> tuple[Flags, Floats]:
        """Which groups are farther than t from the table, and `Verdict.doomed` for each."""
        if self.is_ordered:
            distance = self._by_rank(tally(groups, self.value[groups.item], len(self.rows)))
            return distance > t + _SLACK, np.zeros(groups.size)
        # In a tree, the earth mover's distance is the mean of the distances at each level.
        distance = np.zeros(groups.size)
        for node, expected in zip(self.levels, self._shares, strict=True):
            found = tally(groups, node[self.value[groups.item]], len(expected))
            shares = found.rows / found.total(found.rows)[found.group]
            excess = found.total(np.maximum(shares - expected[found.value], 0))
            distance += excess / len(self.levels)
        is_far, doomed = distance > t + _SLACK, np.zeros(groups.size)
        if len(self.levels) == 1:
            # The values that are too rare here need their table share minus t of the kept rows.
            rare = 1 - found.total(shares * (shares > expected[found.value]))[is_far]
            doomed[is_far] = 1 - rare / (rare + distance[is_far] - t) - 1e-9
        return is_far, doomed

    def within(self, rows: Ints) -> "SensitiveColumn":
        """This column, measured against a table with `rows` rows of each value.

        In an ordered column, values that are absent from that table get no rank.
        """
        if not self.is_ordered:
            return replace(self, rows=rows)
        is_there = np.append(True, rows[1:] > 0)
        value = (np.cumsum(is_there) - 1)[self.value]
        return SensitiveColumn(value, rows[is_there], [np.arange(is_there.sum())], is_ordered=True)

    @cached_property
    def _shares(self) -> list[Floats]:
        return [np.bincount(node, self.rows) / self.rows.sum() for node in self.levels]

    @cached_property
    def _below(self) -> tuple[Floats, Floats]:
        below = np.cumsum(self.rows[1:]) / (self.rows[1:].sum() or 1)
        return below, np.append(0, np.cumsum(below))

    def _by_rank(self, found: Tally) -> Floats:
        """The ordered earth mover's distance of each group from the table.

        Missing values have no rank, so the difference in their share must be within t on its own.
        """
        missing = found.total(found.rows * (found.value == 0))
        gap: Floats = np.abs(missing / np.maximum(found.total(found.rows), 1) - self._shares[0][0])
        found = found.where(found.value > 0)
        found = found.where(np.argsort(found.group * len(self.rows) + found.value))
        if not len(found.rows):
            return gap
        below, summed = self._below
        known = found.total(found.rows)
        own = (np.cumsum(found.rows) - (np.cumsum(known) - known)[found.group]) / known[found.group]
        # Between one of its values and the next, a group's cumulative share is constant.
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
    """The person of each item. None if nobody has several rows."""
    meanings: Sequence[Ints]
    """For l-diversity: each sensitive column's value code for each item, with 0 for missing."""
    secrets: Sequence[SensitiveColumn]
    """The sensitive columns, for t-closeness."""
    l_diversity: int
    l_kind: str
    recursive_c: float
    t_closeness: float
    may_split_a_person: bool = False
    """Whether the rows of one person may fall into different classes."""

    @property
    def has_repeats(self) -> bool:
        return self.person is not None

    @property
    def unions_are_safe(self) -> bool:
        """Whether merging two safe classes always gives a safe class.

        If they hold the same people, all of those may share one value in the merged class.
        """
        return not (self.may_split_a_person and (self.meanings or self.secrets))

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
                # If everyone in a group has some value, so does everyone in any part of it.
                too_small |= is_covered & (self.l_diversity == 2 and not self.may_split_a_person)
        weighed = self._by_people(groups) if self.secrets else groups
        for secret in self.secrets:
            is_far, share = secret.compare(weighed, self.t_closeness)
            # `share` is of people, so it is no bound on the share of rows if people have several.
            unsafe, doomed = unsafe | is_far, np.maximum(doomed, share * (not self.has_repeats))
        return Verdict(unsafe, too_small, np.maximum(doomed, too_small))

    def settle(self, groups: Groups, is_lost: Flags) -> Flags:
        """Extend `is_lost` with the groups that fail t-closeness against the kept rows alone.

        Readers see only the rows that are kept, so t must hold against those too.
        """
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
        """Number the distinct (group, person) pairs, with the same results as `number_keys`."""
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
        """For each group, whether fewer than l values could cover all its people.

        That is so if the counts of people of its l - 1 commonest values add up to its number of
        people or more.
        """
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
