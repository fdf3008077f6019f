"""The person and the trip of each row of a stack."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from trajanon.errors import InputError
from trajanon.io import names, people
from trajanon.io.options import Reading
from trajanon.io.stack import Stack
from trajanon.io.values.ids import NO_ID, joined, named, numbered
from trajanon.model.fixes import Ids


class Context(NamedTuple):
    """What is known of all files of the input, by their numbers."""

    files: Sequence[str]
    people: Sequence[str] | None
    needs_people: bool


class Identities(NamedTuple):
    person: Ids
    """Without a person, whatever keeps one track apart from another."""
    trip: Ids | None
    person_column: str | None
    trip_column: str | None


def identify(
    stack: Stack, reading: Reading, context: Context, a_trip_a_row: bool, is_timed: bool
) -> Identities:
    roles, table = stack.roles, stack.table
    may_be_one_a_row = a_trip_a_row or roles.place is not None
    trip_column, trip = roles.trip, None
    if trip_column is not None:
        trip = people.read_ids(table, trip_column)
        numbers_rows = people.is_one_a_row(trip) and not (may_be_one_a_row or reading.independent)
        if not len(trip.names) or numbers_rows:
            trip_column, trip = None, None

    if reading.user_column is not None or "person" in stack.sheets[0].known:
        (column,) = roles.people
        plausible = {column: people.read_ids(table, column)}
        if people.is_one_a_row(plausible[column]) and not may_be_one_a_row:
            raise InputError(
                f'"{column}" has another value in every row of {stack.name}, so it numbers the '
                "rows and names no person. Name another --user-column, or use --person-from."
            )
    else:
        plausible = people.plausible_people(table, roles.people, stack.bounds, may_be_one_a_row)
    passed_over = [column for column in roles.people if column not in plausible]
    if a_trip_a_row and trip is None and names.matching(passed_over, [names.BARE_ID]):
        trip_column = names.matching(passed_over, [names.BARE_ID])[0]
        trip = people.read_ids(table, trip_column)

    def files() -> Ids:
        return named(stack.sheet_numbers(), context.files)

    if a_trip_a_row and (trip is None or len(trip.names) < len(table)):
        rows = np.arange(1, len(table) + 1) - np.repeat(stack.bounds[:-1], np.diff(stack.bounds))
        trip = joined(trip, numbered(rows))
    # Between files, only time can tell a trip that goes on from another with the same id.
    is_per_file = a_trip_a_row or not is_timed or "trip" in stack.sheets[0].known
    if is_per_file and (len(context.files) > 1 or trip is None):
        trip = files() if trip is None else joined(files(), trip)

    if context.people is not None:
        return Identities(named(stack.sheet_numbers(), context.people), trip, None, trip_column)
    if reading.person_from is None:
        if len(plausible) > 1:
            raise people.several_people(list(plausible), stack.name)
        if plausible:
            ((column, person),) = plausible.items()
            return Identities(person, trip, column, trip_column)
        if context.needs_people:
            raise people.no_people(stack.sheets[0], passed_over)
    track = reduce(joined, [*plausible.values(), *([] if trip is None else [trip])], files())
    if plausible:
        track.codes[np.all([ids.codes == NO_ID for ids in plausible.values()], axis=0)] = NO_ID
    return Identities(track, trip, None, trip_column)
