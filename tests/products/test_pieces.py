"""kam-split, links and ends against their twins, and the limit on repeats."""

import random
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise

import numpy as np
from hypothesis import assume, given, strategies as st

from tests.naive import sequences as naive
from tests.products.strategies import Run, pieces_of, small_cities
from trajanon.core.parameters import METHOD
from trajanon.core.ragged import Ragged
from trajanon.products.kam.split import kam_split

crowds = st.integers(2, 4)
methods = st.builds(
    Run, st.sampled_from(METHOD.choices), crowds, st.just(0.4), st.booleans(), crowds
)


@given(small_cities(least_cells=2), crowds, crowds, st.booleans())
def test_the_greedy_cut_equals_its_naive_twin(city, k, min_cells, small_counts):
    trips, people = city
    expected = naive.kam_split(trips, people, k, min_cells, small_counts)
    # What becomes of an excess has tests of its own.
    seats = naive.seats(expected, people).values()
    assume(all(naive.weighed(who, k).total() == len(who) for who in seats))
    found = kam_split(Ragged.from_lists(trips), np.array(people), k, min_cells, small_counts, False)
    assert found.cells.to_lists() == [piece for pieces in expected for piece in pieces]
    assert found.trip.tolist() == [trip for trip, pieces in enumerate(expected) for _ in pieces]


@given(small_cities(), crowds, st.sampled_from(["links", "ends"]))
def test_pairs_have_their_weighed_counts_and_none_of_k_people_is_missing(city, k, name):
    users = defaultdict(list)
    for trip, person in zip(*city, strict=True):
        pairs = pairwise(trip) if name == "links" else [(trip[0], trip[-1])]
        for pair in pairs if len(trip) > 1 else [tuple(trip)]:
            users[pair].append(person)
    found = pieces_of(*city, Run(name, k, 0.4, False))
    assert Counter(tuple(piece) for pieces in found for piece in pieces) == {
        pair: naive.weighed(people, k).total()
        for pair, people in users.items()
        if len(set(people)) >= k
    }


@given(small_cities(), methods, st.integers(1, 2))
def test_a_limit_on_repeats_cuts_each_persons_share_and_nothing_else(city, method, most):
    def shares(method):
        rows = zip(city[1], pieces_of(*city, method), strict=True)
        return Counter((person, tuple(piece)) for person, pieces in rows for piece in pieces)

    limited = shares(replace(method, max_repeats=most))
    assert limited == {seat: min(count, most) for seat, count in shares(method).items()}


@given(small_cities(), methods, st.sampled_from([None, 1]), st.integers(0, 99))
def test_no_method_depends_on_the_order_of_trips_or_on_the_ids(city, method, most, seed):
    method, shuffler = replace(method, max_repeats=most), random.Random(seed)
    trips, people = zip(*shuffler.sample(list(zip(*city, strict=True)), len(city[0])), strict=True)
    new_id = shuffler.sample(range(20), 8)
    again = pieces_of(trips, [new_id[person] for person in people], method)
    assert sorted(again) == sorted(pieces_of(*city, method))
