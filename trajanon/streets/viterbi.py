"""The most likely way of each trip: a hidden Markov model, after Newson and Krumm (2009).

All costs are negative logarithms of probabilities, scaled to metres of driving. A transition costs
its route's length, so one A* search from all states of a fix serves all states of the next, and no
table of distances is needed. One more state stands for "on no street".
"""

import math
from typing import NamedTuple

import numpy as np

from trajanon.core.kernels import Floats, Ints, lean_kernel, lean_part
from trajanon.streets.graph import ROW_STRIDE, SQUARE, Graph

JOINS, DRIVES_IN, STAYS = range(3)
"""How a trip comes to be on an arc: from off the streets, from the arc before, or it was there."""
NONE = -1
ARC, FIX, HOW, _BEFORE = range(4)
_FULL = -2
"""What a kernel gives if its room is too small."""


class Model(NamedTuple):
    reach: float = 90.0
    """No fix is matched to a street that is further away."""
    usual_error: float = 20.0
    """Up to here a fix's distance costs its square, and beyond in proportion: GPS has outliers."""
    per_metre_off: float = 4.0
    turn: float = 20.0
    """Of a right angle."""
    u_turn: float = 80.0
    joining: float = 100.0
    """Of coming onto the streets, or leaving them."""
    beam: float = 150.0
    """States that cost so much more than the best are given up."""


class Fixes(NamedTuple):
    """Those of some trips. The costs are of the step that leads to the fix."""

    xy: Floats
    trust: Floats
    """Fixes in one spot repeat one error, so they count less."""
    jump: Floats
    """The cost of taking up the streets anew, where no route fits."""
    astray: Floats
    """The cost of a step on no street."""
    offsets: Ints
    mode: Ints


class Trail(NamedTuple):
    """In order, each trip's arcs, with a row for every fix on them and for every arc without."""

    rows: Ints
    """ARC, FIX and HOW."""
    metres: Floats
    """How far along its arc the fix is."""
    lengths: Ints


class _Room(NamedTuple):
    """All that the kernels write to, so that they allocate nothing."""

    near: Ints
    """The segments within reach of the fix. A candidate is `2 * place + direction`."""
    place_of: Ints
    nearest: Floats
    """For each place, the distance to the fix, and the metres along the segment."""
    offer: Floats
    """For each candidate, its cost and its metres along the arc."""
    offered_by: Ints
    """For each candidate, HOW, and the node or the label that it comes from."""
    state: Ints
    """The node of each state that is alive."""
    state_cost: Floats
    label: Ints
    """An arc whose end the search has reached, the label before it, and the state's node."""
    label_cost: Floats
    label_of: Ints
    heap: Ints
    heap_key: Floats
    node: Ints
    """The trails of all states, as a tree."""
    node_metres: Floats


def _room(graph: Graph, size: int) -> _Room:
    def ints(*shape: int) -> Ints:
        return np.zeros(shape, np.int32)

    segments = len(graph.length)
    label, heap, node = (np.empty(shape, np.int32) for shape in ((size, 3), size, (size, 4)))
    return _Room(
        ints(segments), ints(segments), np.empty((segments, 2)), np.empty((2 * segments, 2)),
        ints(2 * segments, 2), ints(2 * segments), np.empty(2 * segments), label,
        np.empty(size), ints(2 * segments), heap, np.empty(size), node, np.empty(size),
    )  # fmt: skip


def most_likely(graph: Graph, fixes: Fixes, model: Model, size: int = 1 << 19) -> Trail:
    while True:
        trail = Trail(np.empty((size, 3), np.int32), np.empty(size), np.zeros_like(fixes.mode))
        rows = _decode(graph, fixes, model, _room(graph, size), trail)
        if rows != _FULL:
            return Trail(trail.rows[:rows], trail.metres[:rows], trail.lengths)
        size *= 4


