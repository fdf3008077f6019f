"""Working out how a text table is laid out, from its start."""

import codecs
import re
from collections import Counter
from dataclasses import dataclass
from functools import cache

from trajanon.core.errors import InputError
from trajanon.io import limits
from trajanon.io.formats.header import find_header
from trajanon.io.formats.text import find_encoding
from trajanon.io.options import Reading
from trajanon.io.sheet import SAMPLE_ROWS, EmptyFileError, distinct_names
from trajanon.io.sources import Source

BLANKS = " "
# In order of preference: a table with semicolons may have as many decimal commas.
_SEPARATORS = ("\t", ";", "|", ",")
_SPELLED = {"tab": "\t", "\\t": "\t", "space": BLANKS}
_FIRST_LOOK = 1 << 16
_MOST_TITLE_ROWS = 100
LINE_BREAK = re.compile(r"\r\n|\r|\n")
_QUOTED = r'"[^"]*+(?:""[^"]*+)*+"'
# A quote counts only where a field may begin.
_RECORD = re.compile(rf'((?:(?<![^\t;|, \r\n]){_QUOTED}|[^"\r\n]++|")*+)(?:\r\n|\r|\n|\Z)')


@dataclass(frozen=True)
class Dialect:
    encoding: str
    separator: str
    columns: list[str]
    has_header: bool
    lines_before_data: int
    has_quotes: bool
    sample: list[list[str]]


def split_fields(record: str, separator: str) -> list[str]:
    if '"' not in record:
        return record.split() if separator == BLANKS else record.split(separator)
    fields = _field(separator).findall(record if separator == BLANKS else separator + record)
    return [unquote(field) for field in fields]


def unquote(field: str) -> str:
    is_quoted = len(field) > 1 and field[0] == field[-1] == '"'
    return field[1:-1].replace('""', '"') if is_quoted else field


@cache
def _field(separator: str) -> re.Pattern[str]:
    if separator == BLANKS:
        return re.compile(rf"{_QUOTED}|\S+")
    mark = re.escape(separator)
    return re.compile(rf"{mark}((?:{_QUOTED})?[^{mark}]*)")


def find_dialect(source: Source, reading: Reading) -> Dialect:
    encoding, records = _first_records(source, reading)
    filled = [record for record in records if record.strip()]
    if not filled:
        raise EmptyFileError(source.name)
    # A list of ids has no separator, though the ids may have spaces.
    is_list = reading.wants_table and filled[0].strip(' "') in reading.columns
    separator = "\t" if is_list else _separator(filled, reading.separator)
    rows = [split_fields(record, separator) for record in records]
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
    lines = sum(len(LINE_BREAK.findall(record)) + 1 for record in records[:first])
    sample = [row for row in rows[first:] if len(row) == width][:SAMPLE_ROWS]
    has_quotes = any('"' in record for record in records)
    return Dialect(encoding, separator, columns, header is not None, lines, has_quotes, sample)


def _first_records(source: Source, reading: Reading) -> tuple[str, list[str]]:
    with source.open() as file:
        start = file.read(_FIRST_LOOK)
        while start.count(b"\n") + start.count(b"\r") < 10 and len(start) <= limits.LONGEST_LINE:
            if not (more := file.read(3 * len(start))):
                break
            start += more
        is_whole = not file.read(1)
    encoding = find_encoding(start, reading.encoding, not reading.independent)
    text = codecs.getincrementaldecoder(encoding)("replace").decode(start).lstrip("\ufeff")
    if "\0" in text.rstrip("\0") or not text.strip("\0"):
        raise source.damaged("is not text, nor any other format that trajanon reads")
    found = zip(range(_MOST_TITLE_ROWS + SAMPLE_ROWS), _RECORD.finditer(text), strict=False)
    records = [match[1] for _, match in found if is_whole or match.end(1) < len(text)]
    if not records or max(map(len, records)) > limits.LONGEST_LINE:
        raise line_too_long(source)
    # Excel's own hint at the separator is no row.
    return encoding, ["" if re.fullmatch("sep=.", record) else record for record in records]


def line_too_long(source: Source) -> InputError:
    limit = limits.LONGEST_LINE >> 20
    return source.damaged(f"has a line of over {limit} MB, or a quote that is never closed")


def _usual(widths: list[int]) -> tuple[int, int]:
    """The commonest width, the widest of equals, and how often it occurs."""
    return max(Counter(widths).items(), key=lambda item: item[::-1], default=(0, 0))


def _separator(records: list[str], given: str | None) -> str:
    if given is not None:
        separator = _SPELLED.get(given, given)
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
            raise InputError("`separator` must be one character, or the word tab or space.")
        return separator

    def agreement(separator: str) -> int:
        holding = (record for record in records[:60] if separator in record)
        widths = [len(split_fields(record, separator)) for record in holding]
        return _usual([width for width in widths if width > 1])[1]

    best = max(_SEPARATORS, key=agreement)
    return best if 2 * agreement(best) >= agreement(BLANKS) else BLANKS
