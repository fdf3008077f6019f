"""Differentially private answers about a table, one at a time or as one release."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from trajanon.core import parameters as p
from trajanon.core.errors import InputError, respelled, warn
from trajanon.io.tables.table import open_table
from trajanon.noise.answers import PARAMETERS, Question, prepare
from trajanon.noise.ledger import charge, exact, read_ledger
from trajanon.noise.result import NoisyResult, about
from trajanon.noise.rows import Rows, Unit, refuse_repeats


@p.checked(*p.QUERYING)
def count(
    table: Any, *, epsilon: float, ledger: Any, user_column: str | None = None,
    max_per_person: int | None = None, per_row: bool = p.PER_ROW.default, where: Any = None,
) -> NoisyResult:  # fmt: skip
    """Count the rows, with noise. It spends epsilon.

    Parameters
    ----------
    table : path, DataFrame, Table or Input
        A table with a header.

    Returns
    -------
    NoisyResult
        Its `table` has each answer and its 95% margin.

    Examples
    --------
    >>> ledger = ta.noise.create_ledger("budget.json", epsilon=2)
    >>> table = pd.DataFrame({"age": range(100)})
    >>> result = ta.noise.count(
    ...     table, epsilon=1, ledger=ledger, per_row=True
    ... )
    >>> result.remaining
    1.0
    """
    unit = Unit(user_column, max_per_person, per_row)
    return _answer("count", table, [Question("count", where)], epsilon, ledger, unit)


@p.checked(p.COLUMN, p.CATEGORIES, p.BINS, *p.QUERYING)
def histogram(
    table: Any, *, column: str, categories: Any = None, bins: Any = None, epsilon: float,
    ledger: Any, user_column: str | None = None, max_per_person: int | None = None,
    per_row: bool = p.PER_ROW.default, where: Any = None,
) -> NoisyResult:  # fmt: skip
    """Count the rows in each stated category or bin, with noise. It spends epsilon.

    Other rows are not counted.

    Parameters
    ----------
    table : path, DataFrame, Table or Input
        A table with a header.

    Returns
    -------
    NoisyResult
        Its `table` has each answer and its 95% margin.

    Examples
    --------
    >>> ledger = ta.noise.create_ledger("budget.json", epsilon=2)
    >>> table = pd.DataFrame({"age": range(100)})
    >>> result = ta.noise.histogram(
    ...     table, column="age", bins=[0, 65, 120], epsilon=1, ledger=ledger, per_row=True
    ... )
    >>> result.table["group"].tolist()
    ['[0, 65)', '[65, 120)']
    """
    asked = Question("histogram", where, column, categories=categories, bins=bins)
    unit = Unit(user_column, max_per_person, per_row)
    return _answer("histogram", table, [asked], epsilon, ledger, unit)


@p.checked(p.COLUMN, p.BOUNDS, *p.QUERYING)
def sum(
    table: Any, *, column: str, bounds: Any, epsilon: float, ledger: Any,
    user_column: str | None = None, max_per_person: int | None = None,
    per_row: bool = p.PER_ROW.default, where: Any = None,
) -> NoisyResult:  # fmt: skip
    """Add up a column's values, each held within `bounds`, with noise. It spends epsilon.

    Parameters
    ----------
    table : path, DataFrame, Table or Input
        A table with a header.

    Returns
    -------
    NoisyResult
        Its `table` has each answer and its 95% margin.

    Examples
    --------
    >>> ledger = ta.noise.create_ledger("budget.json", epsilon=2)
    >>> table = pd.DataFrame({"age": range(100)})
    >>> result = ta.noise.sum(
    ...     table, column="age", bounds=(0, 120), epsilon=1, ledger=ledger, per_row=True
    ... )
    >>> result.remaining
    1.0
    """
    unit = Unit(user_column, max_per_person, per_row)
    return _answer("sum", table, [Question("sum", where, column, bounds)], epsilon, ledger, unit)


@p.checked(p.COLUMN, p.BOUNDS, *p.QUERYING)
def mean(
    table: Any, *, column: str, bounds: Any, epsilon: float, ledger: Any,
    user_column: str | None = None, max_per_person: int | None = None,
    per_row: bool = p.PER_ROW.default, where: Any = None,
) -> NoisyResult:  # fmt: skip
    """Divide a noisy sum by a noisy count. Each spends half of epsilon.

    Parameters
    ----------
    table : path, DataFrame, Table or Input
        A table with a header.

    Returns
    -------
    NoisyResult
        Its `table` has each answer and its 95% margin.

    Examples
    --------
    >>> ledger = ta.noise.create_ledger("budget.json", epsilon=2)
    >>> table = pd.DataFrame({"age": range(100)})
    >>> result = ta.noise.mean(
    ...     table, column="age", bounds=(0, 120), epsilon=1, ledger=ledger, per_row=True
    ... )
    >>> result.remaining
    1.0
    """
    unit = Unit(user_column, max_per_person, per_row)
    return _answer("mean", table, [Question("mean", where, column, bounds)], epsilon, ledger, unit)


@p.checked(*p.RELEASING)
def release(
    table: Any, *, plan: Any, epsilon: float, ledger: Any, user_column: str | None = None,
    max_per_person: int | None = None, per_row: bool = p.PER_ROW.default,
) -> NoisyResult:  # fmt: skip
    """Answer all the queries of a `plan` for one charge. They share epsilon equally.

    Parameters
    ----------
    table : path, DataFrame, Table or Input
        A table with a header.

    Returns
    -------
    NoisyResult
        Its `table` has each answer and its 95% margin.

    Examples
    --------
    >>> ledger = ta.noise.create_ledger("budget.json", epsilon=2)
    >>> table = pd.DataFrame({"age": range(100)})
    >>> result = ta.noise.release(
    ...     table, plan=[{"query": "count"}], epsilon=1, ledger=ledger, per_row=True
    ... )
    >>> result.remaining
    1.0
    """
    unit = Unit(user_column, max_per_person, per_row)
    return _answer("table", table, _read_plan(plan), epsilon, ledger, unit)


def _answer(
    kind: str, source: Any, plan: list[Question], epsilon: float, ledger: Any, unit: Unit
) -> NoisyResult:
    read_ledger(ledger).require(epsilon)
    named = [asked.column for asked in plan if asked.column]
    rows = Rows(open_table(source, named, unit.user_column, independent=True), unit)
    queries = [prepare(rows, asked) for asked in plan]
    remedy = "If that names people, give it as `user_column`, with `max_per_person`."
    refuse_repeats(rows.table, unit.user_column, rows.people, remedy)
    noises = [query.noises(exact(epsilon) / len(plan)) for query in queries]

    ledger, lines = charge(ledger, epsilon, kind, unit.name), []
    for asked, query, own in zip(plan, queries, noises, strict=True):
        noisy = [noise.add_to(part.exact) for noise, part in zip(own, query.parts, strict=True)]
        start = (asked.query, asked.column, ",".join(asked.where or ()))
        lines += [(*start, *answer) for answer in query.answer(noisy, own)]
    table = pd.DataFrame(lines, columns=["query", "column", "where", "group", "value", "margin"])
    public = {**about(kind, epsilon, unit.name, rows.most), "queries": [q.to_dict() for q in plan]}
    private = {"queries": [query.private for query in queries]}
    if not all(query.private["before_cut"] for query in queries):
        warn("A query counted no row, so its answer is only noise. Check the values' spelling.")
    return NoisyResult(
        table, json.loads(json.dumps(public, default=str)), private, ledger.remaining
    )


def _read_plan(plan: Any) -> list[Question]:
    if isinstance(plan, str | os.PathLike):
        try:
            plan = json.loads(Path(plan).read_bytes())
        except (OSError, ValueError, RecursionError):
            raise InputError(
                "`plan` cannot be read as JSON. Check its path and its commas."
            ) from None
    if not (isinstance(plan, list | tuple) and plan and all(isinstance(a, Mapping) for a in plan)):
        raise InputError('`plan` must be a list such as [{"query": "count"}].')
    checked = []
    for number, asked in enumerate(plan, 1):
        declared = PARAMETERS.get(str(asked.get("query")), ())
        known = ["query", *(parameter.name for parameter in declared)]
        if not declared or set(asked) - set(known):
            allowed = (
                f"only {', '.join(known)}" if declared else f"a query of {', '.join(PARAMETERS)}"
            )
            raise InputError(f"Entry {number} of `plan` must have {allowed}.")
        try:
            values = {each.name: each.check(asked.get(each.name)) for each in declared}
        except InputError as error:
            raise InputError(
                f"In entry {number} of `plan`, {respelled(str(error), lambda key, _: key)}"
            ) from None
        checked.append(Question(asked["query"], **values))
    return checked
