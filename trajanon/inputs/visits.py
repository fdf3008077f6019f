"""Visits that come as a table of person, place and time, with no coordinates."""

import numpy as np

from trajanon.core.ids import Ids
from trajanon.core.times import NO_TIME
from trajanon.core.twins import merge_twins
from trajanon.io.fixes import LabelledRows
from trajanon.io.values.ids import NO_ID, concatenate_ids, encode_ids
from trajanon.io.values.timezones import in_zone
from trajanon.trips.visits import Visits, in_order_of_id


def as_visits(found: LabelledRows) -> Visits:
    """Visits at one time, or without any, stay in their given order."""
    person, trip, given, log = merge_twins(found.person), found.trip, found.time, found.log
    place = concatenate_ids([encode_ids(column) for column in found.labels])
    time = in_zone(given, person.codes, log.timezone)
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
