"""A week in the synthetic city: homes, workplaces, commutes and errands, as noisy GPS fixes."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, dijkstra

from trajanon.core.earth import Projection
from trajanon.core.frames import geodataframe
from trajanon.core.kernels import Floats, Ints, lean_kernel
from trajanon.core.progress import report
from trajanon.core.ragged import offsets_of, owners_of
from trajanon.core.times import SECOND, Times
from trajanon.output.csv_writer import write_csv

_BLOCK = 350.0
_BLOCKS_TO_EDGE = 23
_RING = 11
_STREET, _AVENUE, _RING_ROAD = 22 / 3.6, 36 / 3.6, 55 / 3.6
TRAFFIC_STATES = 3
SOURCE = "A synthetic city made by trajanon. No real person or place is in it."

# In the middle of the Atlantic, so that nobody mistakes it for a real town on a map.
_PLACE = Projection(-35, 42)
_MONDAY = int(np.datetime64("2024-03-04", "s").astype(np.int64))
_HOUR, _DAYS = 3600, 7
_FIX_INTERVAL = 15
_GPS_NOISE, _DOORSTEP = 6.0, 60.0
_JUMP_RATE, _JUMP_SIZE = 2e-4, 5_000.0
_PEOPLE_PER_BATCH = 2_000
# A row per business district: east, north and spread in metres, and its weight for jobs.
_DISTRICTS = np.array([[0, 0, 1100, 6], [4200, 2100, 600, 2], [-3600, -3900, 700, 2]])
# The middle of each named district, in km.
_QUARTERS = {
    "Old Town": (0, 0.2), "Eastgate": (4.2, 2.1), "Millbank": (-3.6, -3.9),
    "Northfield": (0.3, 5.2), "Westwood": (-4.8, 0.6), "Highmoor": (-3.8, 4.8),
    "Southside": (0.6, -4.6), "Ferry End": (4.9, -2.6),
}  # fmt: skip


class Roads(NamedTuple):
    """The junctions, in metres, and the fastest routes between them in each state of traffic."""

    xy: Floats
    seconds: Floats
    toward: Ints
    """`toward[state, goal, junction]` is the next junction on the way to `goal`."""
    ends: Ints
    """The two junctions of each street."""
    names: list[str]


@cache
def build_roads() -> Roads:
    """Build the road network. It is always the same: the user's seed changes only the people."""
    dice = np.random.default_rng(1)
    span = np.arange(-_BLOCKS_TO_EDGE, _BLOCKS_TO_EDGE + 1)
    grid = np.stack(np.meshgrid(span, span), axis=-1).reshape(-1, 2)
    number = np.arange(len(grid)).reshape(len(span), -1)
    start = np.concatenate([number[:, :-1].ravel(), number[:-1].ravel()])
    end = np.concatenate([number[:, 1:].ravel(), number[1:].ravel()])

    northward = grid[start, 0] == grid[end, 0]
    line = np.where(northward, grid[start, 0], grid[start, 1])
    from_centre = np.abs(grid).max(axis=1)
    on_ring = (from_centre[start] == _RING) & (from_centre[end] == _RING)
    speed = np.where(on_ring, _RING_ROAD, np.where(line % 6 == 0, _AVENUE, _STREET))

    north_bank = grid[:, 1] > _river(grid[:, 0])
    angle = np.arctan2(grid[:, 1], grid[:, 0])
    in_town = np.hypot(*grid.T) < _BLOCKS_TO_EDGE * (0.86 + 0.14 * np.cos(4 * angle))
    is_street = (north_bank[start] == north_bank[end]) & (dice.random(len(start)) > 0.12)
    built = in_town[start] & in_town[end] & ((speed > _STREET) | is_street)
    start, end, speed, northward, line = (
        each[built] for each in (start, end, speed, northward, line)
    )

    xy = (_warped(grid) + dice.normal(0, 0.12, grid.shape)) * _BLOCK
    seconds = np.hypot(*(xy[start] - xy[end]).T) / speed
    shape = (len(grid), len(grid))
    part = connected_components(coo_array((seconds, (start, end)), shape), directed=False)[1]
    reached = np.flatnonzero(part == np.bincount(part).argmax())

    routes = []
    for _ in range(TRAFFIC_STATES):
        delayed = seconds * dice.lognormal(0, 0.25, len(seconds))
        graph = coo_array((delayed, (start, end)), shape).tocsr()[reached][:, reached]
        routes.append(dijkstra(graph + graph.T, return_predecessors=True))
    times, toward = zip(*routes, strict=True)
    own = np.isin(start, reached)
    ends = np.searchsorted(reached, np.column_stack([start, end])[own])
    names = list(map(_street_name, speed[own], northward[own], line[own]))
    return Roads(xy[reached], np.array(times), np.array(toward), ends, names)


