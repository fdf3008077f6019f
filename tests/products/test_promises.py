"""Crowd and Truth on small random cities, each paired with a test that data is kept."""

import math
import random
from collections import Counter

from hypothesis import given, strategies as st

from tests.naive import sequences as naive
from tests.products.strategies import Run, pieces_of, small_cities

crowds = st.integers(2, 4)
shares = st.sampled_from([0, 0.4, 0.75, 1])
methods = st.builds(Run, st.sampled_from(["kam-cut", "kam-rec"]), crowds, shares, st.booleans())


def published(trips, people, method):
    """The one record of each trip, or an empty one."""
    return [pieces[0] if pieces else [] for pieces in pieces_of(trips, people, method)]


@given(small_cities(), methods)
def test_every_record_hides_among_k_people(city, method):
    records = published(*city, method)
    for record in filter(None, records):
        assert naive.people_behind(record, records, city[1], method.allow_small_counts) >= method.k


@given(small_cities(), methods)
def test_every_record_is_a_long_enough_part_of_its_trip(city, method):
    for trip, record in zip(city[0], published(*city, method), strict=True):
        if record:
            assert naive.lies_in(record, trip)
            assert len(record) >= min(len(trip), 2)
            if method.name == "kam-rec":
                assert len(record) >= method.min_trip_share * len(trip) - 1e-9


@given(small_cities(), methods)
def test_a_route_that_k_people_took_is_published_whole(city, method):
    trips, people = city
    records = published(trips, people, method)
    for trip, person in zip(trips, people, strict=True):
        if naive.people_behind(trip, trips, people) >= method.k:
            assert (trip, person) in zip(records, people, strict=True)


@given(small_cities(), crowds, shares)
def test_no_run_is_left_that_k_unpublished_people_share(city, k, share):
    # A trip each, so that Weight withholds none.
    trips, people = city[0], range(len(city[0]))
    records = published(trips, people, Run("kam-rec", k, share, False))
    sharing = {}
    for trip, person, record in zip(trips, people, records, strict=True):
        for length in range(max(2, math.ceil(share * len(trip))), 0 if record else len(trip) + 1):
            for at in range(len(trip) - length + 1):
                sharing.setdefault(tuple(trip[at : at + length]), set()).add(person)
    assert all(len(crowd) < k for crowd in sharing.values())


@given(small_cities(), crowds, st.booleans())
def test_kam_cut_equals_its_naive_twin(city, k, small_counts):
    method = Run("kam-cut", k, 0.4, small_counts)
    expected = [[record] * bool(record) for record in naive.kam_cut(*city, k, small_counts)]
    found = naive.seats(pieces_of(*city, method), city[1])
    assert {r: Counter(who) for r, who in found.items()} == naive.weighed_seats(
        expected, city[1], k
    )


@given(small_cities(), methods, st.integers(0, 99))
def test_neither_the_order_of_trips_nor_the_ids_change_the_records(city, method, seed):
    shuffler = random.Random(seed)
    rows = shuffler.sample(list(zip(*city, strict=True)), len(city[0]))
    new_id = shuffler.sample(range(20), 8)
    again = published([trip for trip, _ in rows], [new_id[person] for _, person in rows], method)
    assert sorted(again) == sorted(published(*city, method))


def test_a_trip_that_flickers_between_two_cells_does_not_stall_the_search():
    trips = [[number + 2, *[0, 1] * (300 + number), number + 50] for number in range(12)]
    records = published(trips, range(12), Run("kam-rec", 4, 0.4, True))
    assert min(map(len, records)) >= 600


def test_false_moves_stay_rare_where_every_trip_takes_its_own_detour():
    detours = [[0, 1, 10 + number, 2, 3] for number in range(200)]
    trips = [[0, 1, 2, 3]] * 2 + detours
    records = published(trips, range(len(trips)), Run("kam-rec", 2, 0.4, False))
    kept = sum(map(naive.moves_kept, trips, records))
    assert kept >= 200
    assert kept >= 0.95 * sum(len(record) - 1 for record in records if record)
