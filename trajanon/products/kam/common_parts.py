"""Each trip's best common subsequence with a set of anchors.

Anchors that are worth comparing are found by looking up the trip's runs among the anchors' sorted
suffixes, so the work for a trip does not grow with the number of anchors.
"""

import numpy as np

from trajanon.core.kernels import Ints, batches, kernel, kernel_part
from trajanon.core.ragged import Ragged, owners_of
from trajanon.core.workers import spread
from trajanon.products.kam.candidates import MOVE

_SORTED_DEPTH = 8
_NEIGHBOURS = 24


def best_common_parts(
    trips: Ragged, anchors: Ragged, shortest: Ints, held: Ints, own: Ints, false_move_cost: int
) -> tuple[Ragged, Ints]:
    """For each trip, a part that gains more than `held` or an empty row, and its resulting gain.

    A part has at least `shortest` cells, and is a subsequence of both the trip and an anchor other
    than the trip's `own`.
    """
    start = np.flatnonzero(anchors.has_successor())
    anchor = owners_of(anchors.offsets)[start]
    length = np.minimum(anchors.offsets[1:][anchor] - start, _SORTED_DEPTH)
    order = np.argsort(anchors.stretches(start, length).ranks(), kind="stable")
    suffixes = np.column_stack([start, length, anchor])[order].astype(np.int64)
    cell_count = int(trips.values.max(initial=0)) + 1

    shares = [
        (trips.between(rows), shortest[rows], own[rows], held[rows])
        for rows in batches(trips.offsets, max(20_000, len(trips.values) // 200))
    ]
    common = (anchors, suffixes, false_move_cost, cell_count)
    parts = spread(_match_share, shares, *common, stage="Matching trips to anchors")
    return Ragged.concatenate(p for p, _ in parts), np.concatenate([gain for _, gain in parts])


def _match_share(
    share: tuple[Ragged, Ints, Ints, Ints],
    anchors: Ragged,
    suffixes: Ints,
    cost: int,
    cell_count: int,
) -> tuple[Ragged, Ints]:
    trips, shortest, own, held = share
    gain = held.astype(np.int64)
    cells, lengths = _match(
        trips.values, trips.offsets, anchors.values, anchors.offsets, suffixes, shortest, own, gain,
        cost, cell_count,
    )  # fmt: skip
    return Ragged.from_lengths(cells, lengths), gain


@kernel_part
def _first_not_before(trip: Ints, at: int, anchors: Ints, suffixes: Ints) -> int:
    low, high = 0, len(suffixes)
    while low < high:
        middle = (low + high) // 2
        start, length = suffixes[middle, 0], min(suffixes[middle, 1], len(trip) - at)
        same = 0
        while same < length and anchors[start + same] == trip[at + same]:
            same += 1
        if same < length:
            is_before = anchors[start + same] < trip[at + same]
        else:
            is_before = length < min(len(trip) - at, _SORTED_DEPTH)
        low, high = (middle + 1, high) if is_before else (low, middle)
    return low


@kernel
def align(trip: Ints, anchor: Ints, cost: int, cell_weight: int, part: Ints) -> tuple[int, int]:
    """Write the best common subsequence to `part`, backwards, and return its length and gain.

    A move is real if the trip comes directly from the part's previous cell. The score is 1024 times
    the gain plus `cell_weight` for each cell, so a small weight only breaks ties.
    """
    # Matches, as (index in trip, index in anchor, score, previous match, gain).
    matches = [(0, 0, 0, -1, 0)]
    best_at = np.zeros(len(anchor), np.int64)
    best = 0
    for here in range(len(trip)):
        any_before = real_before = 0
        for there in range(len(anchor)):
            earlier = best_at[there]
            if anchor[there] == trip[here]:
                score, previous, gain = cell_weight, 0, 0
                for before, change in ((any_before, -cost), (real_before, MOVE)):
                    if before and matches[before][2] + 1024 * change + cell_weight > score:
                        score = matches[before][2] + 1024 * change + cell_weight
                        previous, gain = before, matches[before][4] + change
                matches.append((here, there, score, previous, gain))
                if score > matches[earlier][2]:
                    best_at[there] = len(matches) - 1
                if score > matches[best][2]:
                    best = len(matches) - 1
            if here and anchor[there] == trip[here - 1]:
                if matches[earlier][2] > matches[real_before][2]:
                    real_before = earlier
            elif anchor[there] != trip[here] and matches[earlier][2] > matches[any_before][2]:
                any_before = earlier
    length, gain = 0, matches[best][4]
    while best:
        part[length] = trip[matches[best][0]]
        length, best = length + 1, matches[best][3]
    return length, gain


@kernel
def _match(
    cells: Ints,
    offsets: Ints,
    anchors: Ints,
    anchor_offsets: Ints,
    suffixes: Ints,
    shortest: Ints,
    own: Ints,
    gain: Ints,
    cost: int,
    cell_count: int,
) -> tuple[Ints, Ints]:
    found = np.empty(offsets[-1] - offsets[0], np.int32)
    lengths = np.zeros(len(offsets) - 1, np.int64)
    used = 0
    visited_by = np.full(cell_count, -1, np.int64)
    tried_by = np.full(len(anchor_offsets), -1, np.int64)
    part = np.empty(len(found), np.int32)
    for number in range(len(lengths)):
        trip = cells[offsets[number] : offsets[number + 1]]
        for cell in trip:
            visited_by[cell] = number
        for at in range(len(trip) - 1):
            if gain[number] >= MOVE * (len(trip) - 1):
                break
            middle = _first_not_before(trip, at, anchors, suffixes)
            for row in range(
                max(middle - _NEIGHBOURS, 0), min(middle + _NEIGHBOURS, len(suffixes))
            ):
                start, other = suffixes[row, 0], suffixes[row, 2]
                if anchors[start] != trip[at] or tried_by[other] == number or other == own[number]:
                    continue
                tried_by[other] = number
                shared = 0
                for there in range(anchor_offsets[other], anchor_offsets[other + 1]):
                    shared += visited_by[anchors[there]] == number
                if shared < shortest[number] or MOVE * (shared - 1) <= gain[number]:
                    continue
                anchor = anchors[anchor_offsets[other] : anchor_offsets[other + 1]]
                # If the best part is too short, the longest may still be worth having.
                for cell_weight in (1, 1 << 20):
                    length, worth = align(trip, anchor, cost, cell_weight, part)
                    if worth <= gain[number]:
                        break
                    if length >= shortest[number]:
                        gain[number], lengths[number] = worth, length
                        for place in range(length):
                            found[used + place] = part[length - 1 - place]
        used += lengths[number]
    return found[:used], lengths
