"""Curves, views, unicity and mitigation."""

from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import trajanon as ta
from tests.naive import attacks as naive
from tests.risk.test_attacks import START, crowded, histories_of, populations, table_of, visits_of
from trajanon.risk.unicity import random_picks


def test_rac_curves_and_their_areas():
    curves = ta.rac_curves(pd.DataFrame({"risk": [0.25, 0.5, 0.5, 1], "visits": [1, 1, 2, 6]}))
    assert curves.risk.tolist() == [0, 0.25, 0.5, 1]
    assert curves.rac_u.tolist() == [0, 0.25, 0.75, 1]
    assert curves.rac_d.tolist() == [0, 0.1, 0.4, 1]
    assert curves.rac_u_area.iloc[-1] == 0.25 * 0.25 + 0.75 * 0.5
    assert curves.rac_d_area.iloc[-1] == pytest.approx(0.1 * 0.25 + 0.4 * 0.5)


def test_removing_one_person_can_expose_the_next():
    people = visits_of(ann="Ax", bo="AB", cy="BC", di="CD", ed="DD", fay="DD")
    kept = ta.mitigate(people, max_risk=0.5, attack="frequent-location", knowledge=1)
    assert kept.to_geodataframe().user_id.tolist() == ["ed", "ed", "fay", "fay"]


@settings(max_examples=60)
@given(populations(), st.sampled_from(naive.ATTACKS), st.sampled_from([0.34, 0.5]))
def test_mitigation_keeps_all_who_can_stay_and_no_one_else(people, attack, max_risk):
    table = table_of(people)
    left = histories_of(table, "person")
    while exposed := [p for p in left if 1 / naive.smallest_crowd(attack, left, p, 2) > max_risk]:
        left = {person: own for person, own in left.items() if person not in exposed}
    options = {"attack": attack, "time_precision": "day"}
    if not left:
        with pytest.raises(ta.InputError, match="No one is left"):
            ta.mitigate(table, max_risk=max_risk, **options)
        return
    kept = ta.mitigate(table, max_risk=max_risk, **options).to_geodataframe()
    assert set(kept.user_id) == set(left)
    assert ta.assess_risk(kept, **options).risk.max() <= max_risk
    assert attack != "visit" or (kept.time == kept.time.dt.normalize()).all()


@pytest.mark.parametrize("attack", ["location", "location-sequence", "frequency"])
def test_unicity_is_the_share_of_instances_that_single_out(attack):
    table = crowded(7, people=30, length=8).assign(time=START)
    people = histories_of(table, "person")
    for row in ta.unicity(table, attack=attack, knowledge=[1, 3]).itertuples():
        shares = [
            np.mean([size == 1 for _, size in naive.crowds(attack, people, p, row.knowledge)])
            for p in people
        ]
        assert row.unicity == pytest.approx(np.mean(shares), abs=1.5 * row.margin)
        assert row.margin < 0.01


def test_every_choice_of_elements_is_as_likely():
    picks = random_picks(np.array([5] * 20_000 + [2]), 3, np.random.default_rng(0))
    counts = Counter(map(tuple, picks[:-1].tolist()))
    assert set(counts) == set(combinations(range(5), 3))
    assert max(counts.values()) < 1.15 * min(counts.values())
    assert picks[-1].tolist() == [0, 1, -1]


def test_a_view_without_rare_places_is_safer_and_covers_less():
    people = visits_of(ann="AAx", bo="AAAy", cy="z")
    views = ta.risk_views(people, min_frequency=[1, 2, 9], knowledge=1)
    assert views.time_precision.tolist() == ["none"] * 3
    assert views.people_covered.tolist() == [1, 2 / 3, 0]
    assert views.visits_covered.tolist() == [1, 5 / 8, 0]
    assert views.visits_safe.tolist() == [0, 5 / 8, 0]
    assert views.mean_risk.tolist()[:2] == [1, 0.5]


def test_each_view_has_the_risk_of_its_own_run(city_trips):
    views = ta.risk_views(
        city_trips, grid=[1000, 4000], time_precision=["none", "day"], min_frequency=1, knowledge=2
    )
    for view in views.itertuples():
        attack = "location" if view.time_precision == "none" else "visit"
        risks = ta.assess_risk(city_trips, grid=view.grid, attack=attack, time_precision="day")
        assert view.mean_risk == risks.risk.mean()
    assert views.mean_risk.nunique() == 4