@lean_kernel
def _decode(graph: Graph, fixes: Fixes, model: Model, room: _Room, trail: Trail) -> int:
    rows = 0
    for trip in range(len(fixes.mode)):
        last = _decode_trip(graph, fixes, trip, model, room)
        if last == _FULL:
            return _FULL
        node, count = last, 0
        while node != NONE:
            node, count = room.node[node, _BEFORE], count + 1
        if rows + count > len(trail.metres):
            return _FULL
        node, trail.lengths[trip] = last, count
        for row in range(rows + count - 1, rows - 1, -1):
            for column in range(3):
                trail.rows[row, column] = room.node[node, column]
            trail.metres[row], node = room.node_metres[node], room.node[node, _BEFORE]
        rows += count
    return rows


@lean_part
def _decode_trip(graph: Graph, fixes: Fixes, trip: int, model: Model, room: _Room) -> int:
    """The last node of the best trail."""
    weight, first = graph.weight[fixes.mode[trip]], fixes.offsets[trip]
    states, nodes, best, best_node, off, off_node = 0, 0, np.inf, NONE, 0.0, NONE
    for fix in range(first, fixes.offsets[trip + 1]):
        x, y, trust = fixes.xy[fix, 0], fixes.xy[fix, 1], fixes.trust[fix]
        anew, anew_node = off + fixes.astray[fix] + model.joining * (fix > first), off_node
        if best + fixes.jump[fix] < anew:
            anew, anew_node = best + fixes.jump[fix], best_node
        if best + model.joining < off:
            off, off_node = best + model.joining, best_node
        off += fixes.astray[fix]

        places = _find_near(graph, x, y, model.reach, room)
        best = _offer_anew(graph, weight, places, anew, anew_node, trust, model, room)
        best = min(best, _offer_staying(graph, weight, places, states, trust, model, room))
        if places and states:
            best = _offer_routes(graph, weight, places, states, x, y, best, trust, model, room)
            if best < 0:
                return _FULL
        states, limit, best, best_node = 0, best + model.beam * max(trust, 1), np.inf, NONE
        for candidate in range(2 * places):
            cost = room.offer[candidate, 0]
            if cost <= limit and cost < np.inf:
                nodes = _add_trail(candidate, fix, nodes, room)
                if nodes == _FULL:
                    return _FULL
                room.state[states], room.state_cost[states] = nodes - 1, cost
                states += 1
                if cost < best:
                    best, best_node = cost, nodes - 1
    return best_node if best <= off else off_node


@lean_part
def _find_near(graph: Graph, x: float, y: float, reach: float, room: _Room) -> int:
    places, around, last_bucket = 0, reach + SQUARE / 2, len(graph.first_piece) - 2
    west, east = math.floor((x - around) / SQUARE), math.floor((x + around) / SQUARE)
    for row in range(math.floor((y - around) / SQUARE), math.floor((y + around) / SQUARE) + 1):
        for column in range(west, east + 1):
            bucket = (row * ROW_STRIDE + column) & last_bucket
            for at in range(graph.first_piece[bucket], graph.first_piece[bucket + 1]):
                dx, dy = x - graph.pieces[at, 0], y - graph.pieces[at, 1]
                ux, uy = graph.pieces[at, 2], graph.pieces[at, 3]
                along = min(max(dx * ux + dy * uy, 0.0), graph.pieces[at, 4])
                square = (dx - along * ux) ** 2 + (dy - along * uy) ** 2
                if square > reach * reach:
                    continue
                segment = graph.segment_of_piece[at]
                place = room.place_of[segment]
                if place >= places or room.near[place] != segment:
                    place, places = places, places + 1
                    room.near[place], room.place_of[segment] = segment, place
                elif square >= room.nearest[place, 0]:
                    continue
                room.nearest[place, 0], room.nearest[place, 1] = square, graph.pieces[at, 5] + along
    for place in range(places):
        room.nearest[place, 0] = math.sqrt(room.nearest[place, 0])
    return places


