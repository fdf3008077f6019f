"""Keeping a spreadsheet from running a user's text as a formula, and undoing that."""

import pyarrow as pa
import pyarrow.compute as pc

# Leading apostrophes are skipped, so that text that already looks escaped is escaped again.
_START = r"^'*[\s\p{Z}\p{Cc}\p{Cf}]*"
# Some spreadsheets also start a formula at the full-width forms of these signs.
_FORMULA = _START + r"[=+@\x{ff1d}\x{ff0b}\x{ff0d}\x{ff20}-]"
_NUMBER = r"[+-][.,]?\d[\d.,'\x{a0}\x{202f}\x{2019}]*([eE][+-]?\d+)?%?|-\d{1,3}( \d{3})+([.,]\d+)?"
_MARK = r"[+-][-+/?*.]*"
_HARMLESS = rf"{_START}({_NUMBER}|{_MARK})\s*$"


def as_spreadsheet_text(values: pa.Array) -> pa.Array:
    """Put an apostrophe before each value that a spreadsheet would run as a formula.

    Distinct values stay distinct. Numbers are unchanged, and so are marks such as - and +/-, which
    have nothing to compute.
    """
    is_formula = _is_formula(values)
    if is_formula is None:
        return values
    return pc.if_else(is_formula, pc.utf8_replace_slice(values, 0, 0, "'"), values)


def from_spreadsheet_text(values: pa.Array) -> pa.Array:
    """Undo `as_spreadsheet_text`."""
    is_marked = pc.starts_with(values, "'")
    is_formula = _is_formula(values) if pc.any(is_marked).as_py() else None
    if is_formula is None:
        return values
    return pc.if_else(pc.and_(is_marked, is_formula), pc.utf8_slice_codeunits(values, 1), values)


def _is_formula(values: pa.Array) -> pa.Array | None:
    """Flag the values that a spreadsheet would run. None if no value starts like a formula."""
    if pc.all(pc.ascii_is_alnum(pc.utf8_slice_codeunits(values, 0, 1))).as_py():
        return None
    has_sign = pc.match_substring_regex(values, _FORMULA)
    if not pc.any(has_sign).as_py():
        return None
    return pc.and_not(has_sign, pc.match_substring_regex(values, _HARMLESS))
