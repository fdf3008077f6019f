"""Cutting trips into pieces again, so that fewer moves are lost between the pieces.

A search that always keeps k people on every run cannot open a new run, because that takes k people
at once. So here a run may have fewer than k people for a while, at a price. Each trip in turn takes
its best cut. Prices rise until the runs that had nearly k people have reached k, and the others
have emptied.

Trips must be sorted by person. Scores are integers, so that every machine makes the same choices.
"""

from typing import NamedTuple

import numpy as np

from trajanon.core.kernels import Floats, Ints, lean_kernel, lean_part
from trajanon.core.progress import report
from trajanon.core.ragged import Ragged
from trajanon.products.kam.runs import RunTree

_MOVE = 1024
_MOST_SWEEPS, _FEWEST_SWEEPS = 120, 25
# The total number of pieces that may be examined. If that does not allow the fewest sweeps, crowds
# are large and the search would gain little.
_WORK = 200_000_000
# Prices, luck and fees are measured in moves. These prices are for a piece of the mean length.
_FIRST_PRICE, _LAST_PRICE = 0.35, 8.5
# Luck is noise on the scores. It frees a trip from a cut that is best only while others stay put.
_FIRST_LUCK = 1.7
# A fee per piece makes pieces fewer and longer. It rises while the mean piece is too short.
_FIRST_FEE, _FEE_STEP = 2.0, 0.23
# The last sweeps fill the gaps with short pieces, so the earlier ones aim a little longer.
_HEADROOM = 1.04
_FORBIDDEN = 1 << 40


class Pieces(NamedTuple):
    """For each position in the trips: the length of the piece starting there or 0, and its run."""

    length: Ints
    run: Ints


def search_cut(
    trips: Ragged, person: Ints, tree: RunTree, k: int, min_cells: int, mean_cells: float
) -> Ints | None:
    """A valid cut with pieces of about `mean_cells` cells, or None if the input is too large.

    The cut is the length of the piece that starts at each position, or 0.
    """
    sweeps = min(_WORK // int(tree.depth.sum()), _MOST_SWEEPS)
    if sweeps < _FEWEST_SWEEPS:
        return None
    pieces = Pieces(*np.zeros((2, len(trips.values)), np.int32))
    people = np.zeros(len(tree.parent), np.int32)
    cells, fee = np.arange(tree.depth.max() + 1), _FIRST_FEE

    def sweep(price: Ints, luck: float = 0, salt: int = 0) -> None:
        # A piece keeps a small worth, however high the fee is.
        worth = _whole(np.maximum(cells - 1 - fee, 0.05))
        terms = (worth, price, round(luck * _MOVE), salt)
        recut(trips.offsets, person, tree, min_cells, pieces, people, *terms)

    for number, done in enumerate(np.linspace(0, 1, sweeps)):
        report("Cutting trips into pieces", done)
        price = np.outer(cells / mean_cells, _price_of_joining(k, done))
        sweep(_whole(price), _FIRST_LUCK * (1 - done**2), number)
        mean = pieces.length.sum() / max(np.count_nonzero(pieces.length), 1)
        fee = max(fee + _FEE_STEP * (mean_cells * _HEADROOM - mean), 0)

    def drop_runs_without_crowd() -> None:
        pieces.length[people[pieces.run] < k] = 0
        people[people < k] = 0

    # Now no trip may open a run, and one that brings a run to k people stays on it. A trip that
    # passes a run twice is rewarded twice and may leave another run under k, so we drop last.
    strict = np.full((len(cells), k + 1), _FORBIDDEN)
    strict[:, k - 1 :] = -_FORBIDDEN, 0
    for _ in range(2):
        drop_runs_without_crowd()
        sweep(strict)
    drop_runs_without_crowd()
    return pieces.length


def _price_of_joining(k: int, done: float) -> Floats:
    """The price of joining a run, by the number of people that it already has (0 to k).

    A run costs nothing with nobody or with k people, and most in between. The price is the change
    in that cost.
    """
    share, power = np.arange(k + 1) / k, 1.65 + 0.7 * done
    cost = (share - share**power) / (power - 1) * k
    level = _FIRST_PRICE * (_LAST_PRICE / _FIRST_PRICE) ** done**1.4
    price: Floats = level * np.append(np.diff(cost), 0)
    return price


def _whole(moves: Floats) -> Ints:
    return np.rint(moves * _MOVE).astype(np.int64)


@lean_part
def luck_of(start: int, cells: int, salt: int, spread: int) -> int:
    """A repeatable pseudo-random number from -spread / 2 to spread / 2."""
    mixed = ((start * 61 + cells) * 40503 + salt * 7919) & 0x7FFFFFFF
    mixed = ((mixed ^ (mixed >> 13)) * 1540483477) & 0x7FFFFFFF
    return (((mixed >> 15) - 0x8000) * spread) >> 16


def recut(
    offsets: Ints,
    person: Ints,
    tree: RunTree,
    min_cells: int,
    pieces: Pieces,
    people: Ints,
    worth: Ints,
    price: Ints,
    luck: int,
    salt: int,
) -> None:
    """Give each trip in turn its best cut.

    A piece of c cells scores `worth[c]`. Unless its person already uses the same run elsewhere, it
    pays `price[c, n]`, where n is the number of other people on the run, at most k.
    """
    own, best = np.zeros_like(people), np.empty(np.diff(offsets).max(initial=0), np.int64)
    _recut(
        offsets, person, tree.node, tree.depth, tree.parent, min_cells, *pieces, people, worth,
        price, luck, salt, own, best,
    )  # fmt: skip


@lean_kernel
def _recut(
    offsets: Ints, person: Ints, node: Ints, depth: Ints, parent: Ints, min_cells: int,
    length: Ints, run: Ints, people: Ints, worth: Ints, price: Ints, luck: int, salt: int,
    own: Ints, best: Ints,
) -> None:  # fmt: skip
    k = price.shape[1] - 1
    first = 0
    while first < len(person):
        last = first
        while last < len(person) and person[last] == person[first]:
            last += 1
        for start in range(offsets[first], offsets[last]):
            own[run[start]] += length[start] > 0
        for trip in range(first, last):
            low, high = offsets[trip], offsets[trip + 1]
            for start in range(low, high):
                if length[start]:
                    own[run[start]] -= 1
                    people[run[start]] -= own[run[start]] == 0
            best[high - 1 - low] = 0
            for start in range(high - 2, low - 1, -1):
                most, chosen, its_run, here = best[start + 1 - low], 0, run[start], node[start]
                for cells in range(depth[start], min(high - low, min_cells) - 1, -1):
                    score = best[start + cells - 1 - low] + worth[cells]
                    score += luck_of(start, cells, salt, luck)
                    if not own[here]:
                        score -= price[cells, min(people[here], k)]
                    if score > most:
                        most, chosen, its_run = score, cells, here
                    here = parent[here]
                best[start - low], length[start], run[start] = most, chosen, its_run
            start = low
            while start < high - 1:
                cells = length[start]
                if cells:
                    people[run[start]] += own[run[start]] == 0
                    own[run[start]] += 1
                    for within in range(start + 1, start + cells - 1):
                        length[within] = 0
                start += max(cells - 1, 1)
        for start in range(offsets[first], offsets[last]):
            own[run[start]] = 0
        first = last
