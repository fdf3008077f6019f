import json
import zipfile

import numpy as np
import pytest
import skops.io
from sklearn import ensemble, linear_model, model_selection, neighbors
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import trajanon as ta
from trajanon.model_audit.classifier import open_classifier

INPUTS, TARGET = np.random.default_rng(0).random((80, 3)), np.arange(80) % 2


def saved(estimator, folder):
    skops.io.dump(estimator, folder / "model.skops")
    return folder / "model.skops"


@pytest.mark.parametrize(
    "name",
    [
        "sklearn.metrics._scorer.signature",
        "sklearn.metrics._scorer.partial",
        "sklearn.metrics._scorer.get_scorer",
        "sklearn.model_selection._split.defaultdict",
        "sklearn.neighbors._base.Parallel",
        "sklearn.neural_network._multilayer_perceptron.chain",
        "sklearn.tree._tree.Tree.fit",
    ],
)
def test_a_name_within_a_trusted_module_is_refused_before_loading(name, tmp_path, monkeypatch):
    plain = saved(make_pipeline(FunctionTransformer(np.log1p), DecisionTreeClassifier()), tmp_path)

    def renamed(node):
        if node.get("__class__") == "log1p":
            node["__module__"], _, node["__class__"] = name.rpartition(".")
        return node

    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(tmp_path / "changed", "w") as new:
        schema = json.loads(old.read("schema.json"), object_hook=renamed)
        new.writestr("schema.json", json.dumps(schema))
    assert open_classifier(plain)
    monkeypatch.setattr(skops.io, "load", lambda *_, **__: pytest.fail("It was loaded."))
    with pytest.raises(ta.InputError, match=f"would run code of {name}"):
        open_classifier(tmp_path / "changed")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        ensemble.RandomForestClassifier(3, max_leaf_nodes=6),
        ensemble.BaggingClassifier(n_estimators=2, max_features=2),
        ensemble.AdaBoostClassifier(n_estimators=2),
        linear_model.SGDClassifier(loss="log_loss"),
        neighbors.KNeighborsClassifier(algorithm="ball_tree", metric="manhattan"),
        MLPClassifier(3, solver="sgd", max_iter=2),
        model_selection.GridSearchCV(
            DecisionTreeClassifier(),
            {"max_depth": [1, 2]},
            cv=model_selection.RepeatedStratifiedKFold(n_splits=2, n_repeats=1),
            scoring={"auc": "roc_auc", "f2": make_scorer(fbeta_score, beta=2)},
            refit="auc",
        ),
    ],
    ids=lambda each: type(each).__name__,
)
def test_an_ordinary_pipeline_loads_and_answers_alike(estimator, tmp_path):
    model = make_pipeline(StandardScaler(), estimator).fit(INPUTS, TARGET)
    assert (open_classifier(saved(model, tmp_path)).predict(INPUTS) == model.predict(INPUTS)).all()


@pytest.mark.parametrize(
    ("links", "value"), [("children_left", 10**6), ("children_right", 0), ("feature", 3)]
)
def test_a_tree_that_points_outside_itself_is_refused(links, value, tmp_path):
    forest = ensemble.RandomForestClassifier(2).fit(INPUTS, TARGET)
    getattr(forest.estimators_[1].tree_, links)[0] = value
    with pytest.raises(ta.InputError, match="damaged"):
        open_classifier(saved(make_pipeline(forest), tmp_path))


def test_so_is_a_boosted_one(tmp_path):
    model = ensemble.HistGradientBoostingClassifier(max_iter=2).fit(INPUTS, TARGET)
    assert open_classifier(saved(model, tmp_path))
    model._predictors[1][0].nodes["right"][0] = 10**6
    with pytest.raises(ta.InputError, match="damaged"):
        open_classifier(saved(model, tmp_path))
