"""Reading the user's layers of names and of the backdrop, and the words."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from trajanon.core import parameters as p
from trajanon.core.earth import Geometries
from trajanon.core.errors import InputError, warn
from trajanon.core.words import ENGLISH, Words, read_words
from trajanon.ground import features as kinds
from trajanon.ground.features import features, joined
from trajanon.io.detection import names
from trajanon.io.layers import ANY_SHAPE, geometry_column, in_degrees, layer_of, name_column
from trajanon.io.sheet import Sheet
from trajanon.io.values.numbers import parse_numbers
from trajanon.io.values.shapes import parse_shapes
from trajanon.io.values.text import to_given_text

_CLASSES = ("natural", "fclass", "kind", "type", "landuse")
_WATERS = r"water|river|riverbank|stream|canal|lake|sea|ocean|bay|coastline|reservoir"
# Maps have columns such as "user" and "ship" too, but not with "id".
_OF_MOVEMENT = [
    name for name in (*names.PERSON, *names.TRIP) if name.endswith("id") and name != "uid"
]


@dataclass(frozen=True, eq=False)
class Sources:
    features: pd.DataFrame = field(default_factory=features)
    words: Words = ENGLISH
    is_from_osm: bool = False

    def of_kind(self, *wanted: str) -> pd.DataFrame:
        return self.features[self.features["kind"].isin(wanted)]


@dataclass(frozen=True)
class GroundSettings:
    """As the parameters of the same names."""

    names: Any = None
    name_column: str | None = None
    name_layer: str | None = None
    backdrop: Any = None
    backdrop_layer: str | None = None
    words: Any = None

    def __post_init__(self) -> None:
        needs = {p.NAME_COLUMN: p.NAMES, p.NAME_LAYER: p.NAMES, p.BACKDROP_LAYER: p.BACKDROP}
        for detail, layer in needs.items():
            if getattr(self, detail.name) is not None and getattr(self, layer.name) is None:
                raise InputError(f"{detail} needs {layer}. Name the file too.")

    def read(self, encoding: str | None = None) -> Sources:
        words, parts = ENGLISH if self.words is None else read_words(self.words), []
        is_from_osm = False
        if self.names is not None:
            with _public_layer(self.names, p.NAMES, self.name_layer, encoding) as sheet:
                parts.append(_names(sheet, self.name_column))
        if self.backdrop is not None:
            with _public_layer(self.backdrop, p.BACKDROP, self.backdrop_layer, encoding) as sheet:
                parts.append(_backdrop(sheet))
                is_from_osm = names.tell_of_osm(sheet.sample.column_names)
        return Sources(joined(*parts), words, is_from_osm)


@contextmanager
def _public_layer(
    source: Any, parameter: p.Parameter[Any], layer: str | None, encoding: str | None
) -> Iterator[Sheet]:
    own_layer = (p.NAME_LAYER if parameter is p.NAMES else p.BACKDROP_LAYER).name
    with layer_of(source, str(parameter), layer, encoding, (), ANY_SHAPE, own_layer) as sheet:
        columns = sheet.sample.column_names
        signs = names.matching(columns, _OF_MOVEMENT)
        if "osm_id" not in columns:
            signs += names.matching(columns, (*names.TIME, *names.START, *names.VERTEX_TIMES))
        if signs:
            raise InputError(
                f'{sheet.name} has the column "{signs[0]}", so it may hold trips, and '
                f"{parameter} would publish it. Give a public map, without that column."
            )
        yield sheet


def _load(sheet: Sheet, what: str, *texts: str | None) -> tuple[Geometries, list[Any], Any, int]:
    """Each single shape with its texts and its row, and the number of rows."""
    columns = sheet.sample.column_names
    axes = [found[0] for axis in (names.X, names.Y) if (found := names.matching(columns, axis))]
    place = [geometry] if (geometry := geometry_column(sheet)) else axes
    if not len(sheet.sample) or not (geometry or len(axes) == 2):
        raise InputError(f"{sheet.name} holds no shapes. Give the {what} as a map layer.")
    table = sheet.load(list(dict.fromkeys(filter(None, (*place, *texts)))), ())
    if geometry:
        shapes = parse_shapes(table[geometry])
    else:
        xy = np.column_stack([parse_numbers(table[axis], None)[0] for axis in axes])
        shapes = shapely.points(xy)
        shapes[~np.isfinite(xy).all(axis=1)] = None
    shapes = shapely.make_valid(in_degrees(sheet, shapely.force_2d(shapes), what)[0])
    row: Any = np.arange(len(shapes))
    # A collection may hold shapes of several parts.
    for _ in range(2):
        shapes, owner = shapely.get_parts(shapes, return_index=True)
        row = row.take(owner)
    is_single = np.isin(shapely.get_type_id(shapes), (0, 1, 3)) & ~shapely.is_empty(shapes)
    row = row[is_single]
    return shapes[is_single], [_text(table, each)[row] for each in texts], row, len(table)


def _text(table: pa.Table, column: str | None) -> Any:
    if column is None:
        return np.full(len(table), "", object)
    given = to_given_text(table[column]).fill_null("").to_pylist()
    return np.array([" ".join(text.split()) for text in given], object)


def _names(sheet: Sheet, column: str | None) -> pd.DataFrame:
    columns = sheet.sample.column_names
    column = column and names.find_named(columns, column, "`name_column`", sheet.name)
    if not (column := column or name_column(columns)):
        raise InputError(
            f'{sheet.name} has no column "name". Give `name_column`: one of {", ".join(columns)}.'
        )
    shapes, (given,), row, rows = _load(sheet, "names", column)
    size = shapely.get_dimensions(shapes)
    is_usable = (size != 1) & (given != "")
    if not is_usable.any():
        raise InputError(
            f'{sheet.name} has no point or polygon with a "{column}". Give `names` a layer of '
            "districts or landmarks. The names of lines come from `streets` or `backdrop`, and "
            "of an OpenStreetMap extract only the roads are read."
        )
    if left_out := rows - len(np.unique(row[is_usable])):
        warn(
            f"{left_out:,} rows of {sheet.name} are lines or have no name or no position, and "
            "were left out."
        )
    return features(np.where(size == 2, kinds.DISTRICT, kinds.LANDMARK), given, shapes)[is_usable]


def _backdrop(sheet: Sheet) -> pd.DataFrame:
    columns = sheet.sample.column_names
    wanted = [
        next(iter(names.matching(columns, each)), None)
        for each in (("highway", "fclass"), ("waterway",), _CLASSES)
    ]
    shapes, (given, highway, waterway, kind), *_ = _load(
        sheet, "backdrop", name_column(columns), *wanted
    )
    is_water = (waterway != "") | pd.Series(kind).str.fullmatch(_WATERS, case=False).to_numpy(bool)
    is_street = (highway != "") & ~is_water & (shapely.get_dimensions(shapes) == 1)
    return joined(
        features(np.where(is_water, kinds.WATER, kinds.OTHER), given, shapes)[~is_street],
        kinds.streets(highway[is_street], given[is_street], shapes[is_street]),
    )
