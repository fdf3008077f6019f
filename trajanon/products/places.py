"""places.csv: the trips that start and end in each cell."""

from collections.abc import Iterator

import pyarrow as pa

from trajanon.areas.cell_map import OUTSIDE
from trajanon.core.kernels import Ints
from trajanon.products.counting import Tally
from trajanon.products.population import Material, Population
from trajanon.products.table import Table


class Places(Table):
    name = "places"
    title = "Where do trips begin and end?"
    columns = ("cell", "kind")
    places = ("cell",)
    counted = "the ends of the trips that touch a cell"
    known = "where it began or ended"
    in_short = "trips that begin and end in each place"
    about = (
        'The trips that start or end in a cell, or "outside" all cells. These are totals of all '
        "trips that touch a cell, and not sums of the published pairs."
    )

    def tallies(self, material: Material) -> Iterator[Tally]:
        trips, ends = material.sequences.ends()
        yield Tally(trips, 2 * ends[:, 1])
        yield Tally(trips, 2 * ends[:, 0] + 1)

    def spelled(self, rows: Ints, population: Population) -> list[pa.Array]:
        labels = population.outline.labels
        cells = pa.concat_arrays([labels, pa.array([OUTSIDE], labels.type)])
        return [cells.take(rows // 2), pa.array(["end", "start"]).take(rows % 2)]
