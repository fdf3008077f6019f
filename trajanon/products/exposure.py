"""How few people share each trip's most telling row, before and after protection."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from trajanon.core.kernels import Ints
from trajanon.core.workers import Parts
from trajanon.products.counting import Counts, Tallies, Tally, count
from trajanon.products.population import Material, Population

NO_ROW = np.iinfo(np.int32).max
_Crowds = tuple[Ints, Ints]
"""The keys of rows, and their people."""


class Side(NamedTuple):
    trips: int
    singled_out: int
    in_crowds: int
    """Those with k people or more in every row, or with no row."""
    found: int
    fewest: int

    @classmethod
    def of(cls, people: Ints, k: int) -> "Side":
        """From the people of each trip's smallest row, or NO_ROW."""
        counts = people == 1, people >= k, people != NO_ROW
        sums = (int(each.sum()) for each in counts)
        return cls._make([len(people), *sums, int(people.min(initial=NO_ROW))])

    @classmethod
    def added_up(cls, parts: Iterable["Side"]) -> "Side":
        *sums, fewest = zip(*parts, strict=True)
        return cls._make([*map(sum, sums), min(fewest)])


class Exposure(NamedTuple):
    before: Side
    """If every row were published, and none joined."""
    after: Side


def exposure_of(
    population: Population, tallies: Tallies, counts: Parts[Counts], unjoined: Tallies
) -> Exposure:
    """`counts` are those of `tallies`."""
    crowds = counts.map(_both, beside=count(population, _or_none, unjoined))
    parts = population.parts.map(_of_part, tallies, unjoined, population.k, beside=crowds).gather()
    return Exposure(*map(Side.added_up, zip(*parts, strict=True)))


def _or_none(part: Material, tallies: Tallies) -> list[Tally]:
    return list(tallies(part)) or [Tally(*np.empty((2, 0), np.int64))]


def _both(rows: Counts, finest: Counts) -> tuple[_Crowds, _Crowds]:
    return (rows.keys, rows.people), (finest.keys, finest.people)


def _of_part(
    part: Material, crowds: tuple[_Crowds, _Crowds], tallies: Tallies, unjoined: Tallies, k: int
) -> Exposure:
    before, after = np.full((2, len(part.sequences)), NO_ROW)
    for entries, (keys, people) in zip((tallies, unjoined), crowds, strict=True):
        for tally in entries(part):
            own = people[pd.Index(keys).get_indexer(tally.keys(part))]
            np.minimum.at(before, tally.trip, own)
            if entries is tallies:
                np.minimum.at(after, tally.trip, np.where(own >= k, own, NO_ROW))
    return Exposure(Side.of(before, k), Side.of(after, k))