@lean_part
def _misfit(distance: float, model: Model) -> float:
    if distance < model.usual_error:
        return model.per_metre_off * distance * distance / (2 * model.usual_error)
    return model.per_metre_off * (distance - model.usual_error / 2)


@lean_part
def _place(arc: int, places: int, room: _Room) -> int:
    place: int = room.place_of[arc >> 1]
    return place if place < places and room.near[place] == arc >> 1 else NONE


@lean_part
def _metres_along(graph: Graph, arc: int, place: int, room: _Room) -> float:
    along: float = room.nearest[place, 1]
    return max(graph.length[arc >> 1] - along, 0.0) if arc & 1 else along


@lean_part
def _offer(
    candidate: int, cost: float, metres: float, weight: float, how: int, source: int, room: _Room
) -> None:
    """Of two offers for one arc, the better one costs less at the arc's end."""
    if cost - weight * metres < room.offer[candidate, 0] - weight * room.offer[candidate, 1]:
        room.offer[candidate, 0], room.offer[candidate, 1] = cost, metres
        room.offered_by[candidate, 0], room.offered_by[candidate, 1] = how, source


@lean_part
def _offer_anew(
    graph: Graph, weight: Floats, places: int, cost: float, node: int, trust: float, model: Model,
    room: _Room,
) -> float:  # fmt: skip
    best = np.inf
    for candidate in range(2 * places):
        place = candidate >> 1
        arc = 2 * room.near[place] + (candidate & 1)
        own = cost + trust * _misfit(room.nearest[place, 0], model)
        room.offer[candidate, 0] = own if weight[arc] < np.inf else np.inf
        room.offer[candidate, 1] = _metres_along(graph, arc, place, room)
        room.offered_by[candidate, 0], room.offered_by[candidate, 1] = JOINS, node
        best = min(best, room.offer[candidate, 0])
    return best


@lean_part
def _offer_staying(
    graph: Graph, weight: Floats, places: int, states: int, trust: float, model: Model, room: _Room
) -> float:
    best = np.inf
    for state in range(states):
        node = room.state[state]
        arc = room.node[node, ARC]
        place = _place(arc, places, room)
        if place != NONE:
            was, now = room.node_metres[node], _metres_along(graph, arc, place, room)
            # A fix behind the traveller is an error of the GPS, and not a way back.
            distance = math.sqrt(room.nearest[place, 0] ** 2 + max(was - now, 0.0) ** 2)
            cost = room.state_cost[state] + trust * _misfit(distance, model)
            cost += weight[arc] * max(now - was, 0.0)
            _offer(2 * place + (arc & 1), cost, max(was, now), weight[arc], STAYS, node, room)
            best = min(best, cost)
    return best


@lean_part
def _offer_routes(
    graph: Graph, weight: Floats, places: int, states: int, x: float, y: float, best: float,
    trust: float, model: Model, room: _Room,
) -> float:  # fmt: skip
    """The cost of the best offer so far, or under 0 if the room is too small."""
    # By so much at most, a state can cost less than the straight way to its fix.
    slope = trust * model.per_metre_off
    slack = model.usual_error / (2 * slope) if slope >= 1 else model.reach
    slack += model.beam * max(trust, 1)
    if states > len(room.label):
        return _FULL
    labels, waiting = states, 0
    for state in range(states):
        node = room.state[state]
        arc = room.node[node, ARC]
        rest = graph.length[arc >> 1] - room.node_metres[node]
        cost = room.state_cost[state] + weight[arc] * rest
        room.label[state, 0], room.label[state, 1], room.label[state, 2] = arc, NONE, node
        room.label_cost[state], room.label_of[arc] = cost, state
        waiting = _push(state, cost + _to_fix(graph, arc, x, y), waiting, room)

    while waiting and room.heap_key[0] <= best + slack:
        label = room.heap[0]
        waiting = _pop(waiting, room)
        arc = room.label[label, 0]
        if room.label_of[arc] != label:
            continue
        junction = graph.head[arc]
        for way_out in range(graph.first_exit[junction], graph.first_exit[junction + 1]):
            onward = graph.exits[way_out]
            if weight[onward] == np.inf:
                continue
            cost = room.label_cost[label] + _turning(graph, arc, onward, model)
            place = _place(onward, places, room)
            if place != NONE:
                metres = _metres_along(graph, onward, place, room)
                own = (
                    cost + weight[onward] * metres + trust * _misfit(room.nearest[place, 0], model)
                )
                _offer(
                    2 * place + (onward & 1), own, metres, weight[onward], DRIVES_IN, label, room
                )
                best = min(best, own)
            cost += weight[onward] * graph.length[onward >> 1]
            known = room.label_of[onward]
            if known < labels and room.label[known, 0] == onward and room.label_cost[known] <= cost:
                continue
            key = cost + _to_fix(graph, onward, x, y)
            if key <= best + slack:
                if labels == len(room.label):
                    return _FULL
                room.label[labels, 0], room.label[labels, 1] = onward, label
                room.label_cost[labels], room.label_of[onward] = cost, labels
                waiting = _push(labels, key, waiting, room)
                labels += 1
    return best


