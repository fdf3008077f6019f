"""Assembling the rows to publish. Their order depends only on their published values."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.earth import WGS84
from trajanon.core.kernels import Ints
from trajanon.core.ragged import number_distinct, ordered_keys
from trajanon.io.sheet import distinct_names
from trajanon.io.tables.table import Table, as_it_reads
from trajanon.io.values.text import is_text, to_given_text
from trajanon.output.table_files import to_series
from trajanon.tabular.items import Items
from trajanon.tabular.recoding import Recoding
from trajanon.tabular.settings import Roles


def area_column(table: Table) -> str:
    return distinct_names([*table.columns, "area"], table.name)[-1]


def assemble(
    table: Table, roles: Roles, items: Items, recoding: Recoding
) -> tuple[pd.DataFrame, Ints]:
    """The published frame, and the row of `table` that each of its rows comes from."""
    rows = np.flatnonzero(recoding.is_kept[items.of_row])
    as_given = [*roles.sensitive, *roles.keep]
    keys = []
    for tree, nodes in zip(items.trees, recoding.nodes, strict=True):
        which, used = number_distinct(nodes)
        ranks = pc.rank(tree.labels.take(used), tiebreaker="dense").to_numpy().astype(np.int64)
        keys.append(ranks[which][items.of_row[rows]])
    keys += [table.encoded(name).codes[rows] for name in as_given]
    rows = rows[np.argsort(ordered_keys(keys), kind="stable")]

    columns, shapes, item_of_row = {}, None, items.of_row[rows]
    for name in as_given:
        values = table.given(name).take(rows)
        columns[name] = to_series(_tidy(values) if is_text(values) else values)
    for name, tree, of_item in zip(roles.quasi, items.trees, recoding.nodes, strict=True):
        nodes = of_item[item_of_row]
        labels = pc.if_else(pc.equal(tree.labels, ""), None, tree.labels)
        columns[name] = labels.take(nodes).to_pandas()
        if tree.outlines is not None:
            which, used = number_distinct(nodes)
            shapes = tree.outlines(used)[which]
    in_order = [name for name in table.columns if name in columns and name != roles.point]
    frame = pd.DataFrame({name: columns[name] for name in in_order})
    if roles.point is not None:
        frame[area_column(table)] = columns[roles.point]
    if frame.isna().all(axis=1).any():
        # CSV readers skip a completely empty row, which would make its class smaller.
        labelled = [area_column(table) if name == roles.point else name for name in roles.quasi]
        frame[labelled] = frame[labelled].fillna("?")
    if roles.point is not None:
        frame = gpd.GeoDataFrame(frame, geometry=shapes, crs=WGS84)
    return frame, rows


def _tidy(text: pa.ChunkedArray) -> pa.Array:
    """The text in its normalized form, with null for empty values.

    Values that sort as equal must look the same, or their order would reveal that of the input.
    """
    tidy = as_it_reads(to_given_text(text).combine_chunks())
    return pc.if_else(pc.equal(tidy, ""), None, tidy)
