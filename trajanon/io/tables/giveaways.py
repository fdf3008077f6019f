"""Finding the columns that would reveal a position or a person. These are guesses."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from trajanon.core.errors import InputError, warn
from trajanon.io.detection import names
from trajanon.io.sheet import SAMPLE_ROWS
from trajanon.io.tables.column_signs import is_known_to_others
from trajanon.io.tables.table import Points, Table
from trajanon.io.values.geometry import LOOKS_LIKE_GEOMETRY
from trajanon.io.values.numbers import parse_numbers
from trajanon.io.values.text import mostly, to_text

_WORDS = {"lon", "lng", "longitude", "lat", "latitude", "easting", "northing", "utm"}
_PAIR = r"-?\d+\.\d{4,}[,; ]+-?\d+\.\d{4,}"
_LEAST_FOR_A_FIT = 8
_LEAST_FOR_A_SHARE = 20


def is_position(table: Table, column: str) -> bool:
    """Whether the column's name, or the form of its values, shows that it holds positions."""
    plain, words = names.plain(column), set(re.findall(r"[a-z]+", column.lower()))
    is_named = bool(names.order_in(column)) or plain.endswith(("longitude", "latitude"))
    is_named |= plain in ("x", "y") and len(names.matching(table.columns, ("x", "y"))) > 1
    sample = to_text(table.given(column)[:SAMPLE_ROWS])
    looks_so = mostly(sample, f"{LOOKS_LIKE_GEOMETRY}|{_PAIR}|POLYGON")
    return column == table.geometry_column or is_named or bool(words & _WORDS) or looks_so


def refuse_positions(table: Table, columns: Sequence[str], remedy: str) -> None:
    """Raise an error if any of `columns`, which will be published unchanged, holds positions."""
    points = None
    with suppress(InputError):
        points = table.points if columns else None
    for column in columns:
        if is_position(table, column) or (points and _follows(table, column, points)):
            raise InputError(
                f'"{column}" holds positions, which would be published. {remedy}. If it holds '
                "something else, rename it."
            )


def refuse_identifiers(table: Table, columns: Sequence[str]) -> None:
    """Raise an error if any of `columns`, which will be published unchanged, identifies people."""
    for column in columns:
        if is_known_to_others(table, column):
            raise InputError(
                f'"{column}" says who a person is or where they live, and would be published. '
                "Leave it out. If it holds something else, rename it."
            )


def warn_of_unique(table: Table, kept: Sequence[str]) -> None:
    unique = [name for name in kept if len(table.encoded(name).values) > 0.9 * len(table)]
    if unique and len(table) >= _LEAST_FOR_A_SHARE:
        warn(
            f"Nearly every row has its own value in {names.quoted(unique)}. Anyone who knows one "
            "finds the row, so consider leaving it out of `keep`."
        )


def _follows(table: Table, column: str, points: Points) -> bool:
    """Whether the column's numbers are a coordinate of the rows' points, in any CRS.

    Such a coordinate is almost a polynomial of the longitude and latitude.
    """
    if column in points.columns:
        return True
    numbers = parse_numbers(table.given(column), table.reading.decimal)[0]
    rows = np.flatnonzero(np.isfinite(numbers + points.lon) & (numbers != 0))[: 10 * SAMPLE_ROWS]
    numbers, lon, lat = numbers[rows], points.lon[rows], points.lat[rows]
    if len(rows) and any((np.abs(numbers - axis) < 1e-3).mean() > 0.5 for axis in (lon, lat)):
        return True
    if len(np.unique(numbers)) < _LEAST_FOR_A_FIT:
        return False
    lon, lat = lon - lon.mean(), lat - lat.mean()
    terms = np.column_stack([np.ones(len(rows)), lon, lat, lon * lat])
    misfit = numbers - terms @ np.linalg.lstsq(terms, numbers)[0]
    return bool(misfit.std() < 0.01 * numbers.std())


def columns_to_keep(table: Table, keep: Sequence[str] | None) -> list[str]:
    """The columns that `keep` names. Raises an error if one cannot be published unchanged."""
    kept = table.find(keep, "`keep`")
    refuse_positions(table, kept, "Leave it out of `keep`")
    refuse_identifiers(table, kept)
    warn_of_unique(table, kept)
    return kept
