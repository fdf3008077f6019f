"""Weight and Rounding: what a count must be, given the people and the trips behind it."""

import hashlib
import zlib
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.verification.files import Manifest
from trajanon.verification.places import Array


def weighed(repeats: Iterable[int], k: int) -> int:
    """The sum of each person's repeats, with none above the third largest; at k=2, the second."""
    ordered = sorted(repeats)
    top = ordered[-min(3, k) :]
    return sum(ordered) - sum(top) + top[0] * len(top)


def base_of(manifest: Manifest) -> int:
    return min(5, manifest.k)


def keys_of(audit: pa.Table, manifest: Manifest) -> Array:
    """Each trip's part in the draws."""
    parts = [audit["original"]]
    if manifest.has_map:
        parts.insert(0, audit["start"])
    if manifest.content["unit"] != "trip":
        # In the file, an id that a spreadsheet would run has an apostrophe more.
        parts.insert(0, pc.utf8_ltrim(audit["person"], "'"))
    texts = pc.binary_join_element_wise(*(part.cast(pa.string()) for part in parts), ",")
    return np.fromiter(map(zlib.crc32, texts.cast(pa.binary()).to_numpy()), np.int64, len(texts))


def rounded(count: int, name: str, key: int, base: int) -> int:
    """`key` is the sum of those of the trips behind the count."""
    draw = int(hashlib.sha256(f"{name},{key}".encode()).hexdigest(), 16) % base
    return count - count % base + (base if draw < count % base else 0)
