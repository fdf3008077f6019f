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
from trajanon.core.ragged import (
    Ragged,
    changes_in,
    counting_order,
    offsets_of,
    owners_of,
    positions_in,
)

EQUAL, NEAR, PROPORTIONAL = range(3)
"""What a match needs beyond equal symbols: nothing, or amounts or ratios within the tolerance."""

MANY_COPIES = 8
_BYTES_OF_BITS = 256 << 20


@dataclass(frozen=True, eq=False)
class Histories:
    """What an attacker can know of each person or trip, sorted by person. No history is empty."""

    symbols: Ragged
    person: Ints
    rule: int = EQUAL
    count: Ints | None = None
    """The number of visits for each entry of `symbols`. Not set if the rule is `EQUAL`."""
    as_shares: bool = False
    tolerance: float = 0.0

    def take(self, rows: Ints) -> "Histories":
        at = positions_in(self.symbols.offsets[rows], self.symbols.lengths[rows])
        count = None if self.count is None else self.count[at]
        return replace(self, symbols=self.symbols.take(rows), person=self.person[rows], count=count)

    @cached_property
    def indexed(self) -> tuple["Index", Ints]:
        """The result of `build_index`, cached because several attacks use the same histories."""
        return build_index(self)

    @cached_property
    def by_kind(self) -> tuple["Index", Ragged] | None:
        """If most histories are copies: an index with each kind once, and the people of each."""
        if self.rule != EQUAL or (int(self.kinds.max()) + 1) * MANY_COPIES > len(self.kinds):
            return None
        first, everyone = np.empty(self.kinds.max() + 1, np.int64), int(self.person.max()) + 1
        first[self.kinds] = np.arange(len(self.kinds))
        seats = np.sort(self.kinds * everyone + self.person)
        kind, person = np.divmod(seats[changes_in(seats)], everyone)
        owner, weight = np.arange(len(first), dtype=np.int32), np.ones(len(first), np.int32)
        return _index(self.take(first), owner, weight), Ragged.from_lengths(
            person, np.bincount(kind)
        )

    @cached_property
    def kinds(self) -> Ints:
        """A code for each history, which identical histories share."""
        if self.count is None:
            return self.symbols.ranks()
        pairs = np.column_stack([self.symbols.values, self.count]).ravel()
        return Ragged.from_lengths(pairs, 2 * self.symbols.lengths).ranks()


class Index(NamedTuple):
    """Histories, indexed by symbol. A position is an index in `symbols`, across all histories."""

    symbols: Ints
    offsets: Ints
    owner: Ints
    """For each history, the number of its owner, in ascending order."""
    weight: Ints
    """For each owner, the number of people that it stands for."""
    earlier: Ints
    """For each position, the previous position of the same symbol in that history, or -1."""
    later: Ints
    """For each position, how often the same symbol occurs later in that history."""
    by_symbol: Ints
    """All positions, sorted by symbol."""
    rank: Ints
    """For each position, its index in `by_symbol`."""
    holder_offsets: Ints
    holders: Ints
    """For each symbol, the histories that contain it."""
    bit_row: Ints
    """For each symbol, its row of `bits`, or -1."""
    bits: Ints
    """For each of the most common symbols, a bit set of the histories that contain it."""
    rule: int
    amount: Floats
    total: Floats
    """For each history, the number by which the `amount` at each of its positions is divided."""
    least: float
    whole: float
    most: float
    """1 - tolerance, 1 and 1 + tolerance, scaled to whole numbers so that comparisons are exact."""


def build_index(histories: Histories) -> tuple[Index, Ints]:
    """An index of the histories without redundant copies, and each history's stand-in there.

    The stand-in is the number of an identical history in the index.
    """
    kind, person = histories.kinds, histories.person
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
    by_symbol = counting_order(symbols).astype(np.int32)
    holder, symbol = owners_of(offsets)[by_symbol], symbols[by_symbol]
    opens_run = changes_in(holder) | changes_in(symbol)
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
