"""Finding the smallest crowd of all targets at once, by counting each instance only once.

Instances grow one symbol at a time, together with the list of histories that contain them. The cost
is the number of instances in all histories, so this method suits little knowledge and short
histories.
"""

import threading
from typing import NamedTuple

import numpy as np
import scipy

from trajanon.core.kernels import (
    Flags,
    Ints,
    batches,
    in_threads,
    lean_kernel,
    lean_part,
    stop_flag,
)
from trajanon.core.ragged import Ragged, offsets_of, owners_of
from trajanon.core.workers import remote_workers, spread
from trajanon.risk.index import Index

_BATCHES = 200
_KNOWN_SETS = 1 << 18
_PEOPLE, _ENTRIES, _MARK, _LISTED = range(4)
_ODD = np.uint64(0x9E3779B97F4A7C15)


class _Histories(NamedTuple):
    """Only what the kernels need of an index, as each of its arrays makes them slower to call."""

    symbols: Ints
    earlier: Ints
    history_of: Ints
    offsets: Ints
    owner: Ints
    weight: Ints
    """That of the history's owner."""
    is_target: Flags


class _Counter(NamedTuple):
    histories: _Histories
    alphabet: int
    firsts: Ints
    knowledge: int
    stop: Flags
    people: Ragged | None


class _Holders(NamedTuple):
    """Where each history stands for many people, some of whom have others too. Otherwise empty.

    Most instances lie in the same histories as some other, so their people are counted only once.
    """

    people: Ints
    offsets: Ints
    marks: Ints
    """A random number for each history. Their exclusive or names a set of histories."""
    known: Ints
    """Such names with their people, each in the place that its low bits give."""
    counted_for: Ints


_Found = tuple[Ints, Ints, _Holders, Ints]


def _holders(people: Ragged | None) -> _Holders:
    if people is None:
        none = np.empty(0, np.int64)
        return _Holders(none.astype(np.int32), none, none, np.empty((0, 2), np.int64), none)
    marks = np.random.default_rng(0).integers(1, 2**63, len(people))
    known, everyone = np.zeros((_KNOWN_SETS, 2), np.int64), int(people.values.max()) + 1
    return _Holders(people.values, people.offsets, marks, known, np.zeros(everyone + 1, np.int64))


def counting_steps(index: Index, knowledge: int) -> float:
    """A rough upper bound on the number of symbols that `count_crowds` examines."""
    lengths = np.diff(index.offsets).astype(np.float64)
    distinct = np.bincount(index.holders).astype(np.float64)
    longest = min(knowledge, int(lengths.max()), 30)
    return sum(
        float(np.minimum(scipy.special.comb(lengths, size), distinct ** (size - 1) * lengths).sum())
        for size in range(1, longest + 1)
    )


