"""The tables on the map."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely
from geopandas import GeoDataFrame

from trajanon.areas.cell_map import CellMap, lines_through
from trajanon.areas.tree import AreaTree
from trajanon.core.frames import geodataframe
from trajanon.core.ragged import Ragged
from trajanon.products.table import Drawn, Table


def as_layer(
    product: Table,
    table: pa.Table,
    drawn: Drawn | None,
    cell_map: CellMap | None,
    tree: AreaTree | None,
) -> GeoDataFrame:
    """A point for a row with one place, a line for one with two, and nothing if one is outside."""
    frame = table.to_pandas().astype({figure.name: float for figure in product.figures})
    if drawn is not None:
        return geodataframe(frame.assign(name=drawn.names.to_pandas()), drawn.lines)
    if cell_map is None or tree is None or not product.places:
        return geodataframe(frame, None)
    found = [pc.index_in(table[column], tree.labels).to_numpy() for column in product.places]
    areas, shapes = np.column_stack(found), np.full(len(frame), None)
    is_placed = (areas != tree.outside).all(axis=1)
    if len(product.places) == 1:
        shapes[is_placed] = shapely.points(cell_map.seeds_in_degrees()[areas[is_placed, 0]])
    elif is_placed.any():
        pairs = Ragged.from_lengths(areas[is_placed].ravel(), np.full(is_placed.sum(), 2))
        shapes[is_placed] = lines_through(pairs, tree.centres, cell_map.plane())
    names = (tree.names.take(own) for own in areas.T)
    frame["name"] = pc.binary_join_element_wise(*names, " → ").to_pandas()
    # So that they join to cell_id, as those of the flows do.
    return geodataframe(frame.astype(dict.fromkeys(product.cell_ids, np.int64)), shapes)
