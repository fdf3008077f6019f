"""GeoJSON, OGC Moving Features JSON in both its encodings, and plain lists of records."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa

from trajanon.core.errors import InputError
from trajanon.io import limits
from trajanon.io.detection import names
from trajanon.io.formats.text import read_document
from trajanon.io.options import Reading
from trajanon.io.sheet import Sheet, choose_layer, distinct_names
from trajanon.io.sources import Source
from trajanon.io.values.geometry import PATH, POINT, path_of
from trajanon.io.values.text import as_text

_BETWEEN_DOCUMENTS = re.compile(r"[\s\x1e]*")
_LAYER_OF = {
    "Point": "points",
    "LineString": "lines",
    "MultiLineString": "lines",
    "MultiPoint": "lines",
}
_TIMES = "datetimes"


def read(source: Source, reading: Reading) -> Sheet:
    text, encoding = read_document(source, reading.encoding)
    try:
        return replace(_read(source, text, reading), dialect={"encoding": encoding})
    except RecursionError:
        raise source.damaged("is nested too deeply") from None
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError):
        raise source.damaged(
            "is JSON, but neither GeoJSON, MF-JSON nor a list of records"
        ) from None


def _read(source: Source, text: str, reading: Reading) -> Sheet:
    items: list[Any] = []
    systems: set[str] = set()
    for document in _documents(source, text):
        is_collection = isinstance(document, dict) and "features" in document
        inside = document["features"] if is_collection else document
        items += inside if isinstance(inside, list) else [inside]
        systems |= _crs_of(document) if is_collection else set()
    if not any(_is_feature(item) or item.keys() >= {"type", "coordinates"} for item in items):
        table = _table(items, source)
        return Sheet(source.name, source.place, "JSON", table)

    features = []
    for item in items:
        systems |= _crs_of(item) | _crs_of(item.get("temporalGeometry") or {})
        features += _features(item)
    if len(systems) > 1:
        raise source.damaged("mixes coordinate systems")
    if reading.wants_areas or (reading.wants_table and any(f[1] != "Point" for f in features)):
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
    table = _table([properties for properties, _, _ in features], source, geometry)
    return Sheet(
        source.name, source.place, "GeoJSON or MF-JSON", table,
        crs=systems.pop() if systems else None,
        known={"geometry": table.column_names[-1]},
        locate=lambda row: f"feature {row + 1:,}",
    )  # fmt: skip


def _documents(source: Source, text: str) -> Iterator[Any]:
    """Yield the JSON documents in `text`: one, or several as in newline-delimited JSON."""
    decoder, at = json.JSONDecoder(), 0
    while (blank := _BETWEEN_DOCUMENTS.match(text, at)) and blank.end() < len(text):
        try:
            document, at = decoder.raw_decode(text, blank.end())
        except json.JSONDecodeError as error:
            raise source.damaged("is cut off, or is no valid JSON", error.lineno) from None
        yield document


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


def _table(
    records: list[dict[str, Any]], source: Source, geometry: pa.Array | None = None
) -> pa.Table:
    keys = list({key: None for record in records for key in record})
    columns = distinct_names(keys if geometry is None else [*keys, "geometry"], source.name)
    if len(keys) * len(records) > limits.LARGEST_DOCUMENT // 8:
        raise source.damaged("has records that share almost no keys")
    arrays = [_column(key, [record.get(key) for record in records]) for key in keys]
    return pa.table(arrays if geometry is None else [*arrays, geometry], columns)


def _column(key: str, values: list[Any]) -> pa.Array:
    """A column of text, as in a CSV file, so that long ids keep their digits."""
    if names.plain(key) in names.VERTEX_TIMES and any(isinstance(value, list) for value in values):
        lists = [[as_text(time) for time in _flat(value or [])] for value in values]
        return pa.array(lists, pa.list_(pa.string()))
    return pa.array([as_text(value) for value in values], pa.string())


def _flat(times: list[Any]) -> list[Any]:
    """The times as one flat list. A MultiLineString has a list of times for each of its parts."""
    return [time for part in times for time in (part if isinstance(part, list) else [part])]
