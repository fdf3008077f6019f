"""Sensitive columns as the models need them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from trajanon.io.hierarchy_files import labels_of, required_hierarchy
from trajanon.io.table_values import ranks_of
from trajanon.io.tables import Table
from trajanon.io.values.text import is_unknown
from trajanon.kernels import Ints
from trajanon.tabular.hierarchy import level_of_labels
from trajanon.tabular.models import Secret


def secret_of(table: Table, name: str, options: Mapping[str, Any]) -> Secret:
    """With a value for each row."""
    column = table.encoded(name)
    is_known = ~is_unknown(column.values)
    distance = None if options["t_closeness"] is None else options["t_distance"]
    order: Ints = np.arange(len(is_known))
    if distance == "ordered":
        order = ranks_of(table, name, column, options["hierarchies"])
    code = np.zeros(len(is_known), np.int64)
    code[is_known] = 1 + np.unique(order[is_known], return_inverse=True)[1]
    value = code[column.codes]
    levels = [np.arange(code.max() + 1)]
    if distance == "hierarchical":
        known: pa.Array = column.values.filter(is_known)
        coarser = labels_of(known, required_hierarchy(options["hierarchies"], name), name)[1:]
        levels += [np.append(0, level_of_labels(labels).codes + 1) for labels in coarser]
    counts = np.bincount(value, minlength=len(levels[0])).astype(float)
    return Secret(value, counts, levels, distance == "ordered").within(counts)
