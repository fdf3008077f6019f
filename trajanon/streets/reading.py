"""Reading streets: a layer of lines, or an OpenStreetMap extract."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from trajanon.core import parameters as p
from trajanon.core.errors import InputError, warn
from trajanon.core.kernels import Floats, Ints
from trajanon.io.detection import names
from trajanon.io.layers import LINES, geometry_column, in_degrees, layer_of
from trajanon.io.sheet import Sheet
from trajanon.io.values.shapes import parse_shapes
from trajanon.io.values.text import to_given_text
from trajanon.streets import ways

_OTHER_TAGS = "other_tags"
_COLUMNS = {tag: (names.plain(tag),) for tag in ways.TAGS} | {"highway": ("highway", "fclass")}
_NAMES = ("name", "streetname", "roadname", "fullname")


@dataclass(frozen=True)
class StreetSettings:
    """As the parameters of the same names."""

    streets: Any = None
    street_id: str | None = None
    street_name: str | None = None
    street_layer: str | None = None
    street_mode: str | None = None

    def __post_init__(self) -> None:
        for detail in p.OF_STREETS[1:]:
            if self.streets is None and getattr(self, detail.name) is not None:
                raise InputError(f"{detail} needs `streets`. Name the file of lines too.")


class StreetLayer(NamedTuple):
    name: str
    degrees: Floats
    part: Ints
    """For each vertex. A multi-part line has several."""
    row: Ints
    """For each part."""
    ids: pa.Array
    names: pa.Array
    tags: ways.Tags
    is_extract: bool
    is_from_osm: bool


def read_streets(settings: StreetSettings, encoding: str | None) -> StreetLayer:
    with layer_of(
        settings.streets, "`streets`", settings.street_layer, encoding, (), LINES, "street_layer"
    ) as sheet:
        return _to_layer(sheet, settings)


def _to_layer(sheet: Sheet, settings: StreetSettings) -> StreetLayer:
    columns = sheet.sample.column_names
    # Also if QGIS or ogr2ogr has saved the extract's lines in another format.
    is_extract = {"osm_id", "highway", _OTHER_TAGS} <= set(columns)
    no_lines = InputError(
        f"{sheet.name} holds no lines. Give `streets` a layer of the streets' middle lines, or an "
        "OpenStreetMap extract with roads."
    )
    if not (geometry := geometry_column(sheet)) or not len(sheet.sample):
        raise no_lines

    def first(wanted: Any) -> str | None:
        return next(iter(names.matching(columns, wanted)), None)

    code, name = "osm_id" if is_extract else None, first(_NAMES)
    if settings.street_id:
        code = names.find_named(columns, settings.street_id, "`street_id`", sheet.name)
    if settings.street_name:
        name = names.find_named(columns, settings.street_name, "`street_name`", sheet.name)
    sources = {tag: first(spellings) for tag, spellings in _COLUMNS.items()}
    others = _OTHER_TAGS if _OTHER_TAGS in columns else None
    wanted = dict.fromkeys(filter(None, (geometry, code, name, others, *sources.values())))
    table = sheet.load(list(wanted), ())

    shapes = parse_shapes(table[geometry])
    is_line = (shapely.get_dimensions(shapes) == 1) & ~shapely.is_empty(shapes)
    is_way = pc.not_equal(_text(table, "highway"), "").to_numpy(False) if is_extract else True
    if not (is_line & is_way).any():
        raise no_lines
    if not is_line.all():
        warn(
            f"{(~is_line).sum():,} of the streets in {sheet.name} are no lines, and were left out; "
            f"the first is {sheet.locate(int(is_line.argmin()))}."
        )
    shapes[~(is_line & is_way)] = None
    parts, row = shapely.get_parts(in_degrees(sheet, shapes, "streets")[0], return_index=True)
    degrees, part = shapely.get_coordinates(parts, return_index=True)

    ids = _text(table, code) if code else pa.array(np.arange(1, len(table) + 1)).cast(pa.string())
    if (is_blank := pc.equal(ids, "").to_numpy(False) & is_line).any():
        raise InputError(
            f'{is_blank.sum():,} of the streets in {sheet.name} have no "{code}"; the first is '
            f"{sheet.locate(int(is_blank.argmax()))}. Fill it in, or name another `street_id`."
        )
    tags = {tag: _tag(table, column, others, tag) for tag, column in sources.items()}
    if not is_extract:
        ways.require_known_directions(tags, sheet.name)
    return StreetLayer(
        sheet.name,
        degrees,
        part,
        row,
        ids,
        _text(table, name),
        tags,
        is_extract,
        names.tell_of_osm(columns),
    )


def _text(table: pa.Table, column: str | None) -> pa.Array:
    if column is None:
        return pa.repeat("", len(table))
    return to_given_text(table[column]).combine_chunks().fill_null("").cast(pa.string())


def _tag(table: pa.Table, column: str | None, others: str | None, tag: str) -> pd.Categorical:
    """GDAL puts the tags that have no column of their own into one text."""
    values = _text(table, column)
    if column is None and others is not None:
        found = pc.extract_regex(
            table[others].cast(pa.string()).combine_chunks(), f'(?:^|,)"{tag}"=>"(?P<value>[^"]*)"'
        )
        values = pc.struct_field(found, "value").fill_null("")
    return pc.utf8_lower(pc.utf8_trim_whitespace(values)).dictionary_encode().to_pandas().array
