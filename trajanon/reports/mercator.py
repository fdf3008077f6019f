"""The projection of all drawn maps: Mercator, as in web maps, with north up and true shapes."""

import math
from typing import Any

import numpy as np
import shapely

from trajanon.core.earth import Geometries
from trajanon.core.kernels import Floats, Ints

EARTH_RADIUS = 6_378_137.0
_FARTHEST_NORTH = 89.9
_LEFT_OUT = 0.005
_CELLS_ACROSS = 27


class Mercator:
    """Projects degrees to metres east and north of a centre. The scale is true at the centre."""

    def __init__(self, degrees: Floats) -> None:
        self.lon, self.lat = degrees[len(degrees) // 2].tolist()
        self.radius = EARTH_RADIUS * math.cos(math.radians(self.lat))
        self.north = math.asinh(math.tan(math.radians(self.lat)))

    def __call__(self, degrees: Floats) -> Floats:
        east = (degrees[:, 0] - self.lon + 180) % 360 - 180
        lat = np.radians(degrees[:, 1].clip(-_FARTHEST_NORTH, _FARTHEST_NORTH))
        xy = np.column_stack([np.radians(east), np.arcsinh(np.tan(lat)) - self.north])
        metres: Floats = xy * self.radius
        return metres

    def metres_per_unit(self, north: float) -> float:
        return math.cosh(self.north) / math.cosh(self.north + north / self.radius)

    def outlines(self, shapes: Geometries, most_corners: int) -> Geometries:
        """The projected shapes, simplified just enough to have at most `most_corners` vertices.

        If no tolerance that is tried achieves that, the coarsest result is returned.
        """
        shapes = shapely.transform(shapes, self)
        tolerance = float(np.median(np.sqrt(shapely.area(shapes)))) / 200
        for doubling in range(7):
            simple: Geometries = shapely.simplify(shapes, tolerance * 2**doubling)
            if shapely.get_num_coordinates(simple).sum() <= most_corners:
                break
        return simple


def frames(
    seeds: Floats, shapes: Geometries, weights: Ints, aspect: float, joins_ends: bool
) -> Floats:
    """Two map extents, the core and the whole, each as the centre's x and y and the width.

    The whole contains nearly all the weight. If its cells would be too small to read arrows in, the
    core is its heaviest part at a readable scale. Otherwise the two are equal.
    """

    # If all trips only pass through, every weight is 0. Then the cells count equally.
    weights = weights + (not weights.any())

    def quantile(values: Floats, share: Any) -> Any:
        return np.quantile(values, share, axis=0, weights=weights, method="inverted_cdf")

    cell = quantile(np.sqrt(shapely.area(shapes)), 0.5)
    low, high = quantile(seeds, [_LEFT_OUT, 1 - _LEFT_OUT])
    width = 1.08 * ((high - low + 2 * cell) * [1, aspect]).max()
    whole = [*(low + high) / 2, width]
    # Desire lines cross many cells, and so need more room.
    readable = cell * _CELLS_ACROSS / (1.7 if joins_ends else 1)
    if width <= (1.7 if joins_ends else 1.2) * readable:
        return np.array([whole, whole])
    half = readable / 2 / np.array([1, aspect])
    middle = quantile(seeds, 0.5)
    for _ in range(20):
        inside = (np.abs(seeds - middle) < half).all(axis=1) * weights
        middle = np.average(seeds, 0, inside) if inside.any() else seeds[weights.argmax()]
    room = (width - readable) / 2 / np.array([1, aspect])
    middle = middle.clip(whole[:2] - room, whole[:2] + room)
    return np.array([[*middle, readable], whole])
