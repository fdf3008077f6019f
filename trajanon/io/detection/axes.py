"""Finding the columns that hold a row's position."""

from collections.abc import Sequence

import pyproj

from trajanon.core.errors import InputError
from trajanon.io.detection import headerless, names
from trajanon.io.detection.chooser import Chooser
from trajanon.io.values.geometry import PAIR
from trajanon.io.values.text import mostly, to_text


class NoPositionsError(InputError):
    """No column seems to hold coordinates."""


def find_axes(choose: Chooser, crs: pyproj.CRS | None) -> tuple[str, ...]:
    """x and y; or one column of geometry; or none, for ready sequences and visits."""
    reading, known, where = choose.reading, choose.sheet.known, choose.sheet.name
    if geometry := choose.given(reading.geometry_column, "`geometry_column`"):
        return _with_known_order(choose, geometry)
    x = choose.given(reading.x_column, "`x_column`")
    y = choose.given(reading.y_column, "`y_column`")
    if x and x == y:
        raise InputError("`x_column` and `y_column` name the same column. Name one for each.")
    if x and y:
        return (*x, *y)
    if not (x or y) and (
        fixed := [known[role] for role in ("x", "y", "geometry") if role in known]
    ):
        return choose.take(fixed)
    like_x, like_y = (
        [c for c in choose.free if names.names_axis(c, axis)] for axis in (names.X, names.Y)
    )
    xs, ys = x or _best(choose.free, names.X) or like_x, y or _best(choose.free, names.Y) or like_y
    if not (x or y) and names.matching(xs, names.VAGUE_X) and like_x and like_y:
        # Beside a longitude, a bare x may be an acceleration, and Länge a ship's length.
        xs, ys = [*like_x, *xs], [*like_y, *ys]
    if len(xs) == len(ys) == 1:
        return choose.take([*xs, *ys])
    if xs and ys:
        choices = " or ".join(
            f'`x_column="{x}"` `y_column="{y}"`' for x, y in zip(xs, ys, strict=False)
        )
        raise InputError(f"{where} has more than one pair of coordinates. Give {choices}.")
    if names.matching(choose.free, [names.CELLS]):
        return ()
    shapes = list(filter(choose.holds_geometry, choose.free))
    shapes = names.matching(shapes, names.GEOMETRY)[:1] or shapes
    if len(shapes) > 1:
        choices = " or ".join(f'`geometry_column="{column}"`' for column in shapes[:10])
        raise InputError(f"{where} has more than one column of geometry. Give {choices}.")
    if shapes:
        return _with_known_order(choose, choose.take(shapes))
    if not choose.sheet.has_header:
        choose.guessed += ("coordinates",)
        return choose.take(headerless.find_axes(choose.sample, crs, where))
    if not (xs or ys) and names.matching(choose.free, names.PLACE):
        return ()
    missing = "latitudes" if xs else "longitudes" if ys else "coordinates"
    raise NoPositionsError(
        f"No column of {missing} was found in {where}. Name the coordinates with `x_column` and "
        "`y_column`, or a trip's two ends with `origin_columns` and `destination_columns`, from "
        f"{names.quoted(choose.sample.column_names)}."
    )


def _best(columns: Sequence[str], known: Sequence[str]) -> list[str]:
    """The columns with the most trusted name."""
    named = names.matching(columns, known)
    return [column for column in named if names.plain(column) == names.plain(named[0])]


def _with_known_order(choose: Chooser, axes: tuple[str, ...]) -> tuple[str, ...]:
    require_order(choose, axes[0])
    return axes


def require_order(choose: Chooser, column: str) -> None:
    """Two bare numbers have no standard order."""
    is_told = choose.reading.axis_order or names.order_in(column)
    text = to_text(choose.sample[column]) if not is_told else None
    if text is not None and mostly(text, PAIR) and not mostly(text, "^geo:"):
        raise InputError(
            f'"{column}" holds two numbers, and either may be the latitude. Say which comes first, '
            'with `axis_order="lat-lon"` or `axis_order="lon-lat"`.'
        )
