"""Frequent runs, and how ends and lengths are distributed. A record counts as a reader sees it."""

import numpy as np
from scipy.special import rel_entr

from trajanon.core.kernels import Ints
from trajanon.core.ragged import Ragged, number_distinct
from trajanon.publication.utility.volumes import count_both

MOST_FREQUENT = 100
LONGEST_RUN = 8

Run = tuple[int, ...]


def frequent_runs(rows: Ragged, most: int = MOST_FREQUENT) -> set[Run]:
    """By occurrences. Ties go to the shorter run, and then to the lower cells.

    So a run ranks behind its own beginning, and only those that lead need to be extended.
    """
    cells, goes_on = rows.values, rows.has_successor()
    end, kind = np.arange(len(cells)), cells.astype(np.int64)
    cell_count = int(cells.max(initial=0)) + 1
    leading: list[tuple[int, int, Run, int]] = []
    for length in range(2, LONGEST_RUN + 1):
        end, kind = end[goes_on[end]] + 1, kind[goes_on[end]]
        kind, keys = number_distinct(kind * cell_count + cells[end])
        counts, example = np.bincount(kind), np.empty(len(keys), np.int64)
        example[kind] = end
        for best in np.argsort(-counts, kind="stable")[:most].tolist():
            run = tuple(cells[example[best] - length + 1 : example[best] + 1].tolist())
            leading.append((-int(counts[best]), length, run, best))
        leading = sorted(leading)[:most]
        extends = np.zeros(len(keys), np.bool_)
        extends[[best for _, size, _, best in leading if size == length]] = True
        end, kind = end[extends[kind]], kind[extends[kind]]
    return {run for _, _, run, _ in leading}


def f1(true: set[Run], found: set[Run]) -> float | None:
    return 2 * len(true & found) / (len(true) + len(found)) if true else None


def end_pairs(rows: Ragged) -> Ints:
    first, last = rows.ends(1)
    pairs: Ints = first.astype(np.int64) << 32 | last
    return pairs


def divergence(before: Ints, after: Ints) -> float:
    """Jensen and Shannon's, in bits: 0 for the same distribution of keys, 1 for disjoint ones."""
    if not len(before) or not len(after):
        return 1.0
    _, first, second = count_both(before, after)
    shares = np.array([first / len(before), second / len(after)])
    return float(np.clip(rel_entr(shares, shares.mean(axis=0)).sum() / 2 / np.log(2), 0, 1))
