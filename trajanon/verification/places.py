"""Places: seeds held against the lattice and the people's means, and outlines of every kind."""

import math
from collections import Counter
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyproj
import scipy
import shapely

from trajanon.verification.files import Array, Manifest
from trajanon.verification.geopackage import Layer
from trajanon.verification.report import NOTHING_ELSE, PLACES, Fault, fault_if_any

# In units of the lattice, a fifth of the radius.
_REACH = 15
_EXACT = 1e-3
# The reach is a circle drawn with straight edges.
_OUTLINE = 0.05
# In metres. Zones have no lattice, but their lines need a tolerance.
_AS_IF_RADIUS = 500
# In the plane's units, of which a square has five to a side.
_SIDE, _NEAR = 5, 0.01
_NEAR_IN_DEGREES = 1e-7


class Plane:
    """The release's projection, in units of its lattice."""

    def __init__(self, manifest: Manifest) -> None:
        cells = manifest.content["cells"]
        origin = {"lon_0": cells["origin_lon"], "lat_0": cells["origin_lat"]}
        self._project = pyproj.Proj(proj="stere", ellps="WGS84", **origin)
        self._unit = (manifest.cell_size or _AS_IF_RADIUS) / 5

    def __call__(self, degrees: Array) -> Array:
        lon, lat = degrees.T.tolist() if len(degrees) == 1 else degrees.T
        xy: Array = np.column_stack(self._project(lon, lat)) / self._unit
        return np.nan_to_num(xy, nan=1e12, posinf=1e12, neginf=1e12)


def _cells(wrong: Array) -> list[str]:
    return [f"cell {cell}" for cell in np.flatnonzero(wrong)]


def check_lattice(seeds: Array) -> list[Fault]:
    off_lattice = np.abs(seeds - seeds.round()).max(axis=1) > _EXACT
    east, north = np.diff(seeds.round(), axis=0).T
    out_of_turn = np.append(False, (north < 0) | ((north == 0) & (east <= 0)))
    return [
        *fault_if_any(PLACES, "Seeds are not rounded to the lattice", _cells(off_lattice)),
        *fault_if_any(NOTHING_ELSE, "Cells are not numbered by position", _cells(out_of_turn)),
    ]


def check_outlines(seeds: Array, polygons: Array, plane: Plane) -> list[Fault]:
    """Every corner, and the middle of every edge, must lie on the border that the seeds imply."""
    parts, cell_of_part = shapely.get_parts(polygons, return_index=True)
    rings, part = shapely.get_rings(parts, return_index=True)
    degrees, ring = shapely.get_coordinates(rings, return_index=True)
    corners, cell = plane(degrees), cell_of_part[part[ring]]
    on_antimeridian = np.abs(degrees[:, 0]) == 180
    edge = np.flatnonzero((ring[:-1] == ring[1:]) & ~(on_antimeridian[:-1] & on_antimeridian[1:]))
    points = np.vstack([corners[edge], (corners[edge] + corners[edge + 1]) / 2])
    owner = np.tile(cell[edge], 2)

    distances, nearest = scipy.spatial.KDTree(seeds).query(points, 2)
    to_rival = np.where(nearest[:, 0] == owner, distances[:, 1], distances[:, 0])
    to_own = np.linalg.norm(points - seeds[owner], axis=1)
    astray = np.abs(to_own - np.minimum(to_rival, _REACH)) > _OUTLINE
    wrong = np.bincount(owner, astray, len(seeds)) > 0
    around_seed = shapely.dwithin(
        shapely.transform(polygons, plane), shapely.points(seeds), _OUTLINE
    )
    return fault_if_any(
        PLACES, "Outlines do not follow from the seeds", _cells(wrong | ~around_seed)
    )


def sums_of_means(seeds: Array, plane: Plane, means: pa.Table) -> Array:
    """For each cell, and last for those that there are not: the rows of seeds.csv, their people,
    those beyond reach, and the sums of their positions."""
    cell, size = means["cell_id"].to_numpy(), len(seeds) + 1
    cell = np.where((cell >= 0) & (cell < len(seeds)), cell, len(seeds))
    person = means["person"].combine_chunks().indices.to_numpy().astype(np.int64)
    people = np.bincount(pc.unique(person * size + cell).to_numpy() % size, minlength=size)
    xy = plane(np.column_stack([means["lon"], means["lat"]]))
    too_far = np.linalg.norm(xy - seeds.take(cell, axis=0, mode="clip"), axis=1) > _REACH + _EXACT
    rows, *sums = (np.bincount(cell, weights, size) for weights in (None, too_far, *xy.T))
    return np.array([rows, people, *sums], float)


