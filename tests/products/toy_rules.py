"""What the verifier knows of the toy table."""

import numpy as np
import pyarrow as pa

from trajanon.verification.products.rules import Entries, TableRules


class LengthRules(TableRules):
    name = "lengths"
    columns = ("size",)

    def entries(self, trips, public):
        cells = np.array([len(route.split()) for route in trips["original"].to_pylist()])
        trip = np.flatnonzero(cells)
        yield Entries(trip, [pa.array(np.where(cells[trip] > 4, "long", "short"))])
