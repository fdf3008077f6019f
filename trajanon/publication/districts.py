"""The change of origins and destinations, added up to districts that fit both releases.

Each release chooses its own pairs of areas, so few rows of od.csv are in both.
"""

import numpy as np
import pandas as pd

from trajanon.areas.tree import NO_PARENT, AreaTree
from trajanon.core.kernels import Floats, Ints
from trajanon.publication.clearness import is_beyond

MOST_BEYOND = 0.15
"""The share of each release's count that may be in rows that reach beyond a district."""
MOST_DISTRICTS = 40
_SIDES = ["before", "after"]


def between_districts(
    rows: pd.DataFrame, tree: AreaTree, spread: float, bases: tuple[int, int]
) -> pd.DataFrame:
    """`rows` are those of either od.csv, with `slot`, `from`, `to`, `before` and `after`."""
    labels = pd.Index(tree.labels.to_pylist())
    ends = np.column_stack([labels.get_indexer(rows[end]) for end in ("from", "to")])
    counts = rows[_SIDES].fillna(0).to_numpy(float)
    districts = _districts(ends, counts, tree)
    # For each row's end and each district, the share of the end's cells that lie in the district.
    (low, high), own = tree.spans[districts].T, tree.spans[ends][..., None]
    shares = (np.minimum(own[:, :, 1], high) - np.maximum(own[:, :, 0], low)).clip(0)
    shares = shares / (own[:, :, 1] - own[:, :, 0])
    is_within, parts = (shares.max(axis=2) == 1).all(axis=1), []
    for slot, at in rows.groupby("slot").indices.items():

        def added_up(values: Floats, at: Ints = at) -> Floats:
            sums: Floats = np.einsum("rs,rf,rt->fts", values[at], shares[at, 0], shares[at, 1])
            return sums.reshape(-1, 2)

        within, many = (added_up(each * is_within[:, None]) for each in (counts, counts > 0))
        # Rows that reach beyond two districts may hold trips between them, in one release only.
        unsure = np.abs(np.diff(added_up(counts * ~is_within[:, None]))[:, 0])
        change, is_known = np.diff(within)[:, 0], (within > 0).all(axis=1)
        clear = is_beyond(np.abs(change) - unsure, within.sum(1), spread, bases, many.mean(1))
        pairs = np.divmod(np.arange(len(within)), len(districts))
        part = pd.DataFrame(np.where(within > 0, within, np.nan), columns=_SIDES)
        names = {
            end: labels[districts[own]] for end, own in zip(("from", "to"), pairs, strict=True)
        }
        part = pd.DataFrame({"slot": slot, **names}).join(part)
        part = part.assign(change=part["after"] - part["before"], clear=clear & is_known)
        parts.append(part[within.any(axis=1)])
    table = pd.concat(parts, ignore_index=True)
    return table.astype(dict.fromkeys((*_SIDES, "change"), "Int64"))


def _districts(ends: Ints, counts: Floats, tree: AreaTree) -> Ints:
    """From the whole, the busiest area is split while few rows reach beyond the parts."""
    chosen, is_split = np.flatnonzero(tree.parent == NO_PARENT).tolist(), np.zeros(len(tree), bool)
    first = tree.spans[ends.ravel(), 0]
    before = np.append(0, np.bincount(first, counts.sum(1).repeat(2), len(tree)).cumsum())
    traffic, waiting = np.diff(before[tree.spans])[:, 0], list(chosen)
    while waiting:
        area = waiting.pop(int(traffic[waiting].argmax()))
        parts, is_split[area] = np.flatnonzero(tree.parent == area).tolist(), True
        beyond = counts[is_split[ends].any(axis=1)].sum(axis=0) / counts.sum(axis=0)
        fits = len(chosen) + len(parts) <= MOST_DISTRICTS + 1
        if parts and fits and beyond.max() <= MOST_BEYOND:
            chosen = [each for each in chosen if each != area] + parts
            waiting += parts
        else:
            is_split[area] = False
    return np.sort(chosen)
