"""Trips that come as cells already: antennas, stations or road segments."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.areas.sequences import CellSequences
from trajanon.core.errors import InputError
from trajanon.core.ragged import Ragged
from trajanon.io.fixes import InputLog
from trajanon.io.values.ids import NO_ID, encode_ids
from trajanon.trips.tracks import TripIndex


def to_sequences(index: TripIndex, cells: pa.ChunkedArray, log: InputLog) -> CellSequences:
    """The rows by person, each person's in their given order. Labels stay as they are."""
    text = pc.utf8_trim_whitespace(cells.cast(pa.large_string())).fill_null("")
    person = index.person
    nameless = person.codes == NO_ID
    empty = pc.equal(text, "").to_numpy() & ~nameless
    rows = np.flatnonzero(~nameless & ~empty)
    rows = rows[np.argsort(person.codes[rows], kind="stable")]
    words = pc.utf8_split_whitespace(text.take(rows))
    found = encode_ids(pc.list_flatten(words), as_given=True)
    _check_labels(found.names)

    labels = found.names.to_pylist()
    order = np.array(sorted(range(len(labels)), key=lambda at: _natural(labels[at])), np.int64)
    values = np.argsort(order)[found.codes]
    return CellSequences(
        index=index.take(rows),
        cells=Ragged.from_lengths(values, pc.list_value_length(words).to_numpy()),
        labels=found.names.take(order),
        log=log.dropping({"no person": nameless.sum(), "no cells": empty.sum()}),
    )


def _natural(label: str) -> tuple[bool, int, str, str]:
    """Numbers in numeric order, then other labels as text."""
    is_number = label.isascii() and label.isdigit()
    digits = label.lstrip("0") if is_number else ""
    return not is_number, len(digits), digits, label


def _check_labels(labels: pa.Array) -> None:
    for pattern, problem in (
        (r"\|", "hold |, which separates the pieces of a trip in a release"),
        (r"^[=+@-]", "start with =, +, - or @, so a spreadsheet would run them as formulas"),
    ):
        if count := pc.sum(pc.match_substring_regex(labels, pattern)).as_py():
            raise InputError(f"{count:,} of the cells' labels {problem}. Rename those cells.")
