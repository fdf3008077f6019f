"""What an adversary gains: their best guesses with a classifier, against their best without."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.io.tables.table import Column

_FALSE_ALARMS = 0.01
_LEAST_IN_A_CLASS = 10


class _Gain(NamedTuple):
    """One that is clear of its margin ranks above any that is not."""

    is_clear: bool
    gain: float
    margin: float
    before: float


def gain_of(
    without: list[Floats], helped: list[Floats], secret: Column, rows: Flags, person: Ints
) -> dict[str, Any]:
    """Each side has its best way, as only the victims' true values can tell it."""
    truth, person = secret.codes[rows], person[rows]
    sides = [[chances[rows] for chances in side] for side in (without, helped)]
    right = [[chances.argmax(axis=1) == truth for chances in side] for side in sides]
    overall, sizes = _best(right, person, _FALSE_ALARMS), np.bincount(truth)
    classes = np.flatnonzero(sizes >= min(_LEAST_IN_A_CLASS, sizes.max()))
    by_class = []
    for value in classes:
        is_of = truth == value
        named = [[_named(chances[:, value], is_of) for chances in side] for side in sides]
        by_class.append(_best(named, person[is_of], _FALSE_ALARMS / len(classes)))
    worst = max(by_class)
    return {
        "without": overall.before,
        "with_model": overall.before + overall.gain,
        "gain": overall.gain,
        "margin": overall.margin,
        "worst_class": secret.values[classes[by_class.index(worst)]].as_py(),
        "worst_class_gain": worst.gain,
        "worst_class_margin": worst.margin,
        "leaks": overall.is_clear or worst.is_clear,
    }


def _named(chance: Floats, is_of: Flags) -> Floats:
    """For each of a class, the chance to be among as many suspects as the class has people.

    Plain recall would call it a gain when a guesser merely names the class more often.
    """
    size = int(is_of.sum())
    least = np.sort(chance)[-size]
    room = (size - (chance > least).sum()) / (chance == least).sum()
    found: Floats = np.where(chance > least, 1.0, room * (chance == least))[is_of]
    return found


def _best(successes: list[list[Any]], person: Ints, false_alarms: float) -> _Gain:
    """The rows of one person count as one draw."""
    before, gains = max(successes[0], key=np.mean), []
    for after in successes[1]:
        change = after.astype(float) - before
        error = np.sqrt((np.bincount(person, change - change.mean()) ** 2).sum())
        margin = float(ndtri(1 - false_alarms / 2) * error + 1) / len(change)
        gain = float(change.mean())
        gains.append(_Gain(gain > margin, gain, margin, float(before.mean())))
    return max(gains)
