"""The linking attack: looking up the people of a register in a published table."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from trajanon.core import parameters as p
from trajanon.core.errors import InputError
from trajanon.core.ids import Ids
from trajanon.core.kernels import Ints
from trajanon.core.progress import Progress, report, reporting_to
from trajanon.core.ragged import ordered_keys
from trajanon.io.sheet import distinct_names
from trajanon.io.tables.no_answers import lacks_answer
from trajanon.io.tables.people import NamedColumns, people_of
from trajanon.io.tables.table import Table, open_table
from trajanon.io.values.text import is_starred, is_unknown
from trajanon.output.table_files import to_series
from trajanon.tabular.covering import covering_areas, covering_labels
from trajanon.tabular.items import number_keys

_AT_ONCE = 2_000


@p.checked(*p.LINKING)
def link(
    table: Any,
    register: Any,
    *,
    quasi: Any,
    other_quasi: Any = None,
    sensitive: Any = None,
    identifiers: Any = None,
    user_column: str | None = None,
    shared_columns: Any = None,
    hierarchies: Any = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Look up the people of a register in a published table.

    Parameters
    ----------
    table : path, DataFrame, Table or Input
        A table with a header.
    register : path, DataFrame, Table or Input
        The list of people that the attacker has, such as a list of voters.

    Returns
    -------
    DataFrame
        For each row of the register: its `matches` in the table, and what they give away.

    Examples
    --------
    >>> table = pd.DataFrame({"age": [31, 32, 56, 58], "illness": ["flu", "gout"] * 2})
    >>> voters = pd.DataFrame({"age": [32]})
    >>> ta.tabular.link(table, voters, quasi=["age"], sensitive=["illness"])["illness"].tolist()
    ['gout']
    """
    if other_quasi is not None and len(other_quasi) != len(quasi):
        raise InputError("`other_quasi` must name as many columns as `quasi`, in the same order.")
    with reporting_to(progress):
        table = open_table(table, quasi, sensitive, user_column)
        people = people_of(table, NamedColumns(quasi, sensitive, None, user_column, shared_columns))
        register = open_table(register, other_quasi or quasi, identifiers)
        labels, values, covers = [], [], []
        starred = np.ones(len(table), np.bool_)
        for wanted, other in zip(quasi, other_quasi or quasi, strict=True):
            (name,) = table.find([wanted], "`quasi`")
            published = table.encoded(name)
            if name == table.geometry_column:
                own, known, pairs = covering_areas(table, name, register)
                starred &= is_unknown(published.values)[own]
            else:
                (other,) = register.find([other], "`other_quasi`" if other_quasi else "`quasi`")
                column = register.encoded(other)
                pairs = covering_labels(published, register, other, column, hierarchies, name)
                own, known = published.codes, column.codes
                starred &= is_starred(published.values)[own]
            labels.append(own)
            values.append(known)
            covers.append(pairs)
        secrets = table.find(sensitive, "`sensitive`")
        profile, first = number_keys(ordered_keys(values))
        found = _findings(
            table, labels, starred, secrets, people, [v[first] for v in values], covers
        )
    matches = found["matches"].to_numpy()[profile]
    columns = [
        ("row", np.arange(1, len(register) + 1)),
        ("matches", matches),
        ("probability", np.where(matches > 0, 1 / np.maximum(matches, 1), 0)),
        ("lookalikes", np.bincount(profile)[profile] - 1),
        ("matched_row", found["row"].array.take(profile)),
        *((n, to_series(register.given(n))) for n in register.find(identifiers, "`identifiers`")),
        *((name, found[at].array.take(profile)) for at, name in enumerate(secrets)),
    ]
    names = distinct_names([name for name, _ in columns], "The result")
    return pd.DataFrame({name: values for name, (_, values) in zip(names, columns, strict=True)})


def _matches(
    labels: list[Ints], values: list[Ints], covers: list[pd.DataFrame]
) -> Iterator[pd.DataFrame]:
    """Pairs of a `profile` and a `branch`, which is a class, in order of first appearance."""
    branches, branch = [], np.zeros(len(labels[0]), np.int64)
    for label in labels:
        longer, first = number_keys(ordered_keys([branch, label]))
        branches.append(
            pd.DataFrame({"branch": branch[first], "label": label[first]}).reset_index()
        )
        branch = longer
    for start in range(0, len(values[0]), _AT_ONCE):
        report("Linking", start / len(values[0]))
        pairs = pd.DataFrame({"profile": np.arange(start, min(start + _AT_ONCE, len(values[0])))})
        pairs["branch"] = 0
        for value, cover, longer in zip(values, covers, branches, strict=True):
            pairs = pairs.assign(value=value[pairs["profile"]]).merge(cover).merge(longer)
            pairs = pairs[["profile", "index"]].rename(columns={"index": "branch"})
        yield pairs


def _findings(
    table: Table,
    labels: list[Ints],
    starred: Ints,
    secrets: list[str],
    people: Ids | None,
    values: list[Ints],
    covers: list[pd.DataFrame],
) -> pd.DataFrame:
    """By profile: `matches`, the `row` if there is one match, and each secret that is certain."""
    columns = [table.encoded(name) for name in secrets]
    rows = pd.DataFrame({at: column.codes for at, column in enumerate(columns)}, range(len(table)))
    rows = rows.assign(branch=number_keys(ordered_keys(labels))[0], row=rows.index + 1)
    owners = None if people is None else rows[["branch"]].assign(person=people.codes)[~starred]
    spans = {f"{end}{at}": (at, end) for at in range(len(secrets)) for end in ("min", "max")}
    classes = (
        rows[~starred].groupby("branch").agg(matches=("row", "size"), row=("row", "min"), **spans)
    )
    joined = {"matches": "sum", "row": "min", **{name: end for name, (_, end) in spans.items()}}
    parts = []
    for pairs in _matches(labels, values, covers):
        part = pairs.join(classes, on="branch", how="inner").groupby("profile").agg(joined)
        if owners is not None:
            part["matches"] = pairs.merge(owners).groupby("profile")["person"].nunique()
        parts.append(part)
    found = pd.concat(parts).reindex(range(len(values[0])))
    found["matches"] = found["matches"].fillna(0).astype(np.int64)
    found["row"] = found["row"].where(found["matches"] == 1).astype("Int64")
    for at, column in enumerate(columns):
        certain = found[f"min{at}"].where(found[f"min{at}"] == found[f"max{at}"]).astype("Int64")
        answers = pc.if_else(lacks_answer(column.values), None, column.values)
        found[at] = pc.take(answers, certain.array.__arrow_array__()).to_pandas()
    return found
