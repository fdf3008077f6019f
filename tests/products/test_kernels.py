"""The parts of KAM-REC, each against a brute-force twin."""

from itertools import pairwise, product
from unittest.mock import patch

import numpy as np
from hypothesis import given, strategies as st

from tests.naive import sequences as naive
from tests.products.strategies import small_cities
from trajanon.core.ragged import Ragged
from trajanon.products.kam import rec
from trajanon.products.kam.assignment import assign
from trajanon.products.kam.candidates import MOVE, Candidates, find_candidates
from trajanon.products.kam.common_parts import best_common_parts
from trajanon.products.kam.runs import grow_tree
from trajanon.products.records import Records, kept_per_trip

crowds = st.integers(2, 3)
routes = st.lists(st.integers(0, 4), min_size=2, max_size=7)


def arrays(city):
    return Ragged.from_lists(city[0]), np.array(city[1], np.int32)


def offers_of(candidates):
    trips, gains = candidates.trip.tolist(), candidates.gain.tolist()
    bounds = pairwise(candidates.offsets)
    return {
        tuple(cells): dict(zip(trips[start:end], gains[start:end], strict=True))
        for cells, (start, end) in zip(candidates.cells.to_lists(), bounds, strict=True)
    }


def all_candidates(city, k):
    count = len(city[0])
    return find_candidates(*arrays(city), np.full(count, 2), np.ones(count, np.int64), 1, k)


@given(small_cities(), crowds)
def test_the_tree_follows_each_run_as_far_as_k_people_share_it(city, k):
    trips, people = arrays(city)
    starts = np.maximum(trips.lengths - 1, 1)
    tree = grow_tree(trips, people, starts, k)
    for trip, position, depth in zip(tree.trip, tree.position, tree.depth, strict=True):
        rest = city[0][trip][position - trips.offsets[trip] :]
        lengths = range(1, len(rest) + 1)
        shared = [n for n in lengths if naive.people_with_run(rest[:n], *city, starts) >= k]
        assert depth == max(shared, default=0)


@given(small_cities(least_cells=2), crowds)
def test_every_offer_is_real_and_every_shared_run_is_offered(city, k):
    trips, people = city
    offers = offers_of(all_candidates(city, k))
    for cells, gains in offers.items():
        assert len({people[trip] for trip in gains}) >= k
        for trip, gain in gains.items():
            assert 0 < gain <= naive.best_gain(trips[trip], cells, MOVE, 1)
    for number, trip in enumerate(trips):
        for start, end in product(range(len(trip)), range(len(trip) + 1)):
            run = trip[start:end]
            if len(run) >= 2 and naive.people_with_run(run, *city, map(len, trips)) >= k:
                assert offers[tuple(run)][number] == MOVE * (len(run) - 1)


def test_a_loop_is_left_out_for_free_and_a_skip_at_a_price():
    city = [[1, 2, 3], [1, 2, 9, 2, 3], [1, 2, 8, 3]], [0, 1, 2]
    assert offers_of(all_candidates(city, 3))[1, 2, 3] == {0: 2 * MOVE, 1: 2 * MOVE, 2: MOVE - 1}


@st.composite
def markets(draw):
    people = sorted(draw(st.lists(st.integers(0, 4), min_size=4, max_size=6)))
    offers = st.dictionaries(st.integers(0, len(people) - 1), st.integers(1, 12), min_size=2)
    return people, [dict(sorted(o.items())) for o in draw(st.lists(offers, min_size=1, max_size=3))]


def total_if_valid(choice, people, offers, k):
    for candidate in set(choice) - {-1}:
        if len({people[trip] for trip, taken in enumerate(choice) if taken == candidate}) < k:
            return None
    return sum(offers[taken][trip] for trip, taken in enumerate(choice) if taken >= 0)


@given(markets())
def test_the_local_search_is_valid_and_near_the_exhaustive_optimum(market):
    people, offers = market
    listed = Ragged.from_lists([list(offer) for offer in offers])
    gains = np.array([gain for offer in offers for gain in offer.values()], np.int32)
    candidates = Candidates(
        Ragged.from_lists([[0]] * len(offers)), listed.offsets, listed.values, gains
    )
    start = np.full(len(people), -1)
    found = assign(candidates, np.array(people, np.int32), start, 2, 0.0).tolist()

    choices = [[-1, *(c for c, o in enumerate(offers) if trip in o)] for trip in range(len(people))]
    best = max(total_if_valid(choice, people, offers, 2) or 0 for choice in product(*choices))
    assert best >= total_if_valid(found, people, offers, 2) >= 0.75 * best


@given(st.lists(routes, min_size=1, max_size=4), routes)
def test_the_best_common_part_equals_its_naive_twin(anchors, trip):
    one = Ragged.from_lists([trip])
    shortest, held, own = np.array([2]), np.array([0]), np.array([-1])
    parts, gain = best_common_parts(one, Ragged.from_lists(anchors), shortest, held, own, 1)
    common = naive.subsequences(trip) & set().union(*map(naive.subsequences, anchors))
    assert gain[0] == max([0, *(naive.best_gain(trip, part, MOVE, 1) for part in common)])
    if gain[0]:
        assert tuple(parts.to_lists()[0]) in common
        assert naive.best_gain(trip, parts.to_lists()[0], MOVE, 1) == gain[0]


@given(st.lists(st.tuples(routes, st.lists(st.integers(0, 4), max_size=6)), min_size=1))
def test_moves_kept_equals_its_naive_twin(pairs):
    trips, records = (Ragged.from_lists(rows) for rows in zip(*pairs, strict=True))
    kept = kept_per_trip(trips, Records.one_a_trip(records))
    assert kept.tolist() == [naive.moves_kept(*pair) for pair in pairs]


@given(small_cities(), crowds, st.integers(0, 100))
def test_searching_repeated_trips_once_changes_no_record(city, k, seed):
    trips, person = arrays(city)
    rows = np.repeat(np.arange(len(trips)), np.random.default_rng(seed).integers(1, 4, len(trips)))
    repeated = trips.take(rows), person[rows], k, 0.4, False
    once = rec.kam_rec(*repeated).to_lists()
    with patch.object(rec, "changes_in", lambda values: np.ones(len(values), bool)):
        assert rec.kam_rec(*repeated).to_lists() == once
