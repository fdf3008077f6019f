"""Finding the roles of unnamed columns from their values. The columns are named by number."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyproj

from trajanon.core.errors import InputError
from trajanon.core.kernels import Floats
from trajanon.io.detection import time_columns
from trajanon.io.values import crs as systems
from trajanon.io.values.numbers import number_text, parse_numbers
from trajanon.io.values.text import mostly


def _numbers(sample: pa.Table, column: str) -> Floats:
    return parse_numbers(sample[column], None)[0]


def _has_decimals(sample: pa.Table, column: str, least: int) -> bool:
    return mostly(number_text(sample[column], None), rf"^[-+]?\d*\.\d{{{least - 1},}}[1-9]")


def find_axes(sample: pa.Table, crs: pyproj.CRS | None, where: str) -> tuple[str, str]:
    """The two adjacent columns that hold x and y. Raises an error unless exactly one order fits."""
    is_metres = crs is not None and crs.is_projected
    kinds = {column: time_columns.kind_of(sample[column]) for column in sample.column_names}
    numeric = {c for c in kinds if kinds[c] != time_columns.EPOCH and _has_decimals(sample, c, 1)}
    if is_metres:
        numeric |= {column for column in kinds if kinds[column] == time_columns.NUMBER}
    pairs = [pair for pair in pairwise(kinds) if set(pair) <= numeric]
    # Speeds and headings have decimals too, but fewer.
    for decimals in (4, 1):
        if finer := [p for p in pairs if all(_has_decimals(sample, c, decimals) for c in p)]:
            pairs = finer
            break

    def fits(x: str, y: str) -> bool:
        east, north = _numbers(sample, x), _numbers(sample, y)
        if crs is not None:
            return systems.mostly_within(east, north, crs)
        return bool(systems.in_range(east, north).mean() > 0.5)

    fitting = [(x, y) for a, b in pairs for x, y in ((a, b), (b, a)) if fits(x, y)]
    if len(fitting) == 1:
        return fitting[0]
    if pairs and not fitting and crs is None:
        raise InputError(
            f"The coordinates in {where} are not degrees, and no CRS is stated. Name it with "
            '`crs`, such as `crs="EPSG:25832"`.'
        )
    if not fitting:
        raise InputError(
            f"{where} has no header, and no two columns that are clearly coordinates. Give their "
            "numbers, counted from 1, with `x_column` and `y_column`."
        )
    choices = " or ".join(f'`x_column="{x}"` `y_column="{y}"`' for x, y in fitting[:4])
    raise InputError(
        f"{where} has no header, and its coordinates fit in more than one order. Say which is the "
        f"{'easting' if is_metres else 'longitude'}, x: {choices}."
    )


def find_time_columns(sample: pa.Table, free: Sequence[str], where: str) -> tuple[str, ...]:
    if found := time_columns.find_time_columns(sample, free, where):
        return found

    def rises(column: str) -> bool:
        steps = np.diff(_numbers(sample, column))
        return bool(len(steps)) and (steps > 0).mean() > 0.6 and (steps == 1).mean() < 0.9

    rising = [column for column in free if rises(column)]
    if len(rising) > 1:
        choices = " or ".join(f'`time_column="{column}"`' for column in rising[:4])
        raise InputError(f"The time in {where} could be in more than one column. Give {choices}.")
    return tuple(rising)


def find_person(sample: pa.Table, free: Sequence[str]) -> list[str]:
    """The columns that could hold the person's id, if the first is one, as in id,time,lon,lat.

    If the first column cannot be an id, the list is empty.
    """
    could_be_ids = [column for column in free if not _has_decimals(sample, column, 1)]
    return could_be_ids if sample.column_names[0] in could_be_ids else []
