"""Trips as sequences of cells."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

from trajanon.model.fixes import Intake
from trajanon.model.frames import geodataframe
from trajanon.model.ragged import Ragged
from trajanon.model.tessellation import Tessellation
from trajanon.model.trips import TripIndex

if TYPE_CHECKING:
    import geopandas as gpd


@dataclass(frozen=True, eq=False, repr=False)
class CellSequences:
    """The cells that each trip visits, before anonymization. This is personal data."""

    index: TripIndex
    cells: Ragged
    labels: pa.Array
    tessellation: Tessellation | None
    intake: Intake
    fixes: int | None = None
    fixes_in_cells: int | None = None

    def __len__(self) -> int:
        return len(self.index)

    def __repr__(self) -> str:
        trips, cells = len(self), len(self.labels)
        return f"<CellSequences: {trips:,} trips of {self.people:,} people, {cells:,} cells>"

    @property
    def people(self) -> int:
        """How many people have a trip."""
        return self.index.count_people()

    def to_geodataframe(self) -> "gpd.GeoDataFrame":
        """A line through the seeds for each trip, with `user_id`, `trip_id`, `start`, `end` and
        `cells`. Ready sequences have no map, so they give a plain DataFrame."""
        columns = {**self.index.columns(), "cells": self.cells.as_text(self.labels).to_pandas()}
        fitted = self.tessellation
        return geodataframe(columns, None if fitted is None else fitted.cell_map.lines(self.cells))
