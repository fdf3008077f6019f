"""The distinct values of a table's column, as numbers or as dates."""

from collections import Counter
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
from trajanon.io.values.numbers import parse_numbers, signs_of_mark
from trajanon.io.values.text import UnreadableError, flags, is_text, is_unknown, mostly, to_text
from trajanon.io.values.times import DATE, parse_times

_DIGITS = r"[-+\x{2212}]?[.,]?\d[\d.,' \x{a0}\x{202f}\x{2019}]*([eE][-+]?\d+)?"
_UNIT = r"(?:[A-Z]{0,2}\p{Sc}|%|EUR|USD|GBP|CHF|SEK|NOK|DKK|PLN|CZK|kr\.?|Fr\.|zł|Kč)"
_BLANK = r"[ \x{a0}\x{202f}]?"
_AMOUNT = rf"-?(?:{_UNIT}{_BLANK})?{_DIGITS}(?:{_BLANK}{_UNIT})?"
_ABOVE = (r"(?:>=?|≥|(?i:over|above) )", r"(?:\+| (?i:(?:or|and|und) (?:more|over|older|älter)))")
_BELOW = (r"(?:<=?|≤|(?i:under|below|unter) )", r"(?i: (?:or|and) (?:less|under|younger))")
_OPEN = ["^{}|{}$".format(*side) for side in (_ABOVE, _BELOW)]
LOOKS_LIKE_NUMBER = rf"^(?:{_ABOVE[0]}|{_BELOW[0]})? ?{_AMOUNT}(?:{_ABOVE[1]}|{_BELOW[1]})?$"
_UNCLEAR = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
LOOKS_LIKE_DATE = (
    rf"{DATE}\.?($|[T ,_]+\d{{1,2}}[:.]\d\d)"
    r"|(?i)^(\d\d?[-. ]+[a-z]{3,9}|[a-z]{3,9}\.? \d\d?)[-., ]+\d{4}"
)
_OR_ELSE = "Mend the file, or give a quasi-identifier another kind with `kinds`"


def numbers_of(table: Table, name: str, column: Column, odd_rows: int = 0) -> Floats:
    """The column's distinct values as numbers, with NaN for missing ones.

    Up to `odd_rows` rows may hold something else, which becomes NaN too.
    """
    known = pc.utf8_trim_whitespace(pc.replace_substring_regex(_known(column), "|".join(_OPEN), ""))
    amounts = known.filter(pc.match_substring_regex(known, f"^{_AMOUNT}$"))
    units = pc.unique(
        pc.struct_field(pc.extract_regex(amounts, f"(?P<unit>{_UNIT})"), "unit")
    ).drop_null()
    if len(units) > 1:
        raise InputError(
            f'"{name}" mixes {" and ".join(units[:2].to_pylist())}. Convert it to one unit.'
        )
    known = pc.replace_substring_regex(known, f"{_BLANK}{_UNIT}{_BLANK}", "")
    decimal = table.reading.decimal if is_text(table.given(name)) else "."
    is_money = any(unit != "%" for unit in units.to_pylist())
    numbers, unreadable = parse_numbers(
        known, decimal or _mark(table, name, column, known, is_money)
    )
    is_odd = unreadable | np.isinf(numbers)
    _refuse(table, name, column, is_odd, f"no number. {_OR_ELSE}", odd_rows)
    return np.where(is_odd, np.nan, numbers)


def open_ends(column: Column) -> Ints:
    """For each value, 1 if it is a top code such as 90+, -1 if one such as <18, and else 0."""
    above, below = (flags(pc.match_substring_regex(column.values, side)) for side in _OPEN)
    return above.astype(np.int64) - below


def _mark(table: Table, name: str, column: Column, known: Any, is_money: bool) -> str | None:
    """The decimal mark, where no value shows whether 1.050 is a thousand. None where one does."""
    is_unclear = flags(pc.match_substring_regex(known, _UNCLEAR))
    if (
        not is_unclear.any()
        or (is_unclear != flags(pc.match_substring_regex(known, r"\d[.,]"))).any()
    ):
        return None
    mark = "," if pc.any(pc.match_substring(known, ",")).as_py() else "."
    if is_money:
        return "." if mark == "," else ","
    sheet = table.stack.sheets[0]
    numeric = (
        each
        for each in sheet.sample.columns
        if is_text(each)
        and mostly(to_text(each), f"^{_DIGITS}$")
        and not mostly(to_text(each), DATE)
    )
    signs = sum((signs_of_mark(each, True) for each in numeric), Counter[str]())
    if len(shown := [each for each, sign in ((",", "comma"), (".", "point")) if signs[sign]]) == 1:
        return shown[0]
    # Programs write a point. But 850 beside 1.050 is more likely a little less than a lot more.
    has_hundreds = pc.any(pc.match_substring_regex(known, r"^-?\d{3}$")).as_py()
    is_doubtful = sheet.is_typed and (has_hundreds or sheet.dialect.get("separator") == ";")
    if mark == "." and not is_doubtful:
        return mark
    raise InputError(
        f'{table.locate(int(is_unclear[column.codes].argmax()))}, in "{name}", has a number whose '
        f"{'comma' if mark == ',' else 'point'} may mark decimals or thousands. Give the decimal "
        "mark with `decimal`."
    )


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
