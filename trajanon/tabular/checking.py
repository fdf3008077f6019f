"""Handing a table to the independent check."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from trajanon.core import parameters as p
from trajanon.core.errors import InputError, warn
from trajanon.core.progress import stage
from trajanon.io.detection import names
from trajanon.io.tables import no_answers
from trajanon.io.tables.giveaways import is_position
from trajanon.io.tables.hierarchy_files import labels_of, required_hierarchy
from trajanon.io.tables.people import NamedColumns, people_of
from trajanon.io.tables.table import Table, open_table
from trajanon.io.tables.values import ranks_of
from trajanon.tabular.settings import Criteria
from trajanon.verification.tables import (
    NoAnswers,
    Required,
    Sensitive,
    TableCheck,
    Whole,
    check_table,
    starred_rows,
)

_WithIds = tuple[Table, pd.Series | None]


@p.checked(*p.TABLE_CHECKING)
def check(
    table: Any,
    *,
    k: int | None = None,
    quasi: Any,
    sensitive: Any = None,
    identifiers: Any = None,
    user_column: str | None = None,
    shared_columns: Any = None,
    l_diversity: int | None = None,
    l_kind: str = p.L_KIND.default,
    recursive_c: float = p.RECURSIVE_C.default,
    t_closeness: float | None = None,
    t_distance: str = p.T_DISTANCE.default,
    missing: Any = None,
    hierarchies: Any = None,
    original: Any = None,
) -> TableCheck:
    """Measure k, l and t of any table, and find the classes that miss the given limits.

    If any limit is given, a `sensitive` column needs an l of 2, unless `l_diversity` says
    otherwise.

    Parameters
    ----------
    table : path, DataFrame, Table or Input
        A table with a header.

    Returns
    -------
    TableCheck
        The measures, and the classes at fault.

    Examples
    --------
    >>> table = pd.DataFrame({"age": [31, 32, 56, 58], "illness": ["flu", "gout"] * 2})
    >>> ta.tabular.check(table, k=2, quasi=["age"]).passed
    False
    """
    criteria = Criteria(
        k, l_diversity, l_kind, recursive_c, t_closeness, t_distance, missing, hierarchies
    ).for_sensitive(sensitive)
    table = open_table(table, quasi, sensitive, identifiers, user_column)
    people_of(table, NamedColumns(quasi, sensitive, identifiers, user_column, shared_columns))
    ids = ids_in(table, user_column)
    whole = table, ids
    if original is not None:
        original = open_table(original, quasi, sensitive)
        has_ids = names.matching(original.columns, [names.plain(user_column or "")])
        whole = original, ids_in(original, user_column if has_ids else None)
    found = examine(table, table.find(quasi, "`quasi`"), ids, [whole], sensitive, criteria)
    if found.suppressed_rows:
        warn(
            f"{found.suppressed_rows:,} rows have only stars for quasi-identifiers. They count as "
            "suppressed, and as no class."
        )
    return found


def ids_in(table: Table, user_column: str | None) -> pd.Series | None:
    """As they are spelled. The check finds the twins by itself."""
    if user_column is None:
        return None
    ids = table.ids(user_column)
    return pd.Series(pd.Categorical.from_codes(ids.codes, ids.names.to_pandas(), validate=False))


def examine(
    table: Table,
    quasi: list[str],
    ids: pd.Series | None,
    wholes: list[_WithIds],
    sensitive_names: Sequence[str] | None,
    criteria: Criteria,
) -> TableCheck:
    """t is the largest against any of `wholes`."""
    secrets = table.find(sensitive_names, "`sensitive`")
    if both := set(secrets) & set(quasi):
        raise InputError(f'"{both.pop()}" is in both `quasi` and `sensitive`. Give it one role.')
    with stage("Checking"):
        sensitive = [_sensitive(table, name, quasi, wholes, criteria) for name in secrets]
        hidden = [name for name in quasi if is_position(table, name)]
        asked = Required(
            criteria.k,
            criteria.l_diversity,
            criteria.l_kind,
            criteria.recursive_c,
            criteria.t_closeness,
        )
        return check_table(as_frame(table, quasi), ids, sensitive, asked, hidden)


def as_frame(table: Table, columns: list[str]) -> pd.DataFrame:
    encoded = zip(columns, map(table.encoded, columns), strict=True)
    return pd.DataFrame(
        {
            name: pd.Categorical.from_codes(codes, values.to_pandas(), validate=False)
            for name, (codes, values) in encoded
        }
    )


def _sensitive(
    table: Table, name: str, quasi: list[str], wholes: list[_WithIds], criteria: Criteria
) -> Sensitive:
    tables = (table, *(whole for whole, _ in wholes))
    columns = [(each, each.find([name], "`sensitive`")[0]) for each in tables]
    references = []
    for (whole, ids), (_, own_name) in zip(wholes, columns[1:], strict=True):
        values = as_frame(whole, [own_name])[own_name]
        known = [column for column in quasi if column in whole.columns]
        if known == quasi:
            values = values[~starred_rows(as_frame(whole, known))]
        references.append(Whole(values, ids))
    numbers: dict[str, float] | None = None
    ancestors: list[dict[str, str]] | None = None
    if criteria.t_distance == "ordered":
        numbers = {}
        for each, own_name in columns:
            column = each.encoded(own_name)
            ranks = ranks_of(each, own_name, column, criteria.missing, criteria.hierarchies)
            numbers |= zip(column.values.to_pylist(), ranks.tolist(), strict=True)
    elif criteria.t_distance == "hierarchical":
        levels = required_hierarchy(criteria.hierarchies, name)
        for each, own_name in columns:
            texts = each.encoded(own_name).values
            labels_of(texts.filter(~no_answers.lacks_answer(texts, criteria.missing)), levels, name)
        leaves = levels[0].to_pylist()
        ancestors = [dict(zip(leaves, up.to_pylist(), strict=True)) for up in levels[1:]]
    codes = NoAnswers(
        no_answers.stated_codes(criteria.missing), no_answers.PHRASES, no_answers.SHORT_FORMS
    )
    return Sensitive(as_frame(table, [name])[name], references, codes, numbers, ancestors)
