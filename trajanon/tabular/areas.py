"""Points as a quasi-identifier: nested squares, or zones. No point is published as it is."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from trajanon.areas.grid import GridMap, square_ids
from trajanon.areas.zones.zone_map import ZoneMap
from trajanon.core.earth import OFF_THE_PLANE, Geometries, Projection
from trajanon.core.kernels import Ints
from trajanon.io.tables.hierarchy_files import find_hierarchy, labels_of, read_hierarchy
from trajanon.io.tables.table import GEOMETRY, Column, Points
from trajanon.tabular.hierarchy import Hierarchy, level_of_bins, level_of_labels
from trajanon.tabular.settings import Search

# In metres. Doubled three times, it is one kilometre.
_FINEST_SIDE = 125.0
_LARGEST_SIDE = 1_100_000


def area_hierarchy(points: Points, hierarchies: Any, search: Search) -> tuple[Ints, Hierarchy]:
    """Each row's finest area, and the hierarchy of the areas."""
    if search.areas.zones is None:
        codes, tree = _squares(points, search.areas.grid or _FINEST_SIDE)
    else:
        zones = search.areas.read_zones()
        listed = [zones.codes]
        if (nesting := find_hierarchy(hierarchies, GEOMETRY)) is not None:
            listed = read_hierarchy(nesting, GEOMETRY, search.is_local)
        codes, tree = _zones(points, zones, listed)
    # Take the root: an area grows with the square of the distance by which a point may be off.
    return codes, replace(tree, loss=np.sqrt(tree.loss))


def _squares(points: Points, side: float) -> tuple[Ints, Hierarchy]:
    lon, lat = (
        round(np.nanquantile(axis, 0.5, method="lower")) for axis in (points.lon, points.lat)
    )
    plane = Projection(lon, max(-89, min(lat, 89)))
    xy = plane.to_metres(points.lon, points.lat)
    is_placed = xy[:, 0] < OFF_THE_PLANE / 2
    of_row = np.floor(np.where(is_placed[:, None], xy, 0) / side).astype(np.int64)
    ids = np.where(is_placed, square_ids(of_row), -1)
    _, first, codes = np.unique(ids, return_index=True, return_inverse=True)
    finest, is_known = of_row[first], is_placed[first]

    levels: list[Column] = []
    grids: list[GridMap] = []
    while not grids or (len(grids[-1]) > 1 and side <= _LARGEST_SIDE):
        squares, which = np.unique(finest[is_known], axis=0, return_inverse=True)
        if not grids or len(squares) < len(grids[-1]):
            bins = np.zeros(len(finest), np.int64)
            bins[is_known] = which.ravel()
            labels = [f"{side:.10g} m E{east} N{north}" for east, north in squares.tolist()]
            levels.append(level_of_bins(bins, is_known, labels.__getitem__))
            grids.append(GridMap(plane, side, squares))
        finest, side = finest // 2, side * 2
    tree = Hierarchy.of("squares", levels)

    def outlines(nodes: Ints) -> Geometries:
        shapes = np.full(len(nodes), None)
        for start, grid in zip(tree.starts, grids, strict=False):
            own = (nodes >= start) & (nodes < start + len(grid))
            shapes[own] = replace(grid, squares=grid.squares[nodes[own] - start]).outlines()
        return shapes

    return codes, replace(tree, outlines=outlines)


def _zones(points: Points, zones: ZoneMap, listed: list[pa.Array]) -> tuple[Ints, Hierarchy]:
    used, codes = np.unique(zones.locate(points.lon, points.lat), return_inverse=True)
    values = zones.codes.take(pa.array(used, mask=used < 0)).fill_null("")
    tree = Hierarchy.of("zones", list(map(level_of_labels, labels_of(values, listed, GEOMETRY))))
    # An outline includes the zones that have no rows, or it would reveal which zones those are.
    of_zone = labels_of(zones.codes, listed, GEOMETRY)

    def outline(node: int, level: int) -> Any:
        if tree.is_blank[node] or level >= len(of_zone):
            return None
        members = pc.equal(of_zone[level], tree.labels[node]).to_numpy(False)
        return shapely.union_all(zones.shapes[members]) if members.any() else None

    def outlines(nodes: Ints) -> Geometries:
        return np.array(list(map(outline, nodes, tree.level_of(nodes))), object)

    return codes, replace(tree, outlines=outlines)
