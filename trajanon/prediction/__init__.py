"""Predicting and explaining the risk of people. The names in `__all__` are the public API."""

from trajanon.prediction.explaining import Explanation, explain
from trajanon.prediction.features import mobility_features
from trajanon.prediction.risk_model import RiskModel, read_model
from trajanon.prediction.scoring import apply
from trajanon.prediction.training import train

__all__ = [
    "Explanation",
    "RiskModel",
    "apply",
    "explain",
    "mobility_features",
    "read_model",
    "train",
]
