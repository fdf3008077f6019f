"""What the user says about the input. Whatever is left out is detected."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    """As the parameters of the same names."""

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
    place_column: str | None = None
    by: str | None = None
    independent: bool = False
    wants_areas: bool = False
    """No parameter: it is set where zones are read."""
    wants_visits: bool = False
    """No parameter: a column of places then counts before coordinates."""
    wants_table: bool = False
    """No parameter: it is set where the columns may have any names and any meaning."""
    columns: tuple[str, ...] = ()
    """No parameter: the columns of such a table that the user has named."""

    def named_columns(self) -> list[str]:
        ids = [self.user_column, self.trip_column, self.by]
        places = [self.x_column, self.y_column, self.geometry_column, self.place_column]
        times = (self.time_column or "").split(",")
        return [name for name in (*ids, *places, *times, *self.columns) if name]