def check_means(seeds: Array, sums: Array, k: int) -> list[Fault]:
    """Recompute each seed from one mean a person."""
    if sums[0, -1]:
        return [Fault(PLACES, "seeds.csv has cells that are not published.")]
    (rows, distinct, pulled), xy = sums[:3, :-1], sums[3:, :-1].T
    moved = np.abs(xy / np.maximum(rows, 1)[:, None] - seeds).max(axis=1) > 0.5 + _EXACT
    return [
        *fault_if_any(PLACES, f"Seeds stand on fewer than {k} people", _cells(distinct < k)),
        *fault_if_any(PLACES, "Seeds count a person more than once", _cells(rows > distinct)),
        *fault_if_any(PLACES, "Seeds are not their people's rounded mean", _cells(moved)),
        *fault_if_any(PLACES, "Seeds stand on people beyond their reach", _cells(pulled)),
    ]


def _number(column: int, row: int) -> int:
    """Szudzik's pairing of the two, each counted as 0, -1, 1, -2, 2 and so on."""
    a, b = (2 * n if n >= 0 else -2 * n - 1 for n in (column, row))
    return a * a + a + b if a >= b else b * b + a


def block_of(cell: str, side: int) -> str:
    """From a square's id: the column and row of the block that it lies in."""
    if not (cell.isascii() and cell.isdigit() and len(cell) < 20):
        return ""
    root = math.isqrt(number := int(cell))
    rest = number - root * root
    pair = (root, rest - root) if rest >= root else (rest, root)
    return " ".join(str((-(n + 1) // 2 if n % 2 else n // 2) // side) for n in pair)


def check_blocks(ids: Array, side: int, people: Mapping[str, int] | None, k: int) -> list[Fault]:
    """A publication lists whole blocks of squares, each of which k people visited."""
    squares = Counter(block_of(str(cell), side) for cell in ids.tolist())
    wrong = [
        f"block {block}"
        for block, count in squares.items()
        if count != side * side or (people is not None and people.get(block, 0) < k)
    ]
    return fault_if_any(PLACES, f"Squares are no whole blocks with {k} people", wrong)


def check_grid(cells: Layer, seeds: Array, plane: Plane, are_blocks: bool) -> list[Fault]:
    ids, squares = cells.columns["cell_id"], np.floor(seeds / _SIDE).astype(np.int64)
    boxes = shapely.box(*(np.hstack([squares, squares + 1]) * _SIDE).T)
    drawn = shapely.transform(cells.shapes, plane)
    # By area as well as by corners, since the antimeridian may cut a square in two.
    astray = np.abs(shapely.bounds(drawn) - shapely.bounds(boxes)).max(axis=1) > _NEAR
    astray |= np.abs(shapely.area(drawn) - _SIDE**2) > _SIDE * _NEAR
    astray |= np.abs(seeds - (squares + 0.5) * _SIDE).max(axis=1) > _NEAR
    misnumbered = np.array([_number(*square) for square in squares.tolist()]) != ids
    found = {
        (PLACES, "Cells are no squares of the grid"): astray,
        (NOTHING_ELSE, "Cells are not numbered by position"): misnumbered,
    }
    if not are_blocks:
        unused = cells.columns.get("visits", np.zeros(len(ids))) == 0
        found[NOTHING_ELSE, "Squares are shown that no record uses"] = unused
    return [
        fault
        for what, wrong in found.items()
        for fault in fault_if_any(*what, [f"cell {cell}" for cell in ids[wrong]])
    ]


def check_stations(cells: int, people: Mapping[str, int], k: int) -> list[Fault]:
    """Stations that were found in the trips need k people each."""
    rare = [f"cell {cell}" for cell in range(cells) if people.get(str(cell), 0) < k]
    return fault_if_any(PLACES, f"Stations have fewer than {k} people", rare)


def check_zones(cells: Layer) -> list[Fault]:
    """The polygons are the user's own, so only what is derived from them can be checked."""
    seeds = np.column_stack([cells.columns["seed_lon"], cells.columns["seed_lat"]])
    follows = np.zeros(len(seeds), np.bool_)
    for middle in (shapely.centroid, shapely.point_on_surface):
        follows |= shapely.dwithin(middle(cells.shapes), shapely.points(seeds), _NEAR_IN_DEGREES)
    out_of_turn = np.flatnonzero(np.diff(seeds[:, 1]) < -_NEAR_IN_DEGREES) + 1
    astray, misnumbered = (
        [f"cell {c}" for c in at] for at in (np.flatnonzero(~follows), out_of_turn)
    )
    return [
        *fault_if_any(PLACES, "Seeds do not follow from their zones", astray),
        *fault_if_any(NOTHING_ELSE, "Cells are not numbered by position", misnumbered),
    ]
