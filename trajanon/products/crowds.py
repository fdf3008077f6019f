"""Counting the people behind a row, and Weight: how often each of them may count."""

import numpy as np

from trajanon.core.kernels import Flags, Ints
from trajanon.core.ragged import changes_in, number_distinct, offsets_of


def are_all_different(person: Ints) -> bool:
    """A quick test, for entries in order of person."""
    return bool((person[1:] > person[:-1]).all())


def earlier_copies(row: Ints, person: Ints) -> Ints:
    """For each entry, how many before it have the same row and person."""
    # By person first, as the entries are nearly in that order.
    seat = person.astype(np.int64) << 32 | row
    order = np.argsort(seat, kind="stable")
    place = np.arange(len(seat))
    first = np.maximum.accumulate(place * changes_in(seat[order]))
    earlier = np.empty(len(seat), np.int64)
    earlier[order] = place - first
    return earlier


def within_weight(row: Ints, person: Ints, k: int) -> Flags:
    """The entries that count: a person's n-th in a row does if three people have an n-th.

    At k=2, or in a row of under three people, fewer will do. Nobody leaves a row altogether.
    """
    if are_all_different(person):
        return np.ones(len(row), np.bool_)
    earlier = earlier_copies(row, person)
    rows = int(row.max(initial=-1)) + 1
    people = np.bincount(row[earlier == 0], minlength=rows)
    level = offsets_of(np.bincount(row, minlength=rows))[row] + earlier
    counts: Flags = np.bincount(level)[level] >= np.minimum(people, min(3, k))[row]
    return counts


def most_of_one_person(row: Ints, person: Ints) -> Ints:
    """For each row, the entries of its most frequent traveller."""
    seat, seats = number_distinct(row.astype(np.int64) << 32 | person)
    most = np.zeros(int(row.max(initial=-1)) + 1, np.int64)
    np.maximum.at(most, seats >> 32, np.bincount(seat))
    return most


def doubled_medians(group: Ints, values: Ints) -> tuple[Ints, Ints]:
    """The groups that occur, and twice the median of each. Values are under 2**31."""
    keys = np.sort(group.astype(np.int64) << 32 | values)
    first = np.flatnonzero(np.diff(keys >> 32, prepend=-1))
    size = np.diff(first, append=len(keys))
    middles = keys[first + (size - 1) // 2] + keys[first + size // 2]
    return keys[first] >> 32, middles & 0xFFFFFFFF
