"""Visits that come as a table of person, place and time, with no coordinates."""

from collections.abc import Sequence

import numpy as np

from trajanon.core.times import NO_TIME, Times
from trajanon.io.fixes import Ids, InputLog
from trajanon.io.options import Reading
from trajanon.io.positions import read_times
from trajanon.io.stack import Stack
from trajanon.io.values.ids import NO_ID, concatenate_ids, encode_ids
from trajanon.io.values.timezones import in_zone
from trajanon.trips.visits import Visits, in_order_of_id


def read_row_times(stack: Stack, reading: Reading) -> Times:
    with stack.locating():
        return read_times(stack, stack.roles.time, reading, {}) or Times.unknown(len(stack.table))


def to_visits(
    stacks: Sequence[Stack], person: Ids, trip: Ids | None, reading: Reading, log: InputLog
) -> Visits:
    """Visits at one time, or without any, stay in their given order."""
    place = concatenate_ids([encode_ids(stack.table[stack.roles.place]) for stack in stacks])
    given = Times.concatenate([read_row_times(stack, reading) for stack in stacks])
    time = in_zone(given, person.codes, reading.timezone)
    is_timed = bool((given.instant != NO_TIME).any())
    usable = np.ones(len(place.codes), np.bool_)
    for reason, lacking in {
        "no person": person.codes == NO_ID,
        "no place": place.codes == NO_ID,
        "no time": (given.instant == NO_TIME) & is_timed,
        "unclear at a clock change": (time.instant == NO_TIME) & is_timed,
    }.items():
        log = log.dropping({reason: int((lacking & usable).sum())})
        usable &= ~lacking
    rows = np.flatnonzero(usable)
    rows = rows[np.lexsort((time.instant[rows], person.codes[rows]))]

    person = person.take(rows)
    if trip is not None:
        pairs = person.codes.astype(np.int64) * (len(trip.names) + 1) + trip.codes[rows] + 1
        _, first, codes = np.unique(pairs, return_index=True, return_inverse=True)
        trip = Ids(codes, trip.take(rows[first]).as_text())
    return Visits(person, trip, in_order_of_id(place.take(rows))[0], time.take(rows), log)
