"""Local recoding: each class gets the finest labels that its own rows allow.

A round splits the rows repeatedly. Each set is split by the column whose next finer level gains the
most detail. The unsafe parts are pooled. If the pool is still too small, its rows drop out and join
the other outliers in the next round, so that they cost the common rows no detail.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from trajanon.core.kernels import Flags, Ints, in_threads, kernel
from trajanon.core.progress import report
from trajanon.core.ragged import ordered_keys
from trajanon.tabular.hierarchy import level_of_labels
from trajanon.tabular.items import Groups, number_keys
from trajanon.tabular.recoding import Problem, Recoding

_DROPPED = -1
_WORTH_A_THREAD = 20_000


class _Split(NamedTuple):
    gain: Ints
    """For each set, the detail that the split gains."""
    part: Ints
    """For each item, the part that it goes to, or `_DROPPED`."""


def recode_locally(problem: Problem) -> Recoding | None:
    """The local recoding of the table, or None if too many rows fit in no class."""
    items = problem.items
    nodes = np.zeros_like(items.values)
    rounds = [items.all()]
    while True:
        report("Recoding", 1 - len(rounds[-1].item) / len(items.weight))
        left = _run_round(problem, rounds[-1], nodes, may_drop=True)
        if len(left) == len(rounds[-1].item):
            break
        rounds.append(rounds[0].where(left))
        if not len(left):
            return _settled(problem, nodes, left)

    options = [_settled(problem, nodes.copy(), left)]
    # To include the last outliers, run an earlier round again and let no row drop out.
    for pool in reversed(rounds):
        if not len(left := _run_round(problem, pool, nodes, may_drop=False)):
            options.append(_settled(problem, nodes, left))
            break
    return min(filter(None, options), key=problem.cost, default=None)


def _settled(problem: Problem, nodes: Ints, left: Ints) -> Recoding | None:
    """The recoding that suppresses the items in `left`, and the classes that then fail.

    Returns None if that suppresses too many rows.
    """
    items, models = problem.items, problem.models
    is_lost = np.zeros(len(items.weight), np.bool_)
    is_lost[left] = True
    if len(left) or not models.unions_are_safe:
        # Sets that end up with the same labels are one class in the published table.
        labels = [
            level_of_labels(tree.labels).codes[own]
            for tree, own in zip(items.trees, nodes, strict=True)
        ]
        group, first = number_keys(ordered_keys([is_lost, *labels]))
        classes = items.all()._replace(group=group, size=len(first))
        is_lost = models.settle(classes, is_lost[first] | models.judge(classes).unsafe)[group]
    is_allowed = items.weight[is_lost].sum() <= problem.most_suppressed
    return Recoding(nodes, ~is_lost) if is_allowed else None


def _run_round(problem: Problem, sets: Groups, nodes: Ints, may_drop: bool) -> Ints:
    """Set the `nodes` of the items that find a class, and return the others."""
    items, left = problem.items, []
    columns = range(len(items.trees))
    while len(sets.item):
        values = items.values[:, sets.item]
        shared = [
            _shared_nodes(tree.nodes, own, sets.group, sets.size)
            for tree, own in zip(items.trees, values, strict=True)
        ]
        stars = [tree.is_blank[of] for tree, (_, of) in zip(items.trees, shared, strict=True)]
        is_blank = np.logical_and.reduce(stars)
        split_by = partial(_split, problem, sets, values, shared, is_blank, may_drop)
        is_large = len(sets.item) > _WORTH_A_THREAD
        splits = in_threads(split_by, columns) if is_large else list(map(split_by, columns))
        gains = np.array([split.gain for split in splits])
        is_final = (gains.max(axis=0) <= 0)[sets.group]

        final = sets.where(np.flatnonzero(is_final))
        is_lost = problem.models.judge(final).unsafe | is_blank
        nodes[:, final.item] = [of[final.group] for _, of in shared]
        parts = np.array([split.part for split in splits])
        part = parts[gains.argmax(axis=0)[sets.group], np.arange(len(sets.item))]
        left += [final.item[is_lost[final.group]], sets.item[~is_final & (part == _DROPPED)]]
        goes_on = np.flatnonzero(~is_final & (part != _DROPPED))
        group, first = number_keys(part[goes_on] * sets.size + sets.group[goes_on])
        sets = Groups(sets.item[goes_on], sets.weight[goes_on], group, len(first))
    return np.sort(np.concatenate(left))


def _split(
    problem: Problem,
    sets: Groups,
    values: Ints,
    shared: list[tuple[Ints, Ints]],
    is_blank: Flags,
    may_drop: bool,
    column: int,
) -> _Split:
    tree, (level, node), models = problem.items.trees[column], shared[column], problem.models
    if not level.any():
        return _Split(np.zeros(sets.size), sets.group)
    child = tree.nodes[np.maximum(level - 1, 0)[sets.group], values[column]]
    part, first = number_keys(sets.group * len(tree.loss) + child)
    parts, parent = sets._replace(group=part, size=len(first)), sets.group[first]
    is_safe, rows = ~models.judge(parts).unsafe, parts.rows()

    def judge_pools() -> tuple[Flags, Flags]:
        pools = sets.where(np.flatnonzero(~is_safe[part]))
        unsafe, too_small, _ = models.judge(pools)
        size = pools.rows()
        # So few rows could not be split again, and would form a class whose labels are all "*".
        unsafe |= is_blank & (size < 2 * models.k) & (not may_drop)
        drops = too_small & (size < 2 * models.k) & may_drop
        return drops, unsafe & ~drops & (size > 0)

    drops, fails = judge_pools()
    if fails.any():
        # Adding the smallest safe part may make the pool safe.
        helpers = np.flatnonzero(is_safe & fails[parent])
        helpers = helpers[np.argsort(rows[helpers], kind="stable")]
        is_safe[helpers[number_keys(parent[helpers])[1]]] = False
        drops, fails = judge_pools()
    # Even a level that merges no values gets a tiny gain, as the levels below it may gain more.
    won = tree.loss[node[parent]] - tree.loss[child[first]] + 1e-9
    gain = np.bincount(parent, is_safe * rows * won, sets.size) * (level > 0) * ~fails
    pooled = np.where(drops[parent], _DROPPED, len(first))
    return _Split(gain, np.where(is_safe, np.arange(len(first)), pooled)[part])


def _shared_nodes(nodes: Ints, values: Ints, group: Ints, groups: int) -> tuple[Ints, Ints]:
    """For each group, the lowest level at which all its values have one node, and that node."""
    level, shared = np.zeros(groups, np.int64), np.zeros(groups, np.int64)
    _climb(nodes, values, group, level, shared)
    return level, shared


@kernel
def _climb(nodes: Ints, values: Ints, group: Ints, level: Ints, shared: Ints) -> None:
    sample = np.full(len(level), -1, np.int64)
    for at in range(len(values)):
        own = group[at]
        if sample[own] < 0:
            sample[own], shared[own] = values[at], nodes[0, values[at]]
        while nodes[level[own], values[at]] != shared[own]:
            level[own] += 1
            shared[own] = nodes[level[own], sample[own]]
