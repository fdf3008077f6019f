"""The prefix tree of gap-free runs that k people share, and the greedy choice among them.

Trips come sorted by person, so that people are counted by noticing when the person changes.
"""

from typing import NamedTuple

import numpy as np

from trajanon.core.kernels import Ints, in_threads, kernel, lean_kernel
from trajanon.core.ragged import Ragged, offsets_of, positions_in

# Runs with different first cells are in separate subtrees, so cores can build them in parallel.
_BOUGHS = 8
_NUMBER, _POSITION, _ROOM, _PERSON = range(4)
_SIZE, _PEOPLE, _LAST_PERSON, _CURSOR, _SEEN = range(5)


class RunTree(NamedTuple):
    """The prefix tree of shared runs, in which `parent` holds the parent of each node.

    The other arrays have one entry per start of a run: its trip, its position, the deepest node
    that it reaches, and that node's depth.
    """

    trip: Ints
    position: Ints
    node: Ints
    depth: Ints
    parent: Ints


def grow_tree(trips: Ragged, person: Ints, starts_per_trip: Ints, k: int) -> RunTree:
    """Build the tree of the runs that start at the first `starts_per_trip` cells of each trip.

    A run is extended for as long as k people share it.
    """
    position = positions_in(trips.offsets[:-1], starts_per_trip)
    trip = np.repeat(np.arange(len(trips), dtype=np.int32), starts_per_trip)
    cell_count = int(trips.values.max(initial=0)) + 1
    room = (trips.offsets[1:][trip] - position).astype(np.int32)
    bough = trips.values[position] % _BOUGHS
    node, depth = np.empty((2, len(position)), np.int32)

    def grow(number: int) -> tuple[Ints, Ints, Ints]:
        own = np.flatnonzero(bough == number)
        starts = np.empty((2, len(own), 4), np.int32 if len(trips.values) < 2**31 else np.int64)
        for at, column in enumerate(
            (np.arange(len(own)), position[own], room[own], person[trip[own]])
        ):
            starts[0, :, at] = column
        nodes, depth[own], parents = _grown(trips.values, starts, cell_count, k)
        return own, nodes, parents[1:]

    # Each subtree has numbered its nodes from 1. The root, 0, is common to all.
    parent = np.zeros(1, np.int64)
    for own, nodes, parents in in_threads(grow, range(_BOUGHS)):
        node[own] = nodes + (nodes > 0) * (len(parent) - 1)
        parent = np.append(parent, parents + (parents > 0) * (len(parent) - 1))
    return RunTree(trip, position, node, depth, parent)


