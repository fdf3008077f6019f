"""Finding the person and the trip of each row of a stack.

The columns that hold them are chosen first, from all rows. The rows can then get their ids one
chunk at a time.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from trajanon.core.errors import InputError
from trajanon.core.ids import Ids
from trajanon.core.kernels import Ints
from trajanon.core.times import Times
from trajanon.io.detection import names, people, person_columns
from trajanon.io.options import Reading
from trajanon.io.stack import Layout, Stack
from trajanon.io.trip_rows import hours_of
from trajanon.io.values.ids import (
    NO_ID,
    distinct_pairs,
    encode_ids,
    joined,
    listed_ids,
    named,
    numbered,
)

HOURS = "\0hours"
"""The name of the ids that `hours_of` makes, which no column can have."""


class Context(NamedTuple):
    """Facts about all the input files. `files` and `people` are indexed by file number."""

    files: Sequence[str]
    people: Sequence[str] | None
    needs_people: bool


class Columns(person_columns.Pairs, Protocol):
    """Queries on a stack's id columns, whether its rows are in memory or on workers."""

    sizes: Ints
    """The number of rows of each sheet."""

    def filled(self, column: str) -> int: ...

    def repeats(self, column: str) -> bool: ...

    def start_of(self, column: str, sheet: int, rows: int) -> pa.ChunkedArray: ...


class Naming(NamedTuple):
    person_column: str | None
    trip_column: str | None
    track_columns: Sequence[str]
    """The columns that separate one track from another when there is no person column."""
    row_digits: int
    """The width of the row number that is added to each trip id, or 0 if none is added."""
    is_per_file: bool


class Identities(NamedTuple):
    person: Ids
    """Each row's person or, if the input names no people, an id for its track."""
    trip: Ids | None
    naming: Naming


class _InMemory:
    def __init__(self, stack: Stack, start: Times | None) -> None:
        self._stack, self._start, self.sizes = stack, start, np.diff(stack.bounds)
        self._ids: dict[str, Ids] = {}

    def ids(self, column: str) -> Ids:
        roles = self._stack.roles
        if column == HOURS and self._start is not None:
            return hours_of(self._start)
        if column not in self._ids:
            encode = listed_ids if roles.ends and column == roles.trip else encode_ids
            self._ids[column] = encode(self._stack.table[column])
        return self._ids[column]

    def filled(self, column: str) -> int:
        return int(np.count_nonzero(self.ids(column).codes != NO_ID))

    def repeats(self, column: str) -> bool:
        return len(self.ids(column).names) < self.filled(column)

    def start_of(self, column: str, sheet: int, rows: int) -> pa.ChunkedArray:
        first, end = self._stack.bounds[sheet : sheet + 2]
        return self._stack.table[column][first:end][:rows]

    def pairs(self, first: str, second: str) -> pa.Table:
        return distinct_pairs(self.ids(first), self.ids(second))

    def pairs_by_sheet(self, labels: Sequence[str], column: str) -> pa.Table:
        return distinct_pairs(by_sheet(labels, self._stack.numbers, self.sizes), self.ids(column))


def by_sheet(labels: Sequence[str], sheets: Sequence[int], sizes: Ints) -> Ids:
    """The label of each row's sheet."""
    return named(np.repeat(np.arange(len(sheets)), sizes), [labels[at] for at in sheets])


def identify(
    stack: Stack, reading: Reading, context: Context, a_trip_a_row: bool, is_timed: bool,
    start: Times | None,
) -> Identities:  # fmt: skip
    columns = _InMemory(stack, start)
    naming = settle(stack, columns, reading, context, a_trip_a_row, is_timed)
    return name_rows(naming, columns.ids, context, stack.numbers, columns.sizes, 0)


