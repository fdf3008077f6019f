"""The best full-domain generalization: one level for each column, and the outliers suppressed.

The cost is not monotone, because a coarser choice suppresses fewer rows. But it has a lower bound
with two monotone parts: a floor, which grows as the levels get coarser, and a penalty for the rows
in classes that are too small, which grows as they get finer. Each choice that is tried raises these
bounds for all the choices above or below it. The search ends when no bound is under the best cost.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.core.progress import report
from trajanon.tabular.items import Groups, detail_kept, number_classes, number_keys
from trajanon.tabular.recoding import Problem, Recoding

Levels = tuple[int, ...]

MOST_CHOICES = 20_000_000
MOST_WORK = 1_500_000_000
"""The limit on items examined, about a minute's work. A time limit would make results vary."""
_WORK_OF_A_TRIAL = 3_000
_MOST_SNAPSHOTS = 1_024
_ITEMS_IN_SNAPSHOTS = 20_000_000
_STAGE = "Searching"


class Trial(NamedTuple):
    cost: float
    floor: float
    penalty: float
    suppressed: int


def find_optimum(problem: Problem) -> Recoding | None:
    """The best full-domain recoding found, or None if no choice of levels meets the models."""
    search = _Search(problem)
    search.descend()
    is_proven = math.prod(search.heights) <= MOST_CHOICES and search.prove()
    if not is_proven:
        search.improve()
    if search.best is None:
        return None
    items = problem.items
    classes, first = search.classes(search.best, items.all())
    nodes = [
        tree.nodes[level, values]
        for tree, level, values in zip(items.trees, search.best, items.values, strict=True)
    ]
    is_lost = problem.models.judge(classes).unsafe | search.is_blank(search.best, first)
    is_lost = problem.models.settle(classes, is_lost)
    return Recoding(np.array(nodes), ~is_lost[classes.group], is_proven)


class _Snapshots:
    """A cache of the items as merged by earlier trials, from which a coarser trial can start."""

    def __init__(self, everything: Groups, columns: int) -> None:
        self.groups = [everything]
        self.levels = np.zeros((_MOST_SNAPSHOTS, columns), np.int8)
        self.sizes = np.full(_MOST_SNAPSHOTS, np.inf)
        self.sizes[0] = len(everything.item)
        self.last_used = np.zeros(_MOST_SNAPSHOTS)
        self.clock = itertools.count(1)

    def smallest_under(self, levels: Levels) -> Groups:
        at = int(np.where((self.levels <= levels).all(axis=1), self.sizes, np.inf).argmin())
        self.last_used[at] = next(self.clock)
        return self.groups[at]

    def add(self, levels: Levels, groups: Groups) -> None:
        at = len(self.groups)
        if at < _MOST_SNAPSHOTS and self.sizes[1:at].sum() < _ITEMS_IN_SNAPSHOTS:
            self.groups.append(groups)
        else:
            at = 1 + int(self.last_used[1:at].argmin())
        self.groups[at], self.levels[at], self.sizes[at] = groups, levels, len(groups.item)
        self.last_used[at] = next(self.clock)


