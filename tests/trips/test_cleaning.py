import numpy as np
import pandas as pd
from hypothesis import given, strategies as st

import trajanon as ta
from tests.naive import cleaning as naive
from tests.support import eastward, read, track
from trajanon.core import kernels
from trajanon.trips import motion, ordering

seeds = st.integers(0, 10_000)


def sizes(trips):
    return trips.to_geodataframe().fixes.tolist()


def wander(seed, steps, chances):
    random = np.random.default_rng(seed)
    count = random.integers(1, 45)
    xyz = np.cumsum(random.normal(size=(count, 3)) * random.choice(steps, (count, 1), p=chances), 0)
    return xyz, np.cumsum(random.integers(1, 4, count)), np.array([0, count]), random


@given(seeds)
def test_jumps_equal_their_naive_twin(seed):
    xyz, time, offsets, random = wander(seed, [1, 500], [0.95, 0.05])
    xyz[random.random(len(xyz)) < 0.15] += 12
    kept, begins = motion.drop_jumps(xyz, time, offsets, np.array([4.0]), np.array([0]))
    tracks = [part.tolist() for part in np.split(kept, np.flatnonzero(begins)[1:])]
    assert tracks == naive.drop_jumps(xyz, time, 4.0, motion.LONGEST_GLITCH)


@given(seeds)
def test_stays_equal_their_naive_twin(seed):
    xyz, time, offsets, _ = wander(seed, [1, 12], [0.75, 0.25])
    is_given = np.array([time[-1] % 2 == 0])
    firsts, lengths, _ = motion.cut_at_stays(xyz, time, offsets, 6.0, np.array([9.0]), is_given)
    trips = [list(range(first, first + size)) for first, size in zip(firsts, lengths, strict=True)]
    assert trips == naive.cut_at_stays(xyz, time, 6.0, 9.0, is_given[0])


@given(st.lists(st.tuples(st.integers(0, 6), *[st.integers(0, 2)] * 3), min_size=1).map(sorted))
def test_repeated_times_equal_their_naive_twin(rows):
    time, trip, lon, lat = np.array(rows).T
    person = np.zeros(len(rows), np.int32)
    kept, counts = ordering.one_fix_a_time(
        person, trip.astype(np.int32), time.copy(), lon / 1, lat / 1
    )
    assert [rows[at] for at in kept] == naive.one_fix_a_time(rows)
    assert counts.sum() == len(rows)


def test_duplicates_and_repeated_times_are_dropped_and_counted():
    fixes = track("a", eastward(5))
    trips = read(fixes, fixes[1:3], track("a", [(600, 20)], [120]))
    assert sizes(trips) == [5]
    assert trips.dropped == {"exact duplicate": 2, "repeated time": 1}


def test_a_jump_is_dropped_wherever_it_is_in_the_trip():
    for at in range(8):
        metres = eastward(8)
        metres[at] = (0, 9_000)
        trips = read(track("a", metres))
        assert trips.dropped == {"impossible jump": 1}
        assert trips.to_geodataframe().total_bounds[3] < 50.11


def test_the_speed_limit_is_in_kilometres_an_hour():
    fixes = track("a", [(0, 0), (100, 0), (200, 0), (2_200, 0)])
    assert sizes(read(fixes, max_speed=121)) == [4]
    assert sizes(read(fixes, max_speed=119, max_gap=1)) == [3]


def test_trips_end_at_a_gap_a_stay_and_a_new_id():
    gap = track("a", eastward(6), [0, 60, 120, 1_321, 1_381, 2_581], trip="1")
    stay = track("b", [*eastward(3), *[(610, 0)] * 21, (900, 0), (1_200, 0)], trip="1")
    renamed = track("c", eastward(6), trip=["1", "1", "2", "2", "1", "1"])
    trips = read(gap, stay, renamed)
    assert sizes(trips) == [3, 3, 3, 3, 2, 2, 2]
    assert trips.dropped == {"during a stay": 20}
    assert sizes(read(gap, stay, max_gap=21, min_stay=22)) == [6, 26]


def test_a_trip_may_begin_at_the_moment_the_last_one_ends():
    first = track("a", [(0, 0), (500, 0)], [0, 60], trip="9")
    second = track("a", [(500, 0), (900, 0)], [60, 120], trip="10")
    assert read(first, second).to_geodataframe().trip_id.tolist() == ["9", "10"]


def test_one_trip_under_two_ids_is_kept_once():
    assert sizes(read(track("a", eastward(5), trip="1"), track("a", eastward(5), trip="2"))) == [5]


def test_one_fix_trips_are_counted():
    assert read(track("a", eastward(3)), track("b", [(0, 0)])).dropped == {"one-fix trip": 1}


def test_every_row_is_in_a_trip_or_counted(city, city_trips):
    assert sum(sizes(city_trips)) + sum(city_trips.dropped.values()) == len(city)
    assert city_trips.dropped["impossible jump"] > 0


def test_the_size_of_partitions_changes_nothing(city_file, city_trips, monkeypatch):
    monkeypatch.setattr(kernels, "BATCH_SIZE", 777)
    again = ta.read_trips(city_file)
    pd.testing.assert_frame_equal(again.to_geodataframe(), city_trips.to_geodataframe())
