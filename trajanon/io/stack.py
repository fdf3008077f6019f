"""Sheets with the same columns, loaded as one table, so that they are all understood alike."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyproj

from trajanon.errors import InputError
from trajanon.io import limits
from trajanon.io.options import Reading
from trajanon.io.roles import Roles, find_roles
from trajanon.io.sheet import Sheet
from trajanon.io.values.crs import given_crs, stored_crs
from trajanon.io.values.text import UnreadableError, to_text
from trajanon.kernels import Flags, Ints
from trajanon.model.ragged import offsets_of
from trajanon.progress import report

_SHEETS_SAMPLED = 200


@dataclass(frozen=True)
class Stack:
    sheets: list[Sheet]
    numbers: list[int]
    """Each sheet's place among all sheets of the input."""
    roles: Roles
    crs: pyproj.CRS | None
    table: pa.Table
    bounds: Ints

    @property
    def name(self) -> str:
        return self.sheets[0].name

    def sheet_numbers(self) -> Ints:
        """For each row."""
        return np.repeat(np.array(self.numbers, np.int32), np.diff(self.bounds))

    @contextmanager
    def locating(self, offsets: Ints | None = None) -> Iterator[None]:
        """Name the file and line of a value that cannot be used; `offsets` lead from vertices."""
        try:
            yield
        except UnreadableError as error:
            row = (
                error.row if offsets is None else int(offsets.searchsorted(error.row, "right")) - 1
            )
            raise InputError(f"{self.locate(row)}, {error}.") from None

    def locate(self, row: int) -> str:
        at = int(self.bounds.searchsorted(row, "right")) - 1
        return f"{self.sheets[at].name}, {self.sheets[at].locate(row - int(self.bounds[at]))}"


def tolerate_few(unreadable: Flags, problem: str) -> None:
    if np.count_nonzero(unreadable) > limits.MOST_UNREADABLE * len(unreadable):
        raise UnreadableError(int(unreadable.argmax()), problem)


def stack_sheets(sheets: Sequence[Sheet], reading: Reading) -> list[Stack]:
    alike: dict[object, list[int]] = {}
    for number, sheet in enumerate(sheets):
        columns = frozenset(sheet.sample.column_names)
        key = (columns, sheet.has_header, sheet.format, sheet.crs, *sheet.known.items())
        alike.setdefault(key, []).append(number)
    return [_load(sheets, numbers, reading) for numbers in alike.values()]


def crs_of(sheet: Sheet, reading: Reading) -> pyproj.CRS | None:
    if reading.crs is not None and "x" not in sheet.known:
        return given_crs(reading.crs)
    return None if sheet.crs is None else stored_crs(sheet.crs, sheet.name)


def _load(everything: Sequence[Sheet], numbers: list[int], reading: Reading) -> Stack:
    sheets = [everything[number] for number in numbers]
    first = sheets[0]
    crs = crs_of(first, reading)
    sampled = sheets[:: len(sheets) // _SHEETS_SAMPLED + 1]
    roles = find_roles(first, concatenate_tables([sheet.sample for sheet in sampled]), crs, reading)

    tables = []
    for number, sheet in zip(numbers, sheets, strict=True):
        report("Reading", number / len(everything))
        tables.append(sheet.load(roles.columns(), roles.axes if len(roles.axes) == 2 else ()))
    bounds = offsets_of(np.array([len(table) for table in tables]))
    return Stack(sheets, numbers, roles, crs, concatenate_tables(tables), bounds)


def concatenate_tables(tables: Sequence[pa.Table]) -> pa.Table:
    """Where a column's type differs between files, it becomes text."""
    columns = {}
    for name in tables[0].column_names:
        parts = [table[name] for table in tables if len(table)] or [tables[0][name]]
        if len({part.type for part in parts}) > 1:
            parts = [to_text(part) for part in parts]
        columns[name] = pa.chunked_array([c for part in parts for c in part.chunks], parts[0].type)
    return pa.table(columns)
