"""GeoJSON, and OGC Moving Features JSON in both its encodings."""

import json
import re
from typing import Any

import pyarrow as pa

from trajanon.core.errors import InputError
from trajanon.io.formats.json_records import flat, table_of
from trajanon.io.options import Reading
from trajanon.io.sheet import Sheet, choose_layer
from trajanon.io.sources import Source
from trajanon.io.values.geometry import PATH, POINT, path_of

_LAYER_OF = {
    "Point": "points",
    "LineString": "lines",
    "MultiLineString": "lines",
    "MultiPoint": "lines",
}
_TIMES = "datetimes"


def read(documents: list[Any], source: Source, reading: Reading) -> Sheet | None:
    items: list[Any] = []
    systems: set[str] = set()
    for document in documents:
        is_collection = isinstance(document, dict) and "features" in document
        inside = document["features"] if is_collection else document
        items += inside if isinstance(inside, list) else [inside]
        systems |= _crs_of(document) if is_collection else set()
    if not any(_is_feature(item) or item.keys() >= {"type", "coordinates"} for item in items):
        return None

    features = []
    for item in items:
        systems |= _crs_of(item) | _crs_of(item.get("temporalGeometry") or {})
        features += _features(item)
    if len(systems) > 1:
        raise source.damaged("mixes coordinate systems")
    if reading.wants_shapes or (reading.wants_table and any(f[1] != "Point" for f in features)):
        shapes = [k and json.dumps({"type": k, "coordinates": at}) for _, k, at in features]
        return _sheet(source, features, pa.array(shapes, pa.string()), systems)
    present = sorted({_LAYER_OF[kind] for _, kind, _ in features if kind in _LAYER_OF})
    if not present:
        raise InputError(
            f"{source.name} holds no points or lines. Check that it is the right file."
        )
    layer = choose_layer(present, [], reading.layer if len(present) > 1 else None, source.name)
    features = [feature for feature in features if _LAYER_OF.get(feature[1], layer) == layer]

    paths = [path_of(kind, coordinates) for _, kind, coordinates in features]
    if layer == "points":
        geometry = pa.array([tuple(path[0][:2]) if path else None for path in paths], POINT)
    else:
        geometry = pa.array(paths, PATH)
    return _sheet(source, features, geometry, systems)


def _sheet(source: Source, features: list[Any], geometry: pa.Array, systems: set[str]) -> Sheet:
    table = table_of([flat(properties) for properties, _, _ in features], source, geometry)
    return Sheet(
        source.name, source.place, "GeoJSON or MF-JSON", table,
        crs=systems.pop() if systems else None,
        known={"geometry": table.column_names[-1]},
        locate=lambda row: f"feature {row + 1:,}",
    )  # fmt: skip


def _crs_of(item: dict[str, Any]) -> set[str]:
    """The item's CRS, as a set of at most one EPSG code. A link to a CRS is never followed."""
    if not item.get("crs"):
        return set()
    stated = json.dumps(item["crs"])
    if "CRS84" in stated:
        return {"EPSG:4326"}
    code = re.search(r"EPSG\W+(?:[\d.]*[:/])?(\d+)", stated, re.IGNORECASE)
    return {f"EPSG:{code[1]}" if code else "unknown"}


def _is_feature(item: dict[str, Any]) -> bool:
    has_geometry = not item.keys().isdisjoint(["geometry", "temporalGeometry"])
    return item.get("type") == "Feature" or (has_geometry and "properties" in item)


def _features(item: dict[str, Any]) -> list[tuple[dict[str, Any], str, Any]]:
    """The item as (properties, geometry type, coordinates): one per part of a moving collection."""
    properties = dict(item.get("properties") or {})
    if "id" in item:
        properties.setdefault("id", item["id"])
    if times := (properties.get("coordinateProperties") or {}).get("times"):
        properties[_TIMES] = times
        del properties["coordinateProperties"]
    geometry = (item.get("temporalGeometry") or item.get("geometry")) if _is_feature(item) else item
    if not geometry:
        return [(properties, "", None)]
    if geometry["type"] == "MovingGeometryCollection":
        parts = geometry.get("prisms") or geometry["members"]
    else:
        parts = [geometry]
    return [
        ({**properties, _TIMES: part[_TIMES]}, "LineString", part["coordinates"])
        if part["type"] == "MovingPoint"
        else (properties, part["type"], part.get("coordinates"))
        for part in parts
    ]
