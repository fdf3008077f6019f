"""Sheets with the same columns, loaded as one table, so that they are all understood alike."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

import numpy as np
import pyarrow as pa
import pyproj

from trajanon.core.errors import InputError
from trajanon.core.kernels import Flags, Ints, in_threads
from trajanon.core.progress import report
from trajanon.core.ragged import offsets_of
from trajanon.io import limits
from trajanon.io.detection.axes import NoPositionsError
from trajanon.io.detection.roles import Roles, find_roles
from trajanon.io.formats.text import WINDOWS
from trajanon.io.options import Reading
from trajanon.io.sheet import Sheet
from trajanon.io.values.crs import given_crs, stored_crs
from trajanon.io.values.ids import require_exact
from trajanon.io.values.text import UnreadableError, to_text

SHEETS_SAMPLED = 200
_Result = TypeVar("_Result")


@dataclass
class Tally:
    is_chunk: bool = False
    """If so, a refusal is only noted, as the other chunks may outweigh this one."""
    counts: Counter[str] = field(default_factory=Counter)
    refusals: dict[str, tuple[float, str]] = field(default_factory=dict)

    def tolerate(
        self, what: str, bad: Any, total: Any, share: float, refusal: Callable[[], InputError]
    ) -> None:
        self.counts.update({what: int(bad), f"all of {what}": int(total)})
        if bad > share * total:
            if not self.is_chunk:
                raise refusal()
            self.refusals[what] = share, str(refusal())


def judge(chunks: Sequence[Tally]) -> None:
    counts = sum((chunk.counts for chunk in chunks), Counter[str]())
    for chunk in chunks:
        for what, (share, message) in chunk.refusals.items():
            if counts[what] > share * counts[f"all of {what}"]:
                raise InputError(message)


@dataclass(frozen=True)
class Layout:
    sheets: list[Sheet]
    numbers: list[int]
    """Each sheet's place among all sheets of the input."""
    roles: Roles
    crs: pyproj.CRS | None

    @property
    def name(self) -> str:
        return self.sheets[0].name


@dataclass(frozen=True)
class Stack(Layout):
    table: pa.Table
    bounds: Ints
    tally: Tally = field(default_factory=Tally)
    worked_out: dict[object, Any] = field(default_factory=dict)

    def once(self, key: object, work: Callable[[], _Result]) -> _Result:
        if key not in self.worked_out:
            self.worked_out[key] = work()
        return cast(_Result, self.worked_out[key])

    def only_ids(self) -> "Stack":
        """Once positions and times are parsed, their text need not be held."""
        roles = self.roles
        columns = dict.fromkeys(filter(None, (*roles.id_columns(), *roles.rivals, roles.group)))
        kept = list(columns) or self.table.column_names[:1]
        return replace(self, table=self.table.select(kept), worked_out={})

    @contextmanager
    def locating(self, offsets: Ints | None = None, column: str = "") -> Iterator[None]:
        """Name the file and line of a value that cannot be used; `offsets` lead from vertices."""
        try:
            yield
        except UnreadableError as error:
            raise self._refusal(error.row, f"{column}{error}", offsets) from None

    def tolerate_few(self, unreadable: Flags, problem: str, offsets: Ints | None = None) -> None:
        self.tally.tolerate(
            problem, np.count_nonzero(unreadable), len(unreadable), limits.MOST_UNREADABLE,
            lambda: self._refusal(int(unreadable.argmax()), problem, offsets),
        )  # fmt: skip

    def _refusal(self, value: int, problem: str, offsets: Ints | None) -> InputError:
        row = value if offsets is None else int(offsets.searchsorted(value, "right")) - 1
        return InputError(f"{self.locate(row)}, {problem}.")

    def locate(self, row: int) -> str:
        at = int(self.bounds.searchsorted(row, "right")) - 1
        return f"{self.sheets[at].name}, {self.sheets[at].locate(row - int(self.bounds[at]))}"


def alike(sheets: Sequence[Sheet]) -> list[list[int]]:
    groups: dict[object, list[int]] = {}
    for number, sheet in enumerate(sheets):
        columns = frozenset(sheet.sample.column_names)
        key = (columns, sheet.has_header, sheet.format, sheet.crs, *sheet.known.items())
        groups.setdefault(key, []).append(number)
    return list(groups.values())


def sampled(numbers: list[int]) -> list[int]:
    """The sheets whose samples decide what the columns mean."""
    return numbers[:: len(numbers) // SHEETS_SAMPLED + 1]


def lay_out(sheets: Sequence[Sheet], reading: Reading) -> list[Layout]:
    layouts = []
    for numbers in alike(sheets):
        first = sheets[numbers[0]]
        crs = crs_of(first, reading)
        sample = concatenate_tables([sheets[at].sample for at in sampled(numbers)])
        try:
            roles = find_roles(first, sample, crs, reading)
        except InputError as error:
            raise InputError(f"{error}{_other_causes(error, first, sheets, reading)}") from None
        layouts.append(Layout([sheets[at] for at in numbers], numbers, roles, crs))
    return layouts


def _other_causes(
    error: InputError, sheet: Sheet, sheets: Sequence[Sheet], reading: Reading
) -> str:
    """Why columns were not found, if not for their names."""
    is_ascii = all(name.isascii() for name in sheet.sample.column_names)
    if reading.encoding is None and sheet.dialect.get("encoding") == WINDOWS and not is_ascii:
        return f" It was read as {WINDOWS}. If those letters are wrong, give `encoding`."
    tracks = [each.place.suffix for each in sheets if each.place and "x" in each.known]
    if isinstance(error, NoPositionsError) and tracks:
        return f' If it only lists the tracks, give a pattern for those: "FOLDER/**/*{tracks[0]}*".'
    return ""


def crs_of(sheet: Sheet, reading: Reading) -> pyproj.CRS | None:
    if reading.crs is not None:
        return given_crs(reading.crs)
    return None if sheet.crs is None else stored_crs(sheet.crs, sheet.name)


def load(layout: Layout, all_sheets: int) -> Stack:
    roles, tables = layout.roles, []
    numeric = [axis for axes in roles.all_axes() if len(axes) == 2 for axis in axes]
    for number, sheet in zip(layout.numbers, layout.sheets, strict=True):
        report("Reading", number / all_sheets)
        tables.append(_with_stations_coded(sheet.load(roles.columns(), numeric), roles))
        for column in roles.id_columns():
            require_exact(tables[-1], column)
    pa.default_memory_pool().release_unused()
    bounds = offsets_of(np.array([len(table) for table in tables]))
    return Stack(**vars(layout), table=concatenate_tables(tables), bounds=bounds)


def _with_stations_coded(table: pa.Table, roles: Roles) -> pa.Table:
    """Their ids and names, repeated in every row, are a third of a trip table."""
    for name in {name for end in roles.ends for name in (end.station, end.name) if name}:
        if len(table) and pa.types.is_string(table[name].type):
            coded = in_threads(lambda chunk: chunk.dictionary_encode(), table[name].chunks)
            table = table.set_column(table.column_names.index(name), name, pa.chunked_array(coded))
    return table


def concatenate_tables(tables: Sequence[pa.Table]) -> pa.Table:
    """Where a column's type differs between files, it becomes text."""
    columns = {}
    for name in tables[0].column_names:
        parts = [table[name] for table in tables if len(table)] or [tables[0][name]]
        if len({part.type for part in parts}) > 1:
            parts = [to_text(part) for part in parts]
        columns[name] = pa.chunked_array([c for part in parts for c in part.chunks], parts[0].type)
    return pa.table(columns)
