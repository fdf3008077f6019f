"""Unicity: the share of people whom some random elements of their data single out."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from trajanon.core.kernels import Ints
from trajanon.core.workers import spread
from trajanon.risk.attacks import Attack, elements_of
from trajanon.risk.index import Index, build_index
from trajanon.risk.search import crowds_of
from trajanon.trips.visits import Visits

_LEAST_DRAWS = 20_000
_BATCHES = 20


def estimate_unicity(
    visits: Visits, attack: Attack, sizes: Sequence[int], seed: int
) -> pd.DataFrame:
    """Estimate the unicity, with its margin of error, for each amount of knowledge in `sizes`.

    Every person has the same number of draws, each from a random one of their histories.
    """
    histories = elements_of(visits, attack, all_copies=True).histories
    index, stand_in = build_index(histories)
    _, first, count = np.unique(histories.person, return_index=True, return_counts=True)
    person = np.repeat(np.arange(len(first)), -(-_LEAST_DRAWS // len(first)))

    def share_singled_out(size: int) -> float:
        random = np.random.default_rng([seed, size])
        history = first[person] + random.integers(count[person])
        picks = random_picks(histories.symbols.lengths[history], size, random)
        shares = [
            (stand_in[history[rows]], picks[rows])
            for rows in np.array_split(np.arange(len(person)), _BATCHES)
        ]
        crowds = spread(_crowds_of_share, shares, index, stage=f"Drawing {size} known")
        return float((np.concatenate(crowds) == 1).mean())

    unicity = np.array([share_singled_out(size) for size in sizes])
    # Agresti and Coull's interval, whose width is not zero at shares of 0 and 1.
    middle = (unicity * len(person) + 2) / (len(person) + 4)
    margin = 1.96 * np.sqrt(middle * (1 - middle) / (len(person) + 4))
    return pd.DataFrame(
        {"knowledge": sizes, "unicity": unicity, "margin": margin, "draws": len(person)}
    )


def random_picks(lengths: Ints, size: int, random: np.random.Generator) -> Ints:
    """For each length, `size` distinct random indices below it, drawn by Floyd's method.

    Each row is sorted. A length under `size` gets all its indices, padded with -1.
    """
    size = min(size, int(lengths.max()))
    picks = np.empty((len(lengths), size), np.int32)
    for step in range(size):
        last = np.maximum(lengths - size, 0) + step
        drawn = random.integers(last + 1)
        is_taken = (picks[:, :step] == drawn[:, None]).any(axis=1)
        picks[:, step] = np.where(is_taken, last, drawn)
    picks.sort(axis=1)
    return np.where(picks < lengths[:, None], picks, np.int32(-1))


def _crowds_of_share(share: tuple[Ints, Ints], index: Index) -> Ints:
    return crowds_of(index, *share, 2)
