"""Parsing points, lines and polygons, single or multi-part, into Shapely geometries."""

import json
import re
import warnings
from typing import Any

import numpy as np
import pyarrow as pa
import shapely
import shapely.geometry

from trajanon.core.earth import Geometries
from trajanon.io.values.geometry import is_area, is_flat, parse_geometry

_WKT = re.compile(r"(?i)(MULTI)?(POLYGON|LINESTRING|POINT)\s*[ZM]*\s*\([^a-df-z]*$")
_KINDS = ("Point", "LineString", "Polygon", "MultiPoint", "MultiLineString", "MultiPolygon")


def parse_shapes(column: pa.ChunkedArray) -> Geometries:
    """Each row's geometry, or None for a geometry collection or a value that is no geometry.

    Collections are refused so that GEOS never recurses into nested ones.
    """
    if pa.types.is_struct(getattr(column.type, "storage_type", column.type)):
        points = parse_geometry(column)
        found: Geometries = shapely.points(points.x, points.y)
        found[np.isnan(points.x)] = None
        return found
    values = column.to_pylist()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        if pa.types.is_nested(column.type):
            return np.array([_line(value) for value in values], object)
        if all(isinstance(value, bytes | None) for value in values):
            plain = [each if each and (is_area(each) or is_flat(each)) else None for each in values]
            parsed: Geometries = shapely.from_wkb(np.array(plain, object), on_invalid="ignore")
            return parsed
        shapes = {value: _parse(value) for value in set(values)}
    return np.array([shapes[value] for value in values], object)


def _line(vertices: Any) -> Any:
    return _parse(json.dumps({"type": "LineString", "coordinates": vertices}))


def _parse(value: Any) -> Any:
    if isinstance(value, bytes):
        is_plain = is_area(value) or is_flat(value)
        return shapely.from_wkb(value, on_invalid="ignore") if is_plain else None
    if isinstance(value, str) and _WKT.match(value.strip()):
        return shapely.from_wkt(value, on_invalid="ignore")
    try:
        shape = json.loads(value)
        return shapely.geometry.shape(shape) if shape["type"] in _KINDS else None
    except (ValueError, TypeError, LookupError, RecursionError, shapely.errors.ShapelyError):
        return None
