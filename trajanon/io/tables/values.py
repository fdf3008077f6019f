"""The distinct values of a table's column, as numbers or as dates."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.errors import InputError
from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.io.detection.time_spelling import TimeSigns, find_spelling
from trajanon.io.tables.hierarchy_files import labels_of, required_hierarchy
from trajanon.io.tables.no_answers import lacks_answer
from trajanon.io.tables.table import Column, Table
from trajanon.io.values.numbers import parse_numbers
from trajanon.io.values.text import UnreadableError, flags, is_text, is_unknown, mostly
from trajanon.io.values.times import DATE, parse_times

LOOKS_LIKE_NUMBER = r"^[-+\x{2212}]?[.,]?\d[\d.,' \x{a0}\x{202f}\x{2019}]*([eE][-+]?\d+)?$"
LOOKS_LIKE_DATE = (
    rf"{DATE}\.?($|[T ,_]+\d{{1,2}}[:.]\d\d)"
    r"|(?i)^(\d\d?[-. ]+[a-z]{3,9}|[a-z]{3,9}\.? \d\d?)[-., ]+\d{4}"
)
_OR_ELSE = "Mend the file, or give a quasi-identifier another kind with `kinds`"


def numbers_of(table: Table, name: str, column: Column, odd_rows: int = 0) -> Floats:
    """The column's distinct values as numbers, with NaN for missing ones.

    Up to `odd_rows` rows may hold something else, which becomes NaN too.
    """
    known, decimal = _known(column), table.reading.decimal
    if not is_text(table.given(name)):
        decimal = "."
    elif decimal is None:
        has_comma = flags(pc.match_substring(known, ","))
        is_unclear = flags(pc.match_substring_regex(known, r"^[-+]?[1-9]\d{0,2},\d{3}$"))
        if (is_unclear == has_comma).all():
            problem = "whose comma may mark decimals or thousands. Give the mark with `decimal`"
            _refuse(table, name, column, is_unclear, f"a number {problem}")
    numbers, unreadable = parse_numbers(known, decimal)
    is_odd = unreadable | np.isinf(numbers)
    _refuse(table, name, column, is_odd, f"no number. {_OR_ELSE}", odd_rows)
    return np.where(is_odd, np.nan, numbers)


def dates_of(table: Table, name: str, column: Column, odd_rows: int = 0) -> Ints:
    """The column's distinct values as local clock times, with NaT for missing ones.

    Up to `odd_rows` rows may hold something that is no date, which becomes NaT too.
    """
    known = _known(column)
    if table.reading.time_format is None:
        is_short = flags(pc.match_substring_regex(known, r"^\d\d?([-/.] ?\d\d?){2}\b"))
        _refuse(table, name, column, is_short, "a year of two digits. Write its century too")
    try:
        spelling = find_spelling(TimeSigns.of(known), table.reading.time_format)
        times, unreadable = parse_times(known, spelling)
    except UnreadableError as error:
        row = int((column.codes == error.row).argmax())
        raise InputError(f'{table.locate(row)}, in "{name}", {error}.') from None
    problem = f"no date. Give `time_format`. {_OR_ELSE}"
    _refuse(table, name, column, unreadable, problem, odd_rows)
    return times.clock().view("M8[us]")


def ranks_of(table: Table, name: str, column: Column, missing: Any, hierarchies: Any) -> Floats:
    """A sort key for each distinct value: its number, its date, or its row in a hierarchy."""
    is_missing = lacks_answer(column.values, missing)
    column = column._replace(values=pc.if_else(is_missing, "", column.values))
    known = column.values.filter(~is_unknown(column.values))
    if mostly(known, LOOKS_LIKE_DATE):
        return dates_of(table, name, column).view(np.int64).astype(float)
    if mostly(known, LOOKS_LIKE_NUMBER) or not len(known):
        return numbers_of(table, name, column)
    levels = required_hierarchy(hierarchies, name)
    labels_of(column.values, levels, name)
    ranks: Floats = pc.index_in(column.values, levels[0]).fill_null(-1).to_numpy().astype(float)
    return ranks


def _known(column: Column) -> pa.ChunkedArray:
    return pa.chunked_array([pc.if_else(is_unknown(column.values), None, column.values)])


def _refuse(
    table: Table, name: str, column: Column, is_bad: Flags, problem: str, allowed: int = 0
) -> None:
    if (rows := is_bad[column.codes]).sum() > allowed:
        raise InputError(f'{table.locate(int(rows.argmax()))}, in "{name}", has {problem}.')
