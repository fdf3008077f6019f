"""Patterns in many trips: frequent runs, end pairs, and the traffic through random regions."""

import numpy as np
import scipy

from trajanon.core.kernels import Flags, Floats, Ints, lean_kernel
from trajanon.core.ragged import Ragged, number_distinct
from trajanon.products.records import Records
from trajanon.publication.utility.volumes import count_both

MOST_FREQUENT = 100
LONGEST_RUN = 8

Run = tuple[int, ...]
REGIONS = 200
_LEAST_DENOMINATOR = 0.01
# As shares of the distance from the middle within which 90% of the visited cells lie.
_RADII = (0.05, 0.5)


def frequent_runs(rows: Ragged, most: int = MOST_FREQUENT) -> set[Run]:
    """By occurrences. Ties go to the shorter run, and then to the lower cells.

    So a run ranks behind its own beginning, and only those that lead need to be extended.
    """
    cells, goes_on = rows.values, rows.has_successor()
    end = np.flatnonzero(goes_on)
    kind, cell_count = cells[end].astype(np.int64), int(cells.max(initial=0)) + 1
    leading: list[tuple[int, int, Run, int]] = []
    shorter: dict[int, Run] = {}
    for length in range(2, LONGEST_RUN + 1):
        end += 1
        kind, keys = number_distinct(kind * cell_count + cells[end])
        counts = np.bincount(kind)
        for best in np.argsort(-counts, kind="stable")[:most].tolist():
            begun, last = divmod(int(keys[best]), cell_count)
            leading.append((-int(counts[best]), length, (*shorter.get(begun, [begun]), last), best))
        leading = sorted(leading)[:most]
        shorter = {best: run for _, size, run, best in leading if size == length}
        extends = np.zeros(len(keys), np.bool_)
        extends[list(shorter)] = True
        at = np.flatnonzero(extends[kind])
        at = at[goes_on[end[at]]]
        end, kind = end[at], kind[at]
    return {run for _, _, run, _ in leading}


def f1(true: set[Run], found: set[Run]) -> float | None:
    return 2 * len(true & found) / (len(true) + len(found)) if true else None


def end_pairs(rows: Ragged, cells: int) -> Ints:
    first, last = rows.ends(1)
    pairs: Ints = first.astype(np.int64) * cells + last
    return pairs


def divergence(before: Ints, after: Ints) -> float:
    """Jensen and Shannon's, in bits: 0 for the same distribution of keys, 1 for disjoint ones."""
    if not len(before) or not len(after):
        return 1.0
    _, first, second = count_both(before, after)
    shares = np.array([first / len(before), second / len(after)])
    return float(
        np.clip(scipy.special.rel_entr(shares, shares.mean(axis=0)).sum() / 2 / np.log(2), 0, 1)
    )


def draw_regions(seeds: Floats, visited: Ints) -> Flags:
    """For each cell and region, whether it is inside. A region is a disc around a visited seed."""
    places, dice = seeds[visited], np.random.default_rng(0)
    reach = np.quantile(np.linalg.norm(places - np.median(places, axis=0), axis=1), 0.9)
    centres, radii = dice.choice(places, REGIONS), dice.uniform(*_RADII, REGIONS) * reach
    discs = zip(centres, radii, strict=True)
    return np.column_stack([np.hypot(*(seeds - centre).T) <= radius for centre, radius in discs])


def range_query_error(trips: Ragged, records: Records, inside: Flags) -> float:
    """The mean over regions. A trip counts once in a region, however many pieces it has there."""
    shown = Ragged(records.cells.values, records.cells.offsets[records.offsets(len(trips))])
    bits = np.packbits(np.pad(inside, ((0, 0), (0, -inside.shape[1] % 64))), 1, "little")
    # How many trips pass each choice of eight regions.
    choices = np.zeros((2, bits.shape[1], 256), np.int64)
    for rows, own in zip((trips, shown), choices, strict=True):
        _count_passing(rows.values, rows.offsets, bits.view("<u8"), own)
    counts = choices @ (np.arange(256)[:, None] >> np.arange(8) & 1)
    true, published = counts.reshape(2, -1)[:, : inside.shape[1]]
    errors = np.abs(published - true) / np.maximum(true, _LEAST_DENOMINATOR * len(trips))
    return float(errors.mean())


@lean_kernel
def _count_passing(cells: Ints, offsets: Ints, bits: Ints, counts: Ints) -> None:
    for trip in range(len(offsets) - 1):
        for word in range(bits.shape[1]):
            passed = np.uint64(0)
            for at in range(offsets[trip], offsets[trip + 1]):
                passed |= bits[cells[at], word]
            for byte in range(8):
                counts[8 * word + byte, (passed >> np.uint64(8 * byte)) & np.uint64(255)] += 1