class _Search:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.items, self.trees = problem, problem.items, problem.items.trees
        self.heights = tuple(tree.height for tree in self.trees)
        self.codes = [tree.nodes - tree.nodes.min(axis=1, keepdims=True) for tree in self.trees]
        self.starts = np.cumsum([0, *(tree.nodes.shape[1] for tree in self.trees)])
        self.value_losses = [tree.loss[tree.nodes] / len(self.trees) for tree in self.trees]
        self.level_losses = [
            (losses * np.bincount(values, self.items.weight, losses.shape[1])).sum(axis=1)
            for losses, values in zip(self.value_losses, self.items.values, strict=True)
        ]
        self.blanks = [tree.is_blank[tree.nodes] for tree in self.trees]
        self.has_blank = [[level.any() for level in blank] for blank in self.blanks]
        self.rests = int(self.items.rest.max()) + 1
        self.snapshots = _Snapshots(self.items.all(), len(self.trees))
        self.trials: dict[Levels, Trial] = {}
        self.best: Levels | None = None
        self.best_cost, self.work = math.inf, 0

    def classes(self, levels: Levels, finer: Groups) -> tuple[Groups, Ints]:
        """The items by class, and one item of each class."""
        nodes = np.concatenate([codes[at] for codes, at in zip(self.codes, levels, strict=True)])
        group, first = number_classes(finer.item, self.items.values, nodes, self.starts)
        return Groups(finer.item, finer.weight, group, len(first)), finer.item[first]

    def is_blank(self, levels: Levels, item: Ints) -> Flags:
        """For each item, whether all its labels are stars. Such a row counts as suppressed."""
        is_possible = all(has[at] for has, at in zip(self.has_blank, levels, strict=True))
        is_blank = np.full(len(item), is_possible)
        for column, level in enumerate(levels if is_possible else ()):
            is_blank &= self.blanks[column][level, self.items.values[column, item]]
        return is_blank

    def attempt(self, levels: Levels) -> Trial:
        if levels not in self.trials:
            self.trials[levels] = trial = self._measure(levels)
            if trial.cost < self.best_cost:
                self.best, self.best_cost = levels, trial.cost
        return self.trials[levels]

    def _measure(self, levels: Levels) -> Trial:
        problem, finer = self.problem, self.snapshots.smallest_under(levels)
        self.work += len(finer.item) + _WORK_OF_A_TRIAL
        classes, first = self.classes(levels, finer)
        if self.rests == 1:
            classes = Groups(first, classes.rows(), np.arange(len(first)), len(first))
        else:
            pair, at = number_keys(classes.group * self.rests + self.items.rest[classes.item])
            weight = np.bincount(pair, classes.weight).astype(np.int64)
            classes = classes.where(at)._replace(weight=weight)
        if len(classes.item) < 0.8 * len(finer.item):
            self.snapshots.add(levels, classes)

        sizes, verdict = classes.rows(), problem.models.judge(classes)
        # If merging keeps classes safe and no row may be suppressed, finer choices fail too.
        is_strict = problem.models.unions_are_safe and not problem.most_suppressed
        doomed = sizes * (verdict.unsafe if is_strict else verdict.doomed)
        is_lost = verdict.unsafe | self.is_blank(levels, first)
        if problem.metric == "loss":
            floor = sum(losses[at] for losses, at in zip(self.level_losses, levels, strict=True))
        else:
            least = np.maximum(sizes, problem.models.k)
            floor = sizes @ least
        if doomed.sum() > problem.most_suppressed:
            return Trial(math.inf, float(floor), math.inf, int(sizes[is_lost].sum()))

        def surcharge(rows: Ints) -> float:
            """The cost above the floor of suppressing `rows` rows of each class."""
            if problem.metric != "loss":
                return float(rows @ (problem.rows - least))
            losses = np.concatenate(
                [of[at] for of, at in zip(self.value_losses, levels, strict=True)]
            )
            return detail_kept(first, rows, self.items.values, losses, self.starts)

        def cost_without(is_lost: Flags) -> float:
            if sizes[is_lost].sum() > problem.most_suppressed:
                return math.inf
            return float(floor) + surcharge(sizes * is_lost)

        cost = cost_without(is_lost)
        if cost < self.best_cost:
            cost = cost_without(problem.models.settle(classes, is_lost))
        return Trial(cost, float(floor), surcharge(doomed), int(sizes[is_lost].sum()))

    def _steps(self, levels: Levels, step: int) -> Iterator[Levels]:
        for column, height in enumerate(self.heights):
            if 0 <= levels[column] + step < height:
                yield (*levels[:column], levels[column] + step, *levels[column + 1 :])

    def descend(self) -> None:
        """Descend greedily to a good first choice, so the bounds can rule out most others."""
        report(_STAGE, 0.0)
        levels = tuple(height - 1 for height in self.heights)
        self.attempt(levels)
        while options := [s for s in self._steps(levels, -1) if self.attempt(s).penalty < math.inf]:
            levels = min(options, key=lambda s: (self.trials[s].cost, self.trials[s].suppressed))

    def improve(self) -> None:
        """Trade a level of one column for a level of another, for as long as that helps."""
        before, limit = None, self.work + MOST_WORK // 3
        while self.best is not None and self.best != before:
            before = self.best
            for coarser in (before, *self._steps(before, 1)):
                for levels in (coarser, *self._steps(coarser, -1)):
                    if self.work < limit:
                        self.attempt(levels)

    def prove(self) -> bool:
        """Try every choice that the bounds do not rule out. False if the work limit is hit."""
        floors, penalties = np.zeros(self.heights), np.zeros(self.heights)
        if self.problem.metric == "loss":
            floors += sum(np.ix_(*self.level_losses))
        depth = sum(np.ix_(*(np.arange(height) / height for height in self.heights)))
        order = np.argsort(-(floors if self.problem.metric == "loss" else depth), None, "stable")
        spread: set[Levels] = set()

        def learn(levels: Levels) -> Trial:
            trial = self.attempt(levels)
            if levels not in spread:
                spread.add(levels)
                below = penalties[tuple(slice(level + 1) for level in levels)]
                np.maximum(below, trial.penalty, out=below)
                if self.problem.metric != "loss":
                    above = floors[tuple(slice(level, None) for level in levels)]
                    np.maximum(above, trial.floor, out=above)
            return trial

        for levels in list(self.trials):
            learn(levels)
        for start in range(0, len(order), 1_024):
            report(_STAGE, max(start / len(order), min(self.work / MOST_WORK, 1)))
            some = order[start : start + 1_024]
            some = some[floors.flat[some] + penalties.flat[some] < self.best_cost]
            for levels in map(tuple, np.transpose(np.unravel_index(some, self.heights)).tolist()):
                if floors[levels] + penalties[levels] >= self.best_cost:
                    continue
                if self.work > MOST_WORK:
                    return False
                trial = learn(levels)
                if trial.penalty == math.inf:
                    self._push(levels, 1, learn, penalties, math.inf)
                elif trial.floor >= self.best_cost:
                    self._push(levels, -1, learn, floors, self.best_cost)
        return True

    def _push(
        self,
        levels: Levels,
        step: int,
        learn: Callable[[Levels], Trial],
        bounds: Floats,
        limit: float,
    ) -> None:
        """Try choices further in direction `step`, for as long as their bound reaches `limit`.

        A choice that is further out rules out more of the others.
        """
        for column, height in enumerate(self.heights):
            while 0 <= levels[column] + step < height:
                further = (*levels[:column], levels[column] + step, *levels[column + 1 :])
                if bounds[further] < limit:
                    learn(further)
                if bounds[further] < limit:
                    break
                levels = further
