"""Counting the people behind a sequence."""

import numpy as np

from trajanon.core.kernels import Ints


def people_per(key: Ints, person: Ints, size: int) -> Ints:
    """How many distinct people each key below `size` occurs with."""
    everyone = int(person.max(initial=0)) + 1
    pairs = np.sort(key.astype(np.int64) * everyone + person)
    return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] // everyone, minlength=size)
