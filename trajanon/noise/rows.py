"""The rows of a table that a query counts. Whether a row counts depends on its person alone."""

import math
import operator
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.errors import InputError
from trajanon.core.ids import Ids
from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.io import limits
from trajanon.io.tables.people import find_repeat, require_no_trips
from trajanon.io.tables.table import Table, as_it_reads
from trajanon.io.values.numbers import parse_numbers
from trajanon.io.values.text import as_text, is_text, is_unknown
from trajanon.noise.cut import within_limit

_CONDITION = re.compile(r"""([^=<>!]+?)\s*(!=|<=|>=|=|<|>)\s*("[^"]*"|'[^']*'|[^=<>]*)""")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Unit:
    """Whom the noise protects."""

    user_column: str | None = None
    max_per_person: int | None = None
    per_row: bool = True

    def __post_init__(self) -> None:
        if {self.user_column is None, self.max_per_person is None} != {self.per_row}:
            raise InputError(
                "Say whom the noise protects: give `user_column` with `max_per_person`, or else "
                "`per_row=True` if each row is a different person."
            )

    @property
    def name(self) -> str:
        return "row" if self.per_row else "person"


class Rows:
    def __init__(self, table: Table, unit: Unit) -> None:
        self.table, self.people = table, table.people(unit.user_column)
        self.most: int = unit.max_per_person or 1

    def numbers(self, wanted: str, parameter: str = "`column`") -> Floats:
        """NaN where there is none. The decimal mark is never guessed, as one row could turn it."""
        (name,) = self.table.find([wanted], parameter)
        codes, values = self.table.encoded(name)
        numbers, unreadable = parse_numbers(pa.chunked_array([values]), self._decimal_mark(name))
        if (unreadable & ~is_unknown(values))[codes].mean() > limits.MOST_UNREADABLE:
            raise InputError(f'"{name}" is no column of numbers. Check it, or give `decimal`.')
        return np.where(np.isfinite(numbers), numbers, np.nan)[codes]

    def category(self, wanted: str, categories: list[str], parameter: str = "`column`") -> Ints:
        """Each row's place among `categories`, or -1. Failing all else, 65.0 is 65."""
        (name,) = self.table.find([wanted], parameter)
        (codes, values), known = self.table.encoded(name), pa.array(categories)
        whole_values, whole_known = (
            pc.replace_substring_regex(text, rf"^(-?\d+)[{mark}]0+$", r"\1")
            for text, mark in ((values, self._decimal_mark(name)), (known, "."))
        )
        places = pc.coalesce(pc.index_in(values, known), pc.index_in(whole_values, whole_known))
        found: Ints = places.fill_null(-1).to_numpy()[codes]
        return found

    def _decimal_mark(self, name: str) -> str:
        return (is_text(self.table.given(name)) and self.table.reading.decimal) or "."

    def meeting(self, conditions: Any) -> Flags:
        meets = np.ones(len(self.table), np.bool_)
        for condition in conditions or ():
            if not (parts := _CONDITION.fullmatch(condition)):
                raise InputError(
                    "Write each of `where` as a column, one of = != < <= > >=, and a value, with "
                    "commas between them. Quote a value that has such a sign: pay='>50K'."
                )
            name, sign, value = parts.groups()
            value = re.sub(r"""^(["'])(.*)\1$""", r"\2", value)
            if sign in _ORDERS:
                meets &= _ORDERS[sign](self.numbers(name, "`where`"), _number(value))
            else:
                meets &= (self.category(name, as_labels([value]), "`where`") == 0) == (sign == "=")
        return meets

    def cut(self, is_counted: Flags, value: Ints) -> tuple[Ints, dict[str, int]]:
        """The values of the rows that count, and the private figures of the cut."""
        kept = value = value[is_counted]
        if self.people is not None:
            person = self.people.codes[is_counted]
            salt = pd.util.hash_array(self.people.names.to_numpy(zero_copy_only=False))
            kept = value[within_limit(person, salt[person], value, self.most)]
        return kept, {"rows": len(self.table), "before_cut": len(value), "after_cut": len(kept)}


def refuse_repeats(table: Table, user_column: str | None, people: Ids | None, remedy: str) -> None:
    """Epsilon is for a row or an id. Someone who has several would pay it as many times."""
    repeat = find_repeat(table, user_column, people, identifiers=[], shared=[], for_noise=True)
    if repeat is not None:
        raise InputError(
            f"{repeat.describe(table)}, and would be less protected. {remedy} If different "
            "people share a value, rename the column."
        )
    require_no_trips(user_column, "say `per_row=True`")


def as_labels(categories: Any) -> list[str]:
    text = pa.array([(as_text(category) or "").strip() for category in categories])
    return list(dict.fromkeys(as_it_reads(text).to_pylist()))


def _number(text: str) -> float:
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise InputError("`where` compares with < or > only to a number, such as age>=65.")
