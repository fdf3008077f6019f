"""Each row's risk, against an attacker who knows some of its quasi-identifiers."""

import itertools
import math
from typing import Any

import numpy as np
import pandas as pd

from trajanon.core import parameters as p
from trajanon.core.errors import InputError, LongWorkWarning, warn
from trajanon.core.kernels import Ints
from trajanon.core.progress import Progress, report, reporting_to
from trajanon.io.tables.people import NamedColumns, people_of
from trajanon.io.tables.table import open_table
from trajanon.io.values.text import is_starred
from trajanon.tabular.items import number_keys

_LONG_WORK = 2e9


@p.checked(*p.TABLE_RISK)
def assess_risk(
    table: Any,
    *,
    quasi: Any,
    knowledge: int | None = None,
    identifiers: Any = None,
    user_column: str | None = None,
    shared_columns: Any = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Find each row's risk of re-identification.

    Parameters
    ----------
    table : path, DataFrame, Table or Input
        A table with a header.

    Returns
    -------
    DataFrame
        For each row: its `risk`, the fewest `known` columns that give it, and `risk_N` for N known
        columns. It is personal data.

    Examples
    --------
    >>> table = pd.DataFrame({"age": [31, 32, 56, 58], "illness": ["flu", "gout"] * 2})
    >>> ta.tabular.assess_risk(table, quasi=["illness"])["risk"].tolist()
    [0.5, 0.5, 0.5, 0.5]
    """
    named = NamedColumns(quasi, None, identifiers, user_column, shared_columns)
    with reporting_to(progress):
        table = open_table(table, quasi, identifiers, user_column)
        names, people = table.find(quasi, "`quasi`"), people_of(table, named)
        columns = [table.encoded(name) for name in names]
        rows = np.flatnonzero(~np.all([is_starred(c.values)[c.codes] for c in columns], axis=0))
        if not len(rows):
            raise InputError("Every row has only stars for quasi-identifiers. Check `quasi`.")
        if len(rows) < len(table):
            warn(f"{len(table) - len(rows):,} rows of stars count as suppressed.")
        codes = [column.codes[rows].astype(np.int64) for column in columns]
        person = None if people is None else people.codes[rows]
        most = min(knowledge or len(names), len(names))
        crowds, subsets, reason = _smallest_crowds(codes, person, most)
    labels = np.array([", ".join(names[at] for at in subset) for subset in subsets], object)
    return pd.DataFrame(
        {
            "row": rows + 1,
            **({} if people is None else {"user_id": people.take(rows).as_text().to_pandas()}),
            "risk": 1 / crowds[-1],
            "known": labels[reason],
            **{f"risk_{size}": 1 / crowd for size, crowd in enumerate(crowds, 1)},
        }
    )


def _smallest_crowds(
    codes: list[Ints], person: Ints | None, most: int
) -> tuple[list[Ints], list[tuple[int, ...]], Ints]:
    """By the number of known columns; and for each row, the first subset that is its worst."""
    count = len(codes[0])
    total = sum(math.comb(len(codes), size) for size in range(1, most + 1))
    if total * count > _LONG_WORK:
        warn(
            f"There are {total:,} sets of columns to try. A lower `knowledge` is faster.",
            LongWorkWarning,
        )

    def refine(group: Ints, column: Ints) -> tuple[Ints, Ints]:
        return number_keys(group * count + column)

    def crowd_of(group: Ints) -> Ints:
        return np.bincount(group if person is None else group[refine(group, person)[1]])[group]

    everything = np.zeros(count, np.int64)
    for column in codes:
        everything = refine(everything, column)[0]
    least = crowd_of(everything)
    smallest, reason = np.full(count, count + 1), np.zeros(count, np.int64)
    subsets: list[tuple[int, ...]] = []
    crowds, done = [], 0
    for size in range(1, most + 1):
        # Subsets come in order, so each shares its first columns' groups with the one before.
        path, before = [np.zeros(count, np.int64)], (-1,) * size
        for subset in itertools.combinations(range(len(codes)), size):
            if (smallest == least).all():
                break
            shared = next(at for at in range(size) if subset[at] != before[at])
            del path[shared + 1 :]
            for at in subset[shared:]:
                path.append(refine(path[-1], codes[at])[0])
            crowd, before, done = crowd_of(path[-1]), subset, done + 1
            if (is_worse := crowd < smallest).any():
                smallest = np.minimum(smallest, crowd)
                reason[is_worse] = len(subsets)
                subsets.append(subset)
            report("Attacking", done / total)
        crowds.append(smallest)
    return crowds, subsets, reason
