import json

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

import trajanon as ta
from tests.prediction.planted import is_rare, planted
from tests.support import run, sequences, shared, track
from trajanon import prediction
from trajanon.prediction import training
from trajanon.prediction.forest import Forest
from trajanon.prediction.levels import level_of, measure_chance


@pytest.fixture(scope="module")
def model():
    return prediction.train(planted(200, 0), folds=2)


def test_the_arrays_answer_as_scikit_learn_does():
    generator = np.random.default_rng(0)
    known, new = generator.normal(size=(2, 300, 4))
    level = np.array([0, 1, 4])[generator.integers(3, size=300)]
    classifier = RandomForestClassifier(7, random_state=0).fit(known, level)
    assert Forest.of(classifier).mean_value(new)[:, [0, 1, 4]] == pytest.approx(
        classifier.predict_proba(new)
    )
    regressor = RandomForestRegressor(7, random_state=0).fit(known, generator.random(300))
    assert Forest.of(regressor).mean_value(new)[:, 0] == pytest.approx(regressor.predict(new))


def test_the_levels_and_their_baseline():
    risks = 1 / np.array([50, 10, 9, 5, 4, 3, 2, 1.9, 1.2, 1])
    assert level_of(risks, "forest").tolist() == [0, 0, 1, 1, 2, 3, 3, 3, 4, 4]
    assert level_of(risks, "lstm").tolist() == [0] * 8 + [1] * 2
    assert measure_chance(np.array([0, 0, 0, 1]), 2)["weighted_f"] == 10 / 16


def test_nobody_is_measured_by_a_model_that_saw_them(monkeypatch):
    """Labels that are noise can be recalled, but not predicted."""
    generator, exact = np.random.default_rng(0), training.weakest_histories

    def shuffled(*arguments):
        histories, crowds = exact(*arguments)
        return histories, crowds._replace(size=generator.choice([1, 50], len(crowds.size)))

    monkeypatch.setattr(training, "weakest_histories", shuffled)
    people = sequences(*("".join(generator.choice(list("ABCDEFGHIJKL"), 9)) for _ in range(400)))
    assert prediction.train(people, folds=3).report["accuracy"] < 0.6


def test_a_planted_place_is_predicted_and_explained(model):
    new = planted(40, 1, "new")
    assert (prediction.apply(model, new)["level"] == 4).tolist() == is_rare(new).tolist()
    found = prediction.explain(model, new)
    people = found.values.groupby("user_id")
    assert (people["base"].first() + people["shap"].sum()).tolist() == pytest.approx(
        people["prediction"].first().tolist(), abs=1e-9
    )
    for number, row in enumerate(people.first()[is_rare(new)].itertuples()):
        assert (f"rare-new{4 * number}" in row.place, row.shap > 0) == (True, True)
    one = prediction.explain(model, new, targets=["new004"])
    assert one.values.equals(people.get_group("new004").reset_index(drop=True))
    assert "rare-new4" in one.plot().axes[0].get_yticklabels()[0].get_text()


def test_newcomers_hide_among_the_population_that_is_asked_for(model):
    crowd = pd.DataFrame({"user_id": range(30), "cells": "x y z"})
    with pytest.warns(ta.DataWarning, match='`population="input"`'):
        assert set(prediction.apply(model, crowd)["level"]) == {4}
    assert prediction.apply(model, crowd, population="input")["level"].max() < 2


def test_nobody_hides_behind_their_own_earlier_visits(model):
    with pytest.warns(ta.DataWarning, match="200 of the 200"):
        again = prediction.apply(model, planted(200, 0))
    assert again.equals(prediction.apply(model, planted(200, 0), population="input"))


def test_a_trip_is_not_taken_for_the_one_that_had_its_row():
    model = prediction.train(ta.read_sequences(planted(40, 0), person_from="trip"), folds=2)
    table = planted(40, 0)
    table.loc[0, "cells"] += " road0"
    with pytest.warns(ta.DataWarning, match="39 of the 40"):
        prediction.apply(model, ta.read_sequences(table, person_from="trip"))


def test_a_regressor_gives_the_risk_itself():
    model, new = prediction.train(planted(200, 0), predicts="risk", folds=2), planted(20, 1, "n")
    assert model.report["mean_absolute_error"] < 0.03
    found = prediction.apply(model, new)
    assert found["risk"].round().tolist() == is_rare(new).tolist()
    people = prediction.explain(model, new).values.groupby("user_id")
    assert (people["base"].first() + people["shap"].sum()).tolist() == pytest.approx(
        found["risk"].tolist()
    )


