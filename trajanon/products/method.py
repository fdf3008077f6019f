"""What the five methods share. Each publishes trips as records: sequences of cells."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from trajanon.core import parameters as p
from trajanon.core.kernels import Ints
from trajanon.products.product import CellProduct, Entries, SlottedTrips
from trajanon.products.records import Records


@dataclass(frozen=True)
class Method(CellProduct):
    """The product in trajectories.csv. The map, the atlas and the attacks are made from it."""

    min_trip_share: float = p.MIN_TRIP_SHARE.default
    min_cells: int = p.MIN_CELLS.default
    allow_small_counts: bool = p.ALLOW_SMALL_COUNTS.default

    columns = ("cells",)
    file = "trajectories.csv"
    is_rounded: ClassVar[bool] = True
    """A table that counts all trips must be, or a difference would show who was withheld."""
    joins_ends: ClassVar[bool] = False
    """Whether a record is a trip's origin and destination, and says nothing of the way."""
    may_skip_cells: ClassVar[bool] = False
    counts_kept_trips: ClassVar[bool] = False
    """Whether a trip is one record with an exact count, so that anyone can add up those kept."""
    counts_what: ClassVar[str | None] = None
    """The key of the atlas's sentence on the counts of its routes. None if they are only pairs."""
    known: ClassVar[str] = ""
    """If its records are pairs: what an attacker must know of a trip to look it up."""
    in_short: ClassVar[str] = "routes that many share, as rows of places"
    """What it publishes, for whoever signs."""
    keeping_more: ClassVar[tuple[str, ...]] = ()
    """The methods that keep more, in shorter records: the nearest first."""

    @abstractmethod
    def records(self, trips: SlottedTrips, moving: Ints) -> Records:
        """Of the trips that have two cells or more. They need not be in order."""

    @abstractmethod
    def what_is_shared(self) -> str:
        """It completes "No k people ...", for when nothing can be published."""

    @property
    def has_own_crowds(self) -> bool:
        """Whether its entries keep a weaker form of Crowd, which then replaces the usual one."""
        return False

    def stated_settings(self) -> dict[str, Any]:
        return {"allow_small_counts": self.has_own_crowds}

    def remedies(self) -> list[str]:
        """Changes of its own settings that would keep more."""
        return []

    @property
    def counted(self) -> str:
        """What a flow counts, and what the share that is kept is a share of."""
        return "trips" if self.joins_ends else "moves"

    def entries(self, trips: SlottedTrips) -> Entries:
        cells = trips.sequences.cells
        staying = np.flatnonzero(cells.lengths == 1)
        moving = self.records(trips, np.flatnonzero(cells.lengths >= 2))
        singles = self.single_cells(Records(cells.take(staying), staying), moving, trips)
        return Entries(Records.merge([singles, moving]), trips.sequences.labels)

    def single_cells(self, singles: Records, others: Records, trips: SlottedTrips) -> Records:
        """A trip within one cell is a record as it is."""
        return singles

    def file_description(self) -> str:
        return (
            'a row for each distinct record. slot is its time slot or group, or "all"; cells is '
            "the cells in order, separated by spaces; count is how often it is published."
        )
