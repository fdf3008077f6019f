"""Tables of people or points, read whole. Their columns mean only what the user says."""

import difflib
import os
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyproj

from trajanon.core import parameters as p
from trajanon.core.earth import WGS84
from trajanon.core.errors import InputError, warn
from trajanon.core.ids import Ids, merge_twins
from trajanon.core.kernels import Floats, Ints
from trajanon.core.progress import stage
from trajanon.core.ragged import offsets_of
from trajanon.io.detection import names
from trajanon.io.detection.axes import find_axes
from trajanon.io.detection.chooser import Chooser
from trajanon.io.detection.planning import make_plan, survey
from trajanon.io.detection.roles import Roles
from trajanon.io.detection.unused_options import check_file_options
from trajanon.io.formats import read_sheet
from trajanon.io.formats.frames import read_object
from trajanon.io.options import Reading, source_and_reading
from trajanon.io.positions import read_positions
from trajanon.io.sheet import SAMPLE_ROWS, Sheet
from trajanon.io.sources import find_sources
from trajanon.io.stack import Stack, concatenate_tables, crs_of
from trajanon.io.values.formulas import from_spreadsheet_text
from trajanon.io.values.ids import NO_ID, encode_ids, require_exact
from trajanon.io.values.text import flags, is_text, to_given_text

GEOMETRY = "geometry"
_NOT_FOR_TABLES = (
    p.USER_COLUMN, p.PERSON_FROM, p.TRIP_COLUMN, p.TIME_COLUMN, p.TIMEZONE, p.FIX_INTERVAL,
    p.PLACE_COLUMN, p.BY, *p.SELECTING, *p.CLEANING, p.IGNORE_COLUMNS, *p.READING_TRIP_TABLES,
)  # fmt: skip


class Column(NamedTuple):
    """Each row's code into the distinct values, which are sorted text. Missing is ""."""

    codes: Ints
    values: pa.Array


class Points(NamedTuple):
    """A position a row, in degrees, or NaN."""

    lon: Floats
    lat: Floats
    crs: pyproj.CRS
    """The system that they were given in."""
    columns: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Table:
    """A table as it was read. It is personal data."""

    stack: Stack
    reading: Reading
    rows: Ints
    """Each row's place in the stack, which also has the rows that were wholly empty."""

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"Table({len(self):,} rows, {len(self.columns):,} columns)"

    @property
    def columns(self) -> list[str]:
        return list(self.stack.table.column_names)

    @property
    def name(self) -> str:
        return self.stack.name

    @property
    def geometry_column(self) -> str | None:
        named = self.reading.geometry_column or self.stack.sheets[0].known.get("geometry")
        return next(iter(names.matching(self.columns, [names.plain(named or GEOMETRY)])), None)

    def find(self, wanted: Iterable[str] | None, parameter: str) -> list[str]:
        """The columns that a parameter names."""
        return list(dict.fromkeys(self._find(name, parameter) for name in wanted or ()))

    def _find(self, wanted: str, parameter: str) -> str:
        if wanted == GEOMETRY and wanted not in self.columns and self.geometry_column:
            return self.geometry_column
        try:
            return names.find_named(self.columns, " ".join(wanted.split()), parameter, self.name)
        except InputError:
            named = [names.plain(name) for name in self.reading.named_columns()]
            is_typed = self.stack.sheets[0].is_typed
            if names.matching(self.columns, named) or not is_typed:
                raise
        # The row that was taken for the header may be a person's, so it is not quoted.
        alike = difflib.get_close_matches(wanted, self.columns, 1, 0.7)
        remedy = "Check its spelling, or say where the header is with `header_row`."
        raise InputError(
            f'{parameter} is "{wanted}", but {self.name} has no such column. '
            + (f'Is it "{alike[0]}"?' if alike else remedy)
        )

    def given(self, column: str) -> pa.ChunkedArray:
        values = self.stack.table[column]
        return values if len(values) == len(self) else values.take(self.rows)

    def encoded(self, column: str) -> Column:
        """Spaces around a value, and the way that an accent is stored, make no difference."""
        if column not in self._encoded:
            self._encoded[column] = self._encode(column)
        return self._encoded[column]

    @cached_property
    def _encoded(self) -> dict[str, Column]:
        return {}

    def _encode(self, column: str) -> Column:
        given = self.given(column)
        if not (is_text(given) or pa.types.is_primitive(given.type)) or given.type == pa.null():
            given = to_given_text(given)
        first = given.combine_chunks().dictionary_encode(null_encoding="encode")
        text = as_it_reads(to_given_text(first.dictionary).combine_chunks())
        values = pc.unique(text).sort()
        return Column(pc.index_in(text, values).to_numpy()[first.indices.to_numpy()], values)

    def people(self, user_column: str | None) -> Ids | None:
        """Twin ids, such as 7, 007 and 7.0, are one person."""
        return None if user_column is None else merge_twins(self.ids(user_column))

    def ids(self, user_column: str) -> Ids:
        name = self._find(user_column, "`user_column`")
        for sheet in self.stack.sheets if len(self.stack.sheets) > 1 else ():
            require_exact(sheet.sample, name)
        ids = encode_ids(self.given(name))
        if (nameless := ids.codes == NO_ID).any():
            raise InputError(
                f"{nameless.sum():,} rows name no person in `user_column`, so people cannot be "
                f"counted; the first is {self.locate(int(nameless.argmax()))}. Give them an id."
            )
        return ids

    def locate(self, row: int) -> str:
        try:
            return self.stack.locate(int(self.rows[row]))
        except (OSError, ValueError):
            # Lines are found by reading again, but the archive is closed, or the file has gone.
            return f"{self.name}, row {self.rows[row] + 1:,} of the data"

    @cached_property
    def points(self) -> Points:
        sheet, crs = self.stack.sheets[0], crs_of(self.stack.sheets[0], self.reading)
        axes = find_axes(Chooser(sheet, self.stack.table[:SAMPLE_ROWS], self.reading), crs)
        if not axes:
            raise InputError(f"{self.name} has no points. Name `x_column` and `y_column`.")
        stack = replace(self.stack, roles=Roles((), None, axes), crs=crs, worked_out={})
        reading = replace(self.reading, time_column="none")
        found = read_positions(stack, make_plan(stack, [survey(stack, reading)], reading))
        if found.lengths is not None:
            raise InputError(f"{self.name} holds lines, where points are due. Give it points.")
        unusable = np.any(list(found.unusable.values()), axis=0)
        if unusable.all():
            raise InputError(f"{self.name} holds no points. For polygons, take their centroids.")
        lon, lat = (np.where(unusable, np.nan, axis)[self.rows] for axis in (found.lon, found.lat))
        return Points(lon, lat, crs or pyproj.CRS(WGS84), axes)


