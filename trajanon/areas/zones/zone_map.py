"""The user's own polygons as cells."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import shapely

from trajanon.areas.cell_map import CellMap
from trajanon.core.earth import Geometries, Projection
from trajanon.core.kernels import Flags, Floats, Ints

# About a metre in degrees, because borders that were digitized twice seldom meet exactly.
_TOUCHING = 1e-5


@dataclass(frozen=True, eq=False)
class ZoneMap(CellMap):
    """Polygons in degrees, numbered in order of the position of their seeds (interior points)."""

    shapes: Geometries
    seeds: Floats
    codes: pa.Array
    names: pa.Array
    is_fitted: bool = False
    """Whether they are stations that were found in the trips, and not given."""
    parents: pa.Array | None = None

    @classmethod
    def of(
        cls, shapes: Geometries, codes: pa.Array, names: pa.Array, parents: pa.Array | None = None
    ) -> "ZoneMap":
        centroids = shapely.centroid(shapes)
        is_inside = shapely.contains(shapes, centroids)
        seeds = shapely.get_coordinates(
            np.where(is_inside, centroids, shapely.point_on_surface(shapes))
        )
        order = np.lexsort(seeds.T)
        return cls(
            shapes[order],
            seeds[order],
            codes.take(order),
            names.take(order),
            parents=None if parents is None else parents.take(order),
        )

    def __len__(self) -> int:
        return len(self.shapes)

    def attributes(self) -> dict[str, Any]:
        return {"code": self.codes.to_pandas(), "name": self.names.to_pandas()}

    def settings(self) -> dict[str, Any]:
        return {"fitted_stations": True} if self.is_fitted else {}

    def titles(self) -> pa.Array:
        return self.names

    def groups(self) -> pa.Array | None:
        return self.parents

    def kind(self) -> str:
        return "zones"

    def plane(self) -> Projection:
        lon, lat = np.rint(self.seeds[len(self) // 2]).astype(int).tolist()
        return Projection(lon, max(-89, min(lat, 89)))

    def seeds_in_metres(self) -> Floats:
        return self.plane().to_metres(*np.ascontiguousarray(self.seeds.T))

    def outlines(self) -> Geometries:
        return self.shapes

    def locate(self, lon: Floats, lat: Floats) -> Ints:
        """The zone of each point, or -1. A point on a border gets the lower-numbered zone."""
        known = np.flatnonzero(np.isfinite(lon) & np.isfinite(lat))
        points = shapely.STRtree(shapely.points(lon[known], lat[known]))
        zone, point = points.query(self.shapes, "intersects")
        found = np.full(len(lon), len(self))
        np.minimum.at(found, known[point], zone)
        return np.where(found < len(self), found, -1)

    def neighbours(self) -> Ints:
        """Sorted pairs of zones that touch, in both directions."""
        pairs = shapely.STRtree(self.shapes).query(self.shapes, "dwithin", _TOUCHING).T
        return np.unique(pairs[pairs[:, 0] != pairs[:, 1]], axis=0)

    def touch(self, cells: Ints, others: Ints) -> Flags:
        pairs, which = np.unique(np.sort([cells, others], axis=0), axis=1, return_inverse=True)
        shapely.prepare(self.shapes)
        touch: Flags = shapely.dwithin(*self.shapes[pairs], _TOUCHING)[which.ravel()]
        return touch
