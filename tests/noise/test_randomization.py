"""No seed here either. The bounds are five standard errors wide, or more."""

import json
import math

import numpy as np
import pandas as pd
import pytest

from tests.support import run, shared
from trajanon import InputError, noise
from trajanon.noise.additive import entropy_privacy


@pytest.mark.parametrize(
    "shares", [{"yes": 0.2, "no": 0.8}, {"a": 0.5, "b": 0.3, "c": 0.2, "d": 0}]
)
def test_answers_are_true_by_the_stated_chance_and_the_estimate_is_right(shares):
    truth = np.repeat(list(shares), [int(6_000 * share) for share in shares.values()])
    table = pd.DataFrame({"answer": truth, "truth": truth})
    options = {"column": "answer", "categories": list(shares), "epsilon": math.log(3)}
    given = noise.randomized_response(table, keep="truth", **options)
    assert (given["answer"] == given["truth"]).mean() == pytest.approx(
        3 / (2 + len(shares)), abs=0.035
    )
    assert (given["truth"] != truth).any()
    found = noise.estimate_shares(given, **options)
    assert found["share"].tolist() == pytest.approx(list(shares.values()), abs=0.1)
    assert found["share"].sum() == pytest.approx(1)
    assert found["p"][0] == pytest.approx(2 / (2 + len(shares)))


def test_the_interval_covers_19_times_in_20():
    random, options = np.random.default_rng(0), {"categories": "1,0", "epsilon": math.log(3)}
    samples = (pd.DataFrame({"a": (random.random(400) < 0.25 + 0.5 * 0.3) * 1}) for _ in range(300))
    found = [noise.estimate_shares(sample, column="a", **options).iloc[0] for sample in samples]
    assert np.mean([each["low"] <= 0.3 <= each["high"] for each in found]) == pytest.approx(
        0.95, abs=0.03
    )
    assert np.mean([each["share"] for each in found]) == pytest.approx(0.3, abs=0.01)


def test_no_answer_passes_unrandomized(ledger):
    table = pd.DataFrame({"a": ["yes", "maybe"], "b": 1})
    options = {"column": "a", "epsilon": 1, "ledger": ledger}
    with pytest.raises(InputError, match="1 answers are not in `categories`"):
        noise.randomized_response(table, categories="yes,no", **options)
    with pytest.raises(InputError, match="as it is"):
        noise.randomized_response(table, categories="yes,maybe", keep="a", **options)
    assert list(noise.randomized_response(table, categories="yes,maybe", **options)) == ["a"]
    assert noise.read_ledger(ledger).spent == 1


@pytest.mark.parametrize(("distribution", "spread"), [("uniform", 20), ("gaussian", 12)])
def test_the_ages_of_adult_are_reconstructed(distribution, spread):
    ages = pd.read_csv(shared("data/tables/adult.csv"), sep=";")[["age"]]
    options = {"column": "age", "spread": spread, "distribution": distribution}
    found = noise.reconstruct(noise.add_noise(ages, **options), bin_width=5, **options).histogram
    truth = np.histogram(ages["age"], [*found["low"], found["high"].iloc[-1]])[0] / len(ages)
    assert (found["reconstructed"] - truth).abs().sum() <= (found["noisy"] - truth).abs().sum() / 2


@pytest.mark.parametrize("width", [0.25, 1, 2, 80])
def test_the_privacy_of_a_uniform_is_its_width(width):
    assert entropy_privacy([1], [width]) == pytest.approx(width)
    assert entropy_privacy([1, 3, 0], [width / 4, 3 * width / 4, 9]) == pytest.approx(width)


def test_the_share_given_away_is_as_the_formula_has_it():
    """Uniform on [0, 1] with noise on [-1, 1]: the mutual information is a quarter of a nat."""
    table, options = pd.DataFrame({"v": np.linspace(0, 1, 50_000)}), {"column": "v", "spread": 1}
    found = noise.reconstruct(
        noise.add_noise(table, **options), bounds=(0, 1), bin_width=0.1, **options
    )
    assert found.privacy == pytest.approx(1, abs=0.03)
    assert found.given_away == pytest.approx(1 - math.exp(-0.25), abs=0.02)


def test_the_commands_chain(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"v": [*range(199), None], "a": "yes", "town": "x"}).to_csv("t.csv", index=False)
    numbers, answers = (
        ("--column", "v", "--spread", 30),
        ("--column", "a", "--categories", "yes,no"),
    )
    done = run(
        "randomize", "add", "t.csv", *numbers, "-o", "n.csv", "--plot", "p.png", "--keep", "a"
    )
    assert "not differential privacy" in done.stdout
    assert list(pd.read_csv("n.csv").count().items()) == [("v", 199), ("a", 200)]
    assert (tmp_path / "p.png").stat().st_mode & 0o077 == 0
    run("randomize", "reconstruct", "n.csv", *numbers, "-o", "h.csv")
    assert pd.read_csv("h.csv")["reconstructed"].sum() == pytest.approx(1)
    made = run("randomize", "response", "t.csv", *answers, "--epsilon", 1, "-o", "r.csv", "--json")
    again = run("randomize", "estimate", "r.csv", *answers, "--epsilon", 1, "--json")
    assert json.loads(made.stdout)["shares"] == json.loads(again.stdout)["shares"]


def test_the_bins_suit_a_tiny_spread_and_end_at_the_bounds():
    table = pd.DataFrame({"v": np.linspace(0, 93, 500)})
    assert len(noise.reconstruct(table, column="v", spread=0.01).histogram) <= 500
    found = noise.reconstruct(table, column="v", spread=5, bin_width=10, bounds=(0, 93))
    assert found.histogram["high"].tolist()[-2:] == [90, 93]
