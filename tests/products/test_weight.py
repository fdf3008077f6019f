"""Weight: nobody dominates a count, and a trip in excess finds another record where it can."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, strategies as st

import trajanon as ta
from tests.naive import sequences as naive
from tests.products.strategies import Run, pieces_of, small_cities
from tests.support import records_of, sequences
from trajanon.core.parameters import METHOD
from trajanon.core.ragged import Ragged
from trajanon.products.crowds import within_weight
from trajanon.products.kam.excess import place_excess
from trajanon.products.records import Records

crowds = st.integers(2, 4)
methods = st.builds(
    Run, st.sampled_from(METHOD.choices), crowds, st.just(0.4), st.booleans(), crowds
)


@st.composite
def cities_with_regulars(draw):
    trips, people = draw(small_cities())
    again = [at for at in range(len(trips)) for _ in range(draw(st.sampled_from([1, 1, 2, 5])))]
    return [trips[at] for at in again], [people[at] for at in again]


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 4)), min_size=1), crowds)
def test_weighing_equals_its_naive_twin(entries, k):
    row, person = np.array(entries).T
    counts = within_weight(row, person, k)
    for number in set(row):
        own = row == number
        assert Counter(person[own & counts]) == naive.weighed(person[own], k)


@given(cities_with_regulars(), methods)
def test_nobody_counts_more_often_than_the_third_most_frequent_traveller(city, method):
    for record, people in naive.seats(pieces_of(*city, method), city[1]).items():
        assert Counter(people) == naive.weighed(people, method.k), record
        assert method.allow_small_counts or len(set(people)) >= method.k


@given(cities_with_regulars(), crowds, crowds)
def test_pieces_stay_true_where_the_excess_is_cut_anew(city, k, min_cells):
    found = pieces_of(*city, Run("kam-split", k, 0.4, False, min_cells))
    for trip, pieces in zip(city[0], found, strict=True):
        moves = iter(pairwise(trip))
        assert all(move in moves for piece in pieces for move in pairwise(piece))
        assert all(len(piece) >= min(min_cells, len(trip)) for piece in pieces)


@given(small_cities(least_cells=2), st.integers(2, 3), st.booleans(), st.randoms())
def test_placing_the_excess_equals_its_naive_twin(city, shortest, in_pieces, random):
    trips, people = city
    kept = [[trip[random.randrange(len(trip) - 1) :][: random.randint(2, 3)]] for trip in trips]
    free = [(at, 0, len(trip)) for at, trip in enumerate(trips)]
    cells = Ragged.from_lists(trips)
    starts, lengths = place_excess(
        cells,
        np.array(people, np.int32),
        Records.one_a_trip(Ragged.from_lists([own[0] for own in kept])),
        np.column_stack([np.arange(len(trips)), cells.offsets[:-1], cells.offsets[1:]]),
        np.full(len(trips), shortest),
        in_pieces,
    )
    expected = naive.place_excess(trips, people, kept, free, shortest, in_pieces)
    assert list(zip(starts, lengths, strict=True)) == [
        (cells.offsets[trip] + at, size) for trip, at, size in expected
    ]


@pytest.mark.parametrize(("k", "count"), [(2, 4 + 4 + 2 + 6), (4, 2 + 2 + 2 + 6)])
def test_a_commuter_does_not_make_a_count_their_diary(k, count):
    people = [0] * 90 + [1] * 4 + [2] * 2 + list(range(3, 9))
    assert records_of(ta.anonymize(sequences(*["PQR"] * 102, people=people), k=k)) == {"PQR": count}


@pytest.mark.parametrize("method", ["kam-rec", "kam-split"])
def test_a_trip_in_excess_takes_another_record(method):
    trips = sequences(*["PQRS"] * 5, *["QRS"] * 3, people=[0, 0, 0, 1, 2, 3, 4, 5])
    assert records_of(ta.anonymize(trips, k=3, method=method)) == {"PQRS": 3, "QRS": 4}
