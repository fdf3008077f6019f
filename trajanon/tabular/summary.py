"""The figures of an anonymized table. They are exact, and so not for publication."""

from typing import Any

import numpy as np

from trajanon.core import parameters as p
from trajanon.core.kernels import Ints
from trajanon.core.ragged import ordered_keys
from trajanon.io.tables.no_answers import stated_codes
from trajanon.io.tables.table import Table
from trajanon.tabular.items import number_keys
from trajanon.tabular.recoding import Problem, Recoding, discernibility
from trajanon.tabular.settings import Criteria, Roles, Search
from trajanon.verification.tables import TableCheck

_SIZE_STEPS = (1, 2, 3, 5, 10, 20, 50, 100, 1_000)


def summarize(
    table: Table,
    roles: Roles,
    problem: Problem,
    recoding: Recoding,
    found: TableCheck,
    criteria: Criteria,
    search: Search,
    counts_people: bool,
) -> dict[str, Any]:
    classes, losses = found.by_class, problem.losses(recoding)
    rows, crowds = classes["rows"].to_numpy(), classes["k"].to_numpy()
    before = _classes_before(table, roles, problem)
    steps = sorted({*_SIZE_STEPS, criteria.k or 1})
    asked = {
        "method": search.method,
        "metric": search.metric,
        "max_suppressed": search.max_suppressed,
    }
    asked |= {each.name: getattr(criteria, each.name) for each in p.SENSITIVE_MODELS}
    is_alike = criteria.l_diversity == 1 and criteria.l_kind == "distinct"
    lost = table.rows[~recoding.is_kept[problem.items.of_row]]
    return {
        "parameters": {"k": criteria.k, **asked, "missing": stated_codes(criteria.missing)},
        "unit": "person" if counts_people else "row",
        "rows_read": len(table),
        "rows_published": found.rows,
        "suppressed": len(table) - found.rows,
        "rows_left_out": (lost + 1).tolist(),
        "classes": found.classes,
        **{name: found.to_dict()[name] for name in "klt"},
        "loss": float(losses.mean()),
        "discernibility": discernibility(rows, len(table)),
        "proven_optimal": recoding.is_proven and not search.is_local,
        "rows_with_one_sensitive_value": int(rows[classes["l"] == 1].sum()) if is_alike else 0,
        "quasi": [
            {"column": name, "loss": float(loss), **_describe(problem, recoding, at)}
            for at, (name, loss) in enumerate(zip(roles.quasi, losses, strict=True))
        ],
        "sensitive": roles.sensitive,
        "keep": roles.keep,
        "left_out": roles.left_out,
        "risk_before": _risk(*before),
        "risk_after": _risk(rows, crowds),
        "class_sizes": [
            {"from": low, "before": int(old), "after": int(new)}
            for low, old, new in zip(
                steps,
                _rows_by_size(*before, steps),
                _rows_by_size(rows, crowds, steps),
                strict=True,
            )
        ],
    }


def _describe(problem: Problem, recoding: Recoding, column: int) -> dict[str, Any]:
    tree, nodes = problem.items.trees[column], recoding.nodes[column, recoding.is_kept]
    weight = problem.items.weight[recoding.is_kept]
    return {
        "hierarchy": tree.kind,
        "rows_by_level": np.bincount(tree.level_of(nodes), weight, tree.height)
        .astype(int)
        .tolist(),
        "example": tree.labels[int(np.bincount(nodes, weight).argmax())].as_py(),
    }


def _classes_before(table: Table, roles: Roles, problem: Problem) -> tuple[Ints, Ints]:
    """The rows and the people of each class, with points as exact as they were given."""
    items, person = problem.items, problem.models.person
    keys = [number_keys(ordered_keys(list(items.values)))[0][items.of_row]]
    for axis in table.points[:2] if roles.point else ():
        keys.append(np.unique(axis, return_inverse=True)[1])
    own_class = number_keys(ordered_keys(keys))[0]
    rows = np.bincount(own_class)
    if person is None:
        return rows, rows
    first = number_keys(ordered_keys([own_class, person[items.of_row]]))[1]
    return rows, np.bincount(own_class[first])


def _risk(rows: Ints, crowds: Ints) -> dict[str, float]:
    return {
        "highest": float(1 / crowds.min()),
        "mean": float(np.average(1 / crowds, weights=rows)),
        "singled_out": float(rows[crowds == 1].sum() / rows.sum()),
    }


def _rows_by_size(rows: Ints, crowds: Ints, steps: list[int]) -> Ints:
    return np.bincount(np.searchsorted(steps, crowds, "right") - 1, rows, len(steps))
