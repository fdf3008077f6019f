"""Discrete Laplace noise from OpenDP, and how large it gets."""

import bisect
import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from trajanon.core.extras import import_extra
from trajanon.core.kernels import Ints
from trajanon.core.progress import report

_AT_ONCE = 20_000
_FAR = 2**62


def opendp() -> Any:
    dp = import_extra("opendp.prelude", "dp")
    dp.enable_features("contrib")
    return dp


class Laplace:
    """For whole numbers that one person changes by at most `sensitivity` in all."""

    def __init__(self, sensitivity: int, epsilon: Fraction) -> None:
        dp = opendp()
        space = dp.vector_domain(dp.atom_domain(T="i64")), dp.l1_distance(T="i64")
        self.scale = float(sensitivity / epsilon)
        # OpenDP rounds its account upward, and that is the one that must fit.
        while (noisy := dp.m.make_laplace(*space, self.scale)).map(sensitivity) > epsilon:
            self.scale *= 1 + 1e-15
        self._noisy = noisy

    def add_to(self, counts: Ints) -> Ints:
        parts = []
        for start in range(0, len(counts), _AT_ONCE):
            report("Adding noise", start / len(counts))
            parts.append(self._noisy(np.array(counts[start : start + _AT_ONCE], np.int64)))
        return np.concatenate(parts)

    def margin(self, miss: float = 0.05) -> int:
        """The noise is beyond it, in either direction, with at most this probability."""
        return _least(self._tail, miss / 2) - 1

    def threshold(self, keys: int) -> int:
        """If all of `keys` are truly 0, then 19 times in 20 none comes out this high."""
        return _least(self._tail, 0.05 / keys)

    def change_margin(self, miss: float = 0.05) -> int:
        """As `margin`, for the difference between two releases of this scale."""
        return _least(self._tail_of_difference, miss / 2) - 1

    def _tail(self, least: int) -> float:
        return math.exp(-least / self.scale) / (1 + math.exp(-1 / self.scale))

    def _tail_of_difference(self, least: int) -> float:
        q, rest = math.exp(-1 / self.scale), -math.expm1(-1 / self.scale)
        weight = least * rest + (1 + q * q) / (1 + q) + q
        return math.exp(-least / self.scale) * weight / (1 + q) ** 2


def _least(tail: Callable[[int], float], chance: float) -> int:
    return bisect.bisect_left(range(_FAR), True, 1, key=lambda value: tail(value) <= chance)
