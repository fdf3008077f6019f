"""The two areas of every trip. Only those that their pair of cells cannot hold meet."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
import pyarrow as pa

from trajanon.areas.tree import AreaTree
from trajanon.core.ids import Ids
from trajanon.core.kernels import Flags, Floats, Ints, in_threads
from trajanon.core.ragged import rows_by_value
from trajanon.products.counting import Counts, Tally, count
from trajanon.products.crowds import earlier_copies
from trajanon.products.od.assignment import assign
from trajanon.products.od.moves import NONE
from trajanon.products.population import Material, Population

SHARE = 0.952
"""Of each slot's trips. The last few would need areas so large that they tell next to nothing."""
COLUMNS = ("from_area", "to_area")
STAGE = "Joining cells to areas"


class _Rest(NamedTuple):
    """The trips of a pair with too few people, and those beyond Weight."""

    part: Ints
    trip: Ints
    slot: Ints
    person: Ints
    ends: Ints
    is_beyond: Flags
    sums: Ints
    """For each slot: all its trips, those that touch a cell, and those that are placed already."""


def pairs_of_cells(material: Material) -> Iterator[Tally]:
    trips, ends = material.sequences.ends()
    yield Tally(trips, ends.astype(np.int64) @ [len(material.sequences.labels) + 1, 1])


def place(population: Population) -> Population:
    """With the areas listed in each part."""
    tree, k, most = cast(AreaTree, population.tree), population.k, population.max_repeats
    limits = count(population, pairs_of_cells).map(_limits, k, most)
    numbers = range(len(population.parts))
    rest = population.parts.map(_rest_of, each=numbers, beside=limits).reduced(_joined)
    placed = rest.map(_place_rest, tree, k, most or np.iinfo(np.int32).max).keep(len, STAGE)[0]
    return population.with_parts(
        population.parts.map(_listing, tree.labels, each=numbers, beside=placed)
    )


def _limits(counts: Counts, k: int, max_repeats: int | None) -> tuple[Ints, Ints]:
    """The pairs, and how many trips of one person count in each."""
    return counts.keys, counts.most_that_count(k, max_repeats) * (counts.people >= k)


def _rest_of(material: Material, limits: tuple[Ints, Ints], number: int) -> _Rest:
    (tally,), ends = pairs_of_cells(material), material.sequences.ends()[1]
    pair, person = np.searchsorted(limits[0], tally.keys(material)), material.person[tally.trip]
    is_left = earlier_copies(pair, person) >= limits[1][pair]
    trip, slot = tally.trip[is_left], material.slots.of_trip
    of_slots = slot, slot[tally.trip], slot[tally.trip[~is_left]]
    return _Rest(
        np.full(len(trip), number, np.int32), trip.astype(np.int32), slot[trip],
        person[is_left] + material.first_person, ends[is_left], limits[1][pair[is_left]] > 0,
        np.array([np.bincount(each, minlength=len(material.slots.names)) for each in of_slots]),
    )  # fmt: skip


def _joined(parts: list[_Rest]) -> _Rest:
    *columns, sums = zip(*parts, strict=True)
    return _Rest._make([*map(np.concatenate, columns), np.sum(sums, axis=0)])


def _place_rest(rest: _Rest, tree: AreaTree, k: int, most: int) -> tuple[Ints, Ints, Ints]:
    areas, (trips, in_cells, placed) = np.full_like(rest.ends, NONE), rest.sums

    def of_slot(own: tuple[int, Ints]) -> None:
        slot, at = own
        due, share = math.ceil(trips[slot] * SHARE) - placed[slot], in_cells[slot] / in_cells.sum()
        ends, person = rest.ends[at], rest.person[at]
        areas[at] = assign(ends, person, tree, k, most, int(due), share**0.5, rest.is_beyond[at])

    in_threads(of_slot, rows_by_value(rest.slot), STAGE)
    return rest.part, rest.trip, areas


def _listing(
    material: Material, placed: tuple[Ints, Ints, Ints], number: int, labels: pa.Array
) -> Material:
    (part, trip, areas), (trips, ends) = placed, material.sequences.ends()
    own = slice(*np.searchsorted(part, [number, number + 1]))
    listed = np.full((len(material.sequences), 2), NONE, np.int32)
    listed[trips], listed[trip[own]] = ends, areas[own]
    columns = {name: Ids(each, labels) for name, each in zip(COLUMNS, listed.T, strict=True)}
    return replace(material, listed={**material.listed, **columns})


def areas_in(material: Material) -> tuple[Ints, Ints]:
    """The trips that have areas, and those."""
    areas = np.column_stack([material.listed[name].codes for name in COLUMNS])
    trips = np.flatnonzero(areas[:, 0] != NONE)
    return trips, areas[trips]


def sums_of_blur(material: Material, centres: Floats, outside: int) -> Ints:
    """The trips, the placed ones, their ends in a cell, and the millimetres from the seeds of
    those cells to the means of the seeds of their areas."""
    (placed, areas), (trips, ends) = areas_in(material), material.sequences.ends()
    ends = ends[np.searchsorted(trips, placed)]
    is_coarser = ends != areas
    apart = np.linalg.norm(centres[ends[is_coarser]] - centres[areas[is_coarser]], axis=1)
    millimetres = np.rint(apart * 1e3).astype(np.int64).sum()
    return np.array([len(material.sequences), len(placed), (ends != outside).sum(), millimetres])
