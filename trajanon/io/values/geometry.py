"""Points and lines, from WKB, WKT, GeoJSON, GeoArrow or a JSON list of coordinates."""

import json
import math
import re
import warnings
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.core.ragged import offsets_of, positions_in
from trajanon.io.values.text import flags, mostly, to_text

POINT = pa.struct({"x": pa.float64(), "y": pa.float64()})
PATH = pa.list_(pa.list_(pa.float64()))

_WKT = r"(?i)^(SRID=\d+;\s*)?(MULTI)?(POINT|LINESTRING)\s*[ZM]*\s*(EMPTY|\([^a-df-z]*)$"
_HEX = r"^0[01]([0-9a-fA-F]{2}){8,}$"
_JSON = r'^\[\s*(\[|\]$)|^\{.*"coordinates"'
PAIR = r"^(?P<uri>geo:)?\(? ?(?P<a>[-+]?\d{1,3}\.\d+)°? ?[,; ] ?(?P<b>[-+]?\d{1,3}\.\d+)°? ?\)?$"
"""Two coordinates in one value."""
LOOKS_LIKE_GEOMETRY = f"{PAIR}|{_JSON}|^0[01]0[01245]0000[0-9a-fA-F]{{34,}}$|{_WKT}"
# A value beside x and y that is this large is no altitude, but a time since 1970.
_LEAST_EPOCH = 1e8
_POINT, _LINE, _POLYGON, _MULTIPOINT, _MULTILINE, _MULTIPOLYGON = range(1, 7)
_HAS_Z, _HAS_M, _HAS_SRID = 1 << 31, 1 << 30, 1 << 29
_PLAIN_POINT = np.dtype([("start", "S5"), ("x", "<f8"), ("y", "<f8")])


class Shapes(NamedTuple):
    """The vertices of all rows, one after the other. A row without any has one of NaN."""

    x: Floats
    y: Floats
    unreadable: Flags
    lengths: Ints | None = None
    """For lines. Points have one vertex a row."""
    epoch: Floats | None = None
    crs: str | None = None
    must_not_mix: bool = False
    """Whether the format tells points from lines. In another, a point is a line of one vertex."""

    def rows_of_kind(self, lines: bool) -> Flags:
        lengths = np.ones(len(self.x), np.int64) if self.lengths is None else self.lengths
        found: Flags = ((lengths > 1) == lines) & ~np.isnan(self.x[offsets_of(lengths)[:-1]])
        return found

    def as_kind(self, lines: bool) -> "Shapes":
        """As lines or as points. A row of the other kind is emptied, if they must not mix."""
        lengths = np.ones(len(self.x), np.int64) if self.lengths is None else self.lengths
        shapes = self._replace(lengths=lengths if lines else None)
        if not self.must_not_mix or not (other := self.rows_of_kind(not lines)).any():
            return shapes
        sizes = np.where(other, 1, lengths)
        at, is_emptied = positions_in(offsets_of(lengths)[:-1], sizes), np.repeat(other, sizes)
        x, y = (np.where(is_emptied, np.nan, axis[at]) for axis in (self.x, self.y))
        epoch = None if self.epoch is None else np.where(is_emptied, np.nan, self.epoch[at])
        epoch = None if epoch is None or np.isnan(epoch).all() else epoch
        return Shapes(x, y, self.unreadable[at], sizes if lines else None, epoch, self.crs)


def path_of(kind: str, coordinates: Any) -> list[list[float]]:
    """The vertices of a GeoJSON geometry. Any but a point or a line has none."""
    if not coordinates or kind not in ("Point", "LineString", "MultiPoint", "MultiLineString"):
        return []
    if kind == "MultiLineString":
        coordinates = [vertex for part in coordinates for vertex in part]
    vertices = [coordinates] if kind == "Point" else coordinates
    if any(not isinstance(vertex, list) or len(vertex) < 2 for vertex in vertices):
        raise ValueError("a vertex lacks a coordinate")
    return [
        [math.nan if value is None else float(value) for value in vertex] for vertex in vertices
    ]


