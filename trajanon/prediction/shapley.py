"""Shapley values of the places in a route, from sampled orders."""

import math
from collections.abc import Callable
from itertools import permutations

import numpy as np

from trajanon.core.kernels import Floats, Ints
from trajanon.core.ragged import Ragged
from trajanon.prediction.lstm import UNKNOWN, Routes

_MOST_ORDERS, _LEAST_ORDERS = 32, 4
_VISITS_A_PERSON = 200_000
_VISITS_AT_ONCE = 1_000_000


def shapley_values(
    predict: Callable[[Routes], Floats], route: Routes, place: Ints, ordinary: float
) -> tuple[float, Floats]:
    """The base, and what each place adds to it. `place` numbers those of the visits from 0.

    A place that is left out becomes an unknown one with an `ordinary` number of visitors. Each
    order's steps add up to the prediction, so their mean does too, however few there are.
    """
    places, length = int(place.max()) + 1, len(place)
    turn = _turns(places, _VISITS_A_PERSON // (places * length))
    order, step = np.divmod(np.arange(len(turn) * (places + 1)), places + 1)
    found = []
    for rows in np.array_split(np.arange(len(step)), len(step) * length // _VISITS_AT_ONCE + 1):
        is_present = turn[order[rows]][:, place] < step[rows, None]
        tokens = np.where(is_present, route.tokens.values, UNKNOWN).ravel()
        visitors = np.where(is_present, route.visitors, ordinary).ravel()
        found.append(
            predict(Routes(Ragged.from_lengths(tokens, np.full(len(rows), length)), visitors))
        )
    worth = np.concatenate(found).reshape(len(turn), -1)
    return float(worth[0, 0]), np.take_along_axis(np.diff(worth), turn, axis=1).mean(axis=0)


def _turns(places: int, affordable: int) -> Ints:
    """For each order, when each place comes. An order and its reverse cancel much error."""
    orders = min(max(affordable, _LEAST_ORDERS), _MOST_ORDERS)
    if math.factorial(min(places, _MOST_ORDERS)) <= orders:
        return np.array(list(permutations(range(places))))
    half = np.random.default_rng(0).permuted(np.tile(np.arange(places), (orders // 2, 1)), axis=1)
    return np.vstack([half, places - 1 - half])
