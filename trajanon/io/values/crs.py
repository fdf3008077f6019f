"""From coordinates in any system to longitude and latitude, with PROJ's network off."""

import re
from collections import Counter

import numpy as np
import pyproj
import pyproj.network

from trajanon.core.earth import WGS84
from trajanon.core.errors import InputError
from trajanon.core.kernels import Flags, Floats

BEYOND_180 = "beyond 180"
# A file's CRS must be a code, WKT or PROJJSON. One that refers to a grid or a file is refused.
_STORED = re.compile(r"\w+:\w+$|\{|[A-Z_]+\s*\[")
_NAMES_A_FILE = re.compile(r"(?i)parameterfile|grids|init=|file=|\bfile\"")


def given_crs(text: str) -> pyproj.CRS:
    try:
        crs = pyproj.CRS.from_user_input(text)
    except pyproj.exceptions.CRSError:
        crs = None
    if crs is None or not (crs.is_geographic or crs.is_projected):
        raise InputError(f'`crs="{text}"` is no known map CRS. Give a code such as EPSG:25832.')
    return crs


def stored_crs(text: str, where: str) -> pyproj.CRS:
    if _STORED.match(text) and not _NAMES_A_FILE.search(text.replace("nadgrids=@null", "")):
        try:
            return given_crs(text)
        except InputError:
            pass
    raise InputError(
        f"The CRS of {where} is unknown, or refers to other files. Name it with `crs`, such as "
        '`crs="EPSG:25832"`.'
    )


def describe(crs: pyproj.CRS) -> str:
    code = crs.to_authority(min_confidence=90)
    return ":".join(code) if code else crs.name


def in_range(lon: Floats, lat: Floats) -> Flags:
    return (lon >= -180) & (lon <= 180) & (lat >= -90) & (lat <= 90)


def to_degrees(x: Floats, y: Floats, crs: pyproj.CRS) -> tuple[Floats, Floats]:
    """The longitudes and latitudes of the points; infinite where one cannot be transformed."""
    return _transform(x, y, crs, "FORWARD")


def from_degrees(lon: Floats, lat: Floats, crs: pyproj.CRS) -> tuple[Floats, Floats]:
    return _transform(lon, lat, crs, "INVERSE")


def _transform(x: Floats, y: Floats, crs: pyproj.CRS, direction: str) -> tuple[Floats, Floats]:
    if crs.equals(WGS84, ignore_axis_order=True):
        return x, y
    was_enabled = pyproj.network.is_network_enabled()
    pyproj.network.set_network_enabled(False)
    try:
        transformer = pyproj.Transformer.from_crs(crs, WGS84, always_xy=True)
        # pyproj would read an array of one element as a number.
        given = (x.tolist(), y.tolist()) if len(x) == 1 else (x, y)
        lon, lat = transformer.transform(given[0], given[1], direction=direction)
    except pyproj.exceptions.ProjError:
        raise InputError(
            "The CRS does not lead to positions on earth. Name it with `crs`."
        ) from None
    finally:
        pyproj.network.set_network_enabled(was_enabled)
    return np.asarray(lon), np.asarray(lat)


def mostly_within(x: Floats, y: Floats, crs: pyproj.CRS) -> bool:
    """Whether most of the points fall in or near the area that the CRS is made for."""
    lon, lat = to_degrees(x, y, crs)
    west, south, east, north = crs.area_of_use.bounds if crs.area_of_use else (-180, -90, 180, 90)
    # National grids are used well past the zone that they are defined for.
    margin = 10 if crs.is_projected else 360
    with np.errstate(invalid="ignore"):
        eastward = (lon - west + margin) % 360 <= (east - west) % 360.001 + 2 * margin
    near = in_range(lon, lat) & eastward & (lat >= south - margin) & (lat <= north + margin)
    return bool(2 * near.sum() > len(near))


def signs_of_full_circle(lon: Floats, is_part: bool) -> dict[str, int]:
    """Counts of the evidence for `is_full_circle`. They can be added up over a table's parts."""
    if not is_part and np.fmax.reduce(lon, initial=0) <= 180:
        return {}
    beyond = (lon > 180) & (lon <= 360)
    if not (is_part or beyond.any()):
        return {}
    signs = {
        BEYOND_180: beyond,
        "west": lon < 0,
        "just beyond": beyond & (lon < 180.5),
        "just short": (lon > 179.5) & (lon <= 180),
        "finite": np.isfinite(lon),
    }
    return {name: int(np.count_nonzero(rows)) for name, rows in signs.items()}


def is_full_circle(signs: Counter[str]) -> bool:
    """Whether longitudes run from 0 to 360, as those of ocean data often do."""
    crosses = signs["just beyond"] > 0 and signs["just short"] > 0
    return not signs["west"] and (crosses or 2 * signs[BEYOND_180] > signs["finite"])
