"""The synthetic city's roads: a warped grid with avenues, a ring road, and a river with bridges."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, dijkstra

from trajanon.core.kernels import Floats, Ints

_BLOCK = 350.0
_BLOCKS_TO_EDGE = 23
_RING = 11
_STREET, _AVENUE, _RING_ROAD = 22 / 3.6, 36 / 3.6, 55 / 3.6
TRAFFIC_STATES = 3


class Roads(NamedTuple):
    """The junctions, in metres, and the fastest routes between them in each state of traffic."""

    xy: Floats
    seconds: Floats
    toward: Ints
    """`toward[state, goal, junction]` is the next junction on the way to `goal`."""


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

    north_bank = grid[:, 1] > -4.5 + 3 * np.sin(grid[:, 0] / 7)
    angle = np.arctan2(grid[:, 1], grid[:, 0])
    in_town = np.hypot(*grid.T) < _BLOCKS_TO_EDGE * (0.86 + 0.14 * np.cos(4 * angle))
    is_street = (north_bank[start] == north_bank[end]) & (dice.random(len(start)) > 0.12)
    built = in_town[start] & in_town[end] & ((speed > _STREET) | is_street)
    start, end, speed = start[built], end[built], speed[built]

    warp = 1.6 * np.sin(grid[:, ::-1] / [8, 10])
    xy = (grid + warp + dice.normal(0, 0.12, grid.shape)) * _BLOCK
    seconds = np.hypot(*(xy[start] - xy[end]).T) / speed
    shape = (len(grid), len(grid))
    part = connected_components(coo_array((seconds, (start, end)), shape), directed=False)[1]
    reached = np.flatnonzero(part == np.bincount(part).argmax())

    routes = []
    for _ in range(TRAFFIC_STATES):
        delayed = seconds * dice.lognormal(0, 0.25, len(seconds))
        graph = coo_array((delayed, (start, end)), shape).tocsr()[reached][:, reached]
        routes.append(dijkstra(graph, directed=False, return_predecessors=True))
    times, toward = zip(*routes, strict=True)
    return Roads(xy[reached], np.array(times), np.array(toward))