@lean_part
def _to_fix(graph: Graph, arc: int, x: float, y: float) -> float:
    return math.sqrt((graph.head_xy[arc, 0] - x) ** 2 + (graph.head_xy[arc, 1] - y) ** 2)


@lean_part
def _turning(graph: Graph, arc: int, onward: int, model: Model) -> float:
    """By the angle, as a layer may have a line of its own for each direction."""
    back = arc ^ 1
    sharpness: float = graph.heading[back, 0] * graph.heading[onward, 0]
    sharpness += graph.heading[back, 1] * graph.heading[onward, 1]
    cost: float = model.turn * (1 + sharpness) + model.u_turn * max(sharpness, 0.0) ** 4
    return cost


@lean_part
def _add_trail(candidate: int, fix: int, nodes: int, room: _Room) -> int:
    """Add the arcs that lead to a candidate, and last its own. Returns the number of nodes."""
    how, before = room.offered_by[candidate, 0], room.offered_by[candidate, 1]
    passed, label = 0, before
    while how == DRIVES_IN and room.label[label, 1] != NONE:
        passed, label = passed + 1, room.label[label, 1]
    own = nodes + passed
    if own >= len(room.node):
        return _FULL
    origin, label = room.label[label, 2] if how == DRIVES_IN else before, before
    for node in range(own - 1, nodes - 1, -1):
        room.node[node, ARC], room.node[node, FIX] = room.label[label, 0], NONE
        room.node[node, HOW], room.node[node + 1, _BEFORE] = DRIVES_IN, node
        label = room.label[label, 1]
    room.node[nodes, _BEFORE] = origin
    room.node[own, ARC] = 2 * room.near[candidate >> 1] + (candidate & 1)
    room.node[own, FIX], room.node[own, HOW] = fix, how
    room.node_metres[own] = room.offer[candidate, 1]
    return own + 1


@lean_part
def _push(label: int, key: float, waiting: int, room: _Room) -> int:
    at = waiting
    while at and room.heap_key[(at - 1) >> 1] > key:
        above = (at - 1) >> 1
        room.heap[at], room.heap_key[at], at = room.heap[above], room.heap_key[above], above
    room.heap[at], room.heap_key[at] = label, key
    return waiting + 1


@lean_part
def _pop(waiting: int, room: _Room) -> int:
    waiting, at = waiting - 1, 0
    label, key = room.heap[waiting], room.heap_key[waiting]
    while 2 * at + 1 < waiting:
        below = 2 * at + 1
        below += below + 1 < waiting and room.heap_key[below + 1] < room.heap_key[below]
        if room.heap_key[below] >= key:
            break
        room.heap[at], room.heap_key[at], at = room.heap[below], room.heap_key[below], below
    room.heap[at], room.heap_key[at] = label, key
    return waiting