def _warped(grid: Any) -> Floats:
    blocks: Floats = grid + 1.6 * np.sin(grid[:, ::-1] / [8, 10])
    return blocks


def _river(east: Any) -> Any:
    return -4.5 + 3 * np.sin(east / 7)


def city_river() -> Any:
    east = np.linspace(-1.4, 1.4, 140) * _BLOCKS_TO_EDGE
    middle = shapely.linestrings(_warped(np.column_stack([east, _river(east)])) * _BLOCK)
    water = shapely.transform(middle.buffer(0.3 * _BLOCK), _PLACE.to_degrees)
    return geodataframe({"natural": ["water"]}, np.array([water]))


def city_districts() -> Any:
    middles = shapely.multipoints(np.array(list(_QUARTERS.values())) * 1_000.0)
    town = shapely.Point(0, 0).buffer(1.15 * _BLOCKS_TO_EDGE * _BLOCK)
    nearest = shapely.get_parts(shapely.voronoi_polygons(middles, extend_to=town, ordered=True))
    shapes = _PLACE.shapes_to_degrees(shapely.intersection(nearest, town))
    return geodataframe({"name": list(_QUARTERS)}, shapes)


def _street_name(speed: float, is_northward: bool, line: int) -> str:
    if speed == _RING_ROAD:
        return "Ring Road"
    kind = "Avenue" if speed == _AVENUE else "Street"
    if not line:
        return f"{'Meridian' if is_northward else 'Market'} {kind}"
    side = (("South", "North"), ("West", "East"))[int(is_northward)][int(line > 0)]
    return f"{side} {kind} {abs(line)}"


def city_streets() -> Any:
    roads = build_roads()
    lines = shapely.linestrings(_PLACE.to_degrees(roads.xy).round(7)[roads.ends])
    return geodataframe({"id": np.arange(1, len(lines) + 1), "name": roads.names}, lines)


class _Plan(NamedTuple):
    person: Ints
    origin: Ints
    goal: Ints
    departure: Floats


def city_batches(people: int, seed: int) -> Iterator[pa.Table]:
    """The fixes of `people` people, about 600 each, in batches of limited size."""
    roads = build_roads()
    for first in range(0, people, _PEOPLE_PER_BATCH):
        report("Making a synthetic city", first / people)
        dice = np.random.default_rng([seed, first])
        plan = _plan_week(roads, min(_PEOPLE_PER_BATCH, people - first), dice)
        yield _record(roads, plan, first, dice)
    report("Making a synthetic city", 1.0)


def write_city(path: Path, people: int, seed: int) -> None:
    """Write Parquet or CSV, by the file's ending, in constant memory."""
    tables = city_batches(people, seed)
    if path.suffix != ".parquet":
        write_csv(path, map(_with_text_times, tables))
        return
    first = next(tables)
    with pq.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def _with_text_times(table: pa.Table) -> pa.Table:
    instant = table["timestamp"].cast(pa.int64()).to_numpy() * SECOND
    return table.set_column(1, "timestamp", Times(instant, np.zeros_like(instant)).as_text())


