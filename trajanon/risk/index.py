"""Histories as sequences of symbols, indexed by symbol.

Every attack comes down to one question: which histories hold these symbols in this order? Where
order does not matter, a history's symbols are sorted, which makes it the same question.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from trajanon.core.kernels import Floats, Ints
from trajanon.core.ragged import Ragged, offsets_of, owners_of, positions_in

EQUAL, NEAR, PROPORTIONAL = range(3)
"""What more a match needs: nothing, amounts within the tolerance, or ratios within it."""

_BYTES_OF_BITS = 256 << 20


@dataclass(frozen=True, eq=False)
class Histories:
    """What can be known of each person or trip, in order of person. None is empty."""

    symbols: Ragged
    person: Ints
    rule: int = EQUAL
    count: Ints | None = None
    """For each symbol, unless the rule is `EQUAL`."""
    as_shares: bool = False
    tolerance: float = 0.0

    def take(self, rows: Ints) -> "Histories":
        at = positions_in(self.symbols.offsets[rows], self.symbols.lengths[rows])
        count = None if self.count is None else self.count[at]
        return replace(self, symbols=self.symbols.take(rows), person=self.person[rows], count=count)

    @cached_property
    def indexed(self) -> tuple["Index", Ints]:
        """Built once, since the same histories meet several attacks."""
        return build_index(self)

    def kinds(self) -> Ints:
        """The same number for histories that are the same."""
        if self.count is None:
            return self.symbols.ranks()
        pairs = np.column_stack([self.symbols.values, self.count]).ravel()
        return Ragged.from_lengths(pairs, 2 * self.symbols.lengths).ranks()


class Index(NamedTuple):
    """A position counts through all histories."""

    symbols: Ints
    offsets: Ints
    owner: Ints
    """By history, rising."""
    weight: Ints
    """By owner: how many people it stands for."""
    earlier: Ints
    """By position: the last one before it with that symbol in that history, or -1."""
    later: Ints
    """By position: how many more there are of that symbol in that history."""
    by_symbol: Ints
    """All positions, sorted by symbol."""
    rank: Ints
    """By position: its place in `by_symbol`."""
    holder_offsets: Ints
    holders: Ints
    """By symbol: the histories that hold it."""
    bit_row: Ints
    """By symbol: its row of `bits`, or -1."""
    bits: Ints
    """The holders of the commonest symbols, a bit a history."""
    rule: int
    amount: Floats
    total: Floats
    """A position's amount is over its history's total."""
    least: float
    whole: float
    most: float
    """1 - tolerance, 1 and 1 + tolerance, scaled to whole numbers so that comparisons are exact."""


def build_index(histories: Histories) -> tuple[Index, Ints]:
    """The index of the histories without needless copies, and each history's stand-in there."""
    kind, person = histories.kinds(), histories.person
    if np.diff(person).all():
        _, kept, stand_in, weight = np.unique(kind, True, True, True)
        owner = np.arange(len(kept))
    else:
        kept = np.unique(person.astype(np.int64) * len(kind) + kind, return_index=True)[1]
        stand_in = np.unique(kind[kept], return_index=True)[1][kind]
        owner = np.unique(person[kept], return_inverse=True)[1]
        weight = np.ones(owner[-1] + 1)
    return _index(histories.take(kept), owner.astype(np.int32), weight.astype(np.int32)), stand_in


def _index(histories: Histories, owner: Ints, weight: Ints) -> Index:
    symbols, offsets = histories.symbols.values, histories.symbols.offsets
    by_symbol = np.argsort(symbols, kind="stable").astype(np.int32)
    holder, symbol = owners_of(offsets)[by_symbol], symbols[by_symbol]
    opens_run = (np.diff(holder, prepend=-1) != 0) | (np.diff(symbol, prepend=-1) != 0)
    run_starts = np.flatnonzero(opens_run)
    run_lengths = np.diff(run_starts, append=len(symbols))

    earlier, later, rank = (np.empty(len(symbols), np.int32) for _ in range(3))
    rank[by_symbol] = np.arange(len(symbols))
    earlier[by_symbol] = np.where(opens_run, -1, np.roll(by_symbol, 1))
    later[by_symbol] = np.repeat(run_starts + run_lengths, run_lengths) - np.arange(len(rank)) - 1
    holders = Ragged.from_lengths(holder[run_starts], np.bincount(symbol[run_starts]))

    amount = np.zeros(0) if histories.count is None else histories.count.astype(np.float64)
    total = np.add.reduceat(amount, offsets[:-1]) if histories.as_shares else np.ones(len(owner))
    part, whole = Fraction(histories.tolerance).limit_denominator(10**6).as_integer_ratio()
    return Index(
        symbols, offsets, owner, weight, earlier, later, by_symbol, rank, holders.offsets,
        holders.values, *_as_bits(holders, len(owner)), histories.rule, amount, total,
        float(whole - part), float(whole), float(whole + part),
    )  # fmt: skip


def _as_bits(holders: Ragged, histories: int) -> tuple[Ints, Ints]:
    words = histories // 64 + 1
    common = np.argsort(-holders.lengths, kind="stable")[: _BYTES_OF_BITS // (8 * words)]
    common = common[holders.lengths[common] > words // 64]
    bit_row = np.full(len(holders), -1, np.int32)
    bit_row[common] = np.arange(len(common))
    chosen = holders.take(common)
    bits = np.zeros(len(common) * words, np.uint64)
    word = owners_of(offsets_of(chosen.lengths)).astype(np.int64) * words + chosen.values // 64
    np.add.at(bits, word, np.uint64(1) << (chosen.values % 64).astype(np.uint64))
    return bit_row, bits.reshape(-1, words)
