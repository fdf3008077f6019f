"""Reading the user's polygons, and refusing those that cannot serve as cells."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from trajanon.areas.zones.zone_map import ZoneMap
from trajanon.core.earth import Geometries, cut_at_antimeridian
from trajanon.core.errors import InputError, warn
from trajanon.io.detection import names
from trajanon.io.layers import (
    geometry_column,
    in_degrees,
    layer_of,
    name_column as usual_name_column,
)
from trajanon.io.sheet import Sheet
from trajanon.io.values.shapes import parse_shapes
from trajanon.io.values.text import to_given_text

FITTED = (
    "Cells that were fitted to the data depend on who is in it, and noise on their counts does not "
    "hide that. Give public `zones`, such as districts, or a `grid` with `bounds`."
)
# Borders that were digitized twice overlap in slivers. In a sliver, the lower cell id wins.
_SLIVER = 0.005


def read_zones(
    source: Any,
    id_column: str | None,
    name_column: str | None,
    layer: str | None,
    must_be_public: bool = False,
    encoding: str | None = None,
    parent_column: str | None = None,
) -> ZoneMap:
    if must_be_public and isinstance(source, str | os.PathLike):
        manifest = Path(source).parent / "release.json"
        if (
            Path(source).name == "release.gpkg"
            and manifest.is_file()
            and b'"fitted_' in manifest.read_bytes()
        ):
            raise InputError(FITTED)
    with layer_of(source, "`zones`", layer, encoding) as sheet:
        return _to_map(sheet, id_column, name_column, parent_column, must_be_public)


def _to_map(
    sheet: Sheet,
    id_column: str | None,
    name_column: str | None,
    parent_column: str | None,
    must_be_public: bool,
) -> ZoneMap:
    columns = sheet.sample.column_names
    # These columns identify the cells of a release, unless that release was made from zones.
    if must_be_public and "seed_lon" in columns and "code" not in columns:
        raise InputError(FITTED)
    geometry = geometry_column(sheet)
    if not geometry or not len(sheet.sample):
        raise InputError(f"{sheet.name} holds no polygons. Give `zones` a layer of polygons.")
    code, name, parent = (
        wanted and names.find_named(columns, wanted, parameter, sheet.name)
        for wanted, parameter in (
            (id_column, "`zone_id`"),
            (name_column, "`zone_name`"),
            (parent_column, "`zone_parent`"),
        )
    )
    name = name or usual_name_column(columns)
    table = sheet.load(list(dict.fromkeys(filter(None, (geometry, code, name, parent)))), ())
    shapes = parse_shapes(table[geometry])
    is_area = (shapely.get_dimensions(shapes) == 2) & (shapely.length(shapes) > 0)
    _refuse(sheet, is_area, "are no polygons", "Remove them")
    if (is_invalid := ~shapely.is_valid(shapes)).any():
        _refuse(sheet, np.isfinite(shapely.area(shapes)), "have no finite corners", "Remove them")
        shapes[is_invalid] = _repaired(shapes[is_invalid])
        _refuse(sheet, shapely.area(shapes) > 0, "have no area", "Remove them")
        warn(
            f"{is_invalid.sum():,} of the zones in {sheet.name} were repaired, as their outlines "
            f"cross or touch themselves; the first is {sheet.locate(int(is_invalid.argmax()))}."
        )
    shapes = _in_degrees(sheet, shapely.force_2d(shapes))
    _refuse_overlaps(sheet, shapes)

    numbers = pa.array(np.arange(1, len(table) + 1)).cast(pa.string())
    codes = _text(table[code]) if code else numbers
    is_first = pc.equal(pc.index_in(codes, codes), np.arange(len(codes)))
    _refuse(
        sheet, pc.and_(is_first, pc.not_equal(codes, "")).to_numpy(False),
        f'have an empty or a repeated "{code}"', "Dissolve them, or name another `zone_id`",
    )  # fmt: skip
    titles = _text(table[name]) if name else codes
    return ZoneMap.of(shapes, codes, titles, _text(table[parent]) if parent else None)


def _text(column: pa.ChunkedArray) -> pa.Array:
    """The column as text, exactly as written: "NA" may be the name of a zone."""
    return to_given_text(column).combine_chunks().fill_null("")


def _refuse(sheet: Sheet, is_sound: Any, problem: str, remedy: str) -> None:
    if not is_sound.all():
        first = sheet.locate(int(is_sound.argmin()))
        raise InputError(
            f"{(~is_sound).sum():,} of the zones in {sheet.name} {problem}; the first is {first}. "
            f"{remedy}."
        )


def _in_degrees(sheet: Sheet, shapes: Geometries) -> Geometries:
    shapes, were_projected = in_degrees(sheet, shapes, "zones")
    for at, shape in enumerate(shapes if were_projected else ()):
        if shape.bounds[2] - shape.bounds[0] > 180:
            parts = [cut_at_antimeridian(part) for part in shapely.get_parts(shape)]
            shapes[at] = shapely.multipolygons(shapely.get_parts(parts))
    # Projecting can bend an edge across a corner that it only touched.
    bent = ~shapely.is_valid(shapes)
    shapes[bent] = _repaired(shapes[bent])
    return shapes


def _repaired(shapes: Geometries) -> Any:
    return shapely.make_valid(shapes, method="structure", keep_collapsed=False)


def _refuse_overlaps(sheet: Sheet, shapes: Geometries) -> None:
    pairs = shapely.STRtree(shapes).query(shapes, "intersects")
    pairs = pairs[:, pairs[0] < pairs[1]]
    shared = shapely.area(shapely.intersection(*shapes[pairs]))
    overlapping = pairs[:, shared > _SLIVER * shapely.area(shapes)[pairs].min(axis=0)]
    if overlapping.size:
        one, other = (sheet.locate(int(zone)) for zone in overlapping[:, 0])
        raise InputError(
            f"{overlapping.shape[1]:,} pairs of zones in {sheet.name} overlap, such as {one} and "
            f"{other}, so a trip could be in two at once. Keep one level of districts, or remove "
            "the overlaps."
        )
