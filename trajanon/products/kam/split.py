"""KAM-SPLIT: a trip is published as gap-free pieces that k people take, long ones first.

Trips must be sorted by person. A run is a node of the tree, and a piece is identified by the
position at which it starts.
"""

import numpy as np

from trajanon.core.kernels import Flags, Ints, kernel, kernel_part
from trajanon.core.ragged import Ragged, positions_in
from trajanon.products.crowds import within_weight
from trajanon.products.kam.excess import place_excess
from trajanon.products.kam.recutting import search_cut
from trajanon.products.kam.runs import RunTree, grow_tree
from trajanon.products.records import Records

# The fraction by which the mean piece may become shorter in order to keep more moves
_TOLERANCE = 0.02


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


@kernel_part
def _is_free(is_used: Flags, start: int, cells: int) -> bool:
    """Whether no move of the `cells` cells from `start` is used by a piece yet.

    A position stands for the move that leaves it, so consecutive pieces may share a cell.
    """
    for move in range(start, start + cells - 1):  # noqa: SIM110, as numba has no any() of this
        if is_used[move]:
            return False
    return True


@kernel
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
    node = tree.node.copy()
    first = np.full(len(tree.parent), -1, np.int64)
    last = np.empty(len(tree.parent), np.int64)
    places = np.zeros(len(tree.parent), np.int32)
    following = np.empty(len(node), np.int64)
    runs = np.empty(len(tree.parent), np.int32)
    # Starts of long runs join the queue first. It stays sorted by position, and so by person.
    queue: Ints = np.empty(0, np.int64)
    joining = _falling(tree.depth)
    joined = 0
    for cells in range(tree.depth[joining[0]] if len(joining) else 0, 1, -1):
        newcomers = joined
        while joined < len(joining) and tree.depth[joining[joined]] == cells:
            joined += 1
        queue = _merged(queue, joining[newcomers:joined], is_used, shortest, cells)
        run_count = 0
        for start in queue:
            run = node[start]
            node[start] = tree.parent[run]
            if _is_free(is_used, start, cells):
                if first[run] < 0:
                    first[run] = start
                    runs[run_count] = run
                    run_count += 1
                else:
                    following[last[run]] = start
                last[run], following[start] = start, -1
                places[run] += 1
        # Rare runs cannot afford to lose a person, so they choose first.
        sizes = np.empty(run_count, np.int32)
        for at in range(run_count):
            sizes[at] = -places[runs[at]]
        for at in _falling(sizes):
            run = runs[at]
            people, last_person, start = 0, -1, first[run]
            while start >= 0 and people < k:
                if person[start] != last_person and _is_free(is_used, start, cells):
                    people, last_person = people + 1, person[start]
                start = following[start]
            start = first[run] if people >= k or needs_no_crowd[run] else -1
            while start >= 0:
                if _is_free(is_used, start, cells):
                    length[start] = cells
                    for move in range(start, start + cells - 1):
                        is_used[move] = True
                start = following[start]


@kernel_part
def _falling(values: Ints) -> Ints:
    """A stable order, by counting. numba takes seconds to compile a sort."""
    low = high = 0
    for value in values:
        low, high = min(low, value), max(high, value)
    cursor = np.zeros(high - low + 2, np.int64)
    for value in values:
        cursor[high - value + 1] += 1
    for at in range(1, len(cursor)):
        cursor[at] += cursor[at - 1]
    order = np.empty(len(values), np.int64)
    for at in range(len(values)):
        order[cursor[high - values[at]]] = at
        cursor[high - values[at]] += 1
    return order


@kernel_part
def _merged(old: Ints, new: Ints, is_used: Flags, shortest: Ints, cells: int) -> Ints:
    """Merge two sorted lists of starts, without those where no piece of up to `cells` can begin."""
    both = np.empty(len(old) + len(new), np.int64)
    count = from_old = from_new = 0
    while from_old + from_new < len(both):
        if from_new == len(new) or (from_old < len(old) and old[from_old] < new[from_new]):
            start, from_old = old[from_old], from_old + 1
        else:
            start, from_new = new[from_new], from_new + 1
        if not is_used[start] and shortest[start] <= cells:
            both[count] = start
            count += 1
    return both[:count]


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
