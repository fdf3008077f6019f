"""places.csv: the trips that start and end in each cell."""

from collections.abc import Iterator

import pyarrow as pa

from trajanon.areas.cell_map import OUTSIDE
from trajanon.products.table import Material, Table, Tally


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
        (trips, ends), labels = material.sequences.ends(), material.sequences.labels
        cells = pa.concat_arrays([labels, pa.array([OUTSIDE], labels.type)])
        for kind, cell in (("end", ends[:, 1]), ("start", ends[:, 0])):
            yield Tally(trips, cell, pa.table([cells, pa.repeat(kind, len(cells))], self.columns))
