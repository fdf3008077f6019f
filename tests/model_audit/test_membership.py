import json
import pickle

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import trajanon as ta
from tests.support import run, shared
from trajanon.model_audit import attribute, membership
from trajanon.model_audit.classifier import require_a_fair_fit

FEW = {"target": "label", "shadows": 8}


def noise(rows=600):
    """Nothing can be learned from it, so whatever a model gets right it has memorized."""
    generator = np.random.default_rng(5)
    table = pd.DataFrame(generator.normal(size=(rows, 2)), columns=["a", "b"])
    return table.assign(label=generator.choice(["x", "y", "z"], rows), seen=np.arange(rows) % 2)


class Homemade:
    """It has no base class, gives no probabilities, and learns nothing."""

    def fit(self, inputs, target):
        return self

    def predict(self, inputs):
        return (inputs["a"] > 0).astype(int)


def test_a_tree_that_memorizes_is_found_out():
    audit = membership(noise(), model="tree", **FEW)
    loss = audit.attacks.set_index("attack").loc["loss-threshold"]
    assert (audit.compared, loss["recall"]) == (300, 1)
    # A third of the outsiders are guessed right by luck.
    assert (loss["precision"], loss["auc"]) == pytest.approx((3 / 4, 5 / 6), abs=0.04)
    assert (audit.attacks["auc"] > 0.78).all()
    exposure = audit.records.groupby("member")["exposure"].mean()
    assert exposure.tolist() == pytest.approx([0.5, audit.attacks["auc"].iloc[-1]])
    axes = audit.plot().axes[0]
    assert (axes.get_xscale(), axes.get_yscale(), len(axes.lines)) == ("log", "log", 4)


@pytest.mark.parametrize("model", [DummyClassifier(strategy="stratified"), Homemade()])
def test_a_model_that_ignores_its_rows_audits_at_chance(model):
    attacks = membership(noise(3_000), model=model, **FEW).attacks
    assert attacks["auc"].tolist() == pytest.approx([0.5] * 3, abs=0.035)
    assert attacks["tpr_at_1_percent"].max() < 0.025


def test_a_fitted_model_is_audited_as_it_is():
    table = noise()
    seen = table[table["seen"] == 1]
    model = DecisionTreeClassifier().fit(seen[["b", "a"]], seen["label"])
    options = {"model": model, "member_column": "seen", **FEW}
    assert (membership(table, **options).attacks["auc"] > 0.78).all()
    for wrong in (table.assign(seen=1 - table["seen"]), table.rename(columns={"a": "b", "b": "a"})):
        with pytest.raises(ta.InputError, match="look safer than it is"):
            membership(wrong, **options)
        with pytest.raises(ta.InputError, match="look safer than it is"):
            attribute(wrong, target="label", public="a", model=model, member_column="seen")
    with pytest.warns(ta.DataWarning, match="a copy"):
        membership(table, model=model, **FEW)


def test_people_stay_whole_and_the_sides_are_balanced():
    table = noise().assign(id=np.arange(600) // 4)
    audit = membership(table, model="tree", user_column="id", members=400, **FEW)
    assert (audit.records.groupby("user_id")["member"].nunique() == 1).all()
    assert (audit.compared, audit.records["member"].sum()) == (200, 400)
    assert (
        audit.records["user_id"].astype(int).tolist()
        == table["id"][audit.records["row"] - 1].tolist()
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        KNeighborsClassifier(1),
        CalibratedClassifierCV(LinearSVC(), cv=2),
        GridSearchCV(LinearSVC(), {"C": [1, 2]}, cv=2, scoring="accuracy"),
        LinearSVC(),
        LogisticRegression(),
        MLPClassifier(4, max_iter=5),
        GradientBoostingClassifier(n_estimators=3),
        HistGradientBoostingClassifier(max_iter=3),
    ],
    ids=lambda each: type(each).__name__,
)
def test_a_saved_pipeline_through_the_command(estimator, tmp_path):
    table = noise(200).assign(town=["Faro", "Beja", "Faro", "Ovar"] * 50, label=[3, 3, 7, 7] * 50)
    encoder = make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough")
    seen = table[(table["seen"] == 1) | (table.index < 8)]
    model = make_pipeline(encoder, estimator).fit(seen[["a", "b", "town"]], seen["label"])
    skops.io.dump(model, tmp_path / "m.skops")
    table.assign(seen=table.index.isin(seen.index)).to_csv(
        tmp_path / "t.csv", sep=";", decimal=",", index=False
    )
    done = run(
        *("model-audit", "membership", tmp_path / "t.csv", "--target", "label", "--shadows", 8),
        *("--model", tmp_path / "m.skops", "--member-column", "seen", "--json"),
        *("-o", tmp_path / "records.csv", "--plot", tmp_path / "roc.png"),
    )
    assert done.exit_code == 0, done.stderr
    assert json.loads(done.stdout)["compared"] == 96
    assert pd.read_csv(tmp_path / "records.csv")["member"].sum() == 104
    assert (tmp_path / "records.csv").stat().st_mode & 0o077 == 0


