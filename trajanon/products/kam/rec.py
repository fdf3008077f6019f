"""KAM-REC: a trip is published whole if k people made it, and otherwise as its best shared part.

If each trip chose its best part independently, many records would have fewer than k people, because
the others who share that part may choose something else. So the records are anchors: sequences that
k people take at once.
"""

from typing import NamedTuple

import numpy as np

from trajanon.core.kernels import Ints
from trajanon.core.ragged import Ragged, changes_in, offsets_of, people_per, positions_in
from trajanon.products.crowds import within_weight
from trajanon.products.kam.assignment import NONE, assign
from trajanon.products.kam.candidates import MOVE, find_candidates
from trajanon.products.kam.excess import place_excess
from trajanon.products.kam.runs import grow_tree, longest_first
from trajanon.products.kam.small_counts import add_small_counts
from trajanon.products.records import Records, count_moves


class _Once(NamedTuple):
    """The trips without repeats. Trip `i` stands for those from `offsets[i]` to the next."""

    trips: Ragged
    person: Ints
    shortest: Ints
    offsets: Ints


class _Effort(NamedTuple):
    slack: int
    """How many moves of its greedy record a trip may give up to bring another up to k people."""
    worth_a_sweep: float


# With many trips, crowds are large: the greedy start is near the best, and searching is slow.
_FEW_TRIPS, _THOROUGH, _BRISK = 100_000, _Effort(6, 0.0003), _Effort(2, 0.005)
# The cost of a false move rises until their share is this low, or their number is this small.
MOST_FALSE_SHARE = 0.05
FEW_FALSE_MOVES = 10
_FALSE_MOVE_COSTS = (1, MOVE, 1 << 24)


def kam_rec(
    trips: Ragged, person: Ints, k: int, min_trip_share: float, small_counts: bool
) -> Ragged:
    """A record or an empty row for each trip.

    The trips must have two cells or more, and be sorted by person.
    """
    route = trips.kinds()
    whole = people_per(route, person, len(trips))[route] >= k
    # 0.4 * 15 is a little over 6 in binary.
    least_cells = np.ceil(trips.lengths * min_trip_share - 1e-9).astype(np.int64)
    least_cells = np.maximum(least_cells, 2)
    shortest = np.where(whole, trips.lengths, least_cells)
    # A person's repeats of a trip find the same runs and candidates, so they are searched once.
    first = np.flatnonzero(changes_in(route) | changes_in(person))
    once = _Once(trips.take(first), person[first], shortest[first], np.append(first, len(trips)))
    greedy = _greedy_runs(*once[:3], k)

    for cost in _FALSE_MOVE_COSTS:
        records = _recover(once, person, greedy, cost, k)
        if small_counts:
            records = add_small_counts(trips, person, shortest, records, cost, k)
        records = _weighed(trips, person, least_cells, records, k)
        moves = count_moves(trips, Records.one_a_trip(records))
        if moves.false <= max(MOST_FALSE_SHARE * moves.published, FEW_FALSE_MOVES):
            break
    return records


def _weighed(trips: Ragged, person: Ints, shortest: Ints, rows: Ragged, k: int) -> Ragged:
    """The rows after the Weight rule: a trip in excess moves to another record, or is withheld."""
    records = Records.one_a_trip(rows)
    counts = within_weight(records.cells.kinds(), person[records.trip], k)
    if counts.all():
        return rows
    excess = records.trip[~counts]
    free = np.column_stack([excess, trips.offsets[excess], trips.offsets[excess + 1]])
    kept = records.take(np.flatnonzero(counts))
    starts, lengths = place_excess(trips, person, kept, free, shortest, in_pieces=False)
    start, length = np.zeros((2, len(excess)), np.int64)
    placed = free[:, 1].searchsorted(starts, "right") - 1
    start[placed], length[placed] = starts, lengths
    rows = rows.replace(excess, trips.stretches(start, length))
    # Trips that found no other record may now reach k people together with other withheld trips.
    rest = np.flatnonzero(rows.lengths == 0)
    if not len(rest):
        return rows
    return rows.replace(rest, _greedy_runs(trips.take(rest), person[rest], shortest[rest], k))


def _greedy_runs(trips: Ragged, person: Ints, shortest: Ints, k: int) -> Ragged:
    """A valid starting solution: each trip's longest run that k people can take.

    A trip that k people made is taken whole, because it has no longer run.
    """
    tree = grow_tree(trips, person, trips.lengths - shortest + 1, k)
    return longest_first(trips, person, tree, shortest, k)


def _recover(once: _Once, person: Ints, greedy: Ragged, cost: int, k: int) -> Ragged:
    """`person` is that of every trip, and `greedy` has a row for each of `once`."""
    slack, worth_a_sweep = _THOROUGH if len(person) <= _FEW_TRIPS else _BRISK
    least_gain = np.maximum((greedy.lengths - 1 - slack) * MOVE, 1)
    candidates = find_candidates(*once[:3], least_gain, cost, k)
    count, repeats = len(candidates.cells), np.diff(once.offsets)
    kind = Ragged.concatenate([candidates.cells, greedy]).kinds()
    candidate_of_kind = np.full(len(kind), NONE)
    candidate_of_kind[kind[:count]] = np.arange(count)
    start, copies = np.repeat(candidate_of_kind[kind[count:]], repeats), repeats[candidates.trip]
    offered = candidates._replace(
        offsets=offsets_of(copies)[candidates.offsets],
        trip=positions_in(once.offsets[candidates.trip], copies).astype(np.int32),
        gain=np.repeat(candidates.gain, copies),
    )
    chosen = assign(offered, person, start, k, worth_a_sweep)
    return Ragged.concatenate([candidates.cells, Ragged.from_lists([[]])]).take(
        chosen % (count + 1)
    )
