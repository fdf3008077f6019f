"""Every attack, by both ways of finding it, against brute force."""

import re
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import trajanon as ta
from tests.naive import attacks as naive
from tests.support import sequences
from trajanon.risk import crowds, index
from trajanon.risk.attacks import Attack, elements_of
from trajanon.risk.index import build_index
from trajanon.risk.search import search_crowds

START = pd.Timestamp("2024-05-13")
PLACES = [2, 9, 10, 11, 100]

trip = st.lists(st.tuples(st.sampled_from(PLACES), st.integers(0, 1)), min_size=1, max_size=6)


@st.composite
def populations(draw):
    """People's trips as (place, day). They borrow from a few trips, so that crowds form."""
    common = draw(st.lists(trip, min_size=1, max_size=3))
    trips = st.sampled_from(common) | st.sampled_from(common).map(lambda t: t[::2]) | trip
    people = draw(st.lists(st.lists(trips, min_size=1, max_size=3), min_size=1, max_size=7))
    return {f"p{number}": own for number, own in enumerate(people)}


def table_of(people):
    rows = [
        (person, f"t{number}", place, START + pd.Timedelta(days=day, minutes=10 * number + step))
        for person, trips in people.items()
        for number, visits in enumerate(trips)
        for step, (place, day) in enumerate(visits)
    ]
    return pd.DataFrame(rows, columns=["user_id", "trip_id", "place", "time"])


def histories_of(table, scope):
    table = table.sort_values("time", kind="stable").assign(day=table.time.dt.day)
    people = {}
    for key, rows in table.groupby(["user_id", "trip_id"][: 1 + (scope == "trip")]):
        people.setdefault(key[0], []).append(list(zip(rows.place, rows.day, strict=True)))
    return people


@contextmanager
def only(way):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(index, "MANY_COPIES", 1 if way == "by kind" else 10**6)
        if way == "search":
            patch.setattr(crowds, "_CHEAP_COUNT", -1)
            patch.setattr(crowds, "_searching_steps", lambda *_: 0)
        yield


@pytest.mark.parametrize("scope", ["person", "trip"])
@pytest.mark.parametrize("attack", naive.ATTACKS)
@settings(max_examples=60)
@given(populations(), st.integers(1, 4), st.sampled_from([0, 0, 0.2, 0.5, 0.7, 1]))
def test_risk_is_that_of_brute_force(attack, scope, people, knowledge, tolerance):
    tolerance = tolerance if attack in naive.WITH_TOLERANCE else 0
    table = table_of(people)
    histories = histories_of(table, scope)
    expected = [naive.smallest_crowd(attack, histories, p, knowledge, tolerance) for p in people]
    options = {"attack": attack, "knowledge": knowledge, "scope": scope, "tolerance": tolerance}
    visits = ta.read_visits(table)
    for way in ("count", "by kind", "search"):
        with only(way):
            risks = ta.assess_risk(visits, time_precision="day", **options)
        assert risks.matches.tolist() == expected
        assert risks.risk.tolist() == [1 / crowd for crowd in expected]
        for row in risks.itertuples():
            shown = [int(part.split()[0]) for part in re.split(" [>+] ", row.instance)]
            assert any(
                size == row.matches and same_places(attack, instance, shown)
                for instance, size in naive.crowds(
                    attack, histories, row.user_id, knowledge, tolerance
                )
            )


def same_places(attack, instance, shown):
    places = [element[0] if isinstance(element, tuple) else element for element in instance]
    return places == shown if attack.endswith("sequence") else sorted(places) == sorted(shown)


def crowded(seed, people=150, places=7, length=14):
    random = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), random.integers(1, length, people))
    columns = {"user_id": person, "trip_id": random.integers(2, size=len(person))}
    return pd.DataFrame({**columns, "place": random.zipf(1.6, len(person)) % places})


@pytest.mark.parametrize("scope", ["person", "trip"])
@pytest.mark.parametrize("attack", ["location", "location-sequence", "frequent-location"])
def test_both_ways_agree_where_the_pool_must_grow(attack, scope):
    visits = ta.read_visits(crowded(1, people=1500, places=9, length=30))
    for knowledge in (1, 2, 3, 5):
        options = {"attack": attack, "knowledge": knowledge, "scope": scope}
        counted = ta.assess_risk(visits, **options).matches
        with only("search"):
            assert ta.assess_risk(visits, **options).matches.tolist() == counted.tolist()
        assert counted.max() > 100


@pytest.mark.parametrize("attack", naive.WITH_TOLERANCE)
@pytest.mark.parametrize("tolerance", [0.1, 0.6])
def test_tolerances_in_a_crowd(attack, tolerance):
    table = crowded(2, people=60, places=5, length=25).assign(time=START)
    histories = histories_of(table, "person")
    risks = ta.assess_risk(table, attack=attack, knowledge=3, tolerance=tolerance)
    expected = [
        naive.smallest_crowd(attack, histories, int(p), 3, tolerance) for p in risks.user_id
    ]
    assert risks.matches.tolist() == expected


