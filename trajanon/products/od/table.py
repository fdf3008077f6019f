"""od.csv: each trip once, between two areas that are as fine as k people allow."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from trajanon.areas.tree import AreaTree
from trajanon.core.ids import Ids, in_natural_order
from trajanon.core.kernels import Ints, in_threads
from trajanon.core.ragged import rows_by_value
from trajanon.products.od.assignment import assign
from trajanon.products.od.moves import NONE
from trajanon.products.table import KM, MINUTES, Material, Table, Tally, rows_of_pairs

SHARE = 0.952
"""Of each slot's trips. The last few would need areas so large that they tell next to nothing."""


@dataclass(frozen=True)
class OriginsAndDestinations(Table):
    has_durations: bool = True

    name = "od"
    title = "Between which areas do trips go?"
    columns = places = ("from_area", "to_area")
    counted = "the trips"
    known = "where it began and where it ended"
    in_short = "trips between areas"
    figures = (MINUTES, KM)
    about = (
        "The trips between two areas of areas.csv that no finer row holds. Each trip is counted "
        "once, so the rows within two larger areas can be added up. Such a sum lacks the trips in "
        "rows that reach beyond those areas. The rarest trips are in no row, and "
        "neither are those that touch no cell."
    )

    def obstacle(self, material: Material) -> str | None:
        return "ready sequences have no places to join" if material.tree is None else None

    def fitted_to(self, material: Material) -> Table:
        return replace(self, has_durations=material.has_durations)

    def stated_settings(self) -> dict[str, Any]:
        return {} if self.has_durations else {"no_durations": True}

    def unjoined(self, material: Material) -> Iterator[tuple[Ints, Ints]]:
        trips, ends = material.sequences.ends()
        yield trips, ends.astype(np.int64) @ [len(material.sequences.labels) + 1, 1]

    def tallies(self, material: Material) -> Iterator[Tally]:
        tree, (trips, ends) = cast(AreaTree, material.tree), material.sequences.ends()
        areas, everyone = np.full_like(ends, NONE), len(material.sequences)
        slot, most = material.slots.of_trip, material.max_repeats or np.iinfo(np.int32).max
        due = np.bincount(slot) * SHARE

        def assign_slot(own: tuple[int, Ints]) -> None:
            number, at = own
            person, share = material.person[trips[at]], len(at) / len(trips)
            areas[at] = assign(
                ends[at], person, tree, material.k, most, math.ceil(due[number]), share**0.5
            )

        in_threads(assign_slot, rows_by_value(slot[trips]), "Joining cells to areas")
        is_placed = areas[:, 0] != NONE
        trips, ends, areas = trips[is_placed], ends[is_placed], areas[is_placed]
        in_order = in_natural_order(Ids(np.arange(len(tree)), tree.labels))
        origin, target = in_order.codes[areas].T
        row, rows = rows_of_pairs(origin, target, in_order.names, self.columns)
        listed = np.full((2, everyone), NONE, np.int32)
        listed[:, trips] = areas.T
        yield Tally(
            trips, row, rows,
            {MINUTES: material.seconds()[trips], KM: material.metres()[trips]},
            {name: Ids(own, tree.labels) for name, own in zip(self.columns, listed, strict=True)},
            {"trips_kept": len(trips) / everyone, "blur": blur_of(ends, areas, tree)},
        )  # fmt: skip


def blur_of(ends: Ints, areas: Ints, tree: AreaTree) -> float:
    """The mean metres from the seed of an end's cell to the mean of the seeds of its area."""
    centres, is_coarser = tree.centres, ends != areas
    apart = np.linalg.norm(centres[ends[is_coarser]] - centres[areas[is_coarser]], axis=1)
    return float(apart.sum() / max(np.count_nonzero(ends != tree.outside), 1))
