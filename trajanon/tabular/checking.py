"""Handing a table to the independent check."""

import warnings
from collections.abc import Mapping
from typing import Any

import pandas as pd

from trajanon import parameters as p
from trajanon.errors import DataWarning, InputError
from trajanon.io.hierarchy_files import labels_of, required_hierarchy
from trajanon.io.places_in_tables import is_position
from trajanon.io.table_values import ranks_of
from trajanon.io.tables import Table, open_table
from trajanon.io.values.text import is_no_answer
from trajanon.progress import stage
from trajanon.tabular.roles import check_models
from trajanon.verification.tables import Sensitive, TableCheck, check_table, starred_rows


@p.checked(*p.TABLE_CHECKING)
def check(
    table: Any,
    *,
    k: int | None = None,
    quasi: Any,
    sensitive: Any = None,
    user_column: str | None = None,
    l_diversity: int | None = None,
    l_kind: str = "distinct",
    recursive_c: float = 3.0,
    t_closeness: float | None = None,
    t_distance: str = "equal",
    hierarchies: Any = None,
    original: Any = None,
) -> TableCheck:
    """Measure k, l and t of any table, and find the classes that miss those that are given."""
    options = p.values_of(p.TABLE_CHECKING, locals())
    check_models(options)
    table = open_table(table, None, quasi, sensitive, user_column)
    whole = table if original is None else open_table(original, None, quasi, sensitive)
    people = table.people(user_column)
    found = examine(table, table.find(quasi, "--quasi"), people and people.codes, [whole], options)
    if found.suppressed_rows:
        warnings.warn(
            f"{found.suppressed_rows:,} rows have only stars for quasi-identifiers. They count as "
            "suppressed, and as no class. Their other columns are unprotected, so remove them.",
            DataWarning,
            stacklevel=2,
        )
    return found


def examine(
    table: Table, quasi: list[str], people: Any, wholes: list[Table], options: Mapping[str, Any]
) -> TableCheck:
    """t is the largest against any of `wholes`."""
    names = table.find(options["sensitive"], "--sensitive")
    if both := set(names) & set(quasi):
        raise InputError(f'"{both.pop()}" is in both --quasi and --sensitive. Give it one role.')
    with stage("Checking"):
        sensitive = [_sensitive(table, name, quasi, wholes, options) for name in names]
        hidden = [name for name in quasi if is_position(table, name)]
        owners = None if people is None else pd.Series(people)
        return check_table(as_frame(table, quasi), owners, sensitive, options, hidden)


def as_frame(table: Table, columns: list[str]) -> pd.DataFrame:
    encoded = zip(columns, map(table.encoded, columns), strict=True)
    return pd.DataFrame(
        {
            name: pd.Categorical.from_codes(codes, values.to_pandas(), validate=False)
            for name, (codes, values) in encoded
        }
    )


def _sensitive(
    table: Table, name: str, quasi: list[str], wholes: list[Table], options: Mapping[str, Any]
) -> Sensitive:
    columns = [(each, each.find([name], "--sensitive")[0]) for each in (table, *wholes)]
    references = []
    for whole, own_name in columns[1:]:
        values = as_frame(whole, [own_name])[own_name]
        known = [column for column in quasi if column in whole.columns]
        references.append(
            values[~starred_rows(as_frame(whole, known))] if known == quasi else values
        )
    numbers: dict[str, float] | None = None
    ancestors: list[dict[str, str]] | None = None
    if options["t_distance"] == "ordered":
        numbers = {}
        for each, own_name in columns:
            column = each.encoded(own_name)
            ranks = ranks_of(each, own_name, column, options["hierarchies"])
            numbers |= zip(column.values.to_pylist(), ranks.tolist(), strict=True)
    elif options["t_distance"] == "hierarchical":
        levels = required_hierarchy(options["hierarchies"], name)
        for each, own_name in columns:
            texts = each.encoded(own_name).values
            labels_of(texts.filter(~is_no_answer(texts)), levels, name)
        leaves = levels[0].to_pylist()
        ancestors = [dict(zip(leaves, up.to_pylist(), strict=True)) for up in levels[1:]]
    return Sensitive(as_frame(table, [name])[name], references, numbers, ancestors)
