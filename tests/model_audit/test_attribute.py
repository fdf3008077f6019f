import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression

import trajanon as ta
from tests.support import run, shared
from trajanon.io.tables.table import Column
from trajanon.model_audit import attribute
from trajanon.model_audit.gains import gain_of


def gains(table, **options):
    return attribute(table, **options).set_index(["scenario", "people"])


def test_cliftons_gaussian_example_shows_no_gain():
    public, unknown = (
        np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], 4_500).T
    )
    table = pd.DataFrame({"p": public, "u": unknown, "s": public >= unknown})
    found = gains(table, target="s", public="p", model=LogisticRegression())
    # The best guess from p alone is right with a chance of 1/2 + arcsin(sqrt((1 - r) / 2)) / pi.
    assert found["without"].tolist() == pytest.approx([2 / 3] * 6, abs=0.03)
    assert (found["gain"].abs().max() < 0.015, found["leaks"].any()) == (True, False)
    # A forest is more than the rule, as it also remembers its members.
    assert not gains(table, target="s", public="p").xs("others", level=1)["leaks"].any()


def test_a_model_that_memorizes_leaks_its_members_and_nobody_else():
    generator = np.random.default_rng(0)
    table = pd.DataFrame({"born": generator.random(900), "ill": generator.choice(["y", "n"], 900)})
    found = gains(table, target="ill", public="born", model="tree")
    assert found["leaks"].tolist() == [True, False] * 3
    assert found["with_model"].tolist()[::2] == [1] * 3


def test_trying_the_unknowns_finds_what_their_usual_value_hides():
    generator = np.random.default_rng(0)
    born, test = generator.random(1_500), generator.random(1_500) < 0.4
    table = pd.DataFrame(
        {"born": born, "test": test, "ill": test & (generator.random(1_500) < 0.5)}
    )
    found = gains(table, target="ill", public="born", model="tree").xs("members", level=1)
    assert found["leaks"].tolist() == [False, True, True]
    assert found["worst_class_gain"]["unknowns-tried"] > 0.15


def test_a_sensitive_input_is_found_from_the_known_outcome():
    generator = np.random.default_rng(0)
    gene, town = generator.integers(2, size=3_000), generator.integers(1_000, size=3_000)
    dose = gene ^ generator.integers(2, size=1_000)[town]
    table = pd.DataFrame({"town": town, "gene": gene, "dose": dose})
    options = {"target": "dose", "sensitive": "gene", "public": "town,dose", "members": 2_400}
    assert gains(table, model="tree", **options).loc["unknowns-tried", "members"]["gain"] > 0.2
    assert not gains(table, model=LogisticRegression(), **options)["leaks"].any()


def test_naming_a_class_more_often_is_no_gain():
    generator = np.random.default_rng(0)
    chance = generator.random(500) / 2
    secret = Column((generator.random(500) < chance).astype(int), pa.array(["a", "b"]))
    timid, bold = (np.column_stack([1 - c, c]) for c in (chance, 2 * chance))
    found = gain_of([timid], [bold], secret, np.ones(500, bool), np.arange(500))
    assert (found["worst_class_gain"], found["leaks"]) == (0, False)


def test_the_secret_cannot_be_public():
    table = pd.DataFrame({"a": range(90), "s": [0, 1] * 45})
    with pytest.raises(ta.InputError, match="cannot be `public`"):
        attribute(table, target="s", public="a,s")


def test_credit_g_runs(tmp_path):
    command = ("model-audit", "attribute", shared("data/tables/credit-g.arff"), "--json")
    done = run(*command, "--target", "Customer", "--public", "Age,Job", "-o", tmp_path / "a.csv")
    assert len(json.loads(done.stdout)["scenarios"]) == 6
    assert pd.read_csv(tmp_path / "a.csv")["without"].between(0.6, 0.8).all()
