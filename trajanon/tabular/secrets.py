"""Sensitive columns as the models need them."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.errors import DataWarning
from trajanon.io.hierarchy_files import labels_of, required_hierarchy
from trajanon.io.table_values import ranks_of
from trajanon.io.tables import Table
from trajanon.io.values.numbers import NUMBER
from trajanon.io.values.text import is_no_answer
from trajanon.kernels import Flags, Ints
from trajanon.tabular.hierarchy import level_of_labels
from trajanon.tabular.models import Secret


def meanings_of(table: Table, name: str) -> Ints:
    """For diversity: each row's value whatever its spelling, and 0 where it is missing."""
    codes, values = table.encoded(name)
    is_known = ~is_no_answer(values)
    if spelled := [text for text in values.filter(~is_known).to_pylist() if text]:
        shown = ", ".join(f'"{text}"' for text in spelled[:5])
        message = f'In "{name}", these count as missing, and add no diversity: {shown}.'
        warnings.warn(message, DataWarning, stacklevel=2)
    is_number = pc.match_substring_regex(values, NUMBER)
    numbers = pc.add(pc.if_else(is_number, values, None).cast(pa.float64()), 0.0).cast(pa.string())
    folded = pa.array([text.casefold() for text in pc.coalesce(numbers, values).to_pylist()])
    meanings: Ints = _numbered(level_of_labels(folded).codes, is_known)[codes]
    return meanings


def secret_of(table: Table, name: str, options: Mapping[str, Any]) -> Secret:
    """For closeness, with a value for each row."""
    column, distance = table.encoded(name), options["t_distance"]
    # A reader sees each spelling of a missing value, so each is a value where that is possible.
    is_known = ~is_no_answer(column.values) | (distance == "equal")
    order: Ints = np.arange(len(is_known))
    if distance == "ordered":
        order = ranks_of(table, name, column, options["hierarchies"])
    code = _numbered(order, is_known)
    levels = [np.arange(code.max() + 1)]
    if distance == "hierarchical":
        known = column.values.filter(is_known)
        coarser = labels_of(known, required_hierarchy(options["hierarchies"], name), name)[1:]
        levels += [np.append(0, level_of_labels(labels).codes + 1) for labels in coarser]
    value = code[column.codes]
    counts = np.bincount(value, minlength=len(levels[0])).astype(float)
    return Secret(value, counts, levels, distance == "ordered").within(counts)


def _numbered(order: Ints, is_known: Flags) -> Ints:
    code = np.zeros(len(is_known), np.int64)
    code[is_known] = 1 + np.unique(order[is_known], return_inverse=True)[1]
    return code
