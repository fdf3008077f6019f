"""A product that no release has: the trips by how many cells they visit."""

import numpy as np

from trajanon.products.product import Entries, Product


class Lengths(Product):
    name = "lengths"
    columns = ("size", "cells")
    about = "The trips by the number of cells that they visit. Over 4 is long."

    def entries(self, trips):
        lengths = trips.sequences.cells.lengths
        trip = np.flatnonzero(lengths)
        return Entries.of(trip, np.where(lengths[trip] > 4, "long", "short"), lengths[trip])
