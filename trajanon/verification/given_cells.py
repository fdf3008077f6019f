"""Nothing else, for cells that are not fitted: squares of a grid, and the user's zones."""

import numpy as np
import shapely

from trajanon.verification.geopackage import Layer
from trajanon.verification.places import Array, Plane
from trajanon.verification.report import NOTHING_ELSE, PLACES, Fault, fault_if_any

# In the plane's units, of which a square has five to a side.
_SIDE, _NEAR = 5, 0.01
_NEAR_IN_DEGREES = 1e-7


def _number(column: int, row: int) -> int:
    """Szudzik's pairing of the two, each counted as 0, -1, 1, -2, 2 and so on."""
    a, b = (2 * n if n >= 0 else -2 * n - 1 for n in (column, row))
    return a * a + a + b if a >= b else b * b + a


def check_grid(cells: Layer, seeds: Array, plane: Plane) -> list[Fault]:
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
        (NOTHING_ELSE, "Squares are shown that no record uses"): cells.columns["visits"] == 0,
    }
    return [
        fault
        for what, wrong in found.items()
        for fault in fault_if_any(*what, [f"cell {cell}" for cell in ids[wrong]])
    ]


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
