"""places.csv: the two ends of the audit's trips."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.verification.products.rules import Entries, Public, TableRules


class PlaceRules(TableRules):
    name = "places"
    columns = ("cell", "kind")
    places = 1

    def entries(self, trips: pa.Table, public: Public) -> Iterator[Entries]:
        for column, kind in (("from_cell", "start"), ("to_cell", "end")):
            cells = trips[column].combine_chunks()
            trip = np.flatnonzero(pc.not_equal(cells, ""))
            yield Entries(trip, (cells.take(trip), pa.repeat(kind, len(trip))))
