"""Whether a change of a count is beyond what rounding and chance explain."""

from typing import Any

import numpy as np
import pandas as pd

from trajanon.areas.tree import AreaTree
from trajanon.core.kernels import Flags, Floats

DEVIATIONS = 2.6
"""Of a normal distribution. One row in a hundred is further out by chance."""
_OF_THE_SAMPLE = 0.03
"""Who is in the data at all varies too, and moves every count by about this share."""
_ENOUGH_ROWS = 20
UNKNOWN_SPREAD = 4.0
# The median of the square of a standard normal variable.
_USUAL_SQUARE = 0.4549


def spread_of(before: Floats, after: Floats, most: float | None) -> float:
    """How many times as much the counts vary as those of independent trips would.

    A commuter comes or goes with many trips. How much that matters shows in how far the rows
    scatter around the change that they all share. But a real change in a part of the city scatters
    them too, so it is at `most` what the travellers' repeats could explain, if those are known.
    """
    total = before + after
    if len(total) < 2 * _ENOUGH_ROWS:
        return most or UNKNOWN_SPREAD
    busy = total >= np.median(total)
    share = np.median(after[busy] / total[busy])
    squares = (after - share * total)[busy] ** 2 / (total[busy] * share * (1 - share))
    return float(np.clip(np.median(squares) / _USUAL_SQUARE, 1, most))


def is_beyond(
    change: Any, total: Any, spread: float, bases: tuple[int, int], rows: Any = 1
) -> Flags:
    """`total` is the sum of both counts, each of which adds up so many rounded `rows`."""
    of_rounding = rows * sum(base * base - 1 for base in bases) / 6
    variance = spread * total + of_rounding + (_OF_THE_SAMPLE * total / 2) ** 2
    limit = np.maximum(DEVIATIONS * np.sqrt(variance), sum(bases) - 2)
    beyond: Flags = change > limit
    return beyond


def holds_for_areas(
    rows: pd.DataFrame, candidates: Flags, tree: AreaTree, spread: float, bases: tuple[int, int]
) -> Flags:
    """A row of od.csv also changes where other rows take its trips or give them up.

    So the change must hold for all the trips between its two areas. Those are at least the sum of
    the rows within them, and at most that with the rows that reach partly beyond them.
    """
    number = pd.Index(tree.labels.to_pylist())
    spans = [tree.spans[number.get_indexer(rows[end])] for end in ("from", "to")]
    low, high = (np.column_stack([span[:, side] for span in spans]) for side in (0, 1))
    counts = rows[["before", "after"]].fillna(0).to_numpy(float)
    holds: Flags = candidates & (high - low == 1).all(axis=1)
    for own in rows.groupby("slot").indices.values():
        for at in own[candidates[own] & ~holds[own]]:
            within = ((low[own] >= low[at]) & (high[own] <= high[at])).all(axis=1)
            around = ((low[own] <= low[at]) & (high[own] >= high[at])).all(axis=1)
            meets = ((low[own] < high[at]) & (high[own] > low[at])).all(axis=1)
            least = counts[own[within]].sum(axis=0)
            most = least + counts[own[meets & ~within & ~around]].sum(axis=0)
            more = int(counts[at, 1] > counts[at, 0])
            gap = least[more] - most[1 - more]
            holds[at] = is_beyond(gap, least.sum(), spread, bases, within.sum())
    return holds
