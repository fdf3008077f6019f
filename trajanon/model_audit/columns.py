"""A table's columns as a classifier takes them."""

from collections.abc import Sequence, Set
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.errors import InputError, warn
from trajanon.core.kernels import Flags
from trajanon.io.tables.table import Column, Table
from trajanon.io.tables.values import LOOKS_LIKE_NUMBER, numbers_of
from trajanon.io.values.text import flags, is_text, is_unknown, mostly
from trajanon.output.table_files import to_series

_MOST_CLASSES = 100
_ANSWERS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


def inputs_of(table: Table, names: Sequence[str], source: Any, words: Set[str]) -> pd.DataFrame:
    """A fitted classifier relies on types, so a DataFrame's stay, and its own `words` are text."""
    if isinstance(source, pd.DataFrame) and len(source.columns) == len(table.columns):
        places = [table.columns.index(name) for name in names]
        return pd.DataFrame(source.iloc[:, places]).reset_index(drop=True)
    return pd.DataFrame({name: _typed(table, name, words) for name in names})


def _typed(table: Table, name: str, words: Set[str]) -> Any:
    if not is_text(table.given(name)):
        return to_series(table.given(name))
    column = table.encoded(name)
    is_lacking = is_unknown(column.values)
    known = column.values.filter(~is_lacking)
    spelled = set(known.to_pylist())
    if len(spelled & words) <= len(spelled) / 2:
        if {value.lower() for value in spelled} <= {"true", "false"}:
            is_true = flags(pc.equal(pc.utf8_lower(column.values), "true"))
            answers = np.where(is_lacking, np.nan, is_true) if is_lacking.any() else is_true
            return answers[column.codes]
        if flags(pc.match_substring_regex(known, LOOKS_LIKE_NUMBER)).all():
            return numbers_of(table, name, column)[column.codes]
        if mostly(known, LOOKS_LIKE_NUMBER):
            warn(f'A few values of "{name}" are no numbers, so all are taken as categories.')
    return column.values.take(column.codes).to_pandas().replace("", np.nan)


def classes_of(table: Table, name: str, parameter: str) -> Column:
    column = table.encoded(name)
    if (lacking := flags(pc.equal(column.values, ""))[column.codes]).any():
        raise InputError(
            f"{lacking.sum():,} rows have no value for {parameter}; the first is "
            f"{table.locate(int(lacking.argmax()))}. Leave those rows out."
        )
    if not 2 <= len(column.values) <= _MOST_CLASSES:
        raise InputError(
            f'{parameter} needs 2 to {_MOST_CLASSES} classes, and "{name}" has '
            f"{len(column.values):,}. Name another column, or put its values into groups."
        )
    return column


def marked(table: Table, name: str) -> Flags:
    codes, values = table.encoded(name)
    answers = [_ANSWERS.get(value.lower().removesuffix(".0")) for value in values.to_pylist()]
    if set(answers) != {True, False}:
        raise InputError(
            "`member_column` must hold 1 where the classifier was trained on a row, and 0 where it "
            "was not. The audit needs rows of both kinds, and no other value."
        )
    return flags(pa.array(answers))[codes]
