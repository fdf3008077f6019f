import math
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from tests.prediction.planted import is_rare, planted
from trajanon import prediction
from trajanon.core.ragged import Ragged
from trajanon.prediction.explaining import Explanation, shapley_values
from trajanon.prediction.lstm import Routes


@pytest.fixture(scope="module")
def model():
    pytest.importorskip("torch", reason="the extra deep is not installed")
    return prediction.train(planted(200, 0), model="lstm", folds=2)


def test_it_beats_its_baseline_and_points_to_a_planted_place(model):
    assert model.report["weighted_f"] > model.report["baseline"]["weighted_f"] + 0.25
    new = planted(40, 1, "new")
    assert prediction.apply(model, new)["level"].tolist() == is_rare(new).tolist()
    people = prediction.explain(model, new).values.groupby("user_id")
    assert (people["base"].first() + people["shap"].sum()).tolist() == pytest.approx(
        people["prediction"].first().tolist(), abs=1e-5
    )
    first = people.first()[is_rare(new)]
    assert first["place"].str.startswith("rare").all()
    assert (first["shap"] > 0.5).all()


def test_it_carries_over_to_places_of_other_names(model):
    other = planted(200, 2)
    other["cells"] = other["cells"].str.replace("road", "street")
    assert prediction.apply(model, other, population="input")["level"].tolist() == list(
        is_rare(other)
    )


def test_a_long_route_beside_it_changes_nobodys_answer(model, tmp_path):
    new = planted(8, 1, "new")
    long = pd.DataFrame({"user_id": ["z"], "cells": ["road1 road2 " * 15]})
    model.write(tmp_path / "model")
    alone = prediction.explain(model, new).values
    beside = prediction.explain(tmp_path / "model", pd.concat([new, long])).values
    assert beside["prediction"][: len(alone)].tolist() == pytest.approx(
        alone["prediction"].tolist(), abs=1e-6
    )


def test_the_map_is_red_where_a_place_raises_the_risk(model, city):
    first = city[city["user_id"].isin(city["user_id"].unique()[:40])]
    found = prediction.explain(
        model, first, population="input", grid=3_000, targets=[first.user_id[0]]
    )
    figure = found.plot()
    figure.draw_without_rendering()
    dots = figure.axes[0].collections[-1]
    assert sorted(dots.get_array()) == pytest.approx(sorted(found.values["shap"]))
    for shap, (red, _, blue, _) in zip(dots.get_array(), dots.get_facecolors(), strict=True):
        assert abs(shap) < 0.02 * dots.norm.vmax or (red > blue) == (shap > 0)


@pytest.mark.parametrize(("places", "tolerance"), [(4, 1e-12), (7, 0.05)])
def test_sampled_orders_come_near_the_definition(places, tolerance):
    place = np.arange(places + 2) % places
    weight = np.random.default_rng(0).normal(size=len(place))

    def worth(is_present):
        return 1 / (1 + np.exp(-(is_present @ weight)))

    route = Routes(Ragged.from_lists([place + 1]), np.ones(len(place)))
    base, found = shapley_values(
        lambda many: worth(many.tokens.values.reshape(len(many), -1) > 0), route, place, 1
    )
    exact = [
        sum(
            (worth(np.isin(place, [*rest, own])) - worth(np.isin(place, rest)))
            / (places * math.comb(places - 1, size))
            for size in range(places)
            for rest in combinations(set(range(places)) - {own}, size)
        )
        for own in range(places)
    ]
    assert (base, *found) == pytest.approx((0.5, *exact), abs=tolerance)


def test_important_places_are_compared_with_frequent_ones():
    person = {"place": list("abcde"), "shap": [0.5, -0.4, 0.3, 0.2, 0.1]}
    values = pd.concat(
        pd.DataFrame({"user_id": name, "level": level, "visits": visits, **person})
        for name, level, visits in (("x", 0, [9, 8, 7, 1, 1]), ("y", 1, [1, 1, 6, 6, 8]))
    ).reset_index()
    compared = Explanation(values, "").by_level
    assert compared["overlap"].tolist() == pytest.approx([1, 1 / 3])
    assert compared["relative_frequency"].tolist() == pytest.approx([1, 8 / 20])
