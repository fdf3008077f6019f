"""Under its defaults, cleaning erases no real travel, or else the run is refused."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import trajanon as ta
from tests.naive import cleaning as naive
from tests.support import MORNING, eastward, read, track
from trajanon import noise
from trajanon.core.times import MINUTE
from trajanon.trips import motion, rhythm

seeds = st.integers(0, 10_000)


def sizes(trips):
    return trips.to_geodataframe().fixes.tolist()


def eastings(trips):
    return [np.array(line.coords)[:, 0].tolist() for line in trips.to_geodataframe().geometry]


@given(seeds)
def test_sustained_speeds_equal_their_naive_twin(seed):
    random = np.random.default_rng(seed)
    count, slack = random.integers(1, 9), random.choice([0, MINUTE])
    minutes = random.choice([1, 1, 10], count)
    ahead = minutes * random.choice([500, 4_000, 5_000, -4_000, 30_000], count)
    xyz = np.cumsum(np.column_stack([ahead, random.normal(0, 900, (count, 2))]), 0)
    time = np.cumsum(minutes) * MINUTE
    found = motion.sustained_speeds(xyz, time, np.array([0, count]), np.array([slack]))
    assert found[0] == pytest.approx(naive.sustained_speed(xyz, time, slack))


@given(st.lists(st.sampled_from([0, 1, 9, 25, 30, 45, 60, 400]), min_size=1, max_size=8))
def test_slow_intervals_equal_their_naive_twin(minutes):
    time = np.cumsum(minutes) * MINUTE
    found = rhythm.slow_intervals(np.array([0, len(time)]), time)
    assert found[0] == naive.slow_interval(minutes[1:]) * MINUTE


@given(st.lists(st.tuples(*[st.integers(0, 2)] * 3), min_size=1))
def test_counted_steps_equal_their_naive_twin(rows):
    trip, time, place = np.array(rows).T.copy()
    people = np.array([0, len(rows)])
    found = rhythm.count_steps(people, trip.astype(np.int32), time, place / 1, place / 1)
    assert found[0].tolist() == naive.count_steps(rows)


@pytest.mark.parametrize("km_an_hour", [210, 320, 900])
@pytest.mark.parametrize("count", [2, 3, 30])
def test_a_speed_that_is_kept_up_is_no_jump(km_an_hour, count):
    trips = read(track("a", eastward(count, km_an_hour * 1_000 / 60)))
    assert (sizes(trips), trips.dropped) == ([count], {})


def test_a_train_that_speeds_up_loses_only_its_real_jump():
    east = np.cumsum([0, 500, 2_000, 4_000, *[5_000] * 8, 3_000, 500])
    metres = [(x, 40_000 * (at == 8)) for at, x in enumerate(east)]
    assert read(track("a", metres)).dropped == {"impossible jump": 1}


def test_a_stated_limit_holds_for_a_train_too():
    fixes = pd.concat([track("a", eastward(9, 5_000)), track("b", eastward(9))])
    assert ta.read_trips(fixes, max_speed=200).people == 1


def test_one_fast_hour_of_an_hourly_tracker_stays_but_not_there_and_back():
    hours = np.arange(6) * 3_600
    travelled = [(0, 0), (9e3, 0), (18e3, 0), (300e3, 0), (309e3, 0), (318e3, 0)]
    assert sizes(read(track("a", travelled, hours))) == [6]
    glitch = [(0, 0), (9e3, 0), (18e3, 0), (300e3, 0), (27e3, 0), (36e3, 0)]
    assert read(track("a", glitch, hours)).dropped == {"impossible jump": 1}


@pytest.mark.parametrize("minutes", [21, 45, 120])
def test_the_gap_follows_each_persons_own_interval(minutes):
    steps = np.array([0, 1, 2.1, 3, 5, 6, 20, 21, 22]) * minutes * 60
    dense = track("b", eastward(6), [0, 60, 120, 1_500, 1_560, 1_620])
    trips = read(track("a", eastward(9, 3_000), steps), dense)
    assert (sizes(trips), trips.dropped) == ([6, 3, 3, 3], {})
    assert "max_gap" not in trips.log.settings


def test_a_given_trip_keeps_its_two_ends():
    only_ends = track("a", [(0, 0), (9_000, 0)], [0, 50_000], trip="1")
    round_trip = track("b", [(0, 0), (20, 0)], [0, 40_000], trip="1")
    late_end = track("c", eastward(5), [0, 60, 120, 180, 4_000], trip="1")
    next_day = track("d", eastward(5), [0, 60, 120, 180, 86_000], trip="1")
    trips = read(only_ends, round_trip, late_end, next_day)
    assert (sizes(trips), trips.dropped) == ([2, 2, 5, 4], {"one-fix trip": 1})


@pytest.mark.parametrize("unit", ["1min", "15min", "1h", "1D"])
@pytest.mark.parametrize("trip", [None, "t"])
def test_fixes_with_rounded_times_keep_their_order(unit, trip):
    westward = track("a", eastward(70, -150), np.arange(70) * 20 + 3_000, trip=trip)
    rounded = westward.assign(timestamp=westward.timestamp.dt.floor(unit))
    trips = read(rounded, rounded[:2])
    assert eastings(trips) == [westward.lon.tolist()]
    assert trips.dropped == {"exact duplicate": 2}
    if unit != "1D":
        assert eastings(read(rounded[::-1])) == eastings(trips)


def crowd(make):
    return pd.concat([make(f"p{n}", n) for n in range(6)], ignore_index=True)


def flickering(name, n):
    return track(name, [(300 * at, n + 30_000 * (at % 4 == 2)) for at in range(16)])


def check_ins(name, n):
    minutes = np.cumsum([0, 1, 1, 1, 30, 200, 70, 900, 2_000, 400])
    return track(name, eastward(10, 900, n), minutes * 60)


def shuffled(name, n):
    return track(name, eastward(24, north=n), np.arange(24) // 4 * 300).sample(
        frac=1, random_state=1
    )


@pytest.mark.parametrize(
    ("make", "cause", "setting"),
    [
        (flickering, "impossible jump: 24", {"max_speed": 200}),
        (check_ins, "one-fix trip: 36", {"max_gap": 20}),
    ],
)
def test_a_default_that_erases_over_a_tenth_is_refused(make, cause, setting, tmp_path):
    keyword = "`{}={}`".format(*next(iter(setting.items())))
    ledger = noise.create_ledger(tmp_path / "ledger.json", epsilon=1)
    cells = {"grid": 500, "bounds": "10.1,50,10.3,50.2"}
    for work in (
        lambda: ta.anonymize(crowd(make), k=3, grid=500),
        lambda: ta.tradeoff(crowd(make), k=3, grid=500),
        lambda: noise.flows(crowd(make), epsilon=1, max_per_person=5, ledger=ledger, **cells),
    ):
        with pytest.raises(ta.InputError, match=f"{cause}.*{keyword}"):
            work()
    assert noise.read_ledger(ledger).spent == 0
    assert len(ta.anonymize(ta.read_trips(crowd(make), **setting), k=3, grid=500).audit) == 6


def test_rounded_times_in_no_order_are_refused():
    with pytest.raises(ta.InputError, match=r"repeated time.*`time_column`"):
        ta.anonymize(crowd(shuffled), k=3, grid=500)


def test_risk_takes_lone_fixes_but_not_mass_jumps():
    assert len(ta.assess_risk(crowd(check_ins), grid=500)) == 6
    with pytest.raises(ta.InputError, match="`max_speed`"):
        ta.assess_risk(crowd(flickering), grid=500)


def test_standing_still_is_no_travel_to_erase():
    def parked(name, n):
        drive = track(name, eastward(30, north=n))
        noon = MORNING + pd.Timedelta(hours=4)
        reports = track(
            name, [(8_700, n + at) for at in range(9)], np.arange(9) * 3_600, start=noon
        )
        return pd.concat([drive, reports, drive])

    result = ta.anonymize(crowd(parked), k=3, grid=500)
    assert result.summary["dropped"] == {"exact duplicate": 180, "one-fix trip": 54}
