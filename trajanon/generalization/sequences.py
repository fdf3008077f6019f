"""From trips to the cells that they visit, on any kind of map."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from trajanon.errors import InputError
from trajanon.generalization.grid import walk_grid
from trajanon.generalization.voronoi import voronoi_walker
from trajanon.generalization.zones import rasterize, walk_zones
from trajanon.kernels import Flags, Floats, Ints, batches, in_threads
from trajanon.model.cell_map import CellMap
from trajanon.model.earth import Projection, to_space
from trajanon.model.grid import GridMap, square_ids
from trajanon.model.ragged import Ragged
from trajanon.model.sequences import CellSequences
from trajanon.model.tessellation import Tessellation, VoronoiMap
from trajanon.model.times import SECOND
from trajanon.model.trips import Trips
from trajanon.model.zones import ZoneMap

_MEASURED_FIXES = 100_000

Walker = Callable[[Floats, Floats, Ints, bool], tuple[Ints, Floats, Ints, int]]
"""From longitudes, latitudes, the trips' offsets and whether to interpolate: the cells, the fix or
fraction of one at which each is entered, how many each trip has, and how many fixes lie in one."""


@dataclass(frozen=True)
class Grid:
    projection: Projection
    side: float


Cells = Tessellation | VoronoiMap | Grid | ZoneMap


def to_sequences(trips: Trips, cells: Cells, interpolate: bool) -> CellSequences:
    walk = _walker(cells)

    def follow(batch: slice) -> tuple[Ints, Ints, Ints, int]:
        fixes, offsets = trips.batch(batch)
        found, progress, lengths, inside = walk(
            trips.lon[fixes], trips.lat[fixes], offsets, interpolate
        )
        time, fix = trips.time.instant[fixes], progress.astype(np.int64)
        step = time[np.ceil(progress).astype(np.int64)] - time[fix]
        entered = time[fix] + np.rint((progress - fix) * step / SECOND).astype(np.int64) * SECOND
        return found, lengths, entered, inside

    *parts, inside = zip(
        *in_threads(follow, batches(trips.offsets), "Following trips through cells"), strict=True
    )
    found, lengths, entered = map(np.concatenate, parts)
    if isinstance(cells, ZoneMap) and not len(found):
        raise InputError(
            "No trip touches any of the zones. Check that both cover the same area, and that the "
            "CRS of each is right."
        )
    cell_map, values, settings = _map_of(cells, found)
    return CellSequences(
        index=trips.index,
        cells=Ragged.from_lengths(values, lengths),
        labels=cell_map.labels(),
        intake=trips.intake.using({**settings, "interpolate": interpolate}),
        cell_map=cell_map,
        tessellation=cells if isinstance(cells, Tessellation) else None,
        fixes=len(trips.lon),
        fixes_in_cells=sum(inside),
        entered=entered,
        cut_short=int((_has_an_end_outside(trips, walk) & (lengths > 0)).sum()),
        displacement=_displacement(trips, cells, walk),
    )


def cells_of_trips(trips: Trips, zones: ZoneMap, interpolate: bool) -> Ragged:
    """Only that, and with no error where no trip touches a zone."""
    walk = _walker(zones)

    def follow(batch: slice) -> Ragged:
        fixes, offsets = trips.batch(batch)
        found, _, lengths, _ = walk(trips.lon[fixes], trips.lat[fixes], offsets, interpolate)
        return Ragged.from_lengths(found, lengths)

    parts = in_threads(follow, batches(trips.offsets), "Following trips through cells")
    return Ragged.concatenate(parts)


def lie_outside(lon: Floats, lat: Floats, cells: Cells) -> Flags:
    outside: Flags = _walker(cells)(lon, lat, np.arange(len(lon) + 1), False)[2] == 0
    return outside


def _has_an_end_outside(trips: Trips, walk: Walker) -> Ints:
    tips = np.concatenate([trips.offsets[:-1], trips.offsets[1:] - 1])
    inside = walk(trips.lon[tips], trips.lat[tips], np.arange(len(tips) + 1), False)[2]
    outside: Ints = inside.reshape(2, -1).min(axis=0) == 0
    return outside


def _displacement(trips: Trips, cells: Cells, walk: Walker) -> Floats:
    step = len(trips.lon) // _MEASURED_FIXES + 1
    lon, lat = trips.lon[::step].copy(), trips.lat[::step].copy()
    found, _, lengths, _ = walk(lon, lat, np.arange(len(lon) + 1), False)
    if not len(found):
        return np.empty(0)
    cell_map, values, _ = _map_of(cells, found)
    seeds = to_space(*cell_map.seeds_in_degrees().T.copy())[values]
    metres: Floats = np.linalg.norm(to_space(lon, lat)[lengths > 0] - seeds, axis=1)
    return metres


def _walker(cells: Cells) -> Walker:
    if isinstance(cells, Tessellation):
        cells = cells.cell_map
    if isinstance(cells, VoronoiMap):
        return voronoi_walker(cells)
    if isinstance(cells, ZoneMap):
        raster = rasterize(cells.shapes)
        return lambda *trips: walk_zones(raster, *trips)
    return lambda lon, lat, offsets, interpolate: walk_grid(
        cells.projection.to_metres(lon, lat), offsets, cells.side, interpolate
    )


def _map_of(cells: Cells, found: Ints) -> tuple[CellMap, Ints, Mapping[str, Any]]:
    if isinstance(cells, Tessellation):
        return cells.cell_map, found, cells.settings
    if isinstance(cells, CellMap):
        return cells, found, {}
    _, first, values = np.unique(square_ids(found), return_index=True, return_inverse=True)
    return GridMap(cells.projection, cells.side, found[first]), values, {"grid": cells.side}
