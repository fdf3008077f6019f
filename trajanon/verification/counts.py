"""Who is one person, and what a count must be under Weight and Rounding."""

import hashlib
import math
import re
import zlib
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.verification.files import Array, Manifest
from trajanon.verification.products.measures import reading

_WHOLE = re.compile(r"(.*\d)[.,]0+", re.ASCII | re.DOTALL)
_ZEROS_BEFORE_A_NUMBER = re.compile(r"([^\d.,]*)0+(\d.*)", re.ASCII | re.DOTALL)


def person_behind(given: str) -> str:
    name = given.casefold()
    if whole := _WHOLE.fullmatch(name):
        name = whole[1]
    name = name.lstrip("0") or name[:1]
    padded = _ZEROS_BEFORE_A_NUMBER.fullmatch(name)
    return padded[1] + padded[2] if padded else name


def with_people(table: pa.Table, manifest: Manifest) -> pa.Table:
    """With the column `person` beside `user_id`."""
    people = table["user_id"]
    if manifest.is_weighed and manifest.content["unit"] != "trip":
        ids = people.combine_chunks().dictionary_encode()
        plain = [person_behind(name) for name in ids.dictionary.to_pylist()]
        people = pa.array(plain, pa.string()).take(ids.indices)
    return table.append_column("person", people)


def weighed(people: Mapping[int, int], k: int, limit: float = math.inf, power: int = 1) -> int:
    """The sum of each person's repeats, with none above the third largest; at k=2, the second.

    `people` says for each number of repeats how many people have it.
    """
    seen = 0
    for most in sorted(people, reverse=True):
        if (seen := seen + people[most]) >= min(3, k):
            break
    return int(sum(min(repeats, most, limit) ** power * many for repeats, many in people.items()))


def base_of(manifest: Manifest) -> int:
    return min(5, manifest.k)


def keys_of(audit: pa.Table, manifest: Manifest) -> Array:
    """Each trip's part in the draws."""
    if "trip_key" in audit.column_names:
        with reading("a key", "A private table"):
            stated: Array = audit["trip_key"].cast(pa.int64()).to_numpy()
        return stated
    parts = [audit["original"]]
    if manifest.has_map:
        parts.insert(0, audit["start"])
    if manifest.content["unit"] != "trip":
        # In the file, an id that a spreadsheet would run has an apostrophe more.
        parts.insert(0, pc.utf8_ltrim(audit["person"].cast(pa.string()), "'"))
    texts = pc.binary_join_element_wise(*(part.cast(pa.string()) for part in parts), ",")
    return np.fromiter(map(zlib.crc32, texts.cast(pa.binary()).to_numpy()), np.int64, len(texts))


def rounded(count: int, key: int, base: int) -> int:
    """`key` is the sum of those of the trips behind the count."""
    draw = int.from_bytes(hashlib.sha256(str(key).encode()).digest()) % base
    return count - count % base + (base if draw < count % base else 0)
