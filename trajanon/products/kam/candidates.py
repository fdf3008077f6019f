"""Candidate anchors: sequences that k people's trips contain, and what each trip would gain.

The search grows sequences one cell at a time, as PrefixSpan does, and keeps for each the trips that
still match it. A trip may leave out a short loop, which loses the loop's moves but adds no false
move. It may also skip a few cells, which adds one false move: one that the trip did not make. A
sequence is kept only while some trip follows it with no false move, so every candidate is a route
that somebody really took.
"""

from typing import NamedTuple

import numpy as np

from trajanon.core.kernels import Ints, batches, kernel, kernel_part, lean_part
from trajanon.core.ragged import Ragged, counting_order, offsets_of, owners_of, positions_in
from trajanon.core.workers import spread

MOVE = 4
"""The gain of one real move. Gains are whole numbers, so that ties are exact."""

LONGEST_SKIP = 3
LONGEST_LOOP = 12
MOST_FALSE_MOVES = 3
# After this many matches from one first cell, a trip may leave out no more cells. This limits the
# work on trips that flicker between two cells, which have a huge number of subsequences.
DETOUR_BUDGET = 300

# The columns of `matches` (the last two only in `longer`), and of `facts` (one row per trip)
_TRIP, _END, _GAIN, _FALSE, _CELL, _WHO = range(6)
_TRIP_END, _PERSON, _SHORTEST, _LEAST_GAIN = range(4)


class Candidates(NamedTuple):
    """The candidate sequences, and the trips that each is offered to, with their gains.

    Candidate `c` is offered to `trip[offsets[c]:offsets[c + 1]]`, in ascending order.
    """

    cells: Ragged
    offsets: Ints
    trip: Ints
    gain: Ints


