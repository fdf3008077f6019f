"""The search for a better cut, against trying every cut."""

from collections import defaultdict

import numpy as np
from hypothesis import given, strategies as st

from tests.products.strategies import small_cities
from trajanon.core.ragged import Ragged
from trajanon.products.kam.recutting import Pieces, luck_of, recut, search_cut
from trajanon.products.kam.runs import grow_tree
from trajanon.products.kam.split import kam_split

crowds = st.integers(2, 4)


def every_cut(trip, runs, shortest, at=0):
    """Lists of (start, cells). Of equal cuts, the one that the kernel prefers comes first."""
    if at >= len(trip) - 1:
        yield []
        return
    yield from every_cut(trip, runs, shortest, at + 1)
    for cells in range(len(trip) - at, shortest - 1, -1):
        if tuple(trip[at : at + cells]) in runs:
            for rest in every_cut(trip, runs, shortest, at + cells - 1):
                yield [(at, cells), *rest]


def takers(trips, people, cuts):
    found = defaultdict(set)
    for trip, person, cut in zip(trips, people, cuts, strict=True):
        for at, cells in cut:
            found[tuple(trip[at : at + cells])].add(person)
    return found


def cuts_of(trips, length):
    rows = Ragged(length, trips.offsets).to_lists()
    return [[(at, cells) for at, cells in enumerate(row) if cells] for row in rows]


@given(small_cities(least_cells=2), crowds, crowds, st.integers(0, 99))
def test_each_trip_takes_the_best_of_all_its_cuts(city, k, min_cells, seed):
    rows, people = [trip[:7] for trip in city[0]], city[1]
    trips, person, rng = Ragged.from_lists(rows), np.array(people), np.random.default_rng(seed)
    tree = grow_tree(trips, person, trips.lengths, k)
    everything = [[(a, b - a) for b in range(len(t) + 1) for a in range(b - 1)] for t in rows]
    runs = {run for run, who in takers(rows, people, everything).items() if len(who) >= k}
    worth, price = rng.integers(0, 99, 8), rng.integers(-50, 99, (8, k + 1))
    pieces = Pieces(*np.zeros((2, len(trips.values)), np.int32))
    counts, cuts = np.zeros(len(tree.parent), np.int32), [[] for _ in rows]

    def best_cut(number, salt):
        trip, others = rows[number], takers(rows, people, cuts)

        def score(at, cells):
            who = others[tuple(trip[at : at + cells])]
            paid = 0 if people[number] in who else price[cells, min(len(who), k)]
            return worth[cells] - paid + luck_of(int(trips.offsets[number]) + at, cells, salt, 30)

        options = every_cut(trip, runs, min(len(trip), min_cells))
        return max(options, key=lambda cut: sum(score(*piece) for piece in cut))

    for salt in range(2):
        recut(trips.offsets, person, tree, min_cells, pieces, counts, worth, price, 30, salt)
        for number in range(len(rows)):
            cuts[number] = []
            cuts[number] = best_cut(number, salt)
        assert cuts_of(trips, pieces.length) == cuts
    assert sorted(counts[counts > 0]) == sorted(map(len, takers(rows, people, cuts).values()))


@given(small_cities(least_cells=2), crowds, crowds)
def test_the_search_ends_with_k_people_on_every_run(city, k, min_cells):
    trips, person = Ragged.from_lists(city[0]), np.array(city[1])
    tree = grow_tree(trips, person, trips.lengths, k)
    if tree.depth.max() > 1:
        cuts = cuts_of(trips, search_cut(trips, person, tree, k, min_cells, 3.5))
        assert all(len(who) >= k for who in takers(*city, cuts).values())


def test_the_search_covers_the_scraps_that_the_greedy_cut_leaves():
    rng = np.random.default_rng(0)
    stretches = zip(rng.integers(0, 30, 300), rng.integers(4, 14, 300), strict=True)
    trips = Ragged.from_lists([list(range(start, start + cells)) for start, cells in stretches])
    greedy, searched = (
        kam_split(trips, np.arange(300), 8, 3, False, search).cells.lengths
        for search in (False, True)
    )
    assert (searched - 1).sum() > (greedy - 1).sum()
    assert searched.mean() >= 0.98 * greedy.mean()
