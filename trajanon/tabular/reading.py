"""Reading a table with options."""

from typing import Any

from trajanon.core import parameters as p
from trajanon.io.options import Reading
from trajanon.io.tables.table import Table, open_table


@p.checked(*p.READING_TABLE)
def read_table(
    source: Any,
    *,
    layer: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    time_format: str | None = None,
    x_column: str | None = None,
    y_column: str | None = None,
    geometry_column: str | None = None,
    axis_order: str | None = None,
    crs: str | None = None,
) -> Table:
    """A file, a DataFrame or a GeoDataFrame, for where it must be said how to read it."""
    reading = Reading(
        layer=layer, separator=separator, encoding=encoding, header_row=header_row, decimal=decimal,
        time_format=time_format, x_column=x_column, y_column=y_column,
        geometry_column=geometry_column, axis_order=axis_order, crs=crs,
    )  # fmt: skip
    return open_table(source, reading=reading)
