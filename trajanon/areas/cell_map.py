"""The public map of a release: what every kind of cells has in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import shapely
from geopandas import GeoDataFrame as GeoDataFrame

from trajanon.core.earth import Geometries, Projection
from trajanon.core.frames import geodataframe
from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.core.ragged import Ragged, owners_of

OUTSIDE = "outside"
"""The label of a trip's start or end that is in no cell. Its index follows the map's last cell."""


class CellMap(ABC):
    """A set of cells. Sequences refer to a cell by its index in this map.

    Users see the cell's id, which increases with the index.
    """

    @abstractmethod
    def plane(self) -> Projection:
        """The projection in which lines between seeds are straight."""

    @abstractmethod
    def seeds_in_metres(self) -> Floats: ...

    @abstractmethod
    def outlines(self) -> Geometries:
        """The polygon of each cell, in degrees."""

    @abstractmethod
    def touch(self, cells: Ints, others: Ints) -> Flags: ...

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def kind(self) -> str: ...

    def published(self, used: Ints) -> tuple["CellMap", Ints]:
        """The map to publish when the records use the cells `used`, and their indices in it."""
        return self, used

    def ids(self) -> Ints:
        return np.arange(len(self))

    def attributes(self) -> dict[str, Any]:
        return {}

    def settings(self) -> dict[str, Any]:
        """What release.json says of them."""
        return {}

    def titles(self) -> pa.Array:
        return pa.repeat("", len(self))

    def groups(self) -> pa.Array | None:
        """The name of the larger area that each cell lies in, if the user has given those."""
        return None

    def labels(self) -> pa.Array:
        return pa.array(self.ids()).cast(pa.string())

    def seeds_in_degrees(self) -> Floats:
        return self.plane().to_degrees(self.seeds_in_metres())

    def lines(self, routes: Ragged) -> Geometries:
        """A line through the seeds of each route's cells.

        A route of one cell gets a line of zero length, and an empty route gets None.
        """
        known = routes.only(routes.values < len(self))
        return lines_through(known, self.seeds_in_metres(), self.plane())

    def to_geodataframe(self, columns: Mapping[str, Ints]) -> GeoDataFrame:
        lon, lat = self.seeds_in_degrees().T
        table = {"cell_id": self.ids(), "seed_lon": lon, "seed_lat": lat}
        return geodataframe({**table, **columns, **self.attributes()}, self.outlines())


def lines_through(routes: Ragged, metres: Floats, plane: Projection) -> Geometries:
    lengths = routes.lengths
    copies = np.repeat(np.where(lengths == 1, 2, 1), lengths)
    points = metres[np.repeat(routes.values, copies)]
    lines = np.full(len(routes), None)
    shapely.linestrings(points, indices=np.repeat(owners_of(routes.offsets), copies), out=lines)
    # GEOS cannot subdivide a line of no length.
    has_length = shapely.length(lines) > 0
    lines[has_length] = plane.shapes_to_degrees(lines[has_length])
    lines[~has_length] = shapely.transform(lines[~has_length], plane.to_degrees)
    return lines
