"""Finding the columns that would give a point's position away."""

from collections.abc import Sequence

import numpy as np

from trajanon.errors import InputError
from trajanon.io import names
from trajanon.io.sheet import SAMPLE_ROWS
from trajanon.io.tables import Table
from trajanon.io.values.crs import from_degrees
from trajanon.io.values.geometry import LOOKS_LIKE_GEOMETRY
from trajanon.io.values.numbers import parse_numbers
from trajanon.io.values.text import mostly, to_text

_AXES = ("lon", "lng", "longitude", "lat", "latitude", "easting", "northing")
_NEAR_A_POINT = [name for name in (*names.X, *names.Y) if name not in ("lange", "breite")]
_PAIR = r"-?\d+\.\d{4,}[,; ]+-?\d+\.\d{4,}"


def is_position(table: Table, column: str) -> bool:
    """By its name or its form."""
    plain = names.plain(column)
    is_named = plain in (*_AXES, *names.LATITUDE_FIRST) or plain.endswith(("longitude", "latitude"))
    sample = to_text(table.given(column)[:SAMPLE_ROWS])
    looks_so = mostly(sample, f"{LOOKS_LIKE_GEOMETRY}|{_PAIR}|POLYGON")
    return column == table.geometry_column or is_named or looks_so


def refuse_positions(table: Table, columns: Sequence[str], has_points: bool, remedy: str) -> None:
    """For columns that are about to be published as they are."""
    for column in columns:
        if is_position(table, column) or (has_points and _repeats_an_axis(table, column)):
            raise InputError(f'"{column}" holds positions, which would be published. {remedy}.')


def _repeats_an_axis(table: Table, column: str) -> bool:
    points = table.points
    if column in points.columns or names.matching([column], _NEAR_A_POINT):
        return True
    rows = np.flatnonzero(~np.isnan(points.lon))[:SAMPLE_ROWS]
    numbers = parse_numbers(table.given(column).take(rows), table.reading.decimal)[0]
    degrees = points.lon[rows], points.lat[rows]
    axes = [(axis, 1e-3) for axis in degrees]
    axes += [(axis, 100) for axis in from_degrees(*degrees, points.crs) if points.crs.is_projected]
    return any((np.abs(numbers - axis) <= near).mean() > 0.5 for axis, near in axes)
