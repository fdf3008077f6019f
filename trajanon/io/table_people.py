"""Who the people of a table are. A row is taken for a person only if no column says otherwise."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from trajanon.errors import InputError
from trajanon.io import names
from trajanon.io.column_signs import Sign, numbers_events, sign_of
from trajanon.io.no_answers import lacks_answer
from trajanon.io.tables import Table
from trajanon.io.values.ids import NO_ID, encode_ids
from trajanon.io.values.text import flags
from trajanon.kernels import Ints
from trajanon.model.fixes import Ids
from trajanon.model.twins import merge_twins

_IDS = (Sign.PERSON_ID, Sign.POSSIBLE_ID)
# Namesakes are the exception. Where the mean name has so many rows, people repeat.
_ROWS_OF_A_REPEATED_NAME = 1.5
_NESTED = 0.9


class Repeat(NamedTuple):
    """Columns whose value is the same in rows that were to count as different people."""

    columns: list[str]
    sign: Sign
    row: int
    """The first row with the value of another."""
    is_usual: bool
    """Whether more values repeat than namesakes would explain."""

    def describe(self, table: Table) -> str:
        return (
            f"Values of {names.quoted(self.columns, ' and ')} repeat, first in "
            f"{table.locate(self.row)}, so one person may have several rows"
        )


def people_of(table: Table, options: Mapping[str, Any]) -> Ids | None:
    """Those of `user_column`, or None where each row is a person."""
    people = table.people(options["user_column"])
    repeat = find_repeat(
        table,
        options["user_column"],
        people,
        identifiers=table.find(options.get("identifiers"), "--identifiers"),
        shared=table.find(options["shared_columns"], "--shared-columns"),
    )
    if repeat is None:
        return people
    apart = "" if people is None else ", which --user-column would count as several people"
    choice = "it" if len(repeat.columns) == 1 else "a column that joins them"
    raise InputError(
        f"{repeat.describe(table)}{apart}. If that names people, give {choice} as --user-column. "
        f"If different people share a value, say so with --shared-columns."
    )


def find_repeat(
    table: Table,
    user_column: str | None,
    people: Ids | None,
    *,
    identifiers: list[str],
    shared: list[str],
    for_noise: bool = False,
) -> Repeat | None:
    """The likeliest sign that fewer people are in the table than would be counted.

    `for_noise`, the user has said that rows are people, and only a name makes a column suspect.
    """
    (owner,) = table.find([user_column], "--user-column") if user_column else (None,)
    signs = {name: sign_of(table, name, for_noise) for name in table.columns if name not in shared}
    person = np.arange(len(table)) if people is None else people.codes
    if owner and signs.get(owner) is Sign.PERSON_ID and person.max() + 1 < len(table):
        return None
    # Where the user or an id tells the rows apart, a name that repeats is a namesake's.
    is_vouched = not numbers_events(owner) if owner else for_noise
    repeats = []
    for columns, sign in _suspects(signs, identifiers, owner):
        codes = _codes(table, columns)
        if repeat := _repeat(columns, sign, codes, person):
            repeats.append(repeat)
        elif sign is Sign.PERSON_ID and (codes != NO_ID).all():
            is_vouched = True
    if is_vouched:
        repeats = [r for r in repeats if r.sign in _IDS or (r.sign is Sign.NAME and r.is_usual)]
    return min(repeats, key=lambda repeat: repeat.sign.value, default=None)


def _suspects(
    signs: Mapping[str, Sign | None], identifiers: list[str], owner: str | None
) -> Iterator[tuple[list[str], Sign]]:
    parts = [name for name, sign in signs.items() if sign is Sign.PART_OF_A_NAME]
    if parts:
        # Beside a first name, "name" is the surname.
        parts += [name for name in signs if names.plain(name) in ("name", "nom", "nome", "nombre")]
    if len(parts) > 1:
        yield parts, Sign.NAME
    for name, sign in signs.items():
        if name == owner or (name in parts and len(parts) > 1):
            continue
        if name in identifiers or sign not in (None, Sign.PART_OF_A_NAME):
            yield [name], sign or Sign.NAME


def _codes(table: Table, columns: list[str]) -> Ints:
    """A number for each row's value, or `NO_ID` where it has none that could be a person's."""
    joint, is_given = np.zeros(len(table), np.int64), np.zeros(len(table), np.bool_)
    for name in columns:
        ids = merge_twins(encode_ids(table.given(name)))
        is_void = lacks_answer(ids.names) | flags(pc.starts_with(ids.names, "*"))
        codes = np.where(np.append(is_void, True)[ids.codes], NO_ID, ids.codes)
        joint = np.unique(joint * (len(ids.names) + 1) + codes + 1, return_inverse=True)[1]
        is_given |= codes != NO_ID
    return np.where(is_given, joint, NO_ID)


def _repeat(columns: list[str], sign: Sign, codes: Ints, person: Ints) -> Repeat | None:
    rows = np.flatnonzero(codes != NO_ID)
    rows = rows[np.sort(np.unique(codes[rows] * len(codes) + person[rows], return_index=True)[1])]
    # Where people have several values each, such as cases, those are not who they are.
    if sign is not Sign.PERSON_ID and len(np.unique(person[rows])) < _NESTED * len(rows):
        return None
    first = np.unique(codes[rows], return_index=True)[1]
    if len(first) == len(rows):
        return None
    row = int(np.delete(rows, first)[0])
    return Repeat(columns, sign, row, len(rows) >= _ROWS_OF_A_REPEATED_NAME * len(first))