def _grown(cells: Ints, orders: Ints, cell_count: int, k: int) -> tuple[Ints, Ints, Ints]:
    starts = orders.shape[1]
    node, depth, next_cell = np.zeros((3, starts), np.int32)
    tally, stack = np.zeros((cell_count, 5), np.int64), np.zeros((starts // k + 1, 4), np.int64)
    stack[0, 1], waiting, nodes, parent = starts, 1, 1, np.zeros(1, np.int64)
    while waiting:
        parent = np.pad(parent, (0, nodes + starts // k + cell_count))
        waiting, nodes = _grow(
            cells, orders, k, stack, waiting, parent, nodes, node, depth, next_cell, tally
        )
    return node, depth, parent[:nodes]


@lean_kernel
def _grow(
    cells: Ints, orders: Ints, k: int, stack: Ints, waiting: int, parent: Ints, nodes: int,
    node: Ints, depth: Ints, next_cell: Ints, tally: Ints,
) -> tuple[int, int]:  # fmt: skip
    """Branch the nodes on the stack while `parent` has room. Returns `waiting` and `nodes`.

    A start's facts are one row, and move with it, so that they are read in turn. Each level reads
    one of the two `orders` and fills the other.
    """
    while waiting and nodes + len(tally) <= len(parent):
        waiting -= 1
        low, high = stack[waiting, 0], stack[waiting, 1]
        here, level = stack[waiting, 2], stack[waiting, 3]
        seen, order, onward = 0, orders[level & 1], orders[~level & 1]
        for at in range(low, high):
            has_room = level < order[at, _ROOM]
            next_cell[at] = cells[order[at, _POSITION] + level] if has_room else -1
        for at in range(low, high):
            cell = next_cell[at]
            if cell >= 0:
                if tally[cell, _SIZE] == 0:
                    tally[seen, _SEEN], tally[cell, _LAST_PERSON] = cell, -1
                    seen += 1
                tally[cell, _SIZE] += 1
                tally[cell, _PEOPLE] += tally[cell, _LAST_PERSON] != order[at, _PERSON]
                tally[cell, _LAST_PERSON] = order[at, _PERSON]
        free = low
        for at in range(seen):
            cell = tally[at, _SEEN]
            tally[cell, _CURSOR] = -1
            if tally[cell, _PEOPLE] >= k:
                tally[cell, _CURSOR] = stack[waiting, 0] = free
                free += tally[cell, _SIZE]
                stack[waiting, 1], stack[waiting, 2], stack[waiting, 3] = free, nodes, level + 1
                parent[nodes] = here
                waiting, nodes = waiting + 1, nodes + 1
            tally[cell, _SIZE] = tally[cell, _PEOPLE] = 0
        for at in range(low, high):
            cell = next_cell[at]
            place = tally[cell, _CURSOR] if cell >= 0 else -1
            if place >= 0:
                for fact in range(4):
                    onward[place, fact] = order[at, fact]
                tally[cell, _CURSOR] += 1
            else:
                node[order[at, _NUMBER]], depth[order[at, _NUMBER]] = here, level
    return waiting, nodes


def longest_first(trips: Ragged, person: Ints, tree: RunTree, shortest: Ints, k: int) -> Ragged:
    """Give each trip the longest run shared by k people whose trips have no run yet.

    A trip takes no run of fewer than its `shortest` cells, and may be left with an empty row.
    """
    starts = offsets_of(np.bincount(tree.trip, minlength=len(trips)))
    start, length = _choose(starts, tree._replace(node=tree.node.copy()), person, shortest, k)
    return trips.stretches(start, length)


@kernel
def _choose(starts: Ints, tree: RunTree, person: Ints, shortest: Ints, k: int) -> tuple[Ints, Ints]:
    """`starts` are the offsets of each trip's starts. Their nodes move up the tree."""
    trip, position, node, depth, parent = tree
    chosen_start = np.zeros(len(person), np.int64)
    chosen_length = np.zeros(len(person), np.int64)
    deepest = np.zeros(len(person), np.int64)
    first = np.full(len(parent), -1, np.int64)
    following = np.empty(len(trip), np.int64)
    nodes = np.empty(len(parent), np.int32)
    waiting = np.arange(len(person))
    waiting_count = len(person)
    longest = 0
    for start in range(len(trip)):
        deepest[trip[start]] = max(deepest[trip[start]], depth[start])
        longest = max(longest, depth[start])
    for length in range(longest, 0, -1):
        node_count = 0
        still_waiting = 0
        for own in waiting[:waiting_count]:
            if chosen_length[own] or length < shortest[own]:
                continue
            waiting[still_waiting] = own
            still_waiting += 1
            for start in range(starts[own], starts[own + (deepest[own] >= length)]):
                if depth[start] >= length:
                    here = node[start]
                    if first[here] < 0:
                        nodes[node_count] = here
                        node_count += 1
                    following[start] = first[here]
                    first[here] = start
                    node[start] = parent[here]
        waiting_count = still_waiting
        for here in nodes[:node_count]:
            people = 0
            last_person = -1
            start = first[here]
            while start >= 0 and people < k:
                if not chosen_length[trip[start]] and person[trip[start]] != last_person:
                    last_person = person[trip[start]]
                    people += 1
                start = following[start]
            start = first[here] if people >= k else -1
            while start >= 0:
                if not chosen_length[trip[start]]:
                    chosen_start[trip[start]] = position[start]
                    chosen_length[trip[start]] = length
                start = following[start]
    return chosen_start, chosen_length
