"""People beside a population. Each is counted as if they alone had joined it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.ids import plain_ids
from trajanon.core.kernels import Flags, Ints, kernel
from trajanon.core.ragged import number_distinct, offsets_of
from trajanon.io.fixes import TRIP
from trajanon.io.values.ids import concatenate_ids, named
from trajanon.trips.visits import Visits, in_order_of_id


class Stays(NamedTuple):
    """Each person's distinct places, most visited first, and how often they were there."""

    person: Ints
    place: Ints
    visits: Ints


@dataclass(frozen=True, eq=False)
class Side:
    """Visits in order of person, in the codes that both sides share."""

    visits: Visits
    person: Ints
    place: Ints

    @cached_property
    def stays(self) -> Stays:
        width = self.place.max() + 1
        pairs, count = np.unique(self.person * width + self.place, return_counts=True)
        order = np.lexsort((-count, pairs // width))
        return Stays(*np.divmod(pairs[order], width), count[order])


class Company:
    """Someone who is on both sides counts once, with their visits as `own` has them."""

    def __init__(self, own: Visits, population: Visits) -> None:
        sides = [v.take(np.argsort(v.person.codes, kind="stable")) for v in (own, population)]
        places = in_order_of_id(concatenate_ids([side.place for side in sides]))[0]
        place, cut = places.codes.astype(np.int64), [len(own)]
        person = concatenate_ids([side.person for side in sides]).codes.astype(np.int64)
        if TRIP in (own.log.unit, population.log.unit):
            # A trip's id is only its row, so it is the same trip only if it goes the same way.
            halves = zip(np.split(person, cut), np.split(place, cut), strict=True)
            person = as_one(person, np.concatenate([_routes(*half) for half in halves]))
        self.own, self.population = map(Side, sides, np.split(person, cut), np.split(place, cut))
        self.labels: pa.Array = places.names
        self.people, self.first_visit = np.unique(self.own.person, return_index=True)
        self.is_member: Flags = np.isin(self.people, self.population.person)

    def __len__(self) -> int:
        return len(self.people)

    def ids(self) -> pa.Array:
        return self.own.visits.person.take(self.first_visit).as_text()

    def lookalikes(self) -> Ints:
        """For each newcomer, the one other person who goes exactly their way, or -1."""
        own, theirs = (_routes(side.person, side.place) for side in (self.own, self.population))
        people, first = np.unique(self.population.person, return_index=True)
        routes, one, count = np.unique(theirs[first], return_index=True, return_counts=True)
        at = pd.Index(routes).get_indexer(own[self.first_visit])
        return np.where((at >= 0) & (count[at] == 1) & ~self.is_member, people[one[at]], -1)

    def namesakes(self) -> Ints:
        """For each newcomer, the other person whose id is another spelling of theirs, or -1."""
        side = self.population
        people, first = np.unique(side.person, return_index=True)
        theirs = plain_ids(side.visits.person.take(first).as_text())
        at = pc.index_in(plain_ids(self.ids()), theirs).fill_null(-1).to_numpy()
        return np.where((at >= 0) & ~self.is_member, people[at], -1)

    def in_place_of(self, others: Ints) -> "Company":
        """Take each newcomer for the person that `others` has for them, if that one is free."""
        if (others < 0).all():
            return self
        side, ids = self.population, self.ids().to_numpy(zero_copy_only=False)
        # No id that was read has a control character.
        names = np.array([f"\x1f{code}" for code in range(side.person.max() + 1)], object)
        names[others[others >= 0]] = ids[others >= 0]
        names[self.people[self.is_member]] = ids[self.is_member]
        return Company(self.own.visits, replace(side.visits, person=named(side.person, names)))

    def row_of(self, person: Ints) -> Ints:
        return self.people.searchsorted(person)

    def of_others(
        self, own: list[Ints], population: list[Ints], weight: Ints | None = None
    ) -> Ints:
        """For each row of `own`, the other people who have its key, or the sum of their weights.

        Both are a column of people, and then those of the key.
        """
        person, *parts = (np.concatenate(pair) for pair in zip(own, population, strict=True))
        key, size = as_one(*parts), len(own[0])
        pair = as_one(person, key)
        held = np.zeros(pair.max(initial=0) + 1)
        held[pair[size:]] = 1 if weight is None else weight
        key_of_pair = np.zeros(len(held), np.int64)
        key_of_pair[pair] = key
        found: Ints = np.bincount(key_of_pair, held)[key[:size]] - held[pair[:size]]
        return found

    def visitors(self) -> Ints:
        """For each visit, the people who were at its place."""
        own, theirs = ([side.person, side.place] for side in (self.own, self.population))
        return self.of_others(own, theirs) + 1

    def visitors_of_both(self, first: Ints, second: Ints) -> tuple[Ints, Ints]:
        """For each person, the people who were at both places, and those who were in this order."""
        side, everyone = self.population, max(self.people[-1], self.population.person[-1]) + 1
        keys = side.place * everyone + side.person
        stays, arrives = np.unique(keys, return_index=True)
        leaves = len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1]
        offsets = offsets_of(np.bincount(stays // everyone, minlength=len(self.labels)))
        pairs, which = np.unique([first, second], axis=1, return_inverse=True)
        counts = _count_common(stays % everyone, arrives, leaves, offsets, pairs[0], pairs[1])
        own = np.array([first, second]) * everyone + self.people
        at = stays.searchsorted(own).clip(max=len(stays) - 1)
        is_counted = (stays[at] == own).all(axis=0)
        both, in_order = counts[which.ravel()].T + 1
        return both - is_counted, in_order - (is_counted & (arrives[at[0]] < leaves[at[1]]))


def as_one(*columns: Ints) -> Ints:
    """A small number for each distinct row, in their order."""
    key = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        codes, distinct = number_distinct(column)
        key = number_distinct(key * len(distinct) + codes)[0]
    return key


def _routes(person: Ints, place: Ints) -> Ints:
    """For each visit, a hash of all its person's places."""
    step = np.arange(len(person)) - person.searchsorted(person)
    hashes = np.zeros(person.max() + 1, np.uint64)
    np.add.at(hashes, person, pd.util.hash_array((place << 32) + step))
    return hashes[person]


@kernel
def _count_common(
    people: Ints, arrives: Ints, leaves: Ints, offsets: Ints, first: Ints, second: Ints
) -> Ints:
    counts = np.zeros((len(first), 2), np.int64)
    for row in range(len(first)):
        a, b = offsets[first[row]], offsets[second[row]]
        while a < offsets[first[row] + 1] and b < offsets[second[row] + 1]:
            if people[a] == people[b]:
                counts[row, 0] += 1
                counts[row, 1] += arrives[a] < leaves[b]
            if people[a] < people[b]:
                a += 1
            else:
                b += 1
    return counts
