"""The classifier under audit, and copies of it."""

import math
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from trajanon.core.errors import InputError, TrajanonError, warn
from trajanon.core.kernels import CORES, Floats, Ints
from trajanon.io.values.text import as_text
from trajanon.model_audit.files import load_classifier

_MOST_CATEGORIES = 100
_CHECK = "`member_column`, and that the inputs are in the order and the units that it was fitted on"


def open_classifier(model: Any) -> Any:
    if isinstance(model, str) and model == "tree":
        return DecisionTreeClassifier()
    if isinstance(model, str) and model == "forest":
        return RandomForestClassifier(100, n_jobs=CORES)
    found = load_classifier(model) if isinstance(model, str | os.PathLike) else model
    is_one = all(hasattr(found, name) for name in ("fit", "predict")) and not isinstance(
        found, type
    )
    if not is_one or (hasattr(found, "__sklearn_tags__") and is_regressor(found)):
        raise InputError("`model` is no classifier. Give one that has fit and predict.")
    if any(type(part).__name__ == "FrozenEstimator" for part in _parts(found)):
        raise InputError(
            "The audit trains copies of the classifier, and a FrozenEstimator cannot be trained. "
            "Give the classifier that is inside it."
        )
    return found


def is_fitted(estimator: Any) -> bool:
    return hasattr(estimator, "classes_")


def _parts(estimator: Any) -> Iterator[Any]:
    """The estimator, and all that it is made of."""
    if isinstance(estimator, list | tuple):
        for part in estimator:
            yield from _parts(part)
    elif isinstance(estimator, BaseEstimator):
        yield estimator
        yield from _parts(list(vars(estimator).values()))


def known_words(estimator: Any) -> set[str]:
    """The categories that it met as text, though they may look like numbers."""
    columns = (each for part in _parts(estimator) for each in vars(part).get("categories_", ()))
    return {value for column in columns for value in column if isinstance(value, str)}


def numeric_columns(inputs: pd.DataFrame) -> list[Any]:
    return [name for name, values in inputs.items() if values.dtype.kind in "biuf"]


def encoder_for(inputs: pd.DataFrame) -> Any:
    """Numbers for any columns."""
    numbers = numeric_columns(inputs)
    places = [at for at, name in enumerate(inputs) if name in numbers]
    filled = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    one_hot = OneHotEncoder(
        handle_unknown="ignore", max_categories=_MOST_CATEGORIES, sparse_output=False
    )
    return make_column_transformer(
        (make_pipeline(FunctionTransformer(_as_floats), filled, StandardScaler()), places),
        remainder=make_pipeline(FunctionTransformer(_as_words), one_hot),
    )


def _as_floats(inputs: Any) -> Any:
    numbers = pd.DataFrame(inputs).to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _as_words(inputs: Any) -> Any:
    return pd.DataFrame(inputs).astype("string").fillna("").to_numpy(object)


@dataclass(frozen=True, eq=False)
class Classifier:
    estimator: Any
    labels: Ints
    """The classes as the estimator knows them, in the order of the target's codes."""
    takes_names: bool = True

    @classmethod
    def fitted(cls, estimator: Any, classes: list[str]) -> "Classifier":
        known = {_spelled(label): label for label in np.asarray(estimator.classes_).tolist()}
        if not set(known) <= set(map(_spelled, classes)):
            raise InputError(
                "The classifier has classes that the `target` column lacks. Name the column that "
                "it was fitted to, with its classes spelled as they were then."
            )
        labels = np.array([known.get(_spelled(name)) for name in classes], object)
        takes_names = hasattr(estimator, "feature_names_in_") or not hasattr(
            estimator, "get_params"
        )
        return cls(estimator, labels, takes_names)

    @classmethod
    def unfitted(cls, estimator: Any, inputs: pd.DataFrame, classes: int) -> "Classifier":
        is_ready = len(numeric_columns(inputs)) == inputs.shape[1] and inputs.notna().all(axis=None)
        if not (is_ready or isinstance(estimator, Pipeline)):
            estimator = make_pipeline(encoder_for(inputs), estimator)
        return cls(estimator, np.arange(classes))

    def trained_again(self, inputs: pd.DataFrame, target: Ints, seed: int) -> "Classifier":
        copy = clone(self.estimator, safe=False)
        settings = copy.get_params() if hasattr(copy, "get_params") else {}
        if seeds := [name for name in settings if name.endswith("random_state")]:
            copy.set_params(**dict.fromkeys(seeds, seed))
        # Settings such as class_weight may name the classes.
        labels = self.labels.tolist()
        labels = np.arange(len(labels)) if None in labels else np.array(labels)
        with _asking("fitted to"):
            copy.fit(self._given(inputs), labels[target])
        return Classifier(copy, labels, self.takes_names)

    def chances(self, inputs: pd.DataFrame) -> Floats:
        """For each row and each of the target's classes."""
        estimator, given = self.estimator, self._given(inputs)
        with _asking("asked about"):
            known = np.asarray(getattr(estimator, "classes_", self.labels), object)
            if hasattr(estimator, "predict_proba"):
                answers = np.asarray(estimator.predict_proba(given), float)
            elif hasattr(estimator, "decision_function"):
                scores = np.asarray(estimator.decision_function(given), float)
                answers = softmax(np.c_[0 * scores, scores] if scores.ndim == 1 else scores, axis=1)
            else:
                answers = np.asarray(estimator.predict(given), object)[:, None] == known
            chances: Floats = answers @ (known[:, None] == self.labels.astype(object)).astype(float)
        if not np.isfinite(chances).all():
            raise InputError(
                "The classifier answers with no number for some rows. Check its inputs."
            )
        return chances

    def _given(self, inputs: pd.DataFrame) -> Any:
        return inputs if self.takes_names else inputs.to_numpy()


def _spelled(label: Any) -> str:
    return (as_text(label) or "").strip().removesuffix(".0")


@contextmanager
def _asking(what: str) -> Iterator[None]:
    """The classifier's own errors and warnings may quote the data."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except (TrajanonError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"The classifier could not be {what} the table ({type(error).__name__}). Name its "
            "inputs with `features`, and put any preparing of them into a Pipeline with it."
        ) from None


def require_a_fair_fit(right: float, of_copies: Sequence[float], members: int) -> None:
    """Each figure is the share of its own members that a classifier gets right."""
    expected = sum(of_copies) / len(of_copies)
    # Four standard errors at the most.
    margin = max(0.03, 2 / math.sqrt(members))
    found = (
        f"The classifier is right on {right:.0%} of its members, and its copies on "
        f"{expected:.0%} of theirs."
    )
    if right < min(of_copies) - margin:
        raise InputError(
            f"{found} It would look safer than it is. Check {_CHECK}. If all that is right, leave "
            "out `member_column`, to audit a copy."
        )
    # Some learners fit well only by luck, so a poor fit may be their own.
    if right < expected - margin:
        warn(f"{found} Trust no low figure: check {_CHECK}.")