def parse_geometry(column: pa.ChunkedArray) -> Shapes:
    if isinstance(column.type, pa.BaseExtensionType):
        column = pa.chunked_array(
            [chunk.storage for chunk in column.chunks], column.type.storage_type
        )
    if pa.types.is_struct(column.type) and {"x", "y"} <= set(column.type.names):
        x, y = (pc.struct_field(column, axis).cast(pa.float64()).to_numpy() for axis in "xy")
        return Shapes(x, y, np.zeros(len(x), np.bool_))
    if column.type == PATH:
        return _from_paths(column.combine_chunks(), np.zeros(len(column), np.bool_))
    if column.type in (pa.binary(), pa.large_binary()):
        if points := plain_points(column):
            return Shapes(*points, np.zeros(len(column), np.bool_), must_not_mix=True)
        return _from_binary(column.to_pylist())

    text = to_text(column)
    if mostly(text, PAIR):
        return _from_pairs(text)
    if mostly(text, _HEX):
        rows = zip(text.to_pylist(), flags(pc.match_substring_regex(text, _HEX)), strict=True)
        binary = [bytes.fromhex(row) if is_hex else row and b"?" for row, is_hex in rows]
        return _from_binary(binary)
    if mostly(text, r"^[\[{]"):
        return _from_json(text.to_pylist())
    # Only points and lines reach GEOS, which follows nested collections as deep as they go.
    simple = pc.if_else(pc.match_substring_regex(text, _WKT), text, None)
    code = re.match(r"(?i)SRID=(\d+);", next(iter(simple.drop_null()[:1].to_pylist()), ""))
    bare = pc.replace_substring_regex(simple, r"(?i)^SRID=\d+;\s*", "").to_numpy()
    shapes = _from_shapely(_quietly(shapely.from_wkt, bare), flags(text.is_valid()))
    return shapes._replace(crs=f"EPSG:{code[1]}" if code else None)


def _from_pairs(text: pa.ChunkedArray) -> Shapes:
    found = pc.extract_regex(text, PAIR.replace(r"\d{1,3}\.\d+", r"\d+\.?\d*"))
    a, b = (pc.struct_field(found, part).cast(pa.float64()).to_numpy() for part in "ab")
    # A geo: address has the latitude first.
    is_uri = flags(pc.equal(pc.struct_field(found, "uri"), "geo:"))
    x, y = np.where(is_uri, b, a), np.where(is_uri, a, b)
    return Shapes(x, y, flags(text.is_valid()) & np.isnan(x))


def _quietly(parse: Any, values: Any) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        return parse(values, on_invalid="ignore")


def _from_binary(rows: list[bytes | None]) -> Shapes:
    flat = np.array([row if row and is_flat(row) else None for row in rows], object)
    shapes = _quietly(shapely.from_wkb, flat)
    found = _from_shapely(shapes, np.array([bool(row) for row in rows], np.bool_))
    code = int(shapely.get_srid(shapes).max(initial=0))
    return found._replace(crs=f"EPSG:{code}" if code > 0 else None)


def _from_shapely(shapes: Any, is_given: Flags) -> Shapes:
    sizes, unreadable = shapely.get_num_coordinates(shapes), is_given & shapely.is_missing(shapes)
    vertices = shapely.get_coordinates(shapes, include_m=True)
    return _assemble(vertices, sizes, unreadable, (sizes > 1).any())._replace(must_not_mix=True)


def _from_json(rows: list[str | None]) -> Shapes:
    paths, unreadable, are_lines = [], np.zeros(len(rows), np.bool_), False
    for number, row in enumerate(rows):
        try:
            kind, path = _json_path(json.loads(row or "[]"))
        except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
            kind, path, unreadable[number] = "Point", [], True
        are_lines |= kind != "Point" and bool(path)
        paths.append(pa.scalar(path, PATH))
    shapes = _from_paths(pa.array(paths, PATH), unreadable)
    return shapes if are_lines else shapes._replace(lengths=None)


def _json_path(value: Any) -> tuple[str, list[list[float]]]:
    if isinstance(value, dict):
        return value["type"], path_of(value["type"], value["coordinates"])
    if value and isinstance(value[0], dict):
        value = [[vertex["x"], vertex["y"]] for vertex in value]
    kind = "LineString" if not value or isinstance(value[0], list) else "Point"
    return kind, path_of(kind, value)


