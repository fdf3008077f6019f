"""KAM-SPLIT: a trip is published as gap-free pieces that k people take, long ones first.

Trips must be sorted by person. A run is a node of the tree, and a piece is identified by the
position at which it starts.
"""

import numpy as np

from trajanon.core.kernels import Flags, Ints, kernel, lean_kernel, lean_part
from trajanon.core.ragged import Ragged, positions_in, rows_by_value
from trajanon.products.crowds import within_weight
from trajanon.products.kam.excess import place_excess
from trajanon.products.kam.recutting import search_cut
from trajanon.products.kam.runs import RunTree, grow_tree
from trajanon.products.records import Records

# The fraction by which the mean piece may become shorter in order to keep more moves
_TOLERANCE = 0.02
_FIRST, _LAST, _PLACES = range(3)


def kam_split(
    trips: Ragged, person: Ints, k: int, min_cells: int, small_counts: bool, search: bool = True
) -> Records:
    """Cut the trips into pieces that k people share.

    The trips must have two cells or more. A trip of fewer than `min_cells` is published whole or
    not at all.
    """
    tree = grow_tree(trips, person, trips.lengths, k)
    shortest = np.minimum(trips.lengths, min_cells)[tree.trip].astype(np.int32)
    needs_no_crowd = np.zeros(len(tree.parent), np.bool_)

    def completed(length: Ints) -> Ints:
        starts, is_used = np.flatnonzero(length), np.zeros(len(length), np.bool_)
        is_used[positions_in(starts, length[starts] - 1)] = True
        _cut(tree, person[tree.trip], shortest, needs_no_crowd, k, length, is_used)
        return length

    length = completed(np.zeros(len(trips.values), np.int32))
    if search and length.any():
        found = search_cut(trips, person, tree, k, min_cells, length[length > 0].mean())
        if found is not None and _is_better(completed(found), length):
            length = found
    if small_counts:
        _mark_parts(tree, length, needs_no_crowd)
        completed(length)
    _weigh(trips, person, tree.trip, length, k, min_cells)
    return _pieces(trips, tree.trip, length)


def _pieces(trips: Ragged, trip: Ints, length: Ints) -> Records:
    starts = np.flatnonzero(length)
    return Records(trips.stretches(starts, length[starts]), trip[starts])


def _weigh(trips: Ragged, person: Ints, trip: Ints, length: Ints, k: int, min_cells: int) -> None:
    """Remove from `length` the pieces that break the Weight rule, and cover their moves again."""
    pieces, starts = _pieces(trips, trip, length), np.flatnonzero(length)
    counts = within_weight(pieces.cells.kinds(), person[pieces.trip], k)
    if counts.all():
        return
    length[starts[~counts]] = 0
    is_free = trips.has_successor() & np.isin(trip, pieces.trip[~counts])
    is_free[positions_in(starts[counts], length[starts[counts]] - 1)] = False
    first, last = np.flatnonzero(np.diff(is_free, prepend=False)).reshape(-1, 2).T
    free = np.column_stack([trip[first], first, last + 1])
    kept, shortest = pieces.take(np.flatnonzero(counts)), np.minimum(trips.lengths, min_cells)
    starts, lengths = place_excess(trips, person, kept, free, shortest, in_pieces=True)
    length[starts] = lengths


def _is_better(length: Ints, other: Ints) -> bool:
    new, old = length[length > 0], other[other > 0]
    keeps_more = (new - 1).sum() > (old - 1).sum()
    return bool(keeps_more and new.mean() >= old.mean() * (1 - _TOLERANCE))


@lean_part
def _is_free(is_used: Flags, start: int, cells: int) -> bool:
    """Whether no move of the `cells` cells from `start` is used by a piece yet.

    A position stands for the move that leaves it, so consecutive pieces may share a cell.
    """
    for move in range(start, start + cells - 1):  # noqa: SIM110, as numba has no any() of this
        if is_used[move]:
            return False
    return True


def _cut(
    tree: RunTree,
    person: Ints,
    shortest: Ints,
    needs_no_crowd: Flags,
    k: int,
    length: Ints,
    is_used: Flags,
) -> None:
    """Add pieces to `length`: for each size, longest first, every run that k people have free."""
    node, following = tree.node.copy(), np.empty(len(tree.node), np.int64)
    runs, listed = np.zeros((len(tree.parent), 3), np.int64), np.empty(len(tree.parent), np.int64)
    joining, queue = dict(rows_by_value(tree.depth)), listed[:0]
    for cells in range(max(joining, default=0), 1, -1):
        # Starts of long runs join the queue first. It stays sorted by position, and so by person.
        queue = np.sort(np.append(queue, joining.get(cells, queue[:0])), kind="stable")
        waiting, count = _chain(
            queue, cells, shortest, is_used, node, tree.parent, runs, following, listed
        )
        # Rare runs cannot afford to lose a person, so they choose first.
        rarest = listed[np.argsort(runs[listed[:count], _PLACES], kind="stable")]
        _take(rarest, cells, runs, following, person, needs_no_crowd, k, length, is_used)
        queue = queue[:waiting]


@lean_kernel
def _chain(
    queue: Ints, cells: int, shortest: Ints, is_used: Flags, node: Ints, parent: Ints, runs: Ints,
    following: Ints, listed: Ints,
) -> tuple[int, int]:  # fmt: skip
    """Chain the free starts of each run of so many `cells`, and list those runs.

    Returns how many starts stay in the queue, as a piece can still begin there, and how many runs.
    """
    waiting = count = 0
    for at in range(len(queue)):
        start = queue[at]
        if is_used[start] or shortest[start] > cells:
            continue
        queue[waiting], waiting = start, waiting + 1
        run = node[start]
        node[start] = parent[run]
        if _is_free(is_used, start, cells):
            if runs[run, _PLACES]:
                following[runs[run, _LAST]] = start
            else:
                runs[run, _FIRST], listed[count] = start, run
                count += 1
            runs[run, _LAST], following[start] = start, -1
            runs[run, _PLACES] += 1
    return waiting, count


@lean_kernel
def _take(
    listed: Ints, cells: int, runs: Ints, following: Ints, person: Ints, needs_no_crowd: Flags,
    k: int, length: Ints, is_used: Flags,
) -> None:  # fmt: skip
    for at in range(len(listed)):
        run = listed[at]
        people, last_person, start = 0, -1, runs[run, _FIRST]
        while start >= 0 and people < k:
            if person[start] != last_person and _is_free(is_used, start, cells):
                people, last_person = people + 1, person[start]
            start = following[start]
        start = runs[run, _FIRST] if people >= k or needs_no_crowd[run] else -1
        while start >= 0:
            if _is_free(is_used, start, cells):
                length[start] = cells
                for move in range(start, start + cells - 1):
                    is_used[move] = True
            start = following[start]


@kernel
def _mark_parts(tree: RunTree, length: Ints, is_part: Flags) -> None:
    """Mark the runs that lie within a piece."""
    for start in np.flatnonzero(length):
        for skipped in range(length[start] - 1):
            run = tree.node[start + skipped]
            for _ in range(tree.depth[start + skipped] - (length[start] - skipped)):
                run = tree.parent[run]
            while run and not is_part[run]:
                is_part[run] = True
                run = tree.parent[run]