def test_a_place_beyond_all_fitted_cells_is_a_new_place(city_trips):
    model = prediction.train(city_trips, attack="location", knowledge=1, max_radius=2_000, folds=2)
    far = track("far", [(1_500 * step, 0) for step in range(40)], centre=(-35, 42))
    values = prediction.explain(model, far).values.set_index("feature")
    assert values.loc["rarest_place_people", "value"] == 1
    assert "-1" in values["place"].tolist()


def test_what_does_not_fit_is_refused(model, city_trips):
    with_map = prediction.train(city_trips, grid=2_000, folds=2)
    for call, message in (
        (lambda: prediction.train(planted(10, 0)), "only 10 people"),
        (lambda: prediction.train(planted(40, 0), model="lstm", predicts="risk"), "only levels"),
        (lambda: prediction.apply(model, city_trips), "knows named places"),
        (lambda: prediction.apply(with_map, city_trips, grid=500), "cannot change"),
        (lambda: prediction.apply(with_map, planted(9, 0), population="input"), "coordinates and"),
        (lambda: prediction.explain(model, planted(9, 0), targets=["x"]), "1 of the 1 targets"),
    ):
        with pytest.raises(ta.InputError, match=message):
            call()


def test_the_commands(tmp_path):
    planted(100, 0).to_csv(known := tmp_path / "known.csv", index=False)
    planted(8, 1, "=n").to_csv(new := tmp_path / "new.csv", index=False)
    done = run("predict", "train", known, "-o", file := tmp_path / "model", "--folds", 2, "--json")
    assert "Levels with under 20 people" in done.stderr
    assert sum(json.loads(done.stdout)["importance"].values()) == pytest.approx(1)
    run("predict", "apply", file, new, "-o", tmp_path / "levels.csv")
    assert (tmp_path / "levels.csv").read_text("utf-8-sig").splitlines()[0] == "user_id,level"
    done = run("predict", "explain", file, new, "-o", tmp_path / "why.csv", "--plot", f"{file}.png")
    assert "rare-" not in done.output
    for name in ("model", "levels.csv", "why.csv", "model.png"):
        assert (tmp_path / name).stat().st_mode & 0o077 == 0
    assert "input too" in run("predict", "explain", file, new, "-o", new, "--overwrite").stderr


def test_on_real_trips_it_carries_over_to_another_city():
    porto, other = (
        ta.read_sequences(
            pd.read_csv(shared(f"data/sequences/{city}.csv.gz"), dtype=str)[:6_000],
            person_from="trip",
        )
        for city in ("porto", "san_francisco")
    )
    model = prediction.train(porto, folds=2)
    assert model.report["weighted_f"] >= 0.68
    exact = level_of(ta.assess_risk(other)["risk"].to_numpy(), "forest")
    assert (prediction.apply(model, other, population="input")["level"] == exact).mean() >= 0.68


@pytest.mark.parametrize("attack", ["location-sequence", "proportion", "frequency"])
def test_a_model_that_saw_no_rare_person_still_finds_one(attack):
    known, new = planted(400, 0), planted(20, 1, "new")
    model = prediction.train(known[~is_rare(known)], attack=attack, folds=2)
    with pytest.warns(ta.DataWarning, match="hardly anyone of level"):
        level = prediction.apply(model, new)["level"]
    assert (level == 4).tolist() == is_rare(new).tolist()
    explained = prediction.explain(model, new).values.groupby("user_id")["level"].first()
    assert explained.tolist() == level.tolist()


def rare_ones(name):
    known = planted(200, 0)
    return known[is_rare(known)].assign(user_id=lambda table: table["user_id"].map(name))


def test_training_people_under_other_ids_do_not_hide_behind_themselves():
    model = prediction.train(planted(200, 0), predicts="risk", folds=2)
    with pytest.warns(ta.DataWarning, match="50 of the 50 go exactly the way"):
        renamed = prediction.apply(model, rare_ones("x{}".format))
    assert renamed["risk"].tolist() == [1] * 50
    twice = pd.concat([rare_ones("x{}".format), rare_ones("y{}".format)])
    with pytest.raises(ta.InputError, match="several ids each"):
        prediction.apply(model, twice)


def test_another_spelling_of_a_training_id_is_that_person():
    model = prediction.train(planted(200, 0), predicts="risk", folds=2)
    longer = rare_ones(str.upper).assign(cells=lambda table: table["cells"] + " road0")
    with pytest.warns(ta.DataWarning, match="50 of the 50 have the id"):
        assert prediction.apply(model, longer)["risk"].tolist() == [1] * 50


def test_a_model_of_people_is_not_applied_to_trips(model):
    with pytest.raises(ta.InputError, match="`person_from` as in the training"):
        prediction.apply(model, ta.read_sequences(planted(8, 1, "n"), person_from="trip"))
