"""Rounding: a count goes up or down to a multiple of the base, at random and so without bias.

The draw follows from the count's name and from the trips behind it. A second run draws the same,
so asking again teaches nothing, and whoever lacks those trips cannot tell which way it went.
"""

import hashlib
import zlib
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.areas.sequences import CellSequences
from trajanon.core.ids import Ids
from trajanon.core.kernels import Ints
from trajanon.core.twins import plain_ids
from trajanon.io.fixes import TRIP

LARGEST_BASE = 5


def base_of(k: int) -> int:
    return min(k, LARGEST_BASE)


def keys_of_trips(sequences: CellSequences, start: pa.Array, route: pa.Array) -> Ints:
    """A number for each trip, from its person and the texts of its start and its route.

    What follows the order of the rows is left out: the numbers of trips that stand for people, and
    which of a person's equal ready sequences, with their starts, Weight withholds.
    """
    person = sequences.index.person
    who = Ids(person.codes, pc.utf8_ltrim(plain_ids(person.names), "'")).as_text()
    parts = [who] * (sequences.log.unit != TRIP) + [start] * (sequences.cell_map is not None)
    columns = (part.cast(pa.large_binary()) for part in (*parts, route))
    texts = pc.binary_join_element_wise(*columns, pa.scalar(b",", pa.large_binary()))
    return np.fromiter(map(zlib.crc32, texts.to_numpy(zero_copy_only=False)), np.int64, len(texts))


def draws(names: Sequence[str], row: Ints, keys: Ints, base: int) -> Ints:
    """For each name a whole number under `base`. `row` says which name each key belongs to."""
    sums = np.zeros(len(names), np.int64)
    np.add.at(sums, row, keys)
    texts = (f"{name},{key}".encode() for name, key in zip(names, sums.tolist(), strict=True))
    return np.array([int.from_bytes(hashlib.sha256(text).digest()) % base for text in texts], int)


def rounded(counts: Ints, draw: Ints, base: int) -> Ints:
    multiples: Ints = (counts // base + (draw < counts % base)) * base
    return multiples
