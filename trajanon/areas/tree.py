"""Cells joined into ever larger areas, from their positions alone or as the user groups them."""

import heapq
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from operator import add

import numpy as np
import pyarrow as pa
import shapely

from trajanon.areas.cell_map import OUTSIDE, CellMap
from trajanon.core.earth import Geometries
from trajanon.core.kernels import Floats, Ints

NO_PARENT = -1
_CENTIMETRE = 1e-7
"""In degrees."""


@dataclass(frozen=True, eq=False)
class AreaTree:
    """Its areas are the cells, then outside, and then the larger ones, each after its parts."""

    cell_map: CellMap
    parent: Ints
    names: pa.Array

    def __len__(self) -> int:
        return len(self.parent)

    @property
    def outside(self) -> int:
        return len(self.cell_map)

    @cached_property
    def labels(self) -> pa.Array:
        larger = [f"A{number}" for number in range(1, len(self) - self.outside)]
        return pa.concat_arrays([self.cell_map.labels(), pa.array([OUTSIDE, *larger])])

    def table(self) -> pa.Table:
        parents = self.labels.take(pa.array(self.parent, mask=self.parent < 0)).fill_null("")
        return pa.table({"area": self.labels, "parent": parents, "name": self.names})

    @cached_property
    def spans(self) -> Ints:
        return spans_of(self.parent)

    @cached_property
    def centres(self) -> Floats:
        """The plain mean of each area's seeds, in metres. That of outside is 0."""
        seeds = np.zeros((self.outside + 2, 2))
        seeds[self.spans[: self.outside, 1]] = self.cell_map.seeds_in_metres()
        sums, (first, end) = seeds.cumsum(axis=0), self.spans.T
        centres: Floats = (sums[end] - sums[first]) / (end - first)[:, None]
        centres[: self.outside] = self.cell_map.seeds_in_metres()
        centres[self.outside] = 0
        return centres

    @cached_property
    def spreads(self) -> Floats:
        """How far each area's seeds lie from their mean: the root of the mean square."""
        squares, size = np.zeros(len(self)), np.diff(self.spans)[:, 0]
        apart = size * ((self.centres - self.centres[self.parent]) ** 2).sum(axis=1)
        for area in np.flatnonzero(self.parent != NO_PARENT).tolist():
            squares[self.parent[area]] += squares[area] + apart[area]
        spreads: Floats = np.sqrt(squares / size)
        return spreads

    def outlines(self) -> Geometries:
        """In degrees. Outside has none."""
        shapes, is_fitted = np.full(len(self), None), self.cell_map.kind() == "voronoi"
        shapes[: self.outside] = self.cell_map.outlines()
        parts: list[list[int]] = [[] for _ in range(len(self))]
        for area, parent in enumerate(self.parent.tolist()):
            if area > self.outside:
                own = shapes[parts[area]]
                shapes[area] = _joined(np.append(own, _closed(own)) if is_fitted else own)
            if parent != NO_PARENT:
                parts[parent].append(area)
        return shapes


def _closed(shapes: Geometries) -> shapely.Geometry:
    """Two fitted cells end their common border at different points, so in degrees it gapes."""
    wider = shapely.union_all(shapely.buffer(shapes, 2 * _CENTIMETRE, join_style="mitre"))
    return shapely.buffer(wider, -2 * _CENTIMETRE, join_style="mitre")


def _joined(shapes: Geometries) -> shapely.Geometry:
    """Borders that differ in their last digits would leave cracks, so they are snapped to 1 cm."""
    parts = shapely.get_parts(shapely.union_all(shapely.make_valid(shapes), grid_size=_CENTIMETRE))
    return shapely.multipolygons(parts[shapely.get_dimensions(parts) == 2])


def spans_of(parent: Ints) -> Ints:
    """With the leaves in a row so that each area's stand together: its first place and its end."""
    parents, size = parent.tolist(), [0] * len(parent)
    for area, above in enumerate(parents):
        size[area] = size[area] or 1
        if above != NO_PARENT:
            size[above] += size[area]
    first, free, free_at_top = [0] * len(size), [0] * len(size), 0
    for area in reversed(range(len(size))):
        if (above := parents[area]) == NO_PARENT:
            first[area], free_at_top = free_at_top, free_at_top + size[area]
        else:
            first[area], free[above] = free[above], free[above] + size[area]
        free[area] = first[area]
    return np.column_stack([first, np.add(first, size)])


def tree_of(cell_map: CellMap) -> AreaTree:
    own, groups = cell_map.titles().cast(pa.string()), cell_map.groups()
    parent, larger = _by_position(cell_map) if groups is None else _by_group(groups)
    return AreaTree(cell_map, parent, pa.concat_arrays([own, pa.array(["", *larger], pa.string())]))


def _by_position(cell_map: CellMap) -> tuple[Ints, list[str]]:
    from scipy.spatial import Delaunay

    # To the decimetre, so that cells which were read back from a file give the same tree.
    seeds, cells = cell_map.seeds_in_metres().round(1), len(cell_map)
    triangles = [list(range(cells))]
    if cells > 3:
        triangles = Delaunay(seeds - seeds.mean(axis=0), qhull_options="QJ").simplices.tolist()
    joins = ward_joins(
        seeds, {pair for each in triangles for pair in combinations(sorted(each), 2)}
    )
    parent = np.full(2 * cells, NO_PARENT)
    parent[joins + (joins >= cells)] = np.arange(cells + 1, 2 * cells)[:, None]
    return parent, [""] * (cells - 1)


def ward_joins(seeds: Floats, neighbours: set[tuple[int, int]]) -> Ints:
    """Ward's method: of all neighbours, those join first whose union is the most compact.

    Each join is a pair of numbers, the lower first, and gets the next number itself. To import
    scikit-learn for this would take longer than to join ten thousand cells.
    """
    sums = [(x, y, 1) for x, y in seeds.tolist()]
    around: dict[int, set[int]] = {cell: set() for cell in range(len(seeds))}
    queue: list[tuple[float, int, int]] = []

    def link(low: int, high: int) -> None:
        (x, y, n), (u, v, m) = sums[low], sums[high]
        east, north = x / n - u / m, y / n - v / m
        heapq.heappush(queue, ((east * east + north * north) * (n * m / (n + m)), high, low))
        around[low].add(high)
        around[high].add(low)

    for pair in neighbours:
        link(*pair)
    joins = []
    while queue:
        _, high, low = heapq.heappop(queue)
        if low in around and high in around:
            joins.append((low, high))
            others, union = around.pop(low) | around.pop(high), len(sums)
            sums.append(tuple(map(add, sums[low], sums[high])))
            around[union] = set()
            for other in filter(around.__contains__, others):
                link(other, union)
    return np.array(joins, np.int64).reshape(-1, 2)


def _by_group(groups: pa.Array) -> tuple[Ints, list[str]]:
    """A zone without a group lies directly in the whole."""
    own = groups.to_pylist()
    names = list(dict.fromkeys(filter(None, own)))
    number = {name: len(own) + 1 + at for at, name in enumerate(names)}
    whole = len(own) + 1 + len(names)
    parent = [*(number.get(name, whole) for name in own), NO_PARENT, *[whole] * len(names)]
    return np.array([*parent, NO_PARENT]), [*names, ""]
