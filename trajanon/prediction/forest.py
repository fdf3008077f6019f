"""A random forest as plain arrays, which no later scikit-learn can fail to read."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from trajanon.core.extras import import_extra
from trajanon.core.kernels import CORES, Floats, Ints
from trajanon.core.progress import report
from trajanon.core.ragged import offsets_of, owners_of
from trajanon.prediction.levels import LIMITS, level_of

_TREES = 100
# Smaller leaves predict no better, and make SHAP values slow.
_LEAST_IN_A_LEAF = 3
_LEVELS = len(LIMITS["forest"])
_EXPLAINED_AT_ONCE = 200


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all trees. Children count from their tree's root, and a leaf has -1."""

    offsets: Ints
    left: Ints
    right: Ints
    feature: Ints
    threshold: Floats
    weight: Floats
    value: Floats
    """For each node, the share of each level, or else in one column the mean risk."""

    @classmethod
    def fit(
        cls, features: Floats, risk: Floats, predicts: str, seed: int
    ) -> tuple["Forest", Floats]:
        """It comes with the importance of each feature."""
        kind, labels = RandomForestClassifier, level_of(risk, "forest")
        if predicts == "risk":
            kind, labels = RandomForestRegressor, risk
        fitted = kind(
            _TREES, min_samples_leaf=_LEAST_IN_A_LEAF, max_features=1 / 3, n_jobs=CORES,
            random_state=seed,
        ).fit(features, labels)  # fmt: skip
        return cls.of(fitted), fitted.feature_importances_

    @classmethod
    def of(cls, fitted: Any) -> "Forest":
        trees = [each.tree_ for each in fitted.estimators_]
        names = ("children_left", "children_right", "feature", "threshold")
        left, right, feature, threshold, weight, value = (
            np.concatenate([getattr(tree, name) for tree in trees])
            for name in (*names, "weighted_n_node_samples", "value")
        )
        value = value[:, 0]
        if hasattr(fitted, "classes_"):
            value = value @ np.eye(_LEVELS)[fitted.classes_]
        offsets = offsets_of(np.array([tree.node_count for tree in trees]))
        return cls(offsets, left, right, feature, threshold, weight, value)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any], features: int) -> "Forest":
        """A ValueError if a walk could leave its tree, or never end."""
        forest = cls(**arrays)
        sizes, tree = np.diff(forest.offsets), owners_of(forest.offsets)
        node, is_inner = np.arange(len(tree)) - forest.offsets[tree], forest.left != -1
        children = np.array([forest.left, forest.right])
        is_sound = (
            (sizes > 0).all()
            and forest.offsets[0] == 0
            and all(a.shape == node.shape for a in (*children, forest.threshold, forest.weight))
            and children.dtype.kind == forest.feature.dtype.kind == "i"
            and forest.value.shape in ((len(node), 1), (len(node), _LEVELS))
            and ((children > node) & (children < sizes[tree]))[:, is_inner].all()
            and (forest.right[~is_inner] == -1).all()
            and np.isin(forest.feature[is_inner], np.arange(features)).all()
        )
        if not is_sound:
            raise ValueError("no forest")
        return forest

    def arrays(self) -> dict[str, Any]:
        return dict(vars(self))

    def _trees(self) -> Iterator[slice]:
        return (slice(*ends) for ends in pairwise(self.offsets))

    def mean_value(self, features: Floats) -> Floats:
        # As scikit-learn does, or a value next to a threshold could go the other way.
        features = features.astype(np.float32)
        total = np.zeros((len(features), self.value.shape[1]))
        for tree in self._trees():
            node, rows = np.full(len(features), tree.start), np.arange(len(features))
            while len(rows := rows[self.left[node[rows]] >= 0]):
                at = node[rows]
                goes_left = features[rows, self.feature[at]] <= self.threshold[at]
                node[rows] = tree.start + np.where(goes_left, self.left[at], self.right[at])
            total += self.value[node]
        return total / (len(self.offsets) - 1)

    def _as_score(self, values: Floats) -> Floats:
        return values[:, 0] if values.shape[1] == 1 else values @ np.arange(_LEVELS)

    def predict(self, features: Floats) -> tuple[Ints, Floats]:
        """Each level, and the number that is explained: the expected level, or else the risk."""
        values = self.mean_value(features)
        if values.shape[1] == 1:
            return level_of(values[:, 0], "forest"), values[:, 0]
        # In doubt, the higher level.
        return _LEVELS - 1 - values[:, ::-1].argmax(axis=1), self._as_score(values)

    def shap_values(self, features: Floats) -> tuple[float, Floats]:
        """The base, and what each feature adds to it."""
        scores = self._as_score(self.value)[:, None] / (len(self.offsets) - 1)
        trees = [
            {
                "children_left": self.left[tree],
                "children_right": self.right[tree],
                "children_default": self.left[tree],
                "features": self.feature[tree],
                "thresholds": self.threshold[tree],
                "values": scores[tree],
                "node_sample_weight": self.weight[tree],
            }
            for tree in self._trees()
        ]
        explainer = import_extra("shap", "explain").TreeExplainer({"trees": trees})
        rounded, parts = features.astype(np.float32).astype(np.float64), []
        for start in range(0, len(rounded), _EXPLAINED_AT_ONCE):
            report("Explaining", start / len(rounded))
            parts.append(explainer.shap_values(rounded[start : start + _EXPLAINED_AT_ONCE]))
        return float(np.ravel(explainer.expected_value)[0]), np.concatenate(parts)
