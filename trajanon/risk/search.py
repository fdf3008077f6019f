"""Finding the smallest crowd of one target at a time, by branch and bound.

The search works on a pool of rivals: histories that matched a promising instance earlier. Any pool
gives a lower bound, because a rival that no further knowledge can exclude stays in the crowd. An
instance is counted in the full index only if it beats the best so far within the pool, and the
histories that match it then join the pool. So the result is exact, and most of the population is
never examined.

A pick is an index in the target's history. A rival's state is the position after its earliest match
of the picks so far.
"""

from typing import NamedTuple

import numpy as np

from trajanon.core.kernels import Flags, Ints, kernel, lean_part
from trajanon.risk.index import Index

# Copied from index.py, because numba's cache would not notice a change there.
_EQUAL, _NEAR, _PROPORTIONAL = range(3)
_LOST = -1
_IN_DOUBT = 2**31 - 1
"""The state of a rival that contains the picks, in proportions that must still be checked."""
_ANY_STATE = _IN_DOUBT - 1
_NO_CHILD = 2**62
_POOL_CELLS = 1 << 24
_GROWTH = 4
_ROOM, _SIZE, _TICK, _STEPS = range(4)


class _Pool(NamedTuple):
    target: int
    slot_of_pick: Ints
    slot_of_symbol: Ints
    """For each symbol, its number ("slot") among the target's distinct symbols, or -1."""
    history: Ints
    joined: Ints
    """For each history, the last target whose pool it joined."""
    first: Ints
    """For each rival and slot, the first position of that symbol, or `_LOST` or `_IN_DOUBT`."""
    safe: Ints
    """The highest state from which a rival matches whatever is still picked.

    Indexed by rival, number of picks left, and earliest possible pick.
    """
    alive: Ints
    """For each depth, the rivals that match the picks before it, and their states."""
    alive_count: Ints
    picks: Ints
    counted: Ints
    """For each owner, the last tick at which it was counted."""
    meters: Ints


