"""Voronoi cells: the public map, and the private means that its seeds stand on."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import shapely
from geopandas import GeoDataFrame as GeoDataFrame

from trajanon.areas.cell_map import CellMap
from trajanon.core.earth import Geometries, Projection
from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.core.workers import Lasting

RADIUS = 5
"""MaxRadius, in steps of the lattice."""
REACH = 3 * RADIUS
"""How far a cell extends from its seed at most, in steps of the lattice."""


@dataclass(frozen=True)
class Lattice:
    """Points a fifth of MaxRadius apart, counted from the projection's origin."""

    projection: Projection
    max_radius: float

    @property
    def step(self) -> float:
        return self.max_radius / RADIUS

    def locate(self, lon: Floats, lat: Floats) -> Floats:
        """Positions in steps."""
        return self.projection.to_metres(lon, lat) / self.step

    def to_degrees(self, steps: Floats) -> Floats:
        return self.projection.to_degrees(steps * self.step)

    def shapes_to_degrees(self, shapes: Geometries) -> Geometries:
        return self.projection.shapes_to_degrees(shapely.transform(shapes, lambda p: p * self.step))


@dataclass(frozen=True, eq=False)
class VoronoiMap(CellMap):
    """Cells as they are published: seeds on the lattice, numbered from south-west to north-east."""

    lattice: Lattice
    seeds: Ints

    def __len__(self) -> int:
        return len(self.seeds)

    def kind(self) -> str:
        return "voronoi"

    def settings(self) -> dict[str, Any]:
        return {"max_radius": self.lattice.max_radius}

    def plane(self) -> Projection:
        return self.lattice.projection

    def seeds_in_metres(self) -> Floats:
        return self.seeds * self.lattice.step

    def outlines(self) -> Geometries:
        return self.lattice.shapes_to_degrees(self._shapes)

    def enclosed_seeds(self) -> Floats:
        """The seeds, then four far corners that change no cell but rule out degenerate diagrams."""
        west, south = self.seeds.min(axis=0) - 4 * REACH
        east, north = self.seeds.max(axis=0) + 4 * REACH
        corners = [[west, south], [east, south], [west, north], [east, north]]
        return np.vstack([self.seeds, corners]).astype(np.float64)

    def touch(self, cells: Ints, others: Ints) -> Flags:
        touch: Flags = shapely.dwithin(self._shapes[cells], self._shapes[others], 1e-6)
        return touch

    @cached_property
    def _shapes(self) -> Geometries:
        diagram = shapely.voronoi_polygons(shapely.multipoints(self.enclosed_seeds()), ordered=True)
        discs = shapely.buffer(shapely.points(self.seeds), REACH, quad_segs=16)
        shapes: Geometries = shapely.intersection(shapely.get_parts(diagram)[: len(self)], discs)
        return shapes


class Steps(NamedTuple):
    """What the cells were fitted to, for drawing."""

    points: Floats
    """A sample of the characteristic points in degrees, unless those stayed on a cluster."""
    kind: Ints
    lattice: Lattice
    squares: Ints
    group: Ints
    """For each square; -1 if it was set aside."""


@dataclass(frozen=True, eq=False)
class SeedRows:
    """Some rows of seeds.csv: the mean position of each person in each cell, in steps."""

    cell: Ints
    people: pa.Array
    mean: Floats
    lattice: Lattice

    @cached_property
    def table(self) -> pa.Table:
        lon, lat = self.lattice.to_degrees(self.mean).round(9).T
        return pa.table({"cell_id": self.cell, "user_id": self.people, "lon": lon, "lat": lat})


def _table_of(rows: SeedRows) -> pa.Table:
    return rows.table


@dataclass(frozen=True, eq=False, repr=False)
class Tessellation:
    """Cells fitted to trips. They hold where each person was, so they are personal data."""

    cell_map: VoronoiMap
    settings: Mapping[str, Any]
    people: Ints
    """Of each cell."""
    members: Lasting[SeedRows]
    steps: Steps

    def __len__(self) -> int:
        return len(self.cell_map)

    def __repr__(self) -> str:
        return f"<Tessellation: {len(self):,} cells, max_radius {self.max_radius:g} m>"

    @property
    def max_radius(self) -> float:
        """MaxRadius in metres, as given or as chosen from the data."""
        return self.cell_map.lattice.max_radius

    def to_geodataframe(self) -> GeoDataFrame:
        """A polygon for each cell, with `cell_id`, `seed_lon`, `seed_lat` and `people`."""
        return self.cell_map.to_geodataframe({"people": self.people})

    def seed_rows(self) -> Iterator[pa.Table]:
        return self.members.parts.streamed(_table_of)

    def preparations(self) -> list[Callable[[], object]]:
        parts = self.members.parts
        return [partial(_table_of, each) for each in parts.held] if parts.are_here else []
