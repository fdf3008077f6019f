from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, strategies as st

from trajanon.core.times import NO_TIME
from trajanon.trips.copies import SAME_FIXES, find_shared, mark_stretches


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


@given(st.integers(0, 10_000))
def test_runs_get_the_same_mark_just_if_they_have_the_same_fixes(seed):
    dice = np.random.default_rng(seed)
    time = np.where(dice.random(30) < 0.04, NO_TIME, np.arange(30))
    lon, lat = np.cumsum(dice.random((2, 30)) < 0.06, axis=1) * [[-1e-5], [1e-5]]
    fixes = np.r_[:30, dice.integers(30) : 30]
    person = (np.arange(len(fixes)) >= 30).astype(np.int32)
    columns = time[fixes], lon[fixes] + person * 1e-9, lat[fixes]
    found = mark_stretches(fixes, person, np.array([7, 3]), *columns)
    runs = {}
    for first in range(len(fixes) - SAME_FIXES + 1):
        own, people = fixes[first : first + SAME_FIXES], person[first : first + SAME_FIXES]
        moves = len(set(zip(lon[own], lat[own], strict=True))) > 1
        if moves and len(set(people)) == 1 and NO_TIME not in time[own]:
            runs[first] = tuple(own)
    assert found.first.tolist() == list(runs)
    assert found.holders(slice(None)).tolist() == [3 if first >= 30 else 7 for first in runs]
    pairs = set(zip(found.mark.tolist(), runs.values(), strict=True))
    assert len(pairs) == len(set(runs.values())) == len(set(found.mark.tolist()))
