"""Checking WKB before GEOS parses it: deeply nested collections would overflow its stack."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.kernels import Floats

_POINT, _LINE, _POLYGON, _MULTIPOINT, _MULTILINE, _MULTIPOLYGON = range(1, 7)
_HAS_Z, _HAS_M, _HAS_SRID = 1 << 31, 1 << 30, 1 << 29
_PLAIN_POINT = np.dtype([("start", "S5"), ("x", "<f8"), ("y", "<f8")])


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