def count_crowds(
    index: Index, targets: Ints, knowledge: int, stage: str, people: Ragged | None = None
) -> tuple[Ints, Ints]:
    """Each target's smallest crowd, and the indices in its history of an instance that gives it.

    `people` are those of each history, if the index has no owners of its own.
    """
    histories = len(index.owner)
    is_target = np.zeros(histories, np.bool_)
    is_target[targets] = True
    slim = _Histories(
        index.symbols,
        index.earlier,
        owners_of(index.offsets),
        index.offsets,
        index.owner,
        index.weight[index.owner],
        is_target,
    )
    firsts = index.by_symbol[index.earlier[index.by_symbol] < 0]
    stop = stop_flag()
    bounds = [
        index.holder_offsets[symbols.start : symbols.stop + 1]
        for symbols in batches(index.holder_offsets, len(firsts) // _BATCHES + 1)
    ]
    counter = _Counter(slim, len(index.bit_row), firsts, knowledge, stop, people)
    if (cluster := remote_workers()) is None:
        of_thread: dict[int, _Found] = {}

        def count(some: Ints) -> None:
            thread = threading.get_ident()
            of_thread[thread] = _count_all([some], counter, of_thread.get(thread))

        in_threads(count, bounds, stage, stop)
        found = list(of_thread.values())
    else:
        # Use few tasks, because each sends back a result for every history.
        tasks = min(2 * cluster.threads, len(bounds))
        found = spread(_count_all, [bounds[at::tasks] for at in range(tasks)], counter, stage=stage)
    crowds = np.array([crowd[targets] for crowd, *_ in found])
    instances = np.array([instance[targets] for _, instance, *_ in found])
    # Among equal crowds, the instance with the lowest first symbol wins, whichever thread found it.
    best = np.lexsort((instances[:, :, 0], crowds), axis=0)[0], np.arange(len(targets))
    return crowds[best], _places(index, targets, instances[best])


def _count_all(bounds: list[Ints], counter: _Counter, best: _Found | None = None) -> _Found:
    """The smallest crowds and their instances, among `best` and the first symbols in `bounds`."""
    index, alphabet, firsts, knowledge, stop, people = counter
    crowd, instance, holders, seen = best or (
        np.full(len(index.owner), np.iinfo(np.int32).max, np.int32),
        np.full((len(index.owner), knowledge), -1, np.int32),
        _holders(people),
        np.zeros(_KNOWN_SETS, np.uint64),
    )
    tally, path = np.zeros((alphabet, 4), np.int32), np.empty(knowledge, np.int32)
    nodes = np.empty((knowledge * alphabet + 1, 3), np.int64)
    for some in bounds:
        own = firsts[some[0] : some[-1]]
        # On each level, the entries are at most what follows the first symbol in its histories.
        rest = offsets_of(index.offsets[index.history_of[own] + 1] - own)[some - some[0]]
        entries = np.empty(knowledge * np.diff(rest).max(initial=0), np.int32)
        _count(
            index, holders, seen, firsts, some, crowd, instance, stop, entries, nodes, tally, path
        )
    return crowd, instance, holders, seen


@lean_kernel
def _count(
    index: _Histories, holders: _Holders, seen: Ints, firsts: Ints, bounds: Ints, crowd: Ints,
    instance: Ints, stop: Flags, entries: Ints, nodes: Ints, tally: Ints, path: Ints,
) -> None:  # fmt: skip
    """Count the instances that begin with the symbols in `bounds`. Updates `crowd` and `instance`.

    An entry is the position at which a history first completes the current instance. Unsigned
    indices spare numba its test for negative ones.
    """
    for symbol in range(len(bounds) - 1):
        size = bounds[symbol + 1] - bounds[symbol]
        for at in range(size):
            entries[at] = firsts[bounds[symbol] + at]
        nodes[0, 0], nodes[0, 1], nodes[0, 2], waiting = 0, size, 1, 1
        while waiting and size and not stop[0]:
            waiting -= 1
            end, depth = nodes[waiting, 1], nodes[waiting, 2]
            own = entries[nodes[waiting, 0] : end]
            path[depth - 1] = index.symbols[own[0]]
            if _was_seen(seen, own, depth) or not _settle(
                index, holders, own, path, depth, crowd, instance
            ):
                continue
            distinct = _tally(index, own, tally)
            if depth + 1 == len(path) and not len(holders.marks):
                _complete(index, own, path, tally, crowd, instance)
            else:
                for at in range(distinct):
                    following = tally[at, _LISTED]
                    nodes[waiting, 0], nodes[waiting, 2] = end, depth + 1
                    tally[following, _ENTRIES], end = end, end + tally[following, _ENTRIES]
                    nodes[waiting, 1], waiting = end, waiting + 1
                for entry in own:
                    for at in range(entry + 1, index.offsets[index.history_of[entry] + 1]):
                        if index.earlier[at] <= entry:
                            entries[tally[index.symbols[at], _ENTRIES]] = at
                            tally[index.symbols[at], _ENTRIES] += 1
            for at in range(distinct):
                following = tally[at, _LISTED]
                tally[following, _PEOPLE] = tally[following, _ENTRIES] = tally[following, _MARK] = 0


@lean_part
def _was_seen(seen: Ints, entries: Ints, depth: int) -> bool:
    """Whether an earlier instance of this length had these entries, and so the same crowds.

    Along a road most do. `seen` has their hashes, each in a place that it gives itself.
    """
    mark = _ODD * np.uint64(depth)
    for entry in entries:
        mark = (mark + np.uint64(entry)) * _ODD
        mark ^= mark >> np.uint64(32)
    place = mark & np.uint64(len(seen) - 1)
    was_seen, seen[place] = seen[place] == mark, mark
    return bool(was_seen)


@lean_part
def _settle(
    index: _Histories,
    holders: _Holders,
    entries: Ints,
    path: Ints,
    depth: int,
    crowd: Ints,
    instance: Ints,
) -> bool:
    """Record the crowd of `path` for the targets for which it is a complete instance.

    Returns whether any other target can extend it.
    """
    people, latest, ends_one, goes_on = 0, -1, False, False
    for entry in entries:
        history = np.uint32(index.history_of[np.uint32(entry)])
        if index.owner[history] != latest:
            latest = index.owner[history]
            people += index.weight[history]
        if index.is_target[history]:
            end = index.offsets[history + 1]
            missing = min(len(path), end - index.offsets[history]) - depth
            ends_one |= missing == 0
            goes_on |= 0 < missing < end - entry
    if ends_one:
        if len(holders.marks):
            people = _people_of(holders, index.history_of, entries)
        for entry in entries:
            history = index.history_of[entry]
            size = min(len(path), index.offsets[history + 1] - index.offsets[history])
            if size == depth and people < crowd[history]:
                crowd[history] = people
                for step in range(depth):
                    instance[history, step] = path[step]
    return goes_on


@lean_part
def _people_of(holders: _Holders, history_of: Ints, entries: Ints) -> int:
    mark = 0
    for entry in entries:
        mark ^= holders.marks[history_of[entry]]
    place = mark & (len(holders.known) - 1)
    if holders.known[place, 0] != mark:
        # The last place numbers the counts.
        turn, people = holders.counted_for[-1] + 1, 0
        for entry in entries:
            for at in range(
                holders.offsets[history_of[entry]], holders.offsets[history_of[entry] + 1]
            ):
                people += holders.counted_for[holders.people[at]] != turn
                holders.counted_for[holders.people[at]] = turn
        holders.counted_for[-1], holders.known[place, 0], holders.known[place, 1] = (
            turn,
            mark,
            people,
        )
    return int(holders.known[place, 1])


@lean_part
def _tally(index: _Histories, entries: Ints, tally: Ints) -> int:
    """Tally the symbols that can come next, list them, and return their number.

    A symbol's row of `tally` gets its number of people, its number of histories, and the last owner
    counted plus one.
    """
    distinct = 0
    for entry in entries:
        history = np.uint32(index.history_of[np.uint32(entry)])
        mark, weight = index.owner[history] + 1, index.weight[history]
        for at in range(np.uint64(entry + 1), np.uint64(index.offsets[history + 1])):
            if index.earlier[at] <= entry:
                symbol = np.uint32(index.symbols[at])
                if not tally[symbol, _ENTRIES]:
                    tally[distinct, _LISTED] = symbol
                    distinct += 1
                tally[symbol, _ENTRIES] += 1
                tally[symbol, _PEOPLE] += weight * (tally[symbol, _MARK] != mark)
                tally[symbol, _MARK] = mark
    return distinct


@lean_part
def _complete(
    index: _Histories,
    entries: Ints,
    path: Ints,
    tally: Ints,
    crowd: Ints,
    instance: Ints,
) -> None:
    for entry in entries:
        history = np.uint32(index.history_of[np.uint32(entry)])
        if index.is_target[history]:
            for at in range(entry + 1, index.offsets[history + 1]):
                if tally[index.symbols[at], _PEOPLE] < crowd[history]:
                    crowd[history] = tally[index.symbols[at], _PEOPLE]
                    for step in range(len(path) - 1):
                        instance[history, step] = path[step]
                    instance[history, -1] = index.symbols[at]


def _places(index: Index, targets: Ints, instances: Ints) -> Ints:
    """Where each history first has its instance, a symbol at a time."""
    places, first = np.full_like(instances, -1), index.offsets[targets]
    size = len(index.symbols)
    keys, after = index.symbols[index.by_symbol].astype(np.int64) * size + index.by_symbol, first
    for step, symbol in enumerate(instances.T.astype(np.int64)):
        found = index.by_symbol.take(keys.searchsorted(symbol * size + after), mode="clip")
        places[:, step], after = np.where(symbol < 0, -1, found - first), found + 1
    return places
