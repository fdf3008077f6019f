"""Following trips through fitted cells.

A trip is followed through the Voronoi diagram, from each region to the neighbour whose edge it
crosses. That finds every cell on the way exactly, and costs a few comparisons per fix.
"""

from collections.abc import Callable

import numpy as np
import scipy

from trajanon.areas.voronoi.tessellation import REACH, VoronoiMap
from trajanon.core.kernels import Floats, Ints, lean_kernel, lean_part

# A line through a corner of the diagram touches cells that it does not enter.
_GRAZE = 1e-9
_SURELY = 0.999


def voronoi_walker(cell_map: VoronoiMap) -> Callable[..., tuple[Ints, Floats, Ints, int]]:
    seeds = cell_map.enclosed_seeds()
    # Qhull is more exact near zero.
    bounds, neighbours = scipy.spatial.Delaunay(
        seeds - seeds.mean(axis=0).round()
    ).vertex_neighbor_vertices
    tree = scipy.spatial.KDTree(seeds)
    inner = np.minimum(tree.query(seeds, 2)[0][:, 1] / 2, REACH) ** 2 * _SURELY

    def walk(
        lon: Floats, lat: Floats, offsets: Ints, interpolate: bool
    ) -> tuple[Ints, Floats, Ints, int]:
        xy = cell_map.lattice.locate(lon, lat)
        first = tree.query(xy[offsets[:-1]])[1]
        lengths, room = np.zeros(len(first), np.int64), len(xy)
        while True:
            cells, progress = np.empty(room, np.int32), np.empty(room)
            visits, inside = _walk(
                xy, offsets, first, seeds, inner, bounds, neighbours, len(cell_map), interpolate,
                cells, progress, lengths,
            )  # fmt: skip
            if visits <= room:
                return cells[:visits].copy(), progress[:visits].copy(), lengths, inside
            room = visits

    return walk


@lean_part
def _comes_within_reach(
    x: float, y: float, dx: float, dy: float, enter: float, leave: float
) -> bool:
    """Whether `(x, y) + t * (dx, dy)` is within `REACH` of (0, 0) for a t in [enter, leave]."""
    t = min(max(-(x * dx + y * dy) / (dx * dx + dy * dy), enter), leave)
    return (x + t * dx) ** 2 + (y + t * dy) ** 2 <= REACH * REACH


@lean_part
def _apart(xy: Floats, fix: int, seeds: Floats, region: int) -> float:
    east, north = seeds[region, 0] - xy[fix, 0], seeds[region, 1] - xy[fix, 1]
    square: float = east * east + north * north
    return square


@lean_part
def _visit(cells: Ints, progress: Floats, visits: int, cell: int, entered: float) -> int:
    if visits < len(cells):
        cells[visits], progress[visits] = cell, entered
    return visits + 1


@lean_kernel
def _walk(
    xy: Floats,
    offsets: Ints,
    first_region: Ints,
    seeds: Floats,
    inner: Floats,
    neighbour_offsets: Ints,
    neighbours: Ints,
    cell_count: int,
    interpolate: bool,
    cells: Ints,
    progress: Floats,
    lengths: Ints,
) -> tuple[int, int]:
    """List the cells visited, and the fix (with a fraction) at which each is entered, as far as
    there is room. Returns the number of visits, and that of the fixes in a cell.

    `inner` is the squared radius of a disc around each seed that lies in its cell.
    """
    visits = fixes_in_cells = 0
    for trip in range(len(offsets) - 1):
        region = first_region[trip]
        latest = -1
        before = visits
        for fix in range(offsets[trip], offsets[trip + 1]):
            if region == latest and _apart(xy, fix, seeds, region) < inner[region]:
                fixes_in_cells += 1
                continue
            previous = max(fix - 1, offsets[trip])
            x, y = xy[previous, 0], xy[previous, 1]
            dx, dy = xy[fix, 0] - x, xy[fix, 1] - y
            enter = 0.0
            while dx != 0 or dy != 0:
                own_x, own_y = seeds[region, 0] - x, seeds[region, 1] - y
                leave, beyond = 1.0, -1
                for edge in range(neighbour_offsets[region], neighbour_offsets[region + 1]):
                    other = neighbours[edge]
                    east, north = (
                        seeds[other, 0] - seeds[region, 0],
                        seeds[other, 1] - seeds[region, 1],
                    )
                    approach = east * dx + north * dy
                    distance = east * (own_x + east / 2) + north * (own_y + north / 2)
                    if approach > 0 and distance < leave * approach:
                        leave, beyond = distance / approach, other
                leave = max(leave, enter)
                if (
                    interpolate
                    and region != latest
                    and region < cell_count
                    and leave - enter > _GRAZE
                    and _comes_within_reach(-own_x, -own_y, dx, dy, enter, leave)
                ):
                    visits = _visit(cells, progress, visits, region, previous + enter)
                    latest = region
                if beyond < 0:
                    break
                region, enter = beyond, leave
            if region < cell_count and _apart(xy, fix, seeds, region) <= REACH * REACH:
                fixes_in_cells += 1
                if region != latest:
                    visits = _visit(cells, progress, visits, region, fix + 0.0)
                    latest = region
        lengths[trip] = visits - before
    return visits, fixes_in_cells
