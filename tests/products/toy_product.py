"""A table that no release has: the trips by how many cells they visit."""

import numpy as np
import pyarrow as pa

from trajanon.products.counting import Tally
from trajanon.products.table import Table


class Lengths(Table):
    name = "lengths"
    title = "How many cells do trips visit?"
    columns = ("size",)
    about = "The trips by the number of cells that they visit. Over 4 is long."

    def tallies(self, material):
        lengths = material.sequences.cells.lengths
        trip = np.flatnonzero(lengths)
        yield Tally(trip, (lengths[trip] <= 4).astype(int))

    def spelled(self, rows, population):
        return [pa.array(["long", "short"]).take(rows)]
