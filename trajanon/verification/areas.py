"""areas.csv, and the layers of the areas and of the tables beside the routes."""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import shapely

from trajanon.verification.files import OUTSIDE, Array, Manifest
from trajanon.verification.geopackage import Layer
from trajanon.verification.layers import check_lines
from trajanon.verification.places import Plane
from trajanon.verification.products.rules import Public, TableRules
from trajanon.verification.report import NOTHING_ELSE, PLACES, DamagedError, Fault, fault_if_any

# In degrees. The outlines of larger areas are snapped to a centimetre.
_NEAR = 1e-6


def check_tables_on_the_map(
    layers: Mapping[str, Layer], public: Public, seeds: Array, plane: Plane, manifest: Manifest
) -> list[Fault]:
    names = public["areas.csv"]["area"].to_pylist()
    parent = _parents(public["areas.csv"], layers["cells"])
    sums, sizes = np.zeros((len(names), 2)), np.zeros(len(names))
    sums[: len(seeds)], sizes[: len(seeds)] = seeds, 1
    for area in np.flatnonzero(parent >= 0).tolist():
        sums[parent[area]] += sums[area]
        sizes[parent[area]] += sizes[area]
    middles = sums / np.maximum(sizes, 1)[:, None]
    number = {name: at for at, name in enumerate(names)}
    if faults := _check_areas(public["areas.csv"], parent, layers, manifest):
        return faults
    for table in manifest.tables:
        if table.is_layer:
            faults += _check_layer(
                table,
                public[table.file],
                layers[table.name],
                number,
                middles,
                layers["areas"].columns["name"],
                plane,
            )
    return faults


def _parents(areas: pa.Table, cells: Layer) -> Array:
    """The cells come first, then outside, and then each larger area after its parts."""
    leaves = [*map(str, cells.columns["cell_id"].tolist()), OUTSIDE]
    names = [*leaves, *(f"A{n}" for n in range(1, len(areas) - len(leaves) + 1))]
    number = {name: at for at, name in enumerate(names)} | {"": -1}
    parent = np.array([number.get(name, 0) for name in areas["parent"].to_pylist()], np.int64)
    below = np.flatnonzero(parent >= 0)
    if (
        areas["area"].to_pylist() != names
        or set(parent[below].tolist()) != set(range(len(leaves), len(names)))
        or (parent[below] <= below).any()
        or parent[len(leaves) - 1] >= 0
        or len(names) - len(below) != 2
    ):
        raise DamagedError("areas.csv is not a tree over the cells and outside.")
    return parent


def _check_areas(
    areas: pa.Table, parent: Array, layers: Mapping[str, Layer], manifest: Manifest
) -> list[Fault]:
    drawn, cells = layers["areas"], layers["cells"]

    def bare(name: str | None) -> str:
        """In the CSV, a name that a spreadsheet would run has an apostrophe more."""
        return re.sub("^'+", "", name or "")

    rows = [(area, above, bare(name)) for area, above, name in drawn.rows(*areas.column_names)]
    if rows != [(row["area"], row["parent"], bare(row["name"])) for row in areas.to_pylist()]:
        return [Fault(NOTHING_ELSE, "The layer areas differs from areas.csv.")]
    count, shapes = len(cells.shapes), drawn.shapes
    due = map(bare, cells.columns["name"])
    misnamed = [f"area {row[0]}" for row, name in zip(rows, due, strict=False) if row[2] != name]

    is_sound = np.ones(len(rows), np.bool_)
    own, given = (shapely.area(each) for each in (shapes[:count], cells.shapes))
    is_sound[:count] = shapely.hausdorff_distance(shapes[:count], cells.shapes) <= _NEAR
    is_sound[:count] &= np.isclose(own, given, atol=0)
    is_sound[count] = shapes[count] is None
    # An area is its parts if it holds a point of each, and has their bounds and their surface.
    below = np.flatnonzero(parent >= 0)
    size, bounds = shapely.area(shapes), shapely.bounds(shapes) * [1, 1, -1, -1]
    around = np.full((len(rows), 4), np.inf)
    np.minimum.at(around, parent[below], bounds[below])
    surface, rims = (
        np.bincount(parent[below], each[below], len(rows))
        for each in (size, shapely.length(shapes))
    )
    overlap = 0.01 * size if manifest.kind == "zones" else 0
    fits = (np.abs(around - bounds).max(axis=1) <= _NEAR) & (
        np.abs(surface - size) <= _NEAR * rims + overlap
    )
    is_sound[count + 1 :] = fits[count + 1 :]
    holds = shapely.dwithin(shapes[parent[below]], shapely.point_on_surface(shapes[below]), _NEAR)
    is_sound[parent[below][~holds]] = False
    astray = [f"area {rows[at][0]}" for at in np.flatnonzero(~is_sound)]
    return [
        *fault_if_any(NOTHING_ELSE, "Areas have names that their cells do not give", misnamed),
        *fault_if_any(PLACES, "Areas are not the union of their parts", astray),
    ]


def _check_layer(
    rules: TableRules, table: pa.Table, layer: Layer, number: Mapping[str, int], middles: Array,
    titles: Array, plane: Plane,
) -> list[Fault]:  # fmt: skip
    def is_same(name: str) -> bool:
        drawn = pa.array(layer.columns[name], from_pandas=True).cast(table[name].type)
        return bool(table[name].combine_chunks().equals(drawn))

    if not all(map(is_same, table.column_names)):
        return [Fault(NOTHING_ELSE, f"The layer {rules.name} differs from {rules.file}.")]
    if rules.has_lines:
        return []
    columns = [table[name].to_pylist() for name in rules.columns[: rules.places]]
    if unknown := sorted({name for column in columns for name in column} - number.keys()):
        return fault_if_any(
            NOTHING_ELSE, f"{rules.file} has places that are not on the map", unknown
        )
    if layer.columns["name"].tolist() != [
        " → ".join(titles[number[n]] for n in row) for row in zip(*columns, strict=True)
    ]:
        return [Fault(NOTHING_ELSE, f"The layer {rules.name} has other names than its places.")]
    ways = [
        [] if OUTSIDE in row else [number[n] for n in row] for row in zip(*columns, strict=True)
    ]
    shapes = layer.shapes
    if rules.places == 1:
        # As lines of no length.
        points, owner = shapely.get_coordinates(shapes, return_index=True)
        shapes = np.full(len(shapes), None)
        shapely.linestrings(points.repeat(2, axis=0), indices=owner.repeat(2), out=shapes)
    return check_lines(rules.name, shapes, ways, middles, plane)