def find_candidates(
    trips: Ragged, person: Ints, shortest: Ints, least_gain: Ints, false_move_cost: int, k: int
) -> Candidates:
    """Every candidate that trips of k people can take.

    A trip can take a candidate that has at least its `shortest` cells and gives it at least its
    `least_gain`.
    """
    reach = np.maximum(shortest, -(-least_gain // MOVE) + 1)
    position = positions_in(trips.offsets[:-1], np.maximum(trips.lengths - reach + 1, 0))
    position = position[counting_order(trips.values[position])]
    trip = owners_of(trips.offsets)[position]
    by_first_cell = offsets_of(np.bincount(trips.values[position]))
    # One row per trip, so that a match costs one memory look-up and not four.
    facts = np.column_stack([trips.offsets[1:], person, shortest, least_gain])
    facts = facts.astype(np.int32 if len(trips.values) * MOVE < 2**31 else np.int64)
    cell_count = int(trips.values.max(initial=0)) + 1

    shares = []
    for first_cells in batches(by_first_cell, max(len(position) // 64, 2_000)):
        roots = by_first_cell[first_cells.start : first_cells.stop + 1]
        own = slice(roots[0], roots[-1])
        shares.append((trip[own], position[own], roots - roots[0]))
    common = (trips.values, facts, cell_count, false_move_cost, k)
    parts = spread(_search_share, shares, *common, stage="Finding shared routes")
    cells, lengths, sizes, offered, gain = (np.concatenate(a) for a in zip(*parts, strict=True))
    return Candidates(Ragged.from_lengths(cells, lengths), offsets_of(sizes), offered, gain)


def _search_share(
    share: tuple[Ints, Ints, Ints], cells: Ints, facts: Ints, cell_count: int, cost: int, k: int
) -> tuple[Ints, ...]:
    return _search(cells, facts, *share, cell_count, cost, k)


@kernel_part
def _with_room(table: Ints, rows: int) -> Ints:
    if rows <= len(table):
        return table
    larger = np.empty((2 * rows, table.shape[1]), table.dtype)
    for row in range(len(table)):
        for column in range(table.shape[1]):
            larger[row, column] = table[row, column]
    return larger


@lean_part
def _offer(matches: Ints, length: int, facts: Ints, offers: Ints, used: int, k: int) -> int:
    """Append each trip's best match to `offers`, if k people can take the sequence."""
    end = used
    people = 0
    last_person = -1
    for match in range(len(matches)):
        trip, gain = matches[match, _TRIP], matches[match, _GAIN]
        if length < facts[trip, _SHORTEST] or gain < facts[trip, _LEAST_GAIN]:
            continue
        if end > used and offers[end - 1, 0] == trip:
            offers[end - 1, 1] = max(offers[end - 1, 1], gain)
            continue
        offers[end, 0] = trip
        offers[end, 1] = gain
        end += 1
        if facts[trip, _PERSON] != last_person:
            last_person = facts[trip, _PERSON]
            people += 1
    return end if people >= k else used


@lean_part
def _extend(
    matches: Ints, length: int, cells: Ints, facts: Ints, detours: Ints, cost: int, longer: Ints
) -> int:
    """Fill `longer` with each way to extend a match by one cell, and return their number.

    Extensions that can no longer reach the trip's minimum length or gain are left out.
    """
    count = 0
    for match in range(len(matches)):
        trip, end = matches[match, _TRIP], matches[match, _END]
        here = cells[end]
        trip_end, who = facts[trip, _TRIP_END], facts[trip, _PERSON]
        so_far, least_gain = matches[match, _GAIN], facts[trip, _LEAST_GAIN]
        moves_due = max(
            facts[trip, _SHORTEST] - length, (least_gain - so_far + MOVE - 1) // MOVE, 1
        )
        look_ahead = LONGEST_LOOP if detours[trip] < DETOUR_BUDGET else 0
        for step in range(end + 1, min(end + 2 + look_ahead, trip_end - moves_due + 1)):
            gain, false = so_far, matches[match, _FALSE]
            if cells[step - 1] == here:
                gain += MOVE
            else:
                gain -= cost
                false += 1
                if (
                    step - end - 1 > LONGEST_SKIP
                    or false > MOST_FALSE_MOVES
                    or cells[step] == here
                    or gain + MOVE * (trip_end - step - 1) < least_gain
                ):
                    continue
            longer[count, _TRIP] = trip
            longer[count, _END] = step
            longer[count, _GAIN] = gain
            longer[count, _FALSE] = false
            longer[count, _CELL] = cells[step]
            longer[count, _WHO] = who
            count += 1
    return count


@lean_part
def _merge(matches: Ints, low: int, high: int, longer: Ints, row: int) -> int:
    """Add a row of `longer` to `matches[low:high]`, and return the new `high`.

    A trip keeps only its best match for each end position.
    """
    at = high - 1
    while at >= max(low, high - LONGEST_LOOP - 1) and matches[at, _TRIP] == longer[row, _TRIP]:
        if matches[at, _END] == longer[row, _END]:
            if longer[row, _GAIN] > matches[at, _GAIN]:
                matches[at, _GAIN] = longer[row, _GAIN]
                matches[at, _FALSE] = longer[row, _FALSE]
            return high
        at -= 1
    for column in range(4):
        matches[high, column] = longer[row, column]
    return high + 1


@kernel
def _search(
    cells: Ints,
    facts: Ints,
    trip: Ints,
    position: Ints,
    roots: Ints,
    cell_count: int,
    cost: int,
    k: int,
) -> tuple[Ints, Ints, Ints, Ints, Ints]:
    matches = np.empty((1024, 4), facts.dtype)
    longer = np.empty((1024, 6), facts.dtype)
    offers = np.empty((1024, 2), np.int32)
    offer_count = 0
    found_cells, found_lengths, found_sizes = [0][:0], [0][:0], [0][:0]
    sequence = [0]
    detours = np.zeros(len(facts), np.int32)
    size = np.zeros(cell_count, np.int64)
    people = np.zeros(cell_count, np.int32)
    last_person = np.full(cell_count, -1, np.int64)
    is_real = np.zeros(cell_count, np.bool_)
    first = np.empty(cell_count, np.int64)
    cursor = np.empty(cell_count, np.int64)
    seen = np.empty(cell_count, np.int32)

    for root in range(len(roots) - 1):
        count = roots[root + 1] - roots[root]
        if count < k:
            continue
        matches = _with_room(matches, count)
        for match in range(count):
            matches[match, _TRIP] = trip[roots[root] + match]
            matches[match, _END] = position[roots[root] + match]
            matches[match, _GAIN] = matches[match, _FALSE] = 0
            detours[matches[match, _TRIP]] = 0
        stack = [(0, count, 1)]
        while len(stack):
            low, high, length = stack.pop()
            while len(sequence) >= length:
                sequence.pop()
            sequence.append(cells[matches[low, _END]])

            offers = _with_room(offers, offer_count + high - low)
            offered = _offer(matches[low:high], length, facts, offers, offer_count, k)
            if offered > offer_count:
                for cell in sequence:
                    found_cells.append(cell)
                found_lengths.append(length)
                found_sizes.append(offered - offer_count)
                offer_count = offered

            longer = _with_room(longer, (high - low) * (LONGEST_LOOP + 1))
            count = _extend(matches[low:high], length, cells, facts, detours, cost, longer)
            seen_count = 0
            for row in range(count):
                cell = longer[row, _CELL]
                if size[cell] == 0:
                    seen[seen_count] = cell
                    seen_count += 1
                size[cell] += 1
                is_real[cell] |= longer[row, _FALSE] == 0
                people[cell] += last_person[cell] != longer[row, _WHO]
                last_person[cell] = longer[row, _WHO]

            # The sequence's own matches are no longer needed, so its children take their place.
            free = low
            for cell in seen[:seen_count]:
                first[cell] = cursor[cell] = free if people[cell] >= k and is_real[cell] else -1
                if first[cell] >= 0:
                    free += size[cell]
            matches = _with_room(matches, free)
            for row in range(count):
                cell = longer[row, _CELL]
                if first[cell] >= 0:
                    cursor[cell] = _merge(matches, first[cell], cursor[cell], longer, row)
                    detours[longer[row, _TRIP]] += 1
            for cell in seen[:seen_count]:
                if first[cell] >= 0:
                    stack.append((first[cell], cursor[cell], length + 1))
                size[cell] = people[cell] = 0
                last_person[cell] = -1
                is_real[cell] = False

    return (
        np.array(found_cells, np.int32),
        np.array(found_lengths, np.int64),
        np.array(found_sizes, np.int64),
        offers[:offer_count, 0].copy(),
        offers[:offer_count, 1].copy(),
    )
