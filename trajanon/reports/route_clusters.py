"""Clusters of published records that go much the same way."""

import numpy as np

from trajanon.core.kernels import Ints
from trajanon.core.ragged import Ragged
from trajanon.publication.utility.clusters import NOISE, distances

MOST_CLUSTERS = 6
_MOST_ROUTES = 2_000
_FARTHEST = 0.6


def cluster_routes(routes: Ragged, count: Ints) -> tuple[Ints, list[int]]:
    """Each route's cluster or -1, and each cluster's middle route.

    In turn, the route whose neighbours carry the most moves takes them. Unlike a density
    clustering, that suits a few distinct records with large counts.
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
