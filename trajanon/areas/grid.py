"""Squares as cells, and following trips through them."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely

from trajanon.areas.cell_map import CellMap
from trajanon.core.earth import OFF_THE_PLANE, Geometries, Projection
from trajanon.core.errors import NoCellsError
from trajanon.core.kernels import Flags, Floats, Ints, kernel, kernel_part
from trajanon.core.ragged import Ragged, changes_in, people_per

# A line through a corner touches squares that it does not enter.
_GRAZE = 1e-9
_BLOCKS = (1, 2, 4, 8)
_NEARLY_ALL = 0.99


def square_ids(squares: Ints) -> Ints:
    """An id for each (column, row). It depends on that position only, not on the other squares."""
    east, north = np.where(squares < 0, -2 * squares - 1, 2 * squares).T
    ids: Ints = np.where(east >= north, east * east + east + north, north * north + east)
    return ids


def visited_blocks(squares: Ints, visits: Ragged, person: Ints) -> Ints:
    """For blocks of each size: the side, column, row, people and ends of trips of each."""
    ends, visitor, found = np.concatenate(visits.ends(1)), np.repeat(person, visits.lengths), []
    for side in _BLOCKS:
        blocks, block = np.unique(squares // side, axis=0, return_inverse=True)
        people = people_per(block[visits.values], visitor, len(blocks))
        at_ends = np.bincount(block[ends], minlength=len(blocks))
        found.append(np.column_stack([np.full(len(blocks), side), blocks, people, at_ends]))
    return np.concatenate(found)


def added_up_blocks(parts: list[Ints]) -> Ints:
    rows = np.concatenate(parts)
    blocks, block = np.unique(rows[:, :3], axis=0, return_inverse=True)
    sums = (np.bincount(block, each).astype(np.int64) for each in rows[:, 3:].T)
    return np.column_stack([blocks, *sums])


def squares_of_blocks(visited: Ints, k: int) -> tuple[Ints, int]:
    """The squares of the blocks that k people visit, and a block's side. The blocks are the
    smallest with which nearly all ends of trips have a square."""
    for side in _BLOCKS:
        own = visited[visited[:, 0] == side]
        is_public, ends = own[:, 3] >= k, own[:, 4]
        if ends[is_public].sum() >= _NEARLY_ALL * ends.sum():
            break
    if not is_public.any():
        raise NoCellsError("No part of the grid has k people. Raise `grid`, or lower k.")
    squares = (own[is_public, None, 1:3] * side + np.argwhere(np.ones((side, side)))).reshape(-1, 2)
    return squares[np.argsort(square_ids(squares))], side


@dataclass(frozen=True, eq=False)
class GridMap(CellMap):
    """A set of grid squares, sorted by id. The grid has a corner at the projection's origin."""

    projection: Projection
    side: float
    squares: Ints
    block: int | None = None
    """If set, they are whole blocks of this many a side that k people visited, and all public."""

    def __len__(self) -> int:
        return len(self.squares)

    def ids(self) -> Ints:
        return square_ids(self.squares)

    def kind(self) -> str:
        return "grid"

    def published(self, used: Ints) -> tuple[CellMap, Ints]:
        """Keep only the used squares, because any other may have been visited by one person."""
        if self.block is not None:
            return self, used
        return replace(self, squares=self.squares[used]), np.arange(len(used))

    def settings(self) -> dict[str, Any]:
        return {"grid": self.side} | ({"fitted_blocks": self.block} if self.block else {})

    def walk(
        self, lon: Floats, lat: Floats, offsets: Ints, interpolate: bool
    ) -> tuple[Ints, Floats, Ints, int]:
        """As `walk_grid`, but through these squares alone, and giving their indices."""
        xy, ids = self.projection.to_metres(lon, lat), self.ids()

        def find(squares: Ints) -> tuple[Ints, Flags]:
            at = np.minimum(np.searchsorted(ids, wanted := square_ids(squares)), len(ids) - 1)
            return at, ids[at] == wanted

        squares, progress, lengths, _ = walk_grid(xy, offsets, self.side, interpolate)
        (cell, is_known), trip = find(squares), np.repeat(np.arange(len(lengths)), lengths)
        at = np.flatnonzero(is_known)
        at = at[changes_in(cell[at]) | changes_in(trip[at])]
        inside = find(np.floor(xy[xy[:, 0] < OFF_THE_PLANE / 2] / self.side).astype(np.int64))[1]
        return cell[at], progress[at], np.bincount(trip[at], minlength=len(lengths)), inside.sum()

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


def walk_grid(
    xy: Floats, offsets: Ints, side: float, interpolate: bool
) -> tuple[Ints, Floats, Ints, int]:
    """Follow trips through the grid.

    Returns the (column, row) of each square visited, the fix index (possibly fractional) at which
    it is entered, the number of squares of each trip, and the number of fixes that lie in a square.
    """
    on_plane = xy[:, 0] < OFF_THE_PLANE / 2
    squares, progress, lengths = _walk(xy / side, on_plane, offsets, interpolate)
    return squares.reshape(-1, 2), progress, lengths, int(on_plane.sum())


@kernel
def _walk(
    xy: Floats, on_plane: Ints, offsets: Ints, interpolate: bool
) -> tuple[Ints, Floats, Ints]:
    squares, progress = [0][:0], [0.0][:0]
    lengths = np.zeros(len(offsets) - 1, np.int64)
    for trip in range(len(offsets) - 1):
        before = len(progress)
        for fix in range(offsets[trip], offsets[trip + 1]):
            if not on_plane[fix]:
                continue
            is_joined = interpolate and fix > offsets[trip] and on_plane[fix - 1]
            previous = fix - 1 if is_joined else fix
            x, y = xy[previous, 0], xy[previous, 1]
            column, row, enter = math.floor(x), math.floor(y), 0.0
            last_column, last_row = math.floor(xy[fix, 0]), math.floor(xy[fix, 1])
            while True:
                across = _leaves_at(x, xy[fix, 0], column, last_column)
                up = _leaves_at(y, xy[fix, 1], row, last_row)
                leave = min(across, up)
                is_new = len(progress) == before or squares[-2] != column or squares[-1] != row
                if is_new and leave - enter > _GRAZE:
                    squares.append(column)
                    squares.append(row)
                    progress.append(previous + min(enter, 1.0))
                if leave == math.inf:
                    break
                if across <= up:
                    column += 1 if last_column > column else -1
                else:
                    row += 1 if last_row > row else -1
                enter = leave
        lengths[trip] = len(progress) - before
    return np.array(squares), np.array(progress), lengths


@kernel_part
def _leaves_at(start: float, end: float, step: int, last_step: int) -> float:
    if step == last_step:
        return math.inf
    return (step + (last_step > step) - start) / (end - start)
