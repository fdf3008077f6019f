"""Differential privacy and randomization. The names in `__all__` are the public API."""

from trajanon.core.errors import BudgetError
from trajanon.noise.additive import Reconstruction, add_noise, reconstruct
from trajanon.noise.ledger import Ledger, create_ledger, read_ledger
from trajanon.noise.movement import flows, od, preview, visits
from trajanon.noise.queries import count, histogram, mean, release, sum
from trajanon.noise.responses import estimate_shares, randomized_response
from trajanon.noise.result import NoisyResult

__all__ = [
    "BudgetError",
    "Ledger",
    "NoisyResult",
    "Reconstruction",
    "add_noise",
    "count",
    "create_ledger",
    "estimate_shares",
    "flows",
    "histogram",
    "mean",
    "od",
    "preview",
    "randomized_response",
    "read_ledger",
    "reconstruct",
    "release",
    "sum",
    "visits",
]
