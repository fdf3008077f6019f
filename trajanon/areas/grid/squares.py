"""Squares as cells."""

from dataclasses import dataclass, replace

import numpy as np
import shapely

from trajanon.areas.cell_map import CellMap
from trajanon.core.earth import Geometries, Projection
from trajanon.core.kernels import Flags, Floats, Ints


def square_ids(squares: Ints) -> Ints:
    """A number for each (column, row) that tells its position, and nothing of other squares."""
    east, north = np.where(squares < 0, -2 * squares - 1, 2 * squares).T
    ids: Ints = np.where(east >= north, east * east + east + north, north * north + east)
    return ids


@dataclass(frozen=True, eq=False)
class GridMap(CellMap):
    """Some squares of the grid that has a corner at the projection's origin, in order of id."""

    projection: Projection
    side: float
    squares: Ints

    def __len__(self) -> int:
        return len(self.squares)

    def ids(self) -> Ints:
        return square_ids(self.squares)

    def kind(self) -> str:
        return "grid"

    def published(self, used: Ints) -> tuple[CellMap, Ints]:
        """A square that no record uses may be one person's alone."""
        return replace(self, squares=self.squares[used]), np.arange(len(used))

    def plane(self) -> Projection:
        return self.projection

    def seeds_in_metres(self) -> Floats:
        return (self.squares + 0.5) * self.side

    def outlines(self) -> Geometries:
        corners = np.hstack([self.squares, self.squares + 1]) * self.side
        return self.projection.shapes_to_degrees(shapely.box(*corners.T))

    def touch(self, cells: Ints, others: Ints) -> Flags:
        touch: Flags = (np.abs(self.squares[cells] - self.squares[others]) <= 1).all(axis=1)
        return touch
