"""The tables that trajanon.noise publishes. Every possible row gets a count, and then noise."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from trajanon.areas.cell_map import OUTSIDE
from trajanon.areas.zones.zone_map import ZoneMap
from trajanon.core.errors import InputError
from trajanon.core.kernels import Ints
from trajanon.core.ragged import Ragged, owners_of
from trajanon.products.pairs import ends_of, moves_of
from trajanon.products.product import CellProduct, Entries, SlottedTrips
from trajanon.products.records import Records

_MOST_ROWS = 5_000_000


class NoisyCounts(CellProduct):
    columns: ClassVar[tuple[str, ...]] = ("from_cell", "to_cell")
    without_paths = "trajanon dp od"
    counts_a_trip_once: ClassVar[bool] = False
    view: ClassVar[str]
    """The kind of table that the atlas shows it as."""

    @abstractmethod
    def possible_rows(self, zones: ZoneMap) -> Ints:
        """Sorted rows of cells. They follow from the zones alone, and never from the trips."""


class NoisyFlows(NoisyCounts):
    name, view = "flows", "links"
    about = "Moves from cell to cell"

    def entries(self, trips: SlottedTrips) -> Entries:
        return Entries(moves_of(trips.sequences.cells), trips.sequences.labels)

    def possible_rows(self, zones: ZoneMap) -> Ints:
        if not len(pairs := zones.neighbours()):
            raise InputError("No two zones touch, so there is no flow. Use trajanon dp od.")
        return pairs


class NoisyEnds(NoisyCounts):
    name = view = "od"
    about = "Trips from origin to destination"
    has_outside, needs_paths, counts_a_trip_once = True, False, True

    def entries(self, trips: SlottedTrips) -> Entries:
        return Entries(ends_of(trips.sequences.cells, 1), trips.sequences.labels)

    def possible_rows(self, zones: ZoneMap) -> Ints:
        require_few_rows(len(zones) ** 2)
        if OUTSIDE in zones.codes.to_pylist():
            raise InputError(
                f'A zone has the code "{OUTSIDE}", which stands for all that lies in no zone. '
                "Give it another."
            )
        return np.argwhere(np.ones([len(zones) + 1] * 2))


class NoisyVisits(NoisyCounts):
    name = view = "visits"
    about = "Visits to a cell"
    columns = ("cell",)

    def entries(self, trips: SlottedTrips) -> Entries:
        cells = trips.sequences.cells
        each = Ragged(cells.values, np.arange(len(cells.values) + 1))
        return Entries(Records(each, owners_of(cells.offsets)), trips.sequences.labels)

    def possible_rows(self, zones: ZoneMap) -> Ints:
        return np.arange(len(zones))[:, None]


def require_few_rows(rows: int) -> None:
    if rows > _MOST_ROWS:
        raise InputError(f"There are over {_MOST_ROWS:,} counts. Use fewer cells or slots.")