@kernel
def search_crowds(
    index: Index, targets: Ints, knowledge: int, most_steps: int, stop: Flags
) -> tuple[Ints, Ints, Ints]:
    """Each target's smallest crowd, the picks that give it, and the steps that it took.

    A search that takes over `most_steps` ends with the best that it has found.
    """
    longest = (index.offsets[targets + 1] - index.offsets[targets]).max()
    cells = max(_POOL_CELLS, 8 * (knowledge + 1) * (longest + 1))
    first, safe = np.empty(cells, np.int32), np.empty(cells, np.int32)
    alive = np.empty(2 * cells, np.int32)
    history, joined = np.empty(len(index.owner), np.int32), np.full(len(index.owner), -1, np.int32)
    slot_of_symbol = np.full(len(index.bit_row), -1, np.int32)
    counted, meters = np.zeros(len(index.weight), np.int64), np.zeros(4, np.int64)
    crowds, steps = np.zeros(len(targets), np.int32), np.zeros(len(targets), np.int64)
    picks = np.full((len(targets), knowledge), -1, np.int32)
    for row, target in enumerate(targets):
        own = index.symbols[index.offsets[target] : index.offsets[target + 1]]
        slots = 0
        for symbol in own:
            if slot_of_symbol[symbol] < 0:
                slot_of_symbol[symbol] = slots
                slots += 1
        size, width = min(knowledge, len(own)), len(own) + 1
        room = min(cells // ((size + 1) * width), len(index.owner))
        meters[_ROOM], meters[_SIZE], meters[_STEPS] = room, 0, 0
        pool = _Pool(
            target, slot_of_symbol[own], slot_of_symbol, history, joined,
            first[: room * slots].reshape(room, slots),
            safe[: room * (size + 1) * width].reshape(room, size + 1, width),
            alive[: (size + 1) * room * 2].reshape(size + 1, room, 2),
            np.zeros(size + 1, np.int64), np.empty(size, np.int64), counted, meters,
        )  # fmt: skip
        keys = np.empty((size, len(own)), np.int64)
        # Most crowds are small, so start with a low limit, at which counting a large crowd stops.
        floor, limit = 1, 2
        while True:
            crowds[row] = _search(index, pool, keys, picks[row], floor, limit, most_steps, stop)
            if crowds[row] < limit or stop[0]:
                break
            has_time = meters[_STEPS] <= most_steps // 4
            floor = limit if meters[_STEPS] <= most_steps else floor
            limit = min(_GROWTH * limit, _IN_DOUBT) if has_time else _IN_DOUBT
        steps[row] = meters[_STEPS]
        slot_of_symbol[own] = -1
    return crowds, picks, steps


@lean_part
def _search(
    index: Index,
    pool: _Pool,
    keys: Ints,
    best_picks: Ints,
    floor: int,
    limit: int,
    most_steps: int,
    stop: Flags,
) -> int:
    """The smallest crowd if it is under `limit`, and otherwise `limit`.

    The caller knows that no crowd is smaller than `floor`, so the search stops there.
    """
    size, best, depth = len(pool.picks), limit, 0
    _rank_children(index, pool, keys, 0, best)
    while depth >= 0 and best > floor and not stop[0]:
        if best < _IN_DOUBT and pool.meters[_STEPS] > most_steps:
            break
        start, pick = pool.picks[depth - 1] + 1 if depth else 0, -1
        if _sure_crowd(index, pool, depth, start) < best:
            lowest = _NO_CHILD
            for child in range(start, keys.shape[1]):
                if keys[depth, child] < lowest:
                    lowest, pick = keys[depth, child], child
            pool.meters[_STEPS] += keys.shape[1] - start
        if pick < 0:
            depth -= 1
            continue
        keys[depth, pick] = _NO_CHILD
        _narrow(index, pool, depth, pick)
        if _sure_crowd(index, pool, depth + 1, pick + 1) >= best:
            continue
        if depth + 1 < size:
            depth += 1
            _rank_children(index, pool, keys, depth, best)
            continue
        crowd = _true_crowd(index, pool, best)
        if crowd < best:
            best = crowd
            for step in range(size):
                best_picks[step] = pool.picks[step]
    return best


@lean_part
def _rank_children(index: Index, pool: _Pool, keys: Ints, depth: int, best: int) -> None:
    """Order the next picks that could beat `best`: fewest rivals first, and then rarest."""
    start, base = pool.picks[depth - 1] + 1 if depth else 0, index.offsets[pool.target]
    end = keys.shape[1] - (len(pool.picks) - depth - 1)
    for pick in range(start, keys.shape[1]):
        keys[depth, pick] = _NO_CHILD
    low = start
    while low < end:
        middle = (low + end) // 2
        if _sure_crowd(index, pool, depth, middle) < best:
            low = middle + 1
        else:
            end = middle
    for pick in range(start, end):
        # A later copy of a symbol leads to no instance that the first does not.
        if index.earlier[base + pick] < base + start:
            _narrow(index, pool, depth, pick)
            if _sure_crowd(index, pool, depth + 1, pick + 1) < best:
                holders = _holder_count(index, index.symbols[base + pick])
                keys[depth, pick] = (pool.alive_count[depth + 1] << 31) + holders


@lean_part
def _holder_count(index: Index, symbol: int) -> int:
    count: int = index.holder_offsets[symbol + 1] - index.holder_offsets[symbol]
    return count


@lean_part
def _narrow(index: Index, pool: _Pool, depth: int, pick: int) -> None:
    pool.picks[depth] = pick
    slot, count = pool.slot_of_pick[pick], 0
    for entry in range(pool.alive_count[depth]):
        rival = pool.alive[depth, entry, 0]
        state = _advance(index, pool.first[rival, slot], pool.alive[depth, entry, 1])
        if state != _LOST:
            pool.alive[depth + 1, count, 0], pool.alive[depth + 1, count, 1] = rival, state
            count += 1
    pool.alive_count[depth + 1] = count
    pool.meters[_STEPS] += pool.alive_count[depth] + 4


@lean_part
def _advance(index: Index, first: int, state: int) -> int:
    if first == _LOST:
        return _LOST
    if max(first, state) == _IN_DOUBT:
        return _IN_DOUBT
    if first >= state:
        return first + 1
    copies = _copies_before(index, first, state)
    return _LOST if copies > index.later[first] else index.by_symbol[index.rank[first] + copies] + 1


@lean_part
def _copies_before(index: Index, first: int, limit: int) -> int:
    """How often the symbol at `first` occurs in its history before position `limit`.

    `first` must be its first occurrence, and lie before `limit`.
    """
    low, high = 1, index.later[first] + 1
    while low < high:
        middle = (low + high) // 2
        if index.by_symbol[index.rank[first] + middle] < limit:
            low = middle + 1
        else:
            high = middle
    return low


@lean_part
def _sure_crowd(index: Index, pool: _Pool, depth: int, start: int) -> int:
    """The number of people in the pool who match, whatever is picked from `start` on."""
    left, people = len(pool.picks) - depth, 0
    pool.meters[_TICK] += 1
    tick = pool.meters[_TICK]
    for entry in range(pool.alive_count[depth]):
        rival, state = pool.alive[depth, entry, 0], pool.alive[depth, entry, 1]
        if state <= pool.safe[rival, left, start] or (
            not left and _matches(index, pool.history[rival], pool.target, pool.picks)
        ):
            owner = index.owner[pool.history[rival]]
            if pool.counted[owner] != tick:
                pool.counted[owner] = tick
                people += index.weight[owner]
    pool.meters[_STEPS] += pool.alive_count[depth] + 4
    return people


@lean_part
def _true_crowd(index: Index, pool: _Pool, best: int) -> int:
    """Count the people who match the picks, up to `best`, and add some of them to the pool."""
    rarest = _rarest(index, pool.target, pool.picks)
    # The pool grows by about half at most, so that one poor instance does not flood it.
    room = min(pool.meters[_ROOM], pool.meters[_SIZE] * 3 // 2 + 8)
    people, latest, at = 0, -1, index.holder_offsets[rarest]
    while people < best:
        found = _next_holder(index, pool.target, pool.picks, at, index.holder_offsets[rarest + 1])
        pool.meters[_STEPS] += (found - at) // 2
        if found == index.holder_offsets[rarest + 1]:
            break
        history, at = index.holders[found], found + 1
        if index.owner[history] == latest:
            continue
        pool.meters[_STEPS] += index.offsets[history + 1] - index.offsets[history]
        if _matches(index, history, pool.target, pool.picks):
            latest = index.owner[history]
            people += index.weight[latest]
            if pool.joined[history] != pool.target and pool.meters[_SIZE] < room:
                _join(index, pool, history)
    return people


@lean_part
def _rarest(index: Index, target: int, picks: Ints) -> int:
    rarest: int = index.symbols[index.offsets[target] + picks[0]]
    for pick in picks:
        symbol = index.symbols[index.offsets[target] + pick]
        if _holder_count(index, symbol) < _holder_count(index, rarest):
            rarest = symbol
    return rarest


@lean_part
def _next_holder(index: Index, target: int, picks: Ints, at: int, end: int) -> int:
    """The next index in `holders` whose history the bit sets do not rule out, or `end`."""
    base, one = index.offsets[target], np.uint64(1)
    while at < end:
        history, word = index.holders[at], ~np.uint64(0)
        for pick in picks:
            row = index.bit_row[index.symbols[base + pick]]
            if row >= 0:
                word &= index.bits[row, history >> 6]
        if word >> np.uint64(history & 63) & one:
            break
        at += 1
    return at


@lean_part
def _matches(index: Index, history: int, target: int, picks: Ints) -> bool:
    base, largest, largest_known = index.offsets[target], index.total[history], index.total[target]
    for is_measuring in (True, False):
        if is_measuring and index.rule != _PROPORTIONAL:
            continue
        at, end = index.offsets[history], index.offsets[history + 1]
        for pick in picks:
            while at < end and index.symbols[at] != index.symbols[base + pick]:
                at += 1
            if at == end:
                return False
            if is_measuring:
                largest = max(largest, index.amount[at])
                largest_known = max(largest_known, index.amount[base + pick])
            elif index.rule != _EQUAL and not _is_near(
                index, index.amount[at] * largest_known, index.amount[base + pick] * largest
            ):
                return False
            at += 1
    return True


@lean_part
def _is_near(index: Index, theirs: float, known: float) -> bool:
    return theirs * index.least <= known * index.whole <= theirs * index.most


@lean_part
def _join(index: Index, pool: _Pool, history: int) -> None:
    rival, start = pool.meters[_SIZE], index.offsets[history]
    pool.meters[_SIZE] += 1
    pool.history[rival], pool.joined[history] = history, pool.target
    for slot in range(pool.first.shape[1]):
        pool.first[rival, slot] = _LOST
    for at in range(index.offsets[history + 1] - 1, start - 1, -1):
        slot = pool.slot_of_symbol[index.symbols[at]]
        if slot >= 0:
            pool.first[rival, slot] = at
    if index.rule != _EQUAL:
        _weigh(index, pool, rival)
    _find_safe_states(index, pool, rival)

    state = start
    for depth in range(len(pool.picks)):
        entry = pool.alive_count[depth]
        pool.alive[depth, entry, 0], pool.alive[depth, entry, 1] = rival, state
        pool.alive_count[depth] += 1
        state = _advance(index, pool.first[rival, pool.slot_of_pick[pool.picks[depth]]], state)
    pool.meters[_STEPS] += pool.safe.shape[1] * pool.safe.shape[2]


@lean_part
def _weigh(index: Index, pool: _Pool, rival: int) -> None:
    """Mark the rival's symbols whose amounts do not fit the target's.

    Under these rules a history has no repeated symbol, so slots and picks are the same numbers.
    """
    base = index.offsets[pool.target]
    scale, known_scale = index.total[pool.history[rival]], index.total[pool.target]
    if index.rule == _PROPORTIONAL:
        scale = index.amount[pool.first[rival, pool.picks[0]]]
        known_scale = index.amount[base + pool.picks[0]]
    for slot in range(pool.first.shape[1]):
        at = pool.first[rival, slot]
        if at != _LOST:
            theirs, known = index.amount[at] * known_scale, index.amount[base + slot] * scale
            if index.rule == _NEAR:
                pool.first[rival, slot] = at if _is_near(index, theirs, known) else _LOST
            # A ratio of 1 to 1 + tolerance times the first pick's is a match with any picks.
            elif not (known <= theirs and theirs * index.whole <= known * index.most):
                pool.first[rival, slot] = _IN_DOUBT


@lean_part
def _find_safe_states(index: Index, pool: _Pool, rival: int) -> None:
    length = len(pool.slot_of_pick)
    for pick in range(length + 1):
        pool.safe[rival, 0, pick] = _ANY_STATE
    for left in range(1, pool.safe.shape[1]):
        safe = pool.safe[rival, left, length] = _ANY_STATE
        for pick in range(length - 1, -1, -1):
            first = pool.first[rival, pool.slot_of_pick[pick]]
            limit = pool.safe[rival, left - 1, pick + 1]
            if first == _LOST or first >= limit:
                safe = _LOST
            elif first < safe:
                if index.later[first]:
                    copies = _copies_before(index, first, limit)
                    first = index.by_symbol[index.rank[first] + copies - 1]
                safe = min(safe, first)
            pool.safe[rival, left, pick] = safe


@kernel
def crowds_of(index: Index, targets: Ints, picks: Ints, enough: int) -> Ints:
    """How many people match each target's picks (padded with -1), counted up to `enough`."""
    crowds = np.zeros(len(targets), np.int32)
    for row, target in enumerate(targets):
        own = picks[row, : (picks[row] >= 0).sum()]
        rarest, latest = _rarest(index, target, own), -1
        at, end = index.holder_offsets[rarest], index.holder_offsets[rarest + 1]
        while crowds[row] < enough:
            at = _next_holder(index, target, own, at, end)
            if at == end:
                break
            history = index.holders[at]
            if index.owner[history] != latest and _matches(index, history, target, own):
                latest = index.owner[history]
                crowds[row] += index.weight[latest]
            at += 1
    return crowds
