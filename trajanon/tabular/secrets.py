"""Encoding sensitive columns for l-diversity and t-closeness."""

from typing import Any

import numpy as np

from trajanon.core.errors import warn
from trajanon.core.kernels import Flags, Ints
from trajanon.io.tables.hierarchy_files import labels_of, required_hierarchy
from trajanon.io.tables.no_answers import lacks_answer, meanings
from trajanon.io.tables.table import Table
from trajanon.io.tables.values import ranks_of
from trajanon.tabular.hierarchy import level_of_labels
from trajanon.tabular.models import SensitiveColumn
from trajanon.tabular.settings import Criteria


def meanings_of(table: Table, name: str, missing: Any) -> Ints:
    """For l-diversity: a code for each row's value that ignores spelling, with 0 for missing."""
    codes, values = table.encoded(name)
    is_known = ~lacks_answer(values, missing)
    if spelled := [text for text in values.filter(~is_known).to_pylist() if text]:
        shown = ", ".join(f'"{text}"' for text in spelled[:5])
        warn(f'In "{name}", these count as missing, and add no diversity: {shown}.')
    of_row: Ints = _numbered(level_of_labels(meanings(values)).codes, is_known)[codes]
    return of_row


def secret_of(table: Table, name: str, person: Ints | None, criteria: Criteria) -> SensitiveColumn:
    """The sensitive column `name` as t-closeness needs it, with a value code for each row."""
    column, distance = table.encoded(name), criteria.t_distance
    # Readers see each spelling of "missing", so with the equal distance each is its own value.
    is_known = ~lacks_answer(column.values, criteria.missing) | (distance == "equal")
    order: Ints = np.arange(len(is_known))
    if distance == "ordered":
        order = ranks_of(table, name, column, criteria.missing, criteria.hierarchies)
    code = _numbered(order, is_known)
    levels = [np.arange(code.max() + 1)]
    if distance == "hierarchical":
        known = column.values.filter(is_known)
        coarser = labels_of(known, required_hierarchy(criteria.hierarchies, name), name)[1:]
        levels += [np.append(0, level_of_labels(labels).codes + 1) for labels in coarser]
    value = code[column.codes]
    share = None if person is None else 1 / np.bincount(person)[person]
    counts = np.bincount(value, share, len(levels[0])).astype(float)
    return SensitiveColumn(value, counts, levels, distance == "ordered").within(counts)


def _numbered(order: Ints, is_known: Flags) -> Ints:
    code = np.zeros(len(is_known), np.int64)
    code[is_known] = 1 + np.unique(order[is_known], return_inverse=True)[1]
    return code