def settle(
    layout: Layout,
    columns: Columns,
    reading: Reading,
    context: Context,
    a_trip_a_row: bool,
    is_timed: bool,
) -> Naming:
    roles, known = layout.roles, layout.sheets[0].known
    may_be_one_a_row = a_trip_a_row or roles.place is not None

    def numbers_rows(column: str) -> bool:
        return not may_be_one_a_row and columns.filled(column) > 1 and not columns.repeats(column)

    trip = roles.trip
    if trip and (not columns.filled(trip) or (not reading.independent and numbers_rows(trip))):
        if reading.trip_column is not None and not reading.independent:
            raise InputError(
                f'"{trip}" is empty or has another value in every row of {layout.name}, so it '
                "names no trips. Name another `trip_column`, or none."
            )
        trip = None

    is_stated = reading.user_column is not None or "person" in known
    if is_stated:
        plausible = list(roles.people)
        if numbers_rows(plausible[0]):
            raise InputError(
                f'"{plausible[0]}" has another value in every row of {layout.name}, so it numbers '
                "the rows and names no person. Name another `user_column`, or use `person_from`."
            )
    else:
        plausible = [
            column
            for column in roles.people
            if (
                names.plain(column) in (*names.PERSON, *names.CARD)
                or not _counts_rows(columns, column)
            )
            and columns.filled(column)
            and not numbers_rows(column)
        ]
    passed_over = [column for column in roles.people if column not in plausible]
    if a_trip_a_row and trip is None:
        trip = next(iter(names.matching(passed_over, [names.BARE_ID])), None)

    needs_numbers = (
        a_trip_a_row
        and not roles.ends
        and (trip is None or columns.filled(trip) < columns.sizes.sum() or columns.repeats(trip))
    )
    digits = len(str(columns.sizes.max())) if needs_numbers else 0
    # Across files, only times can tell a continued trip from another one with the same id.
    is_per_file = a_trip_a_row or not is_timed or "trip" in known
    is_per_file &= len(context.files) > 1 or (trip is None and not digits)

    person, rivals = None, [*person_columns.rivals_of(plausible), *roles.rivals]
    if context.people is not None:
        person_columns.require_files_apart(
            str(reading.person_from), context.people, rivals, columns
        )
    elif reading.person_from is None:
        sheet = layout.sheets[0]
        chosen = plausible[0] if is_stated else person_columns.choose(plausible, passed_over, sheet)
        if isinstance(chosen, str):
            rivals = [rival for rival in rivals if rival != chosen]
            person_columns.require_people(chosen, trip, rivals, columns, layout.name)
            person = chosen
        elif context.needs_people:
            raise chosen
    if roles.ends:
        return Naming(person, trip, [HOURS], 0, False)
    return Naming(person, trip, plausible, digits, is_per_file)


def _counts_rows(columns: Columns, column: str) -> bool:
    longest = np.argsort(-columns.sizes, kind="stable")[:3].tolist()
    starts = (columns.start_of(column, sheet, people.ROWS_LOOKED_AT) for sheet in longest)
    return any(map(people.counts_rows, starts))


def name_rows(
    naming: Naming,
    ids: Callable[[str], Ids],
    context: Context,
    sheets: Sequence[int],
    sizes: Ints,
    rows_before: Ints | int,
) -> Identities:
    """The person and trip ids of the rows of a chunk.

    The chunk has `sizes[i]` rows of sheet `sheets[i]`, which follow `rows_before` rows of that
    sheet.
    """
    trip = None if naming.trip_column is None else ids(naming.trip_column)
    if naming.row_digits:
        first = np.cumsum(sizes) - sizes - rows_before
        rows = np.arange(1, sizes.sum() + 1) - np.repeat(first, sizes)
        trip = joined(trip, numbered(rows, naming.row_digits))
    if naming.is_per_file:
        file = by_sheet(context.files, sheets, sizes)
        trip = file if trip is None else joined(file, trip)

    if context.people is not None:
        return Identities(by_sheet(context.people, sheets, sizes), trip, naming)
    if naming.person_column is not None:
        return Identities(ids(naming.person_column), trip, naming)
    owners = [ids(column) for column in naming.track_columns]
    if HOURS in naming.track_columns:
        return Identities(owners[0], trip, naming)
    track = reduce(
        joined, [*owners, *([] if trip is None else [trip])], by_sheet(context.files, sheets, sizes)
    )
    if owners:
        track.codes[np.all([owner.codes == NO_ID for owner in owners], axis=0)] = NO_ID
    return Identities(track, trip, naming)
