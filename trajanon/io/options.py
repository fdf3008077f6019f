"""What the user says about the input. Whatever is left out is detected."""

import os
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from trajanon.core import parameters as p
from trajanon.core.errors import InputError
from trajanon.io.stations import Stations


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class _Stated:
    user_column: str | None = None
    person_from: str | None = None
    trip_column: str | None = None
    time_column: str | None = None
    x_column: str | None = None
    y_column: str | None = None
    geometry_column: str | None = None
    axis_order: str | None = None
    crs: str | None = None
    timezone: str | None = None
    time_format: str | None = None
    fix_interval: float | None = None
    layer: str | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header_row: int | None = None
    ignore_columns: Any = None
    origin_columns: Any = None
    destination_columns: Any = None
    end_time_column: str | None = None
    duration_column: str | None = None
    duration_unit: str | None = None
    distance_column: str | None = None
    distance_unit: str | None = None
    stations: Any = None
    station_id: str | None = None
    place_column: str | None = None
    by: str | None = None
    from_date: Any = None
    to_date: Any = None
    max_speed: float | None = None
    max_gap: float | None = None
    min_stay: float = p.MIN_STAY.default
    stay_radius: float = p.STAY_RADIUS.default

    def __post_init__(self) -> None:
        if self.user_column is not None and self.person_from is not None:
            raise InputError(
                "`user_column` and `person_from` both say who the people are. Give one."
            )
        if len(self.origin_columns or ()) != len(self.destination_columns or ()):
            raise InputError(
                "`origin_columns` and `destination_columns` need as many columns each."
            )
        if self.station_id is not None and self.stations is None:
            raise InputError("`station_id` needs `stations`. Name their file too.")
        if self.from_date and self.to_date and self.from_date > self.to_date:
            raise InputError("`from_date` is after `to_date`, so no day is left. Swap them.")


@p.checked(*p.READING, p.PLACE_COLUMN, p.BY, *p.SELECTING, *p.CLEANING)
@dataclass(frozen=True, eq=False, repr=False)
class Input(_Stated):
    """A source together with the way to read it. Give it wherever a function takes its data.

    Nothing is read until then, so that function can check its other arguments first.

    Parameters
    ----------
    source : path, DataFrame or list of those
        As for `read_trips`.

    Examples
    --------
    >>> fixes = ta.synthetic_city(people=60).rename(columns={"user_id": "card"})
    >>> ta.inspect(ta.Input(fixes, user_column="card"))["people"]
    60
    """

    source: Any


@dataclass(frozen=True, kw_only=True)
class Reading(_Stated):
    """What the user has stated, and what the caller expects to find."""

    independent: bool = False
    """For noise: one person's rows must not change how those of others are read."""
    wants_shapes: str = ""
    """A pattern for the name of their type, such as Polygon, for a layer that is no movement."""
    wants_visits: bool = False
    """A column of places then counts before coordinates."""
    wants_table: bool = False
    """The columns may then have any names and any meaning."""
    columns: tuple[str, ...] = ()
    """The columns of such a table that the user has named."""
    zones: Stations | None = None
    """The places of a trip table that has only ids, and no `stations`."""

    def stated(self) -> list[str]:
        """The names of the options that differ from their defaults."""
        return [
            each.name
            for each in fields(_Stated)
            if _differs(getattr(self, each.name), each.default)
        ]

    def as_recipe(self) -> dict[str, Any]:
        values = {each.name: getattr(self, each.name) for each in fields(_Stated)}
        values["stations"] = as_stored_path(self.stations)
        return {name: value for name, value in values.items() if value is not None}

    def named_columns(self) -> list[str]:
        ids = [self.user_column, self.trip_column, self.by]
        places = [self.x_column, self.y_column, self.geometry_column, self.place_column]
        places += [*(self.origin_columns or ()), *(self.destination_columns or ())]
        times = (self.time_column or "").split(",")
        return [name for name in (*ids, *places, *times, *self.columns) if name]


def as_stored_path(source: Any) -> str | None:
    """For a recipe. A table in memory is empty text, and must be given again."""
    if isinstance(source, str | os.PathLike):
        return str(Path(source).resolve())
    return None if source is None else ""


def _differs(value: Any, default: Any) -> bool:
    # A DataFrame would be compared cell by cell.
    return value is not None if default is None else bool(value != default)


def source_and_reading(data: Any, usual: Reading | None = None) -> tuple[Any, Reading]:
    """The two parts of an `Input`. Any other source is read in the `usual` way."""
    usual = usual or Reading()
    if not isinstance(data, Input):
        return data, usual
    if usual.stated():
        raise InputError("An Input says how it is read. Give it alone, or give just its source.")
    return data.source, replace(
        usual, **{each.name: getattr(data, each.name) for each in fields(_Stated)}
    )
