"""Trips as sequences of cells."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from geopandas import GeoDataFrame as GeoDataFrame

from trajanon.areas.cell_map import OUTSIDE, CellMap
from trajanon.areas.voronoi.tessellation import Tessellation
from trajanon.core.errors import InputError
from trajanon.core.frames import geodataframe, trajectory_collection
from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.core.ragged import Ragged, offsets_of
from trajanon.io.fixes import InputLog
from trajanon.trips.index import TripIndex


@dataclass(frozen=True, eq=False, repr=False)
class CellSequences:
    """The cells that each trip visits, before anonymization. This is personal data."""

    index: TripIndex
    cells: Ragged
    labels: pa.Array
    log: InputLog
    cell_map: CellMap | None = None
    tessellation: Tessellation | None = None
    """What the map's seeds stand on, if they were fitted."""
    fixes: int | None = None
    fixes_in_cells: int | None = None
    entered: Ints | None = None
    """For each visit, the instant at which the trip entered the cell."""
    ends_outside: Flags | None = None
    """For each trip that visits a cell: whether its first fix lies in none, and its last."""
    displacement: Floats | None = None
    """For evenly spread fixes that lie in a cell, the metres to its seed."""
    has_paths: bool = True
    metres: Floats | None = None
    """The length of each trip, or NaN."""
    speeds: Ints | None = None
    """For each visit, the tenths of km/h on to the next cell, or -1."""

    def __len__(self) -> int:
        return len(self.index)

    def __repr__(self) -> str:
        trips, cells = len(self), len(self.labels)
        return f"<CellSequences: {trips:,} trips of {self.people:,} people, {cells:,} cells>"

    @property
    def people(self) -> int:
        """How many people have a trip."""
        return self.index.count_people()

    def between(self, rows: slice) -> "CellSequences":
        outside = None if self.ends_outside is None else self.ends_outside[rows]
        index, cells = self.index.take(rows), self.cells.between(rows)
        visits = slice(*self.cells.offsets[[rows.start, rows.stop]])
        return replace(
            self, index=index, cells=cells, ends_outside=outside, entered=None,
            metres=None if self.metres is None else self.metres[rows],
            speeds=None if self.speeds is None else self.speeds[visits],
        )  # fmt: skip

    def with_outside(self) -> "CellSequences":
        """With one more cell, in which the trips begin or end that do so in no other."""
        if self.ends_outside is None:
            return self
        cells = self.cells
        if self.ends_outside.any():
            cells = cells.enclosed(len(self.labels), self.ends_outside)
        labels = pa.concat_arrays([self.labels, pa.array([OUTSIDE], self.labels.type)])
        return replace(
            self, cells=cells, labels=labels, ends_outside=None, entered=None, speeds=None
        )

    def ends(self) -> tuple[Ints, Ints]:
        """The trips that visit a cell, and the two cells of their first and last fix.

        Outside comes after the last cell.
        """
        trips, ends = np.flatnonzero(self.cells.lengths), np.column_stack(self.cells.ends(1))
        if self.ends_outside is not None:
            ends[self.ends_outside[trips]] = len(self.labels)
        return trips, ends

    def end_labels(self) -> list[pa.Array]:
        """The same as text, for all trips. It is empty if the trip visits no cell."""
        labels = pa.concat_arrays([self.labels, pa.array([OUTSIDE, ""], self.labels.type)])
        (trips, cells), ends = self.ends(), np.full((len(self), 2), len(self.labels) + 1)
        ends[trips] = cells
        return [labels.take(end) for end in ends.T]

    def to_geodataframe(self) -> GeoDataFrame:
        """A line through the seeds for each trip, with `user_id`, `trip_id`, `start`, `end` and
        `cells`. Ready sequences have no map, so they give a plain DataFrame."""
        columns = {**self.index.columns(), "cells": self.cells.as_text(self.labels).to_pandas()}
        lines = None if self.cell_map is None else self.cell_map.lines(self.cells)
        return geodataframe(columns, lines)

    def to_trajectory_collection(self) -> Any:
        """A MovingPandas TrajectoryCollection of the trips that are in a cell.

        A trajectory is at each cell's seed at the time that the trip entered the cell, and at the
        last seed again when the trip ends. Times are in UTC where the offsets are known.
        """
        if self.cell_map is None or self.entered is None:
            raise InputError("Ready sequences have no places or times. Use to_geodataframe.")
        trips = np.flatnonzero(self.cells.lengths)
        ends = self.cells.offsets[1:][trips]
        cells = np.insert(self.cells.values, ends, self.cells.values[ends - 1])
        instant = np.insert(
            self.entered, ends, self.index.end.or_else(self.index.start).instant[trips]
        )
        lon, lat = self.cell_map.seeds_in_degrees()[cells].T
        offsets = offsets_of(self.cells.lengths[trips] + 1)
        ids = self.index.ids().iloc[trips]
        return trajectory_collection(
            ids, offsets, lon, lat, instant, cell_id=self.cell_map.ids()[cells]
        )
