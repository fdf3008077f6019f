import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import trajanon as ta
from tests.naive import features as naive
from tests.support import MORNING, run, sequences, track
from trajanon import prediction
from trajanon.areas.choosing import CellSettings
from trajanon.prediction.company import Company
from trajanon.prediction.features import Features
from trajanon.risk.places import PlaceSettings, to_visits

routes = st.text("ABCDE", min_size=1, max_size=7)


def visits_of(people):
    return to_visits(
        ta.read_sequences(sequences(*people.values(), people=list(people))),
        PlaceSettings(CellSettings()),
    )


@settings(max_examples=60)
@given(
    own=st.dictionaries(st.integers(0, 8), routes, min_size=1),
    population=st.dictionaries(st.integers(3, 9), routes, min_size=1),
)
def test_each_person_is_measured_as_if_they_alone_had_joined(own, population):
    found = Features(Company(visits_of(own), visits_of(population)), "hour").values
    for row, person in enumerate(sorted(own)):
        others = [list(route) for other, route in population.items() if other != person]
        expected = naive.features(list(own[person]), others)
        assert {name: values[row] for name, values in found.items()} == pytest.approx(
            expected, abs=1e-8
        )


def test_distances_and_days():
    there = [(1_000 * step + 500, 500) for step in range(4)]
    fixes = pd.concat(
        [
            track("a", there, centre=(10, 50)),
            track("a", there[:2], centre=(10, 50), start=MORNING + pd.Timedelta(days=5)),
            track("b", [(500, 500), (500, 1_500)], centre=(10, 50)),
        ]
    )
    table = prediction.mobility_features(fixes, grid=1_000).set_index("user_id")
    expected = {
        "daily_visits": 3,
        "top_daily_visits": 1,
        "longest_step": 3_000,
        "longest_step_share": 3 / np.hypot(3, 1),
        "distance": 7_000,
        "daily_distance": 3_500,
        "radius_of_gyration": np.std([0, 1, 2, 3, 0, 1]) * 1_000,
        "rarest_moment_people": 1,
    }
    assert table.loc["a", list(expected)].to_dict() == pytest.approx(expected, rel=1e-4)
    assert (
        len([name for name in table if name.endswith("of_people") or "_people" not in name]) == 28
    )


def test_the_command_leaves_out_what_sequences_cannot_give(tmp_path):
    sequences("ABC", "AB").to_csv(tmp_path / "in.csv", index=False)
    run("predict", "features", tmp_path / "in.csv", "-o", tmp_path / "out.csv")
    table = pd.read_csv(tmp_path / "out.csv")
    assert set(table) == {"user_id", *naive.features(["A"], [])}
    assert table["rarest_place_people"].tolist() == [1, 2]