def _from_paths(paths: pa.Array, unreadable: Flags) -> Shapes:
    vertices = paths.flatten()
    widths = pc.list_value_length(vertices).fill_null(0).to_numpy()
    values = np.append(vertices.flatten().to_numpy(zero_copy_only=False), np.nan)
    first = np.cumsum(widths) - widths
    columns = [(widths >= 2, first), (widths >= 2, first + 1), (widths >= 3, first + widths - 1)]
    table = np.column_stack([values[np.where(is_there, at, -1)] for is_there, at in columns])
    return _assemble(table, pc.list_value_length(paths).fill_null(0).to_numpy(), unreadable, True)


def _assemble(vertices: Floats, sizes: Ints, unreadable: Flags, are_lines: bool) -> Shapes:
    lengths = np.maximum(sizes, 1).astype(np.int64)
    table = np.full((3, lengths.sum()), np.nan)
    table[:, np.repeat(sizes > 0, lengths)] = vertices.T
    # Points and lines are judged apart, as only one kind is read.
    for kind in (of_line := np.repeat(lengths > 1, lengths), ~of_line):
        if 2 * (table[2, kind] >= _LEAST_EPOCH).sum() <= np.isfinite(table[0, kind]).sum():
            table[2, kind] = np.nan
    unreadable, epoch = (
        np.repeat(unreadable, lengths),
        None if np.isnan(table[2]).all() else table[2],
    )
    return Shapes(table[0], table[1], unreadable, lengths if are_lines else None, epoch)


def plain_points(column: pa.ChunkedArray) -> tuple[Floats, Floats] | None:
    """x and y if every row is a plain 2D point, or else None. This common case needs no GEOS."""
    is_plain = pc.and_(
        pc.equal(pc.binary_length(column), _PLAIN_POINT.itemsize),
        pc.starts_with(column, b"\1\1\0\0\0"),
    )
    if not pc.all(is_plain, skip_nulls=False).as_py():
        return None
    packed = column.cast(pa.binary(_PLAIN_POINT.itemsize)).combine_chunks()
    points = np.frombuffer(packed.buffers()[1], _PLAIN_POINT, len(packed) + packed.offset)
    return points["x"][packed.offset :].copy(), points["y"][packed.offset :].copy()


def is_flat(wkb: bytes) -> bool:
    """Whether this is a point, a line, or a collection of nothing but those."""
    kind, _, at = _header(wkb, 0)
    if kind not in (_MULTIPOINT, _MULTILINE):
        return kind in (_POINT, _LINE)
    parts, at = _number(wkb, at, wkb[0]), at + 4
    for _ in range(parts):
        part, size, body = _header(wkb, at)
        if part != kind - 3:
            return False
        at = body + size if part == _POINT else body + 4 + size * _number(wkb, body, wkb[at])
    return True


def is_area(wkb: bytes) -> bool:
    """Whether this is a polygon, or a collection of nothing but polygons."""
    kind, _, at = _header(wkb, 0)
    if kind != _MULTIPOLYGON:
        return kind == _POLYGON
    parts, at = _number(wkb, at, wkb[0]), at + 4
    for _ in range(parts):
        part, size, body = _header(wkb, at)
        if part != _POLYGON:
            return False
        is_little, at = wkb[at], body + 4
        for _ in range(min(_number(wkb, body, is_little), len(wkb) // 4)):
            at += 4 + size * _number(wkb, at, is_little)
    return True


def _header(wkb: bytes, at: int) -> tuple[int, int, int]:
    """The geometry type, the bytes per vertex and the body's offset, for ISO or PostGIS WKB."""
    if at + 5 > len(wkb) or wkb[at] > 1:
        return 0, 0, at
    code = _number(wkb, at + 1, wkb[at])
    extra, kind = divmod(code & 0xFFFF, 1000)
    has_z, has_m = extra in (1, 3) or bool(code & _HAS_Z), extra in (2, 3) or bool(code & _HAS_M)
    return kind, 8 * (2 + has_z + has_m), at + (9 if code & _HAS_SRID else 5)


def _number(wkb: bytes, at: int, is_little: int) -> int:
    return int.from_bytes(wkb[at : at + 4], "little" if is_little else "big")
