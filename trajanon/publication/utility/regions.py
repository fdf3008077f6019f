"""Range queries: how many trips pass through a region."""

import numpy as np

from trajanon.core.kernels import Flags, Floats, Ints, kernel
from trajanon.core.ragged import Ragged
from trajanon.products.records import Records

REGIONS = 200
_LEAST_DENOMINATOR = 0.01
# As shares of the distance from the middle within which 90% of the visited cells lie.
_RADII = (0.05, 0.5)


def draw_regions(seeds: Floats, visited: Ints) -> Flags:
    """For each cell and region, whether it is inside. A region is a disc around a visited seed."""
    places, dice = seeds[visited], np.random.default_rng(0)
    reach = np.quantile(np.linalg.norm(places - np.median(places, axis=0), axis=1), 0.9)
    centres, radii = dice.choice(places, REGIONS), dice.uniform(*_RADII, REGIONS) * reach
    discs = zip(centres, radii, strict=True)
    return np.column_stack([np.hypot(*(seeds - centre).T) <= radius for centre, radius in discs])


def range_query_error(trips: Ragged, records: Records, inside: Flags) -> float:
    """The mean over regions. A trip counts once in a region, however many pieces it has there."""
    shown = Ragged(records.cells.values, records.cells.offsets[records.offsets(len(trips))])
    bits = np.packbits(np.pad(inside, ((0, 0), (0, -inside.shape[1] % 64))), 1, "little")
    true, published = (
        _count_passing(rows.values, rows.offsets, bits.view("<u8"))[: inside.shape[1]]
        for rows in (trips, shown)
    )
    errors = np.abs(published - true) / np.maximum(true, _LEAST_DENOMINATOR * len(trips))
    return float(errors.mean())


@kernel
def _count_passing(cells: Ints, offsets: Ints, bits: Ints) -> Ints:
    counts = np.zeros(64 * bits.shape[1], np.int64)
    for trip in range(len(offsets) - 1):
        for word in range(bits.shape[1]):
            passed = np.uint64(0)
            for at in range(offsets[trip], offsets[trip + 1]):
                passed |= bits[cells[at], word]
            for bit in range(64):
                counts[64 * word + bit] += np.int64((passed >> np.uint64(bit)) & np.uint64(1))
    return counts
