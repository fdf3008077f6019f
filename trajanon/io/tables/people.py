"""Finding the people of a table. Each row counts as one person only if no column says otherwise."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from trajanon.core.errors import InputError
from trajanon.core.ids import Ids, merge_twins
from trajanon.core.kernels import Ints
from trajanon.core.ragged import number_distinct, ordered_keys
from trajanon.io.detection import id_names, names
from trajanon.io.tables.column_signs import Sign, looks_like_ids, numbers_events, sign_of
from trajanon.io.tables.no_answers import lacks_answer
from trajanon.io.tables.table import GEOMETRY, Table
from trajanon.io.values.ids import NO_ID, encode_ids
from trajanon.io.values.text import flags

_IDS = (Sign.PERSON_ID, Sign.POSSIBLE_ID)
# Few people share a name. With this many rows per name on average, people have several rows.
_ROWS_OF_A_REPEATED_NAME = 1.5
_NESTED = 0.9
# The share of people whose rows must agree. It is under 1 because some move or age between rows.
_UNCHANGED = 0.75


class NamedColumns(NamedTuple):
    """The columns that the user named, as in the parameters of the same names."""

    quasi: Sequence[str]
    sensitive: Sequence[str] | None
    identifiers: Sequence[str] | None
    user_column: str | None
    shared_columns: Sequence[str] | None
    keep: Sequence[str] | None = None


class Repeat(NamedTuple):
    """Columns that have the same value in rows that would count as different people."""

    columns: list[str]
    sign: Sign
    row: int
    """The first row that repeats the value of an earlier one."""
    is_usual: bool
    """Whether more values repeat than different people with the same name would explain."""

    def describe(self, table: Table) -> str:
        return (
            f"Values of {names.quoted(self.columns, ' and ')} repeat, first in "
            f"{table.locate(self.row)}, so one person may have several rows"
        )


def people_of(table: Table, named: NamedColumns) -> Ids | None:
    """The person ids in `user_column`, or None if each row is a different person.

    Raises an error if another column suggests that one person would count as several.
    """
    people = table.people(named.user_column)
    shared = table.find(named.shared_columns, "`shared_columns`")
    identifiers = table.find(named.identifiers, "`identifiers`")
    repeat = find_repeat(
        table, named.user_column, people, identifiers=identifiers, shared=shared
    ) or _described_by_quasi(table, people, named, shared)
    if repeat is None:
        require_no_trips(named.user_column, "leave it out")
        return people
    apart = "" if people is None else ", which `user_column` would count as several people"
    choice = "it" if len(repeat.columns) == 1 else "a column that joins them"
    raise InputError(
        f"{repeat.describe(table)}{apart}. If that names people, give {choice} as `user_column`. "
        f"If different people share a value, say so with `shared_columns`."
    )


def require_no_trips(user_column: str | None, otherwise: str) -> None:
    if user_column and id_names.names_trips(user_column):
        raise InputError(
            f'"{user_column}" names trips, so one commuter would count as many people. Give the '
            f"people's column as `user_column` or, if each row is a different person, {otherwise}."
        )


def _described_by_quasi(
    table: Table, people: Ids | None, named: NamedColumns, shared: list[str]
) -> Repeat | None:
    """Find an id column whose repeated values mostly have the same quasi-identifiers in all rows.

    Such a column identifies people, whatever its name.
    """
    quasi = table.find(_with_point_spelled_out(table, named.quasi), "`quasi`")
    stated = [*quasi, *shared, *table.find(named.sensitive, "`sensitive`")]
    person = np.arange(len(table)) if people is None else people.codes

    @cache
    def classes() -> Ints:
        return number_distinct(ordered_keys([table.encoded(name).codes for name in quasi]))[0]

    for name in table.columns:
        if name in (*stated, table.geometry_column) or id_names.names_things(name):
            continue
        is_named = sign_of(table, name) in _IDS or id_names.is_named_like_an_id(name)
        if not (is_named or (len(quasi) > 1 and looks_like_ids(table, name))):
            continue
        codes = _codes(table, [name])
        repeat = _repeat([name], Sign.PERSON_ID, codes, person)
        if repeat and (is_named or repeat.is_usual) and _determines_class(codes, person, classes()):
            return repeat
    return None


def _with_point_spelled_out(table: Table, wanted: Sequence[str]) -> list[str]:
    if GEOMETRY not in wanted or table.geometry_column:
        return list(wanted)
    return [*(name for name in wanted if name != GEOMETRY), *table.points.columns]


def _determines_class(codes: Ints, person: Ints, classes: Ints) -> bool:
    """Whether most of the `codes` that several persons share occur in only one class each."""
    given = codes != NO_ID
    people, own = (
        np.bincount(np.unique(codes[given] * len(codes) + other[given]) // len(codes))
        for other in (person, classes)
    )
    return bool(classes.any() and (own[people > 1] == 1).mean() >= _UNCHANGED)


def find_repeat(
    table: Table,
    user_column: str | None,
    people: Ids | None,
    *,
    identifiers: list[str],
    shared: list[str],
    for_noise: bool = False,
) -> Repeat | None:
    """The likeliest sign that the table has fewer people than would be counted, or None.

    With `for_noise`, the user has said that rows are people, so a column is suspected only for its
    name and not for its values.
    """
    (owner,) = table.find([user_column], "`user_column`") if user_column else (None,)
    signs = {name: sign_of(table, name, for_noise) for name in table.columns if name not in shared}
    person = np.arange(len(table)) if people is None else people.codes
    if owner and signs.get(owner) is Sign.PERSON_ID and person.max() + 1 < len(table):
        return None
    # If the user or an id says that the rows differ, a repeated name is two people with one name.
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
        # Beside a column of first names, "name" is the surname.
        parts += [name for name in signs if names.plain(name) in ("name", "nom", "nome", "nombre")]
    if len(parts) > 1:
        yield parts, Sign.NAME
    for name, sign in signs.items():
        if name == owner or (name in parts and len(parts) > 1):
            continue
        if name in identifiers or sign not in (None, Sign.PART_OF_A_NAME):
            yield [name], sign or Sign.NAME


def _codes(table: Table, columns: list[str]) -> Ints:
    """A code for each row's value, or `NO_ID` where it is missing or masked."""
    found = []
    for name in columns:
        ids = merge_twins(encode_ids(table.given(name)))
        is_void = lacks_answer(ids.names) | flags(pc.starts_with(ids.names, "*"))
        found.append(np.where(np.append(is_void, True)[ids.codes], NO_ID, ids.codes))
    joint = number_distinct(ordered_keys([codes - NO_ID for codes in found]))[0]
    return np.where(np.any([codes != NO_ID for codes in found], axis=0), joint, NO_ID)


def _repeat(columns: list[str], sign: Sign, codes: Ints, person: Ints) -> Repeat | None:
    rows = np.flatnonzero(codes != NO_ID)
    rows = rows[np.sort(np.unique(codes[rows] * len(codes) + person[rows], return_index=True)[1])]
    # If people have several values each, such as case numbers, the values are not person ids.
    if sign is not Sign.PERSON_ID and len(np.unique(person[rows])) < _NESTED * len(rows):
        return None
    first = np.unique(codes[rows], return_index=True)[1]
    if len(first) == len(rows):
        return None
    row = int(np.delete(rows, first)[0])
    return Repeat(columns, sign, row, len(rows) >= _ROWS_OF_A_REPEATED_NAME * len(first))
