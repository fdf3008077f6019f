"""The CRC-32 of many texts, as zlib gives it, without a call from Python for each."""

import zlib

import numpy as np
import pyarrow as pa

from trajanon.core.kernels import Ints, lean_kernel
from trajanon.core.ragged import bytes_of

_ONES = 0xFFFFFFFF
_STEPS = np.array([zlib.crc32(bytes([byte]), _ONES) ^ _ONES for byte in range(256)], np.int64)


def checksums(texts: pa.Array) -> Ints:
    sums = np.empty(len(texts), np.uint32)
    fill_checksums(*bytes_of(texts), _STEPS, sums)
    return sums


@lean_kernel
def fill_checksums(starts: Ints, content: Ints, steps: Ints, sums: Ints) -> None:
    for row in range(len(sums)):
        state = _ONES
        for at in range(starts[row], starts[row + 1]):
            state = steps[(state & 255) ^ content[at]] ^ (state >> 8)
        sums[row] = state ^ _ONES
