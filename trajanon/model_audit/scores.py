"""Membership attacks. Each gives a score for every record, which is above 0 for a member."""

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from trajanon.core.kernels import Flags, Floats, Ints

_MOST_EXAMPLES = 200_000
_TOP_CHANCES = 5
# A record's own variance rests on few shadows, so that of all counts as this many more.
_WEIGHT_OF_ALL = 4
_LEAST_VARIANCE = 1e-4


def of_true_class(chances: Floats, target: Ints) -> Floats:
    found: Floats = chances[..., np.arange(len(target)), target]
    return found


def _off_the_ends(real: Floats, shadows: Floats) -> tuple[Floats, Floats]:
    """0 and 1 go half the finest step inward, which for a forest is half a tree's vote."""
    gaps = np.minimum(shadows, 1 - shadows)
    step = max(gaps[gaps > 1e-15].min(initial=0.1) / 2, 1e-15)
    return real.clip(step, 1 - step), shadows.clip(step, 1 - step)


def loss_threshold(real: Floats, shadows: Floats, is_in: Flags, target: Ints) -> Floats:
    """Yeom et al. (2018): a member's loss is at most the mean loss in training."""
    own, copies = _off_the_ends(of_true_class(real, target), of_true_class(shadows, target))
    scores: Floats = np.log(own) - np.log(copies[is_in]).mean() + 1e-9
    return scores


def shadow_models(real: Floats, shadows: Floats, is_in: Flags, target: Ints, seed: int) -> Floats:
    """Shokri et al. (2017): a model learns from the shadows' answers who was trained on."""

    def seen(chances: Floats) -> Floats:
        top = -np.sort(-chances, axis=1)[:, :_TOP_CHANCES]
        return np.column_stack([target, of_true_class(chances, target), top])

    used = _MOST_EXAMPLES // len(target) + 2
    attack = HistGradientBoostingClassifier(
        categorical_features=[0], class_weight="balanced", early_stopping=False, max_iter=60,
        random_state=seed,
    )  # fmt: skip
    attack.fit(np.vstack([seen(each) for each in shadows[:used]]), is_in[:used].ravel())
    scores: Floats = attack.decision_function(seen(real))
    return scores


def likelihood_ratio(real: Floats, shadows: Floats, is_in: Flags, target: Ints) -> Floats:
    """LiRA, of Carlini et al. (2022): is the answer like those of shadows that had the record?"""
    own, copies = (
        np.log(chance / (1 - chance))
        for chance in _off_the_ends(of_true_class(real, target), of_true_class(shadows, target))
    )

    def log_density(which: Flags) -> Floats:
        count = which.sum(axis=0)
        mean = (copies * which).sum(axis=0) / count
        squares = ((copies - mean) ** 2 * which).sum(axis=0)
        of_all = squares.sum() / (count - 1).sum()
        variance = (squares + _WEIGHT_OF_ALL * of_all) / (count - 1 + _WEIGHT_OF_ALL)
        variance += _LEAST_VARIANCE
        density: Floats = -((own - mean) ** 2 / variance + np.log(variance)) / 2
        return density

    # Rounding errors must not rank records that the classifier treats alike.
    return (log_density(is_in) - log_density(~is_in)).round(9)
