"""links.csv: every move from a cell to the next, with its speed."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from trajanon.core.kernels import Ints
from trajanon.core.ragged import owners_of
from trajanon.products.counting import Tally
from trajanon.products.population import Material, Population
from trajanon.products.table import SPEED, Table, spelled_pairs
from trajanon.trips.speeds import UNKNOWN


class Links(Table):
    name = "links"
    title = "Which links are busy, and how fast?"
    columns = places = cell_ids = ("from_cell", "to_cell")
    counted = "the moves"
    known = "a move from one place to the next"
    in_short = "moves from each place to the next"
    figures = (SPEED,)
    about = (
        "Every move from a cell to the next that k people made. The speed is along the track, "
        "from the middle of the way through one cell to that of the next, stops included."
    )
    needs_paths = True

    def tallies(self, material: Material) -> Iterator[Tally]:
        trips = material.sequences
        cells, at = trips.cells.values, np.flatnonzero(trips.cells.has_successor())
        row = cells[at].astype(np.int64) * len(trips.labels) + cells[at + 1]
        speeds = np.full(len(at), UNKNOWN) if trips.speeds is None else trips.speeds[at]
        yield Tally(owners_of(trips.cells.offsets)[at], row, {SPEED: speeds})

    def spelled(self, rows: Ints, population: Population) -> list[pa.Array]:
        return spelled_pairs(rows, population.outline.labels)