def test_what_cannot_be_audited_is_refused(tmp_path):
    (tmp_path / "m.pkl").write_bytes(pickle.dumps(DecisionTreeClassifier()))
    skops.io.dump(make_pipeline(FunctionTransformer(noise), LinearSVC()), tmp_path / "code.skops")
    table = noise().assign(home=np.arange(600) // 4, town="Secretville")
    bare = make_pipeline(LinearSVC())
    for options, message in (
        ({"model": tmp_path / "m.pkl"}, "pickle"),
        ({"model": tmp_path / "code.skops"}, "would run code"),
        ({"model": "forrest"}, "tree, forest or a file"),
        ({"model": LinearRegression()}, "no classifier"),
        ({"model": FrozenEstimator(DummyClassifier().fit([[0]], ["x"]))}, "inside it"),
        ({"model": bare}, r"could not be fitted to the table \(ValueError\)"),
        ({"target": "a"}, "2 to 100 classes"),
        ({"features": "a,label"}, "other than its target"),
        ({"members": 599}, "has 599 and 1"),
        ({"member_column": "label"}, "must hold 1"),
        ({"member_column": "seen", "user_column": "home"}, "150 people have rows"),
    ):
        with pytest.raises(ta.InputError, match=message) as raised:
            membership(table, **{**FEW, **options})
        assert "Secretville" not in str(raised.value)


def test_on_adult_it_beats_the_shadow_models_of_art():
    adult = shared("data/tables/adult.csv")
    best = membership(adult, target="salary-class", members=3_000, shadows=8).attacks.iloc[-1]
    assert (best["auc"] > 0.66, best["tpr_at_1_percent"] > 0.019) == (True, True)


def test_a_file_gives_the_classifier_the_types_that_it_was_fitted_on(tmp_path):
    table = noise().assign(flag=lambda t: t["a"] > 0, code=[f"{n % 59:04}" for n in range(600)])
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["flag", "code"]))
    seen = table[table["seen"] == 1]
    model = make_pipeline(encoder, DecisionTreeClassifier())
    model.fit(seen[["flag", "code"]], seen["label"])
    table.to_csv(tmp_path / "t.csv", index=False)
    from_file, from_frame = (
        membership(source, model=model, member_column="seen", **FEW).attacks
        for source in (tmp_path / "t.csv", table)
    )
    assert from_file.equals(from_frame)


def test_a_poor_fit_that_a_copy_shares_is_only_pointed_out():
    with pytest.warns(ta.DataWarning, match="Trust no low figure"):
        require_a_fair_fit(0.6, [0.6, 0.9, 0.9], 10_000)


def test_unnamed_inputs_need_their_order():
    table = noise()
    seen = table[table["seen"] == 1]
    unnamed = DecisionTreeClassifier().fit(seen[["b", "a"]].to_numpy(), seen["label"])
    options = {"model": unnamed, "member_column": "seen", **FEW}
    with pytest.raises(ta.InputError, match="`features`, in the order"):
        membership(table, **options)
    assert membership(table, features="b,a", **options).attacks["auc"].min() > 0.78


@pytest.mark.parametrize("name", ["patient_id", "ID", "customer"])
def test_rows_of_one_person_are_not_taken_for_several_people(name):
    table = noise().assign(**{name: [f"p{n // 2}" if n % 2 else f"P{n // 2}" for n in range(600)]})
    with pytest.raises(ta.InputError, match=f'"{name}" seems to name people'):
        membership(table, model="tree", **FEW)
    records = membership(table, model="tree", user_column=name, **FEW).records
    assert (records.groupby(records["user_id"].str.lower())["member"].nunique() == 1).all()


def test_an_id_that_never_repeats_and_an_answer_are_no_obstacle():
    table = noise().assign(patient_id=np.arange(600), student=["yes", "no"] * 300)
    assert membership(table, model="tree", **FEW).compared == 300


def test_a_column_of_nearly_all_numbers_is_pointed_out(tmp_path):
    table = noise()
    table.assign(b=["1O", *table["b"][1:]]).to_csv(tmp_path / "t.csv")
    with pytest.warns(ta.DataWarning) as caught:
        membership(tmp_path / "t.csv", model="tree", **FEW)
    assert any('values of "b" are no numbers' in str(each.message) for each in caught)
