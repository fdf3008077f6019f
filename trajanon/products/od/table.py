"""od.csv: each trip once, between two areas that are as fine as k people allow."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np
import pyarrow as pa

from trajanon.areas.tree import AreaTree
from trajanon.core.ids import Ids, in_natural_order
from trajanon.core.kernels import Ints
from trajanon.products.counting import Tally
from trajanon.products.od import placing
from trajanon.products.population import Material, Population
from trajanon.products.table import KM, MINUTES, Table, spelled_pairs
from trajanon.trips.speeds import UNKNOWN


@dataclass(frozen=True)
class OriginsAndDestinations(Table):
    has_durations: bool = True
    in_order: Ids | None = field(default=None, compare=False)
    """The areas, numbered as the file sorts them."""

    name = "od"
    title = "Between which areas do trips go?"
    columns = places = placing.COLUMNS
    counted = "the trips"
    known = "where it began and where it ended"
    in_short = "trips between areas"
    figures = (MINUTES, KM)
    is_slow = True
    about = (
        "The trips between two areas of areas.csv that no finer row holds. Each trip is counted "
        "once, so the rows within two larger areas can be added up. Such a sum lacks the trips in "
        "rows that reach beyond those areas. The rarest trips are in no row, and "
        "neither are those that touch no cell."
    )

    def obstacle(self, population: Population) -> str | None:
        return "ready sequences have no places to join" if population.tree is None else None

    def fitted_to(self, population: Population) -> Table:
        labels = cast(AreaTree, population.tree).labels
        in_order = in_natural_order(Ids(np.arange(len(labels)), labels))
        return replace(self, has_durations=population.has_durations, in_order=in_order)

    def stated_settings(self) -> dict[str, Any]:
        return {} if self.has_durations else {"no_durations": True}

    def prepared(self, population: Population) -> tuple[Population, Mapping[str, Any]]:
        population, tree = placing.place(population), cast(AreaTree, population.tree)
        sums = population.total(placing.sums_of_blur, tree.centres, tree.outside)
        trips, placed, ends, millimetres = sums.tolist()
        return population, {"trips_kept": placed / trips, "blur": millimetres / 1e3 / max(ends, 1)}

    def unjoined(self, material: Material) -> Iterator[Tally]:
        return placing.pairs_of_cells(material)

    def tallies(self, material: Material) -> Iterator[Tally]:
        (trips, areas), codes = placing.areas_in(material), cast(Ids, self.in_order).codes
        seconds = material.seconds()[trips] if self.has_durations else np.full(len(trips), UNKNOWN)
        figures = {MINUTES: seconds, KM: material.metres()[trips]}
        yield Tally(trips, codes[areas] @ [len(codes), 1], figures)

    def spelled(self, rows: Ints, population: Population) -> list[pa.Array]:
        return spelled_pairs(rows, cast(Ids, self.in_order).names)
