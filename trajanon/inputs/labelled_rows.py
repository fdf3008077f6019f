"""Input without coordinates: trips that come as cells, and visits to named places."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.areas.sequences import CellSequences
from trajanon.core.errors import InputError
from trajanon.core.ids import Ids, in_natural_order, merge_twins
from trajanon.core.ragged import Ragged
from trajanon.core.times import NO_TIME
from trajanon.io.fixes import LabelledRows
from trajanon.io.values.ids import NO_ID, concatenate_ids, encode_ids
from trajanon.io.values.text import to_text
from trajanon.io.values.timezones import in_zone
from trajanon.trips.index import TripIndex
from trajanon.trips.visits import Visits, in_order_of_id


def as_sequences(given: LabelledRows) -> CellSequences:
    """The rows by person, each person's in their given order. Labels stay as they are."""
    start, log = in_zone(given.time, given.person.codes, given.log.timezone), given.log
    index = TripIndex(given.person, given.trip, start, start, given.group).with_twins_merged()
    cells = pa.chunked_array(
        [c for part in given.labels for c in to_text(part).chunks], pa.string()
    )
    text = pc.utf8_trim_whitespace(cells.cast(pa.large_string())).fill_null("")
    person = index.person
    nameless = person.codes == NO_ID
    empty = pc.equal(text, "").to_numpy() & ~nameless
    rows = np.flatnonzero(~nameless & ~empty)
    rows = rows[np.argsort(person.codes[rows], kind="stable")]
    words = pc.utf8_split_whitespace(text.take(rows))
    found = encode_ids(pc.list_flatten(words), as_given=True)
    _check_labels(found.names)
    found = in_natural_order(found)
    return CellSequences(
        index=index.take(rows),
        cells=Ragged.from_lengths(found.codes, pc.list_value_length(words).to_numpy()),
        labels=found.names,
        log=log.dropping({"no person": nameless.sum(), "no cells": empty.sum()}),
    )


def _check_labels(labels: pa.Array) -> None:
    for pattern, problem in (
        (r"\|", "hold |, which separates the pieces of a trip in a release"),
        (r"^[=+@-]", "start with =, +, - or @, so a spreadsheet would run them as formulas"),
    ):
        if count := pc.sum(pc.match_substring_regex(labels, pattern)).as_py():
            raise InputError(f"{count:,} of the cells' labels {problem}. Rename those cells.")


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