def visits_of(**people):
    rows = [(person, place) for person, places in people.items() for place in places]
    return pd.DataFrame(rows, columns=["user_id", "place"])


def risks_of(data, **options):
    return ta.assess_risk(data, **options).set_index("user_id").risk.to_dict()


def test_the_edge_of_a_tolerance_is_not_lost_to_rounding():
    # In floating point, 10 * (1 - 0.7) is over 3.
    people = visits_of(ann="A" * 3, bo="A" * 10)
    assert risks_of(people, attack="frequency", tolerance=0.7) == {"ann": 0.5, "bo": 1}


def test_home_and_work_are_the_most_visited_places():
    people = visits_of(ann="HHHWWx", bo="WWWHHy", cy="HHHyyW")
    assert risks_of(people, attack="home-work") == {"ann": 0.5, "bo": 0.5, "cy": 1}


@pytest.mark.parametrize(("other", "ranked"), [("100", "5 > 9 > 10"), ("x", "5 > 10 > 9")])
def test_ties_go_by_number_only_if_all_places_are_numbers(other, ranked):
    people = visits_of(ann=["5", "5", "10", "9"], bo=[other])
    risks = ta.assess_risk(people, attack="frequent-location-sequence", knowledge=3)
    assert risks.instance[0] == ranked


def test_a_persons_trips_are_joined_in_order_and_the_joint_repeats():
    trips = sequences("AB", "BC", "ABC", people=[1, 1, 2])
    found = ta.assess_risk(trips, attack="location").set_index("user_id")
    assert (found.instance["p1"], found.risk.to_dict()) == ("B + B", {"p1": 1, "p2": 0.5})
    assert risks_of(trips, scope="trip") == {"p1": 0.5, "p2": 1}


@pytest.mark.parametrize(
    ("precision", "alike"),
    [
        ("second", "08:10:20.9"),
        ("minute", "08:10:59"),
        ("hour", "08:59"),
        ("day", "23:59"),
        ("week", "2024-05-19 23:59"),
        ("month", "2024-05-31 23:59"),
        ("year", "2024-12-31 23:59"),
    ],
)
def test_times_are_cut_by_the_local_clock(precision, alike):
    alike = pd.Timestamp(alike if "-" in alike else f"2024-05-13 {alike}")
    times = [pd.Timestamp("2024-05-13 08:10:20"), alike, alike + pd.Timedelta(minutes=1)]
    table = pd.DataFrame({"user_id": ["a", "b", "c"], "place": "A", "time": times})
    visits = ta.read_visits(table, timezone="Asia/Kolkata")
    assert risks_of(visits, attack="visit", time_precision=precision) == {
        "a": 0.5,
        "b": 0.5,
        "c": 1,
    }


@pytest.mark.parametrize("way", ["count", "search"])
def test_targets_are_assessed_among_everyone(way):
    table = crowded(3)
    everyone = risks_of(table, knowledge=3)
    with only(way):
        assert risks_of(table, knowledge=3, targets=[7, "12"]) == {
            person: everyone[person] for person in ("12", "7")
        }
    with pytest.raises(ta.InputError, match="1 of the 2 targets"):
        ta.assess_risk(table, targets=["7", "7000"])


def test_knowledge_beyond_every_history_is_all_of_it():
    people = visits_of(ann="ABC", bo="ABCD")
    assert risks_of(people, knowledge=10**9) == {"ann": 0.5, "bo": 1}


def test_an_approximate_risk_is_a_marked_lower_bound(monkeypatch):
    visits = ta.read_visits(crowded(4, people=800, length=30))
    exact = ta.assess_risk(visits, knowledge=4)
    assert "risk_is" not in exact
    monkeypatch.setattr(crowds, "_APPROXIMATE_STEPS", 8_000)
    with only("search"):
        rough = ta.assess_risk(visits, knowledge=4, approximate=True)
    is_exact = rough.risk_is == "exact"
    assert (rough.risk[is_exact] == exact.risk[is_exact]).all()
    assert (rough.risk <= exact.risk).all()
    assert (rough.risk < exact.risk).any()
    assert is_exact.any()


def test_long_work_is_announced_before_it_starts(monkeypatch):
    monkeypatch.setattr(crowds, "_CHEAP_COUNT", 0)
    monkeypatch.setattr(crowds, "_STEPS_A_SECOND", 1)
    events = []
    with pytest.warns(ta.DataWarning, match="may take .* or more") as caught:
        ta.assess_risk(crowded(5), progress=lambda stage, _: events.append((stage, len(caught))))
    assert {warned for stage, warned in events if stage == "Attacking"} == {1}


def test_a_search_ends_when_it_is_told_to():
    attack = Attack("location-sequence", 3, "person", 0, "hour")
    index, _ = build_index(elements_of(ta.read_visits(crowded(6)), attack).histories)
    targets = np.arange(len(index.owner))
    steps = [search_crowds(index, targets, 3, 10**9, np.array([stop]))[2] for stop in (True, False)]
    assert 10 * steps[0].sum() < steps[1].sum()
