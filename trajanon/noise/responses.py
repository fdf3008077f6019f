"""Randomized response: each answer may be false, and the shares can still be estimated."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from trajanon.core import parameters as p
from trajanon.core.errors import InputError
from trajanon.core.kernels import Ints
from trajanon.core.progress import report
from trajanon.io.tables.giveaways import (
    columns_to_keep,
)
from trajanon.io.tables.table import Table, open_table
from trajanon.masking.moves import uniform_source
from trajanon.noise.laplace import opendp
from trajanon.noise.ledger import charge, exact
from trajanon.noise.rows import Rows, Unit, as_labels, refuse_repeats
from trajanon.output.table_files import to_series

_Z = 1.959964


def chances(epsilon: float, categories: int) -> tuple[float, float]:
    """Of giving the true answer, and of giving any one other."""
    other = 1 / (math.exp(epsilon) + categories - 1)
    return math.exp(epsilon) * other, other


@p.checked(*p.RESPONDING)
def randomized_response(
    table: Any,
    *,
    column: str,
    categories: Any,
    epsilon: float,
    keep: Any = None,
    ledger: Any = None,
) -> pd.DataFrame:
    """Replace each answer with a false one, by chance.

    Parameters
    ----------
    table : path, DataFrame, Table or Input
        A table with a header.

    Returns
    -------
    DataFrame
        The randomized column and the `keep` columns, in shuffled rows.

    Examples
    --------
    >>> table = pd.DataFrame({"smokes": ["yes", "no", "no", "no"] * 25})
    >>> answers = ta.noise.randomized_response(
    ...     table, column="smokes", categories=["yes", "no"], epsilon=1
    ... )
    >>> len(answers)
    100
    """
    table = open_table(table, column, keep)
    labels, answers = _answers(table, column, categories)
    name, kept = columns_to_publish(table, column, keep)
    dp, truth = opendp(), chances(epsilon, len(labels))[0]
    choices = list(range(len(labels)))
    while (respond := dp.m.make_randomized_response(choices, truth)).map(1) > exact(epsilon):
        truth = math.nextafter(truth, 0)
    if ledger is not None:
        charge(ledger, epsilon, "randomized response", "answer")
    given = []
    for row, answer in enumerate(answers.tolist()):
        if row % 2_000 == 0:
            report("Randomizing", row / len(answers))
        given.append(labels[respond(answer)])
    return shuffled(table, name, given, kept)


@p.checked(*p.ANSWERS)
def estimate_shares(table: Any, *, column: str, categories: Any, epsilon: float) -> pd.DataFrame:
    """Estimate the true shares from randomized answers.

    Parameters
    ----------
    table : path, DataFrame, Table or Input
        A table with a header.

    Returns
    -------
    DataFrame
        Each `category` with its unbiased `share` and its 95% interval. `p` says how well any test
        can tell two people's answers apart.

    Examples
    --------
    >>> table = pd.DataFrame({"smokes": ["yes", "no", "no", "no"] * 25})
    >>> shares = ta.noise.estimate_shares(
    ...     table, column="smokes", categories=["yes", "no"], epsilon=1
    ... )
    >>> round(float(shares["share"].sum()), 6)
    1.0
    """
    labels, answers = _answers(open_table(table, column), column, categories)
    truth, other = chances(epsilon, len(labels))
    count, seen = len(answers), np.bincount(answers, minlength=len(labels))
    # Wilson's interval for the share that was seen.
    middle = (seen + _Z**2 / 2) / (count + _Z**2)
    half = _Z * np.sqrt(seen * (count - seen) / count + _Z**2 / 4) / (count + _Z**2)
    share, low, high = (
        (value - other) / (truth - other) for value in (seen / count, middle - half, middle + half)
    )
    columns = {"answers": seen, "share": share, "low": low.clip(0, 1), "high": high.clip(0, 1)}
    return pd.DataFrame({"category": labels, **columns, "epsilon": epsilon, "p": truth - other})


def _answers(table: Table, column: str, categories: Any) -> tuple[list[str], Ints]:
    if len(labels := as_labels(categories)) < 2:
        raise InputError("`categories` needs two answers or more, such as yes,no.")
    answers = Rows(table, Unit()).category(column, labels)
    if (is_other := answers < 0).any():
        raise InputError(
            f"{is_other.sum():,} answers are not in `categories`; the first is "
            f"{table.locate(int(is_other.argmax()))}. Add them, or an empty one for none."
        )
    return labels, answers


def columns_to_publish(table: Table, column: str, keep: Any) -> tuple[str, list[str]]:
    (name,) = table.find([column], "`column`")
    if name in table.find(keep, "`keep`"):
        raise InputError("`keep` would publish `column` as it is. Leave it out there.")
    kept = columns_to_keep(table, keep)
    refuse_repeats(table, None, None, "If that names people, keep one row for each.")
    return name, kept


def shuffled(
    table: Table, name: str, values: Sequence[Any] | Ints, kept: list[str]
) -> pd.DataFrame:
    frame = pd.DataFrame({name: values, **{other: to_series(table.given(other)) for other in kept}})
    return frame.take(np.argsort(uniform_source(None)(len(frame)))).reset_index(drop=True)
