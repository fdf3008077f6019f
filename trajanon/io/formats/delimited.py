"""CSV and other text tables."""

import codecs
import csv
import io
import re
import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib import import_module
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from trajanon.core.earth import to_space
from trajanon.core.errors import InputError
from trajanon.core.kernels import in_spare_time, in_threads, one_thread
from trajanon.io import limits
from trajanon.io.formats.dialect import (
    BLANKS,
    Dialect,
    Row,
    find_dialect,
    lines_of,
    repeats_header,
    rows_of,
)
from trajanon.io.formats.row_ranges import RowRange, can_be_cut, row_ranges
from trajanon.io.formats.text import open_text
from trajanon.io.memory import fixes_in
from trajanon.io.options import Reading
from trajanon.io.sheet import Loader, Sheet
from trajanon.io.sources import Source

# Blank lines, the mark that ends a file in DOS, and comments, but no row of an id such as #7.
_NO_ROW = re.compile(r"[\s,;|\x1a\ufeff]*$|\s*#(?![^\s,;|]+[,;|\t]\d)")

# Loading numba's runtime and SciPy takes one core, so it is done beside Arrow's parse.
_NEEDED_NEXT = (lambda: to_space(np.empty(0), np.empty(0)), lambda: import_module("scipy.spatial"))


def read(source: Source, reading: Reading) -> Sheet:
    return sheet_of(source, find_dialect(source, reading), reading)


def sheet_of(source: Source, dialect: Dialect, reading: Reading) -> Sheet:
    values = list(zip(*dialect.sample, strict=True)) or [()] * len(dialect.columns)
    sample = pa.table([pa.array(column, pa.string()) for column in values], dialect.columns)
    table = _TextTable(source, replace(dialect, sample=[]), reading)
    separator = {"\t": "tab", BLANKS: "space"}.get(dialect.separator, dialect.separator)
    return Sheet(
        source.name, source.place, "text table", sample, table.load, dialect.has_header,
        locate=table.locate, divisible=table if source.path and can_be_cut(dialect) else None,
        is_typed=True, dialect={"separator": separator, "encoding": dialect.encoding},
    )  # fmt: skip