def as_it_reads(text: pa.Array) -> pa.Array:
    text = text.fill_null("")
    if pc.all(pc.string_is_ascii(text)).as_py() is False:
        text = pa.array([unicodedata.normalize("NFC", value) for value in text.to_pylist()])
    return text


def open_table(
    source: Any, *named: Any, reading: Reading | None = None, independent: bool = False
) -> Table:
    """The columns that are `named`, singly or in lists, help to find the header."""
    if isinstance(source, Table):
        return source
    source, reading = source_and_reading(source, reading)
    for each in _NOT_FOR_TABLES:
        if each.name in reading.stated():
            raise InputError(f"An Input's {each} is for movement data. For a table, leave it out.")
    lists = ([item] if isinstance(item, str) else item or () for item in named)
    columns = tuple(name for names_ in lists for name in names_)
    reading = replace(reading, wants_table=True, columns=columns, independent=independent)
    with stage("Reading"):
        if not isinstance(source, str | os.PathLike):
            return table_of([read_object(source, reading)], reading)
        with find_sources([source]) as (found, _):
            return table_of([read_sheet(each, reading) for each in found], reading)


def table_of(sheets: Sequence[Sheet], reading: Reading) -> Table:
    check_file_options(reading, sheets)
    first = sheets[0]
    columns = first.sample.column_names
    for sheet in sheets:
        if set(sheet.sample.column_names) != set(columns) or sheet.crs != first.crs:
            raise InputError(
                f"{sheet.name} has other columns or another CRS than {first.name}. Name one file."
            )
    parts = [sheet.load(columns, ()) for sheet in sheets]
    table = concatenate_tables(parts) if columns else pa.table({})
    if first.format == "text table":
        table = pa.table(list(map(from_spreadsheet_text, table.columns)), table.column_names)
    is_filled = np.full(len(table), not first.is_typed)
    for name in columns if first.is_typed else ():
        filled = flags(pc.not_equal(pc.utf8_trim_whitespace(table[name]), ""))
        is_filled |= filled
        # A separator at the end of each line makes a column without a name or a value.
        if name == str(len(columns)) and not filled.any():
            table = table.drop_columns(name)
    if not is_filled.any():
        raise InputError(f"{first.name} has no rows of data. Check that it is the right file.")
    notes = [*first.notes]
    if not is_filled.all():
        notes.append(f"{(~is_filled).sum():,} wholly empty rows of {first.name} were passed over.")
    for note in notes:
        warn(note)
    bounds = offsets_of(np.array([len(part) for part in parts]))
    stack = Stack(list(sheets), list(range(len(sheets))), Roles((), None, ()), None, table, bounds)
    return Table(stack, reading, np.flatnonzero(is_filled))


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
    """Read a table. This is needed only where you must say how to read it.

    Parameters
    ----------
    source : path or DataFrame
        A file, a DataFrame or a GeoDataFrame.

    Returns
    -------
    Table
        It can be given to any function that takes a table.

    Examples
    --------
    >>> table = pd.DataFrame({"age": [31, 32, 56, 58], "illness": ["flu", "gout"] * 2})
    >>> ta.tabular.read_table(table).columns
    ['age', 'illness']
    """
    reading = Reading(
        layer=layer, separator=separator, encoding=encoding, header_row=header_row, decimal=decimal,
        time_format=time_format, x_column=x_column, y_column=y_column,
        geometry_column=geometry_column, axis_order=axis_order, crs=crs,
    )  # fmt: skip
    return open_table(source, reading=reading)