def _plan_week(roads: Roads, people: int, dice: np.random.Generator) -> _Plan:
    def draw(weights: Floats, size: int | tuple[int, int]) -> Ints:
        return dice.choice(len(weights), size, p=weights / weights.sum())

    from_centre = np.hypot(*roads.xy.T)
    distances = np.linalg.norm(roads.xy[:, None] - _DISTRICTS[:, :2], axis=2)
    jobs = np.exp(-0.5 * (distances / _DISTRICTS[:, 2]) ** 2) @ _DISTRICTS[:, 3] + 0.08
    week = (people, _DAYS)
    home = draw(np.exp(-from_centre / 5_000), people)[:, None]
    work = draw(jobs, people)[:, None]
    shop = draw(np.sqrt(jobs), week)

    has_job = dice.random((people, 1)) < 0.8
    commutes = has_job & (np.arange(_DAYS) < 5) & (dice.random(week) < 0.85)
    has_errand = dice.random(week) < np.where(commutes, 0.25, 0.55)
    leaves = dice.normal(7.8, 0.8, (people, 1)) + dice.normal(0, 0.15, week)
    returns = leaves + dice.normal(8.8, 0.7, week)
    by_day = dice.normal(13.5, 2.8, week).clip(6, 21)
    sets_out = np.where(commutes, returns + dice.uniform(1.3, 2.8, week), by_day)
    comes_back = sets_out + dice.uniform(1.3, 2.6, week)

    legs = [
        (commutes, home, work, leaves),
        (commutes, work, home, returns),
        (has_errand, home, shop, sets_out),
        (has_errand, shop, home, comes_back),
    ]
    made, origin, goal, hour = (
        np.stack([np.broadcast_to(leg[column], week) for leg in legs], axis=2)
        for column in range(4)
    )
    made &= origin != goal
    person, day, _ = np.nonzero(made)
    return _Plan(person, origin[made], goal[made], (day * 24 + hour[made]) * _HOUR)


def _record(roads: Roads, plan: _Plan, first_person: int, dice: np.random.Generator) -> pa.Table:
    state = dice.integers(TRAFFIC_STATES, size=len(plan.person))
    duration = roads.seconds[state, plan.goal, plan.origin]
    offsets = offsets_of(np.ceil(duration / _FIX_INTERVAL).astype(np.int64) + 1)
    xy = np.empty((offsets[-1], 2))
    _drive(roads.xy, roads.seconds, roads.toward, state, plan.origin, plan.goal, offsets, xy)

    for tip, junction in ((offsets[:-1], plan.origin), (offsets[1:] - 1, plan.goal)):
        # A trip's end is off the road, and in the same place every day.
        phase = (plan.person + first_person) * 2.4 + junction
        xy[tip] += _DOORSTEP * np.column_stack([np.cos(phase), np.sin(phase)])
    xy += dice.normal(0, _GPS_NOISE, xy.shape)
    jumps = np.flatnonzero(dice.random(len(xy)) < _JUMP_RATE)
    xy[jumps] += dice.normal(0, _JUMP_SIZE, (len(jumps), 2))

    trip = owners_of(offsets)
    elapsed = (np.arange(len(xy)) - offsets[trip]) * _FIX_INTERVAL
    time = _MONDAY + plan.departure.astype(np.int64)[trip] + elapsed
    lon, lat = _PLACE.to_degrees(xy).round(6).T
    person = plan.person + first_person + 1
    names = pc.binary_join_element_wise("s", pa.array(person).cast(pa.string()), "")
    trip_id = person * 100 + np.arange(len(person)) - np.searchsorted(person, person)
    return pa.table(
        {
            "user_id": names.take(trip),
            "timestamp": pa.array(time, pa.timestamp("s", "UTC")),
            "lon": lon,
            "lat": lat,
            "trip_id": trip_id[trip],
        }
    )


@lean_kernel
def _drive(
    junctions: Floats,
    seconds: Floats,
    toward: Ints,
    state: Ints,
    origin: Ints,
    goal: Ints,
    offsets: Ints,
    xy: Floats,
) -> None:
    for trip in range(len(origin)):
        left, onward = seconds[state[trip], goal[trip]], toward[state[trip], goal[trip]]
        here = origin[trip]
        for fix in range(offsets[trip], offsets[trip + 1]):
            to_go = max(left[origin[trip]] - (fix - offsets[trip]) * _FIX_INTERVAL, 0.0)
            while left[onward[here]] > to_go:
                here = onward[here]
            ahead = onward[here]
            share = (left[here] - to_go) / (left[here] - left[ahead])
            for axis in range(2):
                xy[fix, axis] = junctions[here, axis] * (1 - share) + junctions[ahead, axis] * share
