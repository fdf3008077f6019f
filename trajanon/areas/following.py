"""From trips to the cells that they visit, on any kind of map."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import numpy as np

from trajanon.areas.cell_map import CellMap
from trajanon.areas.grid import (
    GridMap,
    added_up_blocks,
    square_ids,
    squares_of_blocks,
    visited_blocks,
    walk_grid,
)
from trajanon.areas.measuring import measure
from trajanon.areas.points import END, START, STOP, PointRules, find_points
from trajanon.areas.sequences import CellSequences
from trajanon.areas.voronoi.tessellation import Tessellation, VoronoiMap
from trajanon.areas.voronoi.walk import voronoi_walker
from trajanon.areas.zones.walk import rasterize, walk_zones
from trajanon.areas.zones.zone_map import ZoneMap
from trajanon.core.earth import Projection, to_space
from trajanon.core.kernels import CORES, Flags, Floats, Ints, batches, in_threads
from trajanon.core.ragged import Ragged, offsets_of
from trajanon.core.times import SECOND
from trajanon.core.workers import Parts
from trajanon.io.fixes import InputLog
from trajanon.io.memory import warn_of_gathering
from trajanon.trips.index import TripIndex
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
    if not trips.partitions.are_here:
        warn_of_gathering(trips.total.fixes)
    followed, interpolate, has_paths = _follow_all(trips, cells, interpolate, stops, measures)
    whole = _Followed(*map(_joined, zip(*followed.gather(_STAGE), strict=True)))
    sequences = _as_sequences(whole, trips.index, cells, trips.log, has_paths, measures)
    return _described(sequences, trips, cells, interpolate, int(whole.inside.sum()))


def to_parts(
    trips: Trips, cells: Cells, interpolate: bool
) -> tuple[CellSequences, Parts[CellSequences], int]:
    """As `to_sequences` with `measures`, but the trips stay where they are. The first result has
    none of them, and the last is the number of their visits. A grid must list its squares."""
    followed, interpolate, has_paths = _follow_all(trips, cells, interpolate, None, True)
    parts = followed.map(_of_part, _bare(cells), trips.log, has_paths, beside=trips.in_parts()[0])
    parts, found = parts.keep(_sizes, _STAGE)
    inside, visits = map(sum, zip(*found, strict=True))
    none = parts.take([0]).map(_without_trips).only()
    none = replace(none, cell_map=cast(CellMap, _bare(cells)))
    return _described(none, trips, cells, interpolate, inside), parts, visits


def in_blocks(trips: Trips, grid: Grid, interpolate: bool, k: int) -> GridMap:
    followed = _follow_all(trips, grid, interpolate, None, False)[0]
    visited = followed.map(_blocks_of, grid, beside=trips.in_parts()[0]).reduced(added_up_blocks)
    squares, side = squares_of_blocks(visited.only(_STAGE), k)
    return GridMap(grid.projection, grid.side, squares, block=side)


def _blocks_of(part: _Followed, trips: Tracks, grid: Grid) -> Ints:
    cell_map, values, _ = _map_of(grid, part.found)
    visits = Ragged.from_lengths(values, part.lengths)
    return visited_blocks(cast(GridMap, cell_map).squares, visits, trips.index.person.codes)


def _follow_all(
    trips: Trips, cells: Cells, interpolate: bool, stops: PointRules | None, measures: bool
) -> tuple[Parts[_Followed], bool, bool]:
    """Also whether it interpolates, and whether the trips have paths."""
    # For noise, other people's trips may not decide how a trip is followed.
    has_paths = not trips.log.is_trip_table if trips.log.is_independent else trips.has_paths
    step, interpolate = trips.total.fixes // _MEASURED_FIXES + 1, interpolate and has_paths
    measured = [slice(-before % step, None, step) for before in trips.before_each("fixes")]
    rules = _bare(cells), interpolate, stops, measures and has_paths
    return trips.in_parts()[0].map(_follow, *rules, each=measured), interpolate, has_paths


def _bare(cells: Cells) -> Cells:
    """A tessellation also holds the people behind each seed, which the workers do not need."""
    return cells.cell_map if isinstance(cells, Tessellation) else cells


def _as_sequences(
    followed: _Followed, index: TripIndex, cells: Cells, log: InputLog, has_paths: bool,
    measures: bool,
) -> CellSequences:  # fmt: skip
    (cell_map, values, _), measures = _map_of(cells, followed.found), measures and has_paths
    return CellSequences(
        index=index,
        cells=Ragged.from_lengths(values, followed.lengths),
        labels=cell_map.labels(),
        log=log,
        cell_map=cell_map,
        fixes_in_cells=int(followed.inside.sum()),
        entered=followed.entered,
        ends_outside=followed.ends_outside,
        has_paths=has_paths,
        displacement=followed.displacement,
        metres=followed.metres if measures else index.metres,
        speeds=followed.speeds if measures else None,
    )


def _of_part(
    followed: _Followed, trips: Tracks, cells: Cells, log: InputLog, has_paths: bool
) -> CellSequences:
    return replace(_as_sequences(followed, trips.index, cells, log, has_paths, True), entered=None)


def _sizes(part: CellSequences) -> tuple[int, int]:
    return part.fixes_in_cells or 0, len(part.cells.values)


def _without_trips(part: CellSequences) -> CellSequences:
    return part.between(slice(0, 0))


def _described(
    sequences: CellSequences, trips: Trips, cells: Cells, interpolate: bool, inside: int
) -> CellSequences:
    """With what is known of all trips together."""
    fitted = cells if isinstance(cells, Tessellation) else None
    settings = {"grid": cells.side} if isinstance(cells, Grid) else _map_of(cells, np.empty(0))[2]
    log = trips.log.using({**settings, "interpolate": interpolate})
    return replace(
        sequences, log=log, tessellation=fitted, fixes=trips.total.fixes, fixes_in_cells=inside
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
        outside = np.zeros((len(lengths), 2), np.bool_)
        if inside < len(lon):
            tips = np.column_stack([offsets[:-1], offsets[1:] - 1]).ravel()
            outside = _are_outside(walk, lon[tips], lat[tips]).reshape(-1, 2)
        figures: Any = np.empty(0), np.empty(0)
        if measures:
            figures = measure(lon, lat, time, offsets, progress, lengths, outside[:, 1])
        return found, lengths, entered, np.array([inside]), outside, *figures

    parts = in_threads(follow, batches(walked.offsets), _STAGE)
    found, lengths, entered, inside, outside, metres, speeds = map(
        _joined, zip(*parts, strict=True)
    )
    if trip is not None:
        lengths = np.bincount(trip, lengths, len(trips)).astype(np.int64)
        # A trip's first and last stop are its ends.
        ends = offsets_of(np.bincount(trip, minlength=len(trips)))
        outside = outside[np.column_stack([ends[:-1], ends[1:] - 1]), 0]
    outside &= (lengths > 0)[:, None]
    sample = np.array_split(np.arange(*measured.indices(len(trips.lon))), CORES)
    apart = _joined(
        in_threads(lambda at: _displacement(trips.lon[at], trips.lat[at], cells, walk), sample)
    )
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
    return _are_outside(_walker(cells), lon, lat)


def _are_outside(walk: Walker, lon: Floats, lat: Floats) -> Flags:
    outside: Flags = walk(lon, lat, np.arange(len(lon) + 1), False)[2] == 0
    return outside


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
