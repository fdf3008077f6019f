"""Rows as integer codes. Rows that no privacy model can tell apart are one item, with a weight."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trajanon.core.kernels import Floats, Ints, kernel
from trajanon.core.ragged import LARGEST_KEY, number_distinct, ordered_keys
from trajanon.tabular.hierarchy import Hierarchy

_GOLDEN = 0x9E3779B97F4A7C15


class Groups(NamedTuple):
    """Items, the number of rows of each (`weight`), and which of `size` groups each is in."""

    item: Ints
    weight: Ints
    group: Ints
    size: int

    def rows(self) -> Ints:
        return np.bincount(self.group, self.weight, self.size).astype(np.int64)

    def where(self, chosen: Ints) -> "Groups":
        return Groups(self.item[chosen], self.weight[chosen], self.group[chosen], self.size)


@dataclass(frozen=True, eq=False)
class Items:
    """A table's items, sorted by their values so that nothing depends on the order of the rows."""

    trees: Sequence[Hierarchy]
    values: Ints
    """The value codes, indexed by quasi-identifier and item."""
    weight: Ints
    rest: Ints
    """For each item, one code for the combination of its person and its sensitive values."""
    first_row: Ints
    of_row: Ints

    @classmethod
    def of(
        cls, trees: Sequence[Hierarchy], quasi: Sequence[Ints], others: Sequence[Ints]
    ) -> "Items":
        rest = number_distinct(ordered_keys([np.zeros(len(quasi[0]), np.int64), *others]))[0]
        _, first, of_row, weight = np.unique(ordered_keys([*quasi, rest]), True, True, True)
        values = np.array([codes[first] for codes in quasi], np.int32)
        return cls(trees, values, weight, rest[first], first, of_row)

    def all(self) -> Groups:
        count = len(self.weight)
        return Groups(np.arange(count), self.weight, np.zeros(count, np.int64), 1)


def number_keys(keys: Ints) -> tuple[Ints, Ints]:
    """Each key's number, in order of first appearance, and where each number first appears."""
    numbers, first = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    return numbers, first[: _number_keys(keys, numbers, first)]


def number_classes(item: Ints, values: Ints, nodes: Ints, starts: Ints) -> tuple[Ints, Ints]:
    """Number the items' equivalence classes, with the same results as `number_keys`.

    `nodes` holds the node of each value, column after column. Column `c` begins at `starts[c]`.
    """
    keys = np.zeros(len(item), np.int64)
    _key_classes(item, values, nodes, starts, keys)
    return number_keys(keys)


# The kernels fill arrays that they are given, because a Ctrl-C becomes a SystemError if it arrives
# while numba is returning a tuple of new arrays.
@kernel
def _number_keys(keys: Ints, numbers: Ints, first: Ints) -> int:
    bits = 2
    while 1 << bits < 2 * len(keys):
        bits += 1
    slots = np.full(1 << bits, -1, np.int32)
    distinct, count = np.empty(len(keys), np.int64), 0
    # Small keys index the table directly, which keeps the slots of sorted items close in memory.
    is_small = len(keys) > 0 and keys.min() >= 0 and keys.max() < len(slots)
    for at in range(len(keys)):
        slot = np.int64(keys[at])
        if not is_small:
            slot = np.int64((np.uint64(keys[at]) * np.uint64(_GOLDEN)) >> np.uint64(64 - bits))
            while slots[slot] >= 0 and distinct[slots[slot]] != keys[at]:
                slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot], distinct[count], first[count] = count, keys[at], at
            count += 1
        numbers[at] = slots[slot]
    return count


@kernel
def _key_classes(item: Ints, values: Ints, nodes: Ints, starts: Ints, keys: Ints) -> None:
    span = 1.0
    for column in range(len(values)):
        own, value = nodes[starts[column] : starts[column + 1]], values[column]
        size = own.max() + 1
        if span * size > LARGEST_KEY:
            span = float(_number_keys(keys.copy(), keys, np.empty_like(keys)))
        if size > 1:
            for at in range(len(item)):
                keys[at] = keys[at] * size + own[value[item[at]]]
        span *= size


@kernel
def detail_kept(item: Ints, rows: Ints, values: Ints, losses: Floats, starts: Ints) -> float:
    """The sum over items of `rows` times (1 - the total loss of the item's values)."""
    total = 0.0
    for at in range(len(item)):
        if rows[at]:
            loss = 0.0
            for column in range(len(values)):
                loss += losses[starts[column] + values[column, item[at]]]
            total += rows[at] * (1 - loss)
    return total
