"""From trips to the cells that they visit, on any kind of map."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from trajanon.areas.cell_map import CellMap
from trajanon.areas.grid import GridMap, square_ids, walk_grid
from trajanon.areas.measuring import measure
from trajanon.areas.points import END, START, STOP, PointRules, find_points
from trajanon.areas.sequences import CellSequences
from trajanon.areas.voronoi.tessellation import Tessellation, VoronoiMap
from trajanon.areas.voronoi.walk import voronoi_walker
from trajanon.areas.zones.walk import rasterize, walk_zones
from trajanon.areas.zones.zone_map import ZoneMap
from trajanon.core.earth import Projection, to_space
from trajanon.core.kernels import Flags, Floats, Ints, batches, in_threads
from trajanon.core.ragged import Ragged
from trajanon.core.times import SECOND
from trajanon.trips.table import Trips
from trajanon.trips.tracks import Tracks

_MEASURED_FIXES = 100_000
_STAGE = "Following trips through cells"

Walker = Callable[[Floats, Floats, Ints, bool], tuple[Ints, Floats, Ints, int]]
"""A function that follows trips through cells.

It takes longitudes, latitudes, the trips' offsets and whether to interpolate. It returns the cells
visited, the fix index (possibly fractional) at which each is entered, the number of cells of each
trip, and the number of fixes that lie in a cell.
"""


@dataclass(frozen=True)
class Grid:
    projection: Projection
    side: float


Cells = Tessellation | VoronoiMap | Grid | GridMap | ZoneMap


class _Followed(NamedTuple):
    found: Ints
    lengths: Ints
    entered: Ints
    inside: Ints
    ends_outside: Flags
    displacement: Floats
    metres: Floats
    speeds: Ints


def to_sequences(
    trips: Trips,
    cells: Cells,
    interpolate: bool,
    stops: PointRules | None = None,
    measures: bool = False,
) -> CellSequences:
    """The sequence of cells that each trip visits.

    With rules for `stops`, a trip visits only the cells of its start, its stops and its end. With
    `measures`, trips that have paths also get their lengths and speeds.
    """
    # For noise, other people's trips may not decide how a trip is followed.
    has_paths = not trips.log.is_trip_table if trips.log.is_independent else trips.has_paths
    (parts, rows), interpolate = trips.in_parts(), interpolate and has_paths
    step = int(trips.offsets[-1]) // _MEASURED_FIXES + 1
    measured = [slice(-int(trips.offsets[each.start]) % step, None, step) for each in rows]
    # A tessellation also holds the people behind each seed, which the workers do not need.
    bare = cells.cell_map if isinstance(cells, Tessellation) else cells
    measures &= has_paths
    followed = parts.map(_follow, bare, interpolate, stops, measures, each=measured).gather(_STAGE)
    whole = _Followed(*map(_joined, zip(*followed, strict=True)))
    cell_map, values, settings = _map_of(cells, whole.found)
    return CellSequences(
        index=trips.index,
        cells=Ragged.from_lengths(values, whole.lengths),
        labels=cell_map.labels(),
        log=trips.log.using({**settings, "interpolate": interpolate}),
        cell_map=cell_map,
        tessellation=cells if isinstance(cells, Tessellation) else None,
        fixes=int(trips.offsets[-1]),
        fixes_in_cells=int(whole.inside.sum()),
        entered=whole.entered,
        ends_outside=whole.ends_outside,
        has_paths=has_paths,
        displacement=whole.displacement,
        metres=whole.metres if measures else trips.index.metres,
        speeds=whole.speeds if measures else None,
    )


def _joined(parts: Sequence[Any]) -> Any:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _follow(
    trips: Tracks, measured: slice, cells: Cells, interpolate: bool, stops: PointRules | None,
    measures: bool,
) -> _Followed:  # fmt: skip
    walk = _walker(cells)
    walked, trip = (trips, None) if stops is None else _stops_as_trips(trips, stops)

    def follow(batch: slice) -> tuple[Any, ...]:
        fixes, offsets = walked.batch(batch)
        lon, lat, time = walked.lon[fixes], walked.lat[fixes], walked.time.instant[fixes]
        found, progress, lengths, inside = walk(lon, lat, offsets, interpolate)
        fix = progress.astype(np.int64)
        step = time[np.ceil(progress).astype(np.int64)] - time[fix]
        entered = time[fix] + np.rint((progress - fix) * step / SECOND).astype(np.int64) * SECOND
        figures: Any = np.empty(0), np.empty(0)
        if measures:
            last = offsets[1:] - 1
            leaves = walk(lon[last], lat[last], np.arange(len(last) + 1), False)[2] == 0
            figures = measure(lon, lat, time, offsets, progress, lengths, leaves)
        return found, lengths, entered, np.array([inside]), *figures

    parts = in_threads(follow, batches(walked.offsets), _STAGE)
    found, lengths, entered, inside, metres, speeds = map(_joined, zip(*parts, strict=True))
    if trip is not None:
        lengths = np.bincount(trip, lengths, len(trips)).astype(np.int64)
    outside = _ends_outside(trips, walk, lengths)
    apart = _displacement(trips.lon[measured].copy(), trips.lat[measured].copy(), cells, walk)
    return _Followed(found, lengths, entered, inside, outside, apart, metres, speeds)


def _stops_as_trips(trips: Tracks, rules: PointRules) -> tuple[Tracks, Ints]:
    """Each start, end and stop as a one-fix trip, and the original trip of each.

    This way, two of them in the same cell remain two visits.
    """
    points = find_points(trips, rules)
    is_visit = np.isin(points.kind, (START, END, STOP))
    fix, trip = points.fix[is_visit], points.trip[is_visit]
    columns = (trips.lon[fix], trips.lat[fix], trips.time.take(fix))
    return Tracks(trips.index.take(trip), np.arange(len(fix) + 1), *columns, trips.log), trip


def lie_outside(lon: Floats, lat: Floats, cells: Cells) -> Flags:
    outside: Flags = _walker(cells)(lon, lat, np.arange(len(lon) + 1), False)[2] == 0
    return outside


def _ends_outside(trips: Tracks, walk: Walker, visits: Ints) -> Flags:
    def of_batch(batch: slice) -> Flags:
        offsets = trips.offsets[batch.start : batch.stop + 1]
        tips = np.column_stack([offsets[:-1], offsets[1:] - 1]).ravel()
        found = walk(trips.lon[tips], trips.lat[tips], np.arange(len(tips) + 1), False)[2]
        outside: Flags = (found.reshape(-1, 2) == 0) & (visits[batch] > 0)[:, None]
        return outside

    return np.concatenate(in_threads(of_batch, batches(trips.offsets)))


def _displacement(lon: Floats, lat: Floats, cells: Cells, walk: Walker) -> Floats:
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
    if isinstance(cells, GridMap):
        return cells.walk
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
        return cells, found, cells.settings()
    _, first, values = np.unique(square_ids(found), return_index=True, return_inverse=True)
    return GridMap(cells.projection, cells.side, found[first]), values, {"grid": cells.side}
