"""Clusters of published records that follow similar routes."""

import numpy as np

from trajanon.core.kernels import Floats, Ints
from trajanon.core.ragged import Ragged, number_distinct, owners_of

NOISE = -1
MOST_CLUSTERS = 6
_MOST_ROUTES = 2_000
_FARTHEST = 0.6


def cluster_routes(routes: Ragged, count: Ints) -> tuple[Ints, list[int]]:
    """Each route's cluster or -1, and each cluster's central route.

    The route whose unclustered neighbours carry the most moves forms a cluster with them, and this
    repeats. Unlike density clustering, this suits a few distinct records with large counts.
    """
    weight = count * (routes.lengths - 1)
    chosen = np.argsort(-weight, kind="stable")[: min(_MOST_ROUTES, np.count_nonzero(weight))]
    cluster, middles = np.full(len(routes), NOISE), list[int]()
    if len(chosen) < 2:
        return cluster, middles
    near = distances(routes.take(chosen)) <= _FARTHEST
    free = np.ones(len(chosen), np.bool_)
    while len(middles) < MOST_CLUSTERS:
        carried = (near @ (weight[chosen] * free)) * (free & ((near & free).sum(axis=1) > 1))
        if not carried.any():
            break
        middle = int(carried.argmax())
        cluster[chosen[near[middle] & free]] = len(middles)
        middles.append(int(chosen[middle]))
        free &= ~near[middle]
    return cluster, middles


def distances(routes: Ragged) -> Floats:
    """The Jaccard distances between the routes' sets of moves. A move's direction counts."""
    from scipy.sparse import csr_array

    at = np.flatnonzero(routes.has_successor())
    move, kinds = number_distinct(routes.values[at].astype(np.int64) << 32 | routes.values[at + 1])
    entries = (np.ones(len(at)), (owners_of(routes.offsets)[at], move))
    has = csr_array(entries, (len(routes), len(kinds))).minimum(1)
    shared: Floats = (has @ has.T).toarray()
    sizes = shared.diagonal().copy()
    # Row by row, which stays in the processor's cache.
    for row, size in zip(shared, sizes, strict=True):
        row[:] = 1 - row / (size + sizes - row)
    return shared
