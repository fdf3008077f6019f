from collections import defaultdict

import numpy as np
import pytest

from trajanon.trips.copies import find_shared


@pytest.mark.parametrize("size", [0, 5, 3_000])
def test_the_sieve_finds_the_marks_that_a_plain_count_finds(size):
    dice = np.random.default_rng(size)
    stock = dice.integers(0, 2**64, 3 * size + 1, np.uint64)
    marks, holders = dice.choice(stock, (4, size)), dice.integers(0, 3, (4, size))
    held = defaultdict(set)
    for mark, holder in zip(marks.ravel().tolist(), holders.ravel().tolist(), strict=True):
        held[mark].add(holder)
    shared = find_shared(list(marks), lambda part, at: holders[part][at])
    expected = sorted((mark, min(people)) for mark, people in held.items() if len(people) > 1)
    assert list(zip(shared.mark.tolist(), shared.keeper.tolist(), strict=True)) == expected
