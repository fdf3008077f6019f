"""Random numbers that nobody can predict, unless a seed is asked for."""

import os
from collections.abc import Callable

import numpy as np

from trajanon.core.errors import warn
from trajanon.core.kernels import Floats

Uniform = Callable[[int], Floats]
"""Gives so many numbers from 0 up to 1."""


def uniform_source(seed: int | None) -> Uniform:
    if seed is None:
        return _from_the_system
    warn("Whoever guesses the seed can undo the masking. Leave it out for real data.")
    return np.random.default_rng(seed).random


def _from_the_system(count: int) -> Floats:
    # NumPy's generators can be predicted from enough of their output.
    return (np.frombuffer(os.urandom(8 * count), np.uint64) >> np.uint64(11)) / 2.0**53
