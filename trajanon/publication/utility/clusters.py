"""Density clusters of routes, and how well those of a release match the original ones."""

import itertools
from typing import Any

import numpy as np

from trajanon.core.kernels import Floats, Ints
from trajanon.core.ragged import Ragged
from trajanon.products.records import Records
from trajanon.reports.route_clusters import NOISE, distances

MOST_ROUTES = 2_000
SMALLEST_CLUSTER = 10
_NEIGHBOURS = 4
# Copies of a record are infinitely dense, so without a floor each record would be a cluster.
_AS_GOOD_AS_EQUAL = 0.3


def sample_trips(trips: Ragged) -> Ints:
    moving = np.flatnonzero(trips.lengths > 1)
    return np.sort(np.random.default_rng(0).permutation(moving)[:MOST_ROUTES])


def longest_records(records: Records, trips: Ints) -> Ragged:
    """A reader cannot join a trip's pieces, so its longest stands for it. Empty if it has none."""
    first, end = (records.trip.searchsorted(trips, side) for side in ("left", "right"))
    lengths = records.cells.lengths
    longest = np.array(
        [a + lengths[a:b].argmax() for a, b in zip(first, end, strict=True) if b > a], np.int64
    )
    rows = Ragged.from_lengths(np.empty(0), np.zeros(len(trips), np.int64))
    return rows.replace(np.flatnonzero(end > first), records.cells.take(longest))


def cluster(routes: Ragged) -> Ints:
    """HDBSCAN's label for each route. One without a move is noise."""
    labels, moving = np.full(len(routes), NOISE), np.flatnonzero(routes.lengths > 1)
    if len(moving) >= 2 * SMALLEST_CLUSTER:
        apart = distances(routes.take(moving))
        labels[moving] = leaf_clusters(np.maximum(apart, _AS_GOOD_AS_EQUAL, out=apart))
    return labels


def leaf_clusters(apart: Floats) -> Ints:
    """Leaves, since by excess of mass a whole city often becomes one cluster.

    Many distances between routes are equal, and here they all join at once. scikit-learn takes them
    one by one, so its clusters depend on the order of the routes.
    """
    from scipy.cluster.hierarchy import linkage

    count = len(apart)
    core = np.partition(apart, _NEIGHBOURS)[:, _NEIGHBOURS].copy()
    reach = [np.maximum(apart[at, at + 1 :], core[at + 1 :]).clip(core[at]) for at in range(count)]
    joins = linkage(np.concatenate(reach), "single")
    pairs, height, size = joins[:, :2].astype(np.int64), joins[:, 2], joins[:, 3]
    above = np.full(2 * count - 1, np.inf)
    above[pairs] = height[:, None]
    # For each node, the largest clusters in it, and for each of those whether it is a leaf.
    clusters: list[dict[int, bool]] = [{}] * count
    labels, found = np.full(len(above), NOISE), itertools.count()
    for at, (left, right) in enumerate(pairs.tolist()):
        own = clusters[left] | clusters[right]
        if height[at] < above[count + at] and size[at] >= SMALLEST_CLUSTER:
            for node, is_leaf in own.items():
                if is_leaf and len(own) > 1:
                    labels[node] = next(found)
            own = {count + at: len(own) < 2 and all(own.values())}
        clusters.append(own)
    for at in reversed(range(len(pairs))):
        if labels[count + at] != NOISE:
            labels[pairs[at]] = labels[count + at]
    return labels[:count]


def compare(before: Ints, after: Ints) -> dict[str, Any]:
    """Each original cluster against its counterpart of highest F; means are weighted by size."""
    table = np.zeros((before.max(initial=NOISE) + 2, after.max(initial=NOISE) + 2))
    np.add.at(table, (before + 1, after + 1), 1)
    size, found, shared = table[1:].sum(axis=1), table[:, 1:].sum(axis=0), table[1:, 1:]
    counts = {"clusters_before": len(size), "clusters_after": len(found)}
    scores: list[float | None] = [0.0 if len(size) else None] * 3
    if shared.size:
        f = 2 * shared / (size[:, None] + found)
        best = (np.arange(len(size)), f.argmax(axis=1))
        each = (shared[best] / found[best[1]], shared[best] / size, f[best])
        scores = np.average(each, axis=1, weights=size).tolist()
    names = ("cluster_precision", "cluster_recall", "cluster_f")
    return {**counts, **dict(zip(names, scores, strict=True))}