@dataclass(frozen=True)
class _TextTable:
    source: Source
    dialect: Dialect
    reading: Reading
    lines_before: int = 0
    """Where this is only a range of the file's rows."""

    def ranges(self, fixes: int) -> list[tuple[Any, int]]:
        total, size = fixes_in(self.source), self.source.size
        if total <= fixes:
            return [(None, total)]
        found = row_ranges(self.source, self.dialect, size * fixes // total)
        return [(rows, total * (rows.end - rows.start) // size) for rows in found]

    def within(self, rows: RowRange) -> tuple[Loader, Callable[[int], str]]:
        with self.source.open() as file:
            file.seek(rows.start)
            content = file.read(rows.end - rows.start)
        part = _TextTable(
            replace(self.source, opener=lambda: io.BytesIO(content), path=None),
            replace(self.dialect, lines_before_data=0) if rows.start else self.dialect,
            self.reading,
            rows.lines_before,
        )
        return part.load, part.locate

    def locate(self, row: int) -> str:
        return f"line {self.line_of(row):,}"

    def load(self, columns: Sequence[str], numeric: Collection[str]) -> pa.Table:
        """Try the fast way for a clean file first, and then the way that takes any."""
        # An unclosed quote in the last column would swallow rows unseen, so it is always read.
        wanted = list(dict.fromkeys([*columns, self.dialect.columns[-1]]))
        wanted = self.dialect.columns if self.reading.independent else wanted
        try:
            with in_spare_time(() if one_thread.get() else _NEEDED_NEXT):
                table = self._parse(
                    wanted, () if self.reading.decimal == "," else numeric, fast=True
                )
        except pa.ArrowInvalid:
            try:
                table = self._parse(wanted, (), fast=False)
            except pa.ArrowInvalid:
                # Arrow's own message would quote the row.
                raise self._first_bad_line() from None
        self._refuse_swallowed_rows(table[self.dialect.columns[-1]])
        for column in table.columns if self.reading.independent else ():
            self._refuse_line_breaks(column)
        return self._without_headers(table).select(columns)

    def _without_headers(self, table: pa.Table) -> pa.Table:
        """Files that were joined end to end repeat their header."""
        is_header = self.dialect.has_header
        for name in table.column_names:
            if is_header is False or not pa.types.is_string(table[name].type):
                return table
            if not name.isdigit():
                if not any(in_threads(partial(_holds, name.encode()), table[name].chunks)):
                    return table
                is_it = pc.equal(pc.utf8_trim(table[name], " \ufeff"), name)
                is_header = pc.and_(is_it, is_header) if pc.any(is_it).as_py() else False
        return table if isinstance(is_header, bool) else table.filter(pc.invert(is_header))

    def _parse(self, wanted: list[str], numeric: Collection[str], fast: bool) -> pa.Table:
        dialect = self.dialect
        types = {name: pa.float64() if name in numeric else pa.string() for name in wanted}
        if not self._has_rows:
            return pa.schema(types).empty_table()
        return pyarrow.csv.read_csv(
            self._stream(checked=not fast),
            pyarrow.csv.ReadOptions(
                skip_rows=dialect.lines_before_data,
                column_names=dialect.columns,
                block_size=1 << 22 if fast else limits.LONGEST_LINE,
                # The handler is Python, and must not run in a thread that outlives an error.
                use_threads=fast and not one_thread.get(),
            ),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator,
                newlines_in_values=dialect.has_quotes or not fast,
                invalid_row_handler=None if fast else _skip_if_no_row,
            ),
            pyarrow.csv.ConvertOptions(column_types=types, include_columns=wanted),
        )

    def _stream(self, checked: bool) -> pa.NativeFile:
        """The table in UTF-8. It is no Python stream, as Arrow reads ahead past an error."""
        encoding, separator, path = self.dialect.encoding, self.dialect.separator, self.source.path
        # Given bytes that are not UTF-8, the handler of bad rows would print them.
        as_it_is = encoding == "utf-8" and separator != BLANKS and not checked
        if path is not None and as_it_is:
            return pa.OSFile(str(path))
        content = pa.BufferOutputStream()
        if as_it_is:
            with self.source.open() as file:
                shutil.copyfileobj(file, content, 1 << 20)
        elif separator == BLANKS:
            # Arrow knows no runs of blanks, so each row is written anew with single ones.
            content.write(b"\n" * self.dialect.lines_before_data)
            writer = csv.writer(codecs.getwriter("utf-8")(content), delimiter=BLANKS)
            writer.writerows(row.fields for row in self._rows())
        else:
            with open_text(self.source, encoding) as text:
                while block := text.read(1 << 20):
                    content.write(block.encode())
        return pa.BufferReader(content.getvalue())

    def _rows(self) -> Iterator[Row]:
        """The rows of data that Arrow does not skip, slowly, with their lines in the whole file."""
        dialect, before = self.dialect, self.lines_before + self.dialect.lines_before_data
        with closing(lines_of(self.source, dialect.encoding)) as lines:
            data = islice(lines, dialect.lines_before_data, None)
            for line, values, is_closed in rows_of(data, dialect.separator, self.source):
                if not is_closed:
                    raise self.source.damaged("opens a quote that is never closed", before + line)
                is_full = len(values) == len(dialect.columns)
                if dialect.has_header and repeats_header(values, dialect.columns):
                    continue
                if is_full or not _NO_ROW.match(dialect.separator.join(values)):
                    yield Row(before + line, values, is_closed)

    @cached_property
    def _has_rows(self) -> bool:
        return any(True for _ in self._rows())

    def line_of(self, row: int) -> int:
        return next((each.line for each in islice(self._rows(), row, None)), row + 1)

    def _first_bad_line(self) -> InputError:
        expected = len(self.dialect.columns)
        for line, values, _ in self._rows():
            if (width := len(values)) != expected:
                problem = (
                    f"has {width} where {expected} fields are due, so it is cut off or damaged"
                )
                return self.source.damaged(problem, line)
        return self.source.damaged("cannot be read as a table")

    def _refuse_swallowed_rows(self, last: pa.ChunkedArray) -> None:
        if pa.types.is_string(last.type) and any(map(_holds_line_break, last.chunks)):
            mark, count = re.escape(self.dialect.separator), min(len(self.dialect.columns) - 1, 500)
            holds_row = pc.match_substring_regex(last, rf"[\r\n]([^\r\n{mark}]*{mark}){{{count}}}")
            if (at := pc.index(holds_row, True).as_py()) >= 0:
                raise self.source.damaged("opens a quote that is never closed", self.line_of(at))

    def _refuse_line_breaks(self, column: pa.ChunkedArray) -> None:
        """Between two stray quotes of one person, the rows of others would vanish."""
        if pa.types.is_string(column.type) and any(map(_holds_line_break, column.chunks)):
            at = pc.index(pc.match_substring_regex(column, r"[\r\n]"), True).as_py()
            raise InputError(
                f"{self.source.name}, line {self.line_of(at):,}, has a quoted value of several "
                "lines, which could hide other people's rows. Mend it, or use Parquet."
            )


def _holds(wanted: bytes, chunk: pa.Array) -> bool:
    return (text := chunk.buffers()[2]) is not None and wanted in text.to_pybytes()


def _holds_line_break(chunk: pa.Array) -> bool:
    text = chunk.buffers()[2]
    return text is not None and (b"\n" in (content := text.to_pybytes()) or b"\r" in content)


def _skip_if_no_row(row: Any) -> str:
    return "skip" if _NO_ROW.match(row.text) else "error"
