"""Warning about suppressed rows, and about the few rows that cost all the others their detail."""

import math
from collections.abc import Sequence

import numpy as np

from trajanon.core.errors import warn
from trajanon.core.kernels import Flags, Ints
from trajanon.core.ragged import ordered_keys
from trajanon.io.tables.table import Table
from trajanon.tabular.items import number_keys
from trajanon.tabular.recoding import Problem, Recoding

_MOST_NAMED = 10
# Finding a row's line number means reading the file up to that row, so this limits the work.
_MOST_ROWS_READ_AGAIN = 1_000_000
_SHARE_THAT_IS_FEW = 0.05
_LOSS_WORTH_A_WORD = 0.1


def point_out(table: Table, quasi: Sequence[str], problem: Problem, recoding: Recoding) -> None:
    of_row = problem.items.of_row
    if len(lost := np.flatnonzero(~recoding.is_kept[of_row])):
        is_odd = _is_odd(problem)[of_row[lost]]
        warn(
            f"{_rows(len(lost))} left out, so that the others keep more detail: "
            f"{name_lines(table, lost[np.argsort(~is_odd, kind='stable')])}."
        )
    for column, name in enumerate(quasi):
        if len(rows := np.flatnonzero(_holds_back(problem, recoding, column)[of_row])):
            share = math.ceil(100 * (len(rows) + len(lost)) / len(table)) / 100
            warn(
                f'{_rows(len(rows))} too rare for a finer label, and so "{name}" loses detail in '
                f"the others too: {name_lines(table, rows)}. Mend the table, or give "
                f"`max_suppressed={share:g}`."
            )


def name_lines(table: Table, rows: Ints) -> str:
    """The locations in the input of the first few of `rows`, as text for a message."""
    affordable = np.searchsorted(np.cumsum(rows[:_MOST_NAMED]), _MOST_ROWS_READ_AGAIN)
    named = np.sort(rows[: max(int(affordable), 1)]).tolist()
    places = [table.locate(row) for row in named]
    places[1:] = [place.removeprefix(f"{table.name}, ") for place in places[1:]]
    more = len(rows) - len(named)
    return "; ".join(places) + f"; and {more:,} more" * bool(more)


def _is_odd(problem: Problem) -> Flags:
    """Flag the items with a value that is too rare for any label but the coarsest."""
    items, is_odd = problem.items, np.zeros(len(problem.items.weight), np.bool_)
    for tree, values in zip(items.trees, items.values, strict=True):
        nodes = tree.nodes[max(tree.height - 2, 0), values]
        is_odd |= np.bincount(nodes, items.weight)[nodes] < problem.models.k
    return is_odd


def _holds_back(problem: Problem, recoding: Recoding, column: int) -> Flags:
    """Flag the published items that stop the column's coarsest labels from being finer.

    Nothing is flagged unless they are few, and suppressing them would gain much detail.
    """
    items, tree = problem.items, problem.items.trees[column]
    kept = items.all().where(np.flatnonzero(recoding.is_kept))
    nodes, is_blocking = recoding.nodes[:, kept.item], np.zeros(len(items.weight), np.bool_)
    published = nodes[column].copy()
    levels = tree.level_of(published)
    coarsest = np.flatnonzero(levels == levels.max())
    worth = _LOSS_WORTH_A_WORD * problem.rows
    if kept.weight[coarsest] @ tree.loss[published[coarsest]] < worth:
        return is_blocking
    nodes[column, coarsest] = tree.nodes[
        levels.max() - 1, items.values[column, kept.item[coarsest]]
    ]
    group, first = number_keys(ordered_keys(list(nodes)))
    is_rare = problem.models.judge(kept._replace(group=group, size=len(first))).too_small[group]
    won = (tree.loss[published] - tree.loss[nodes[column]]) * kept.weight
    few = max(_SHARE_THAT_IS_FEW * problem.rows, min(problem.models.k - 1, problem.rows / 5))
    spare = problem.most_suppressed - (problem.rows - kept.weight.sum())
    if spare < kept.weight[is_rare].sum() <= few and won[~is_rare].sum() >= worth:
        is_blocking[kept.item[is_rare]] = True
    return is_blocking


def _rows(count: int) -> str:
    return "1 row is" if count == 1 else f"{count:,} rows are"
