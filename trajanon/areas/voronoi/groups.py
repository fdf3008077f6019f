"""Clustering thinned points into groups by MaxRadius. Lengths are in steps of the lattice.

All people in one square would join the same group, so the square is inserted once, as a point
weighted by its number of people.
"""

import math

import numpy as np
import scipy

from trajanon.areas.voronoi.tessellation import RADIUS
from trajanon.core.kernels import Floats, Ints, lean_kernel, lean_part
from trajanon.core.ragged import offsets_of

# A square stands for points anywhere in it, so no group's spread is taken as less than this.
_LEAST_SPREAD = 0.5


def find_groups(xy: Floats, weight: Ints) -> tuple[Ints, Floats]:
    """Each point's group, and the groups' centroids. The points must be sorted by position."""
    group, _ = insert(xy, weight, np.empty((0, 2)))
    density, medoid = describe(xy, weight, group)
    densest_first = np.argsort(-density, kind="stable")
    reseeded = densest_first[density[densest_first] >= np.median(density)]
    order = np.argsort(np.argsort(densest_first)[group], kind="stable")
    _, centroids = insert(xy[order], weight[order], xy[medoid[reseeded]])
    used, group = np.unique(scipy.spatial.KDTree(centroids).query(xy)[1], return_inverse=True)
    return group, centroids[used]


def describe(xy: Floats, weight: Ints, group: Ints) -> tuple[Floats, Ints]:
    """Each group's density, and its member nearest to its median point."""
    size = np.bincount(group, weight).astype(np.int64)
    middle = offsets_of(size)[:-1] + (size + 1) // 2
    median = np.empty((len(size), 2))
    for axis in range(2):
        order = np.lexsort((xy[:, axis], group))
        median[:, axis] = xy[order[np.searchsorted(np.cumsum(weight[order]), middle)], axis]
    distance = np.sqrt(((xy - median[group]) ** 2).sum(axis=1))
    spread = np.maximum(np.bincount(group, distance * weight) / size, _LEAST_SPREAD)
    medoid = np.lexsort((distance, group))[offsets_of(np.bincount(group))[:-1]]
    return size / spread**2, medoid


@lean_part
def _bucket(x: float, y: float, buckets: int) -> int:
    """The hash bucket of the grid square that contains (x, y).

    Squares are hashed because a region's grid is mostly empty. A collision only costs time.
    """
    return (math.floor(x / RADIUS) * 73_856_093 + math.floor(y / RADIUS) * 19_349_663) % buckets


def insert(xy: Floats, weight: Ints, seeds: Floats) -> tuple[Ints, Floats]:
    """Add each point to the group with the nearest centroid within the radius, or start a group.

    A centroid moves as points join it. Returns each point's group, and the centroids.
    """
    room = len(xy) + len(seeds)
    centroid, group = np.vstack([seeds, np.empty(xy.shape)]), np.empty(len(xy), np.int64)
    chains = np.full(2 * room + 1, -1), np.empty(room, np.int64)
    count = _insert(xy, weight, len(seeds), centroid, np.zeros((room, 3)), *chains, group)
    return group, centroid[:count]


@lean_kernel
def _insert(
    xy: Floats, weight: Ints, count: int, centroid: Floats, total: Floats, first: Ints,
    following: Ints, group: Ints,
) -> int:  # fmt: skip
    """The centroids of a bucket form a chain, from its `first` to each one's `following`."""
    for seed in range(count):
        bucket = _bucket(centroid[seed, 0], centroid[seed, 1], len(first))
        following[seed], first[bucket] = first[bucket], seed

    for point in range(len(xy)):
        x, y = xy[point, 0], xy[point, 1]
        nearest, least = count, float(RADIUS * RADIUS)
        for around in range(9):
            east, north = (around % 3 - 1) * RADIUS, (around // 3 - 1) * RADIUS
            other = first[_bucket(x + east, y + north, len(first))]
            while other >= 0:
                distance = (centroid[other, 0] - x) ** 2 + (centroid[other, 1] - y) ** 2
                if distance < least or (distance == least and other < nearest):
                    nearest, least = other, distance
                other = following[other]

        if nearest == count:
            count += 1
        else:
            bucket = _bucket(centroid[nearest, 0], centroid[nearest, 1], len(first))
            other = first[bucket]
            if other == nearest:
                first[bucket] = following[nearest]
            else:
                while following[other] != nearest:
                    other = following[other]
                following[other] = following[nearest]
        group[point] = nearest
        total[nearest, 0] += x * weight[point]
        total[nearest, 1] += y * weight[point]
        total[nearest, 2] += weight[point]
        centroid[nearest, 0] = total[nearest, 0] / total[nearest, 2]
        centroid[nearest, 1] = total[nearest, 1] / total[nearest, 2]
        bucket = _bucket(centroid[nearest, 0], centroid[nearest, 1], len(first))
        following[nearest], first[bucket] = first[bucket], nearest
    return count
