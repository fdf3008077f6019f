"""From degrees to metres, on the WGS 84 ellipsoid."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pyproj
import shapely
from numpy.typing import NDArray

from trajanon.core.kernels import Floats, vector_kernel, vector_part

Geometries = NDArray[Any]

WGS84 = "EPSG:4326"
OFF_THE_PLANE = 4e9
"""The x and y given to points on the far side of the globe, which would project to infinity."""
_AXIS = 6_378_137.0
_E2 = 0.0066943799901413165
# An edge of this many metres bends by well under a metre when it is converted to degrees.
_LONGEST_EDGE = 2_000.0


@vector_part
def _sine_and_cosine(degrees: float) -> tuple[float, float]:
    """The sine and cosine of an angle, as exact as those of the C library.

    They come from a series, which the compiler can run for many fixes at once.
    """
    quarters = np.floor(degrees / 90 + 0.5)
    x = math.radians(degrees - 90 * quarters)
    sine = cosine = 1.0
    for term in range(16, 0, -2):
        sine = 1 - sine * (x * x * (1 / (term * (term + 1))))
        cosine = 1 - cosine * (x * x * (1 / (term * (term - 1))))
    sine, quarter = sine * x, quarters - 4 * np.floor(quarters / 4)
    sine, cosine = (cosine, -sine) if abs(quarter - 2) == 1 else (sine, cosine)
    return (-sine, -cosine) if quarter >= 2 else (sine, cosine)


def to_space(lon: Floats, lat: Floats) -> Floats:
    """Earth-centred x, y, z in metres. Short distances equal those on the ground, everywhere."""
    xyz = np.empty((len(lon), 3))
    _fill_space(lon, lat, xyz.ravel())
    return xyz


@vector_kernel
def _fill_space(lon: Floats, lat: Floats, xyz: Floats) -> None:
    for fix in range(len(lon)):
        sin_lat, cos_lat = _sine_and_cosine(lat[fix])
        sin_lon, cos_lon = _sine_and_cosine(lon[fix])
        normal = _AXIS / math.sqrt(1 - _E2 * sin_lat * sin_lat)
        xyz[np.uint64(3 * fix)] = normal * cos_lat * cos_lon
        xyz[np.uint64(3 * fix + 1)] = normal * cos_lat * sin_lon
        xyz[np.uint64(3 * fix + 2)] = normal * (1 - _E2) * sin_lat


@vector_part
def _conformal(lat: float) -> tuple[float, float]:
    """Sine and cosine of the conformal latitude. The series are exact to under a micrometre."""
    sine, cosine = _sine_and_cosine(lat)
    u = _E2 * sine * sine
    shift = _E2 * sine * (1 + u * (1 / 3 + u * (1 / 5 + u * (1 / 7 + u / 9))))
    shift *= 1 - shift * shift * (1 / 3 - shift * shift * 2 / 15)
    divisor = 1 - sine * shift
    return (sine - shift) / divisor, cosine * math.sqrt(1 - shift * shift) / divisor


@vector_kernel
def _stereographic(lon: Floats, lat: Floats, lon_0: float, lat_0: float, xy: Floats) -> None:
    sin_0, cos_0 = _conformal(lat_0)
    normal = _AXIS / math.sqrt(1 - _E2 * math.sin(math.radians(lat_0)) ** 2)
    diameter = 2 * normal * math.cos(math.radians(lat_0)) / cos_0
    for fix in range(len(lon)):
        sine, cosine = _conformal(lat[fix])
        sin_east, cos_east = _sine_and_cosine(lon[fix] - lon_0)
        toward = cosine * cos_east
        closeness = 1 + sin_0 * sine + cos_0 * toward
        scale, is_far = diameter / closeness, closeness < 1e-3
        x, y = scale * cosine * sin_east, scale * (cos_0 * sine - sin_0 * toward)
        # With no branch, the compiler can run the loop for many fixes at once.
        xy[np.uint64(2 * fix)] = OFF_THE_PLANE if is_far else x
        xy[np.uint64(2 * fix + 1)] = OFF_THE_PLANE if is_far else y


@dataclass(frozen=True)
class Projection:
    """A stereographic projection around an origin in whole degrees. It keeps circles round."""

    lon: int
    lat: int

    @property
    def definition(self) -> str:
        return f"+proj=stere +lat_0={self.lat} +lon_0={self.lon} +ellps=WGS84 +units=m"

    def to_metres(self, lon: Floats, lat: Floats) -> Floats:
        """Project the points. The result is that of PROJ for `definition`, several times faster."""
        xy = np.empty((len(lon), 2))
        _stereographic(lon, lat, float(self.lon), float(self.lat), xy.ravel())
        return xy

    def to_degrees(self, xy: Floats) -> Floats:
        x, y = xy.T.tolist() if len(xy) == 1 else xy.T  # pyproj reads a 1-item array as a number
        return np.column_stack(self._proj(x, y, inverse=True))

    def stretch(self, xy: Floats) -> Floats:
        """The approximate scale factor at each point: projected metres per metre on the ground."""
        stretch: Floats = 1 + (xy**2).sum(axis=1) / (2 * _AXIS) ** 2
        return stretch

    def shapes_to_degrees(self, shapes: Geometries) -> Geometries:
        """Shapes in longitude and latitude, cut in two where they cross the antimeridian."""
        shapes = shapely.transform(shapely.segmentize(shapes, _LONGEST_EDGE), self.to_degrees)
        bounds = shapely.bounds(shapes)
        for at in np.flatnonzero(bounds[:, 2] - bounds[:, 0] > 180):
            shapes[at] = cut_at_antimeridian(shapes[at])
        return shapes

    @cached_property
    def _proj(self) -> pyproj.Proj:
        return pyproj.Proj(self.definition)


def cut_at_antimeridian(shape: Any) -> Any:
    whole = shapely.transform(shape, lambda points: points + (points < 0) * [360, 0])
    if shape.geom_type == "Polygon":
        halves = [shapely.clip_by_rect(whole, west, -90, west + 180, 90) for west in (0, 180)]
        parts, collect = shapely.get_parts(halves), shapely.MultiPolygon
    else:
        parts, collect = _cut_line(shapely.get_coordinates(whole)), shapely.MultiLineString
    return collect(
        [
            shapely.transform(part, lambda points: points - [360 * (points[:, 0].max() > 180), 0])
            for part in parts
            if not part.is_empty
        ]
    )


def _cut_line(points: Floats) -> list[Any]:
    """Split a line at longitude 180.

    Clipping would lose the line's direction, and any segments along the antimeridian itself.
    """
    parts, side = [[points[0]]], 0.0
    for start, end in pairwise(points):
        before, after = np.sign(start[0] - 180), np.sign(end[0] - 180)
        side = before or side
        if after * side < 0:
            share = (180 - start[0]) / (end[0] - start[0])
            crossing = [180, start[1] + share * (end[1] - start[1])]
            parts[-1] += [crossing] if before else []
            parts.append([crossing])
        parts[-1].append(end)
    return [shapely.LineString(part) for part in parts]
