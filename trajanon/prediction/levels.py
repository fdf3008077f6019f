"""Levels of risk, and how well they were predicted."""

import numpy as np
from sklearn.metrics import f1_score

from trajanon.core.kernels import Floats, Ints

LIMITS = {"forest": (0.1, 0.2, 0.3, 0.5, 1.0), "lstm": (0.5, 1.0)}
"""The highest risk of each level."""


def level_of(risk: Floats, model: str) -> Ints:
    """A risk is 1 over a number of people, so an estimate goes to the nearest such number."""
    return np.searchsorted(LIMITS[model], 1 / np.rint(1 / risk))


def measure(true: Ints, predicted: Ints, levels: int) -> dict[str, float | None]:
    is_highest = true == levels - 1
    recall = float((predicted[is_highest] == levels - 1).mean()) if is_highest.any() else None
    return {
        "accuracy": float((true == predicted).mean()),
        "weighted_f": float(f1_score(true, predicted, average="weighted", zero_division=0)),
        "highest_risk_recall": recall,
        "underrated": float((predicted < true).mean()),
    }


def measure_chance(true: Ints, levels: int) -> dict[str, float | None]:
    """What guessing each level as often as it occurs is expected to reach."""
    shares = np.bincount(true, minlength=levels) / len(true)
    agreement = float(shares @ shares)
    return {
        "accuracy": agreement,
        "weighted_f": agreement,
        "highest_risk_recall": float(shares[-1]) or None,
        "underrated": (1 - agreement) / 2,
    }
