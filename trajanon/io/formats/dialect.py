"""Working out how a text table is laid out, from its start."""

import csv
import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from trajanon.core.errors import InputError
from trajanon.io import limits
from trajanon.io.formats.header import find_header, known_names
from trajanon.io.formats.text import find_encoding, open_text
from trajanon.io.options import Reading
from trajanon.io.sheet import SAMPLE_ROWS, EmptyFileError, distinct_names
from trajanon.io.sources import Source

BLANKS = " "
# In order of preference: a table with semicolons may have as many decimal commas.
_SEPARATORS = ("\t", ";", "|", ",")
_SPELLED = {"tab": "\t", "\\t": "\t", "space": BLANKS}
_FIRST_LOOK = 1 << 16
_MOST_TITLE_ROWS = 100
# A line of geometry can be far longer than the module's usual limit.
csv.field_size_limit(max(csv.field_size_limit(), limits.LONGEST_LINE))


@dataclass(frozen=True)
class Dialect:
    encoding: str
    separator: str
    columns: list[str]
    has_header: bool
    lines_before_data: int
    has_quotes: bool
    sample: list[list[str]]


class Row(NamedTuple):
    line: int
    """Where it begins, counted from 1."""
    fields: list[str]
    is_closed: bool
    """False if the text ended within its quotes."""


def rows_of(lines: Iterable[str], separator: str, source: Source) -> Iterator[Row]:
    """By the quoting rules of Python's csv module, which are also Arrow's."""
    has_ended, line = False, 1

    def tidy_lines() -> Iterator[str]:
        nonlocal has_ended
        for text in lines:
            yield text.strip().expandtabs(1) + "\n" if separator == BLANKS else text
        has_ended = True

    reader = csv.reader(tidy_lines(), delimiter=separator, skipinitialspace=separator == BLANKS)
    try:
        for values in reader:
            yield Row(line, values, not has_ended)
            line = reader.line_num + 1
    except csv.Error:
        raise _line_too_long(source) from None


def lines_of(source: Source, encoding: str) -> Generator[str, None, None]:
    with open_text(source, encoding) as text:
        while line := text.readline(limits.LONGEST_LINE):
            if len(line) == limits.LONGEST_LINE:
                raise _line_too_long(source)
            yield line


def find_dialect(source: Source, reading: Reading) -> Dialect:
    encoding = find_encoding(source, reading.encoding)
    lines = _with_titles_closed(_first_lines(source, encoding), reading)
    filled = [line for line in lines if line.strip()]
    if not filled:
        raise EmptyFileError(source.name)
    # A list of ids has no separator, though the ids may have spaces.
    is_list = filled[0].strip(' "\n') in reading.columns
    is_list |= reading.header_row == 0 and not any(
        mark in line for line in filled for mark in _SEPARATORS
    )
    is_list &= reading.wants_table and reading.separator is None
    separator = "\t" if is_list else _separator(filled, reading.separator, source)
    found = list(rows_of(lines, separator, source))
    rows = [row.fields or [""] for row in found if row.is_closed]
    width = _usual([len(row) for row in rows if len(row) > 1])[0] or int(is_list)
    if not width:
        raise InputError(
            f"{source.name} is no table: no separator divides its lines. Name one with "
            "`separator`, or leave the file out."
        )

    header, first = find_header(rows, width, reading, source.name)
    named = [] if header is None else rows[header]
    # Some programs end the header, or else the rows, with a separator.
    spare = rows[first:] if len(named) < width else [named]
    if named and len(named) != width:
        is_padding = all(not row[-1].strip() for row in spare if len(row) >= width)
        width = width if is_padding and abs(len(named) - width) == 1 else len(named)
    columns = distinct_names([*named, *[""] * width][:width], source.name)
    before = found[first].line - 1 if first < len(found) else len(lines)
    sample = [row for row in rows[first:] if len(row) == width]
    sample = [row for row in sample if header is None or not repeats_header(row, columns)]
    has_quotes = any('"' in line for line in lines)
    return Dialect(encoding, separator, columns, header is not None, before, has_quotes, sample)


def repeats_header(row: list[str], columns: list[str]) -> bool:
    named = [(field, name) for field, name in zip(row, columns, strict=False) if not name.isdigit()]
    return (
        len(row) == len(columns)
        and bool(named)
        and all(field.strip(" \ufeff") == name for field, name in named)
    )


def _first_lines(source: Source, encoding: str) -> list[str]:
    lines, size = list[str](), 0
    with closing(lines_of(source, encoding)) as every:
        for line in islice(every, _MOST_TITLE_ROWS + SAMPLE_ROWS):
            # Excel's own hint at the separator is no row.
            lines.append("\n" if re.fullmatch(r"sep=.\n", line) else line.lstrip("\ufeff"))
            if (size := size + len(line)) > _FIRST_LOOK and len(lines) >= 10:
                break
    if "\0" in (text := "".join(lines)).rstrip("\0") or text.startswith("\0"):
        raise InputError(
            f"{source.name} is not text in {encoding}, nor any other format that trajanon reads. "
            "If it is text, name its encoding with `encoding`."
        )
    return lines


def _with_titles_closed(lines: list[str], reading: Reading) -> list[str]:
    """A lone quote in a title would swallow the header."""
    known = (known_names(re.split(r"[\s;|,]", line), reading) for line in lines[:_MOST_TITLE_ROWS])
    at = next((at for at, count in enumerate(known) if count > 1), 0)
    is_open = "".join(lines[: at + 1]).count('"') % 2
    return [line.replace('"', "") if is_open else line for line in lines[:at]] + lines[at:]


def _line_too_long(source: Source) -> InputError:
    limit = limits.LONGEST_LINE >> 20
    return source.damaged(f"has a line of over {limit} MB, or a quote that is never closed")


def _usual(widths: list[int]) -> tuple[int, int]:
    """The commonest width, the widest of equals, and how often it occurs."""
    return max(Counter(widths).items(), key=lambda item: item[::-1], default=(0, 0))


def _separator(lines: list[str], given: str | None, source: Source) -> str:
    if given is not None:
        separator = _SPELLED.get(given, given)
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
            raise InputError("`separator` must be one character, or the word tab or space.")
        return separator

    def agreement(separator: str) -> int:
        rows = [row for row in rows_of(lines[:60], separator, source) if len(row.fields) > 1]
        usual = _usual([len(row.fields) for row in rows])[0]
        # In lines, or the lines of a quoted note would each outvote their one row.
        return sum(1 + "".join(row.fields).count("\n") for row in rows if len(row.fields) == usual)

    best = max(_SEPARATORS, key=agreement)
    return best if 2 * agreement(best) >= agreement(BLANKS) else BLANKS
