"""Choosing the anchors: which candidates are published, and for which trips.

An offer is a candidate that one trip could be published as. Each trip takes at most one offer, each
candidate is taken by nobody or by at least k people, and the total gain should be large. That is
facility location with lower bounds, which is NP-hard, so a local search is used. Every state that
it keeps is valid; only the gain depends on how long it runs.
"""

from operator import call
from typing import NamedTuple

import numpy as np

from trajanon.core.kernels import (
    CORES,
    Flags,
    Ints,
    in_threads,
    kernel,
    lean_kernel,
    lean_part,
)
from trajanon.core.progress import report
from trajanon.core.ragged import changes_in, counting_order, offsets_of, owners_of, positions_in
from trajanon.products.kam.candidates import MOVE, Candidates

NONE = -1
_MOST_OFFERS = 200
_MOST_SWEEPS = 6
# The estimated cost of "poaching": taking a trip from an anchor that then has under k people.
_POACHING_COST = MOVE * 3 // 2
_NO_POACHING = 0
_STAGE = "Choosing the records"
_OFFER, _CANDIDATE, _SEAT = range(3)
_GAIN = 2


class _State(NamedTuple):
    # For each candidate
    offsets: Ints
    people: Ints
    # For each offer. One person's offers of one candidate share a seat, which counts their trips.
    candidate: Ints
    trip: Ints
    gain: Ints
    seat: Ints
    seated: Ints
    # For each trip: the offer that it has taken, that offer's gain, and all its offers. Rows repeat
    # an offer's candidate and its seat or gain, as looking those up would miss the cache.
    taken: Ints
    held: Ints
    best_first: Ints
    trip_offsets: Ints
    # Rows of (trip, offer given up), so that a change can be tried and undone
    journal: Ints
    journal_size: Ints
    # Work space for the k offers that would add a person at the least loss
    losses: Ints
    picks: Ints


_CHANGING = ("people", "seated", "taken", "held", "journal_size", "losses", "picks")


def assign(candidates: Candidates, person: Ints, start: Ints, k: int, worth_a_sweep: float) -> Ints:
    """Each trip's candidate, or -1. The total gain is at least that of the valid choice `start`.

    A trip that k people can take whole, and that has no other offer, keeps its choice in `start`.
    The search ends when a sweep raises the gain by less than the fraction `worth_a_sweep`.
    """
    if not len(candidates.trip):
        return start
    candidates, order = _best_offers(candidates, start), counting_order(start + 1)
    # Renumbered so that trips with the same anchor lie together in memory. No choice changes.
    number = np.empty(len(order), np.int32)
    number[order] = np.arange(len(order))
    state = _empty_state(candidates._replace(trip=number.take(candidates.trip)), person[order], k)
    _take_all(state, np.flatnonzero(state.candidate == start[order].take(state.trip)))
    longest_first = np.argsort(-candidates.cells.lengths, kind="stable")
    for sweep in range(_MOST_SWEEPS):
        before = state.held.sum()
        for share, some in enumerate(np.array_split(longest_first, 20)):
            report(_STAGE, (sweep + share / 20) / _MOST_SWEEPS)
            worth_it = _screen(state, some, k)
            _improve(state, worth_it, k, False, np.empty(len(worth_it), np.bool_))
        if state.held.sum() <= before * (1 + worth_a_sweep):
            break
    report(_STAGE, 1.0)
    chosen: Ints = state.taken[number, _CANDIDATE]
    return chosen


def _best_offers(candidates: Candidates, start: Ints) -> Candidates:
    """Keep only each trip's best offers and its starting one. A long trip may have thousands."""
    trip, gain = candidates.trip, candidates.gain
    trip_offsets = offsets_of(np.bincount(trip))
    if np.diff(trip_offsets).max() <= _MOST_OFFERS:
        return candidates
    candidate = owners_of(candidates.offsets)
    best = positions_in(trip_offsets[:-1], np.minimum(np.diff(trip_offsets), _MOST_OFFERS))
    kept = candidate == start[trip]
    kept[_best_first(trip, gain, trip_offsets)[best]] = True
    offsets = offsets_of(np.bincount(candidate[kept], minlength=len(candidates.cells)))
    return Candidates(candidates.cells, offsets, trip[kept], gain[kept])


def _screen(state: _State, candidates: Ints, k: int) -> Ints:
    """The candidates that would improve the current state.

    Few do, so finding them is most of the work. Each core tries its share on a copy of the state,
    so the answer is the same on any machine.
    """

    def try_share(share: slice) -> None:
        copy = state._replace(
            **{name: getattr(state, name).copy() for name in _CHANGING},
            journal=np.empty_like(state.journal),
        )
        own = np.empty(len(candidates[share]), np.bool_)
        _improve(copy, candidates[share].copy(), k, True, own)
        helped[share] = own

    helped = np.empty(len(candidates), np.bool_)
    in_threads(try_share, [slice(core, None, CORES) for core in range(CORES)])
    return candidates[helped]


def _empty_state(candidates: Candidates, person: Ints, k: int) -> _State:
    trips, trip = len(person), candidates.trip
    candidate = owners_of(candidates.offsets)

    def seats() -> tuple[Ints, Ints]:
        is_new = changes_in(person[trip])
        is_new[candidates.offsets[:-1][np.diff(candidates.offsets) > 0]] = True
        return np.cumsum(is_new, dtype=np.int32) - 1, np.zeros(np.count_nonzero(is_new), np.int32)

    def by_trip() -> tuple[Ints, Ints]:
        offsets = offsets_of(np.bincount(trip, minlength=trips))
        return offsets, _best_first(trip, candidates.gain, offsets)

    (seat, seated), (trip_offsets, best_first) = in_threads(call, [seats, by_trip])
    columns = in_threads(lambda column: column.take(best_first), [candidate, candidates.gain])
    return _State(
        offsets=candidates.offsets,
        people=np.zeros(len(candidates.cells), np.int32),
        candidate=candidate,
        trip=trip,
        gain=candidates.gain,
        seat=seat,
        seated=seated,
        taken=np.full((trips, 3), NONE, np.int32),
        held=np.zeros(trips, np.int32),
        best_first=np.column_stack([best_first, *columns]),
        trip_offsets=trip_offsets,
        # One try fills a candidate and repairs up to k others; each step moves a trip at most once.
        journal=np.empty((min((k + 2) * trips, 2 * len(trip) + k), 2), np.int32),
        journal_size=np.zeros(1, np.int64),
        losses=np.empty(k, np.int64),
        picks=np.empty(k, np.int64),
    )


@kernel
def _best_first(trip: Ints, gain: Ints, trip_offsets: Ints) -> Ints:
    """The offers grouped by trip, with the highest gain first. Uses two counting sorts."""
    cursor = np.zeros(gain.max() + 1, np.int64)
    for value in gain:
        cursor[value] += 1
    for value in range(1, len(cursor)):
        cursor[value] += cursor[value - 1]
    rising = np.empty(len(gain), np.int32)
    for number, value in enumerate(gain):
        cursor[value] -= 1
        rising[cursor[value]] = number
    cursor = trip_offsets[1:].copy()
    order = np.empty(len(gain), np.int32)
    for offer in rising:
        cursor[trip[offer]] -= 1
        order[cursor[trip[offer]]] = offer
    return order


@lean_part
def _set(s: _State, trip: int, offer: int) -> int:
    """Assign `offer` to `trip`, and return the change in gain."""
    candidate, seat = s.taken[trip, _CANDIDATE], s.taken[trip, _SEAT]
    if candidate != NONE:
        s.seated[seat] -= 1
        s.people[candidate] -= s.seated[seat] == 0
    candidate, seat, gain = NONE, NONE, 0
    if offer != NONE:
        candidate, seat, gain = s.candidate[offer], s.seat[offer], s.gain[offer]
        s.people[candidate] += s.seated[seat] == 0
        s.seated[seat] += 1
    change: int = gain - s.held[trip]
    s.taken[trip, _OFFER], s.taken[trip, _CANDIDATE], s.taken[trip, _SEAT] = offer, candidate, seat
    s.held[trip] = gain
    return change


@lean_kernel
def _take_all(s: _State, offers: Ints) -> None:
    for offer in offers:
        _set(s, s.trip[offer], offer)


@lean_part
def _move(s: _State, trip: int, offer: int) -> int:
    s.journal[s.journal_size[0], 0], s.journal[s.journal_size[0], 1] = trip, s.taken[trip, _OFFER]
    s.journal_size[0] += 1
    return _set(s, trip, offer)


@lean_part
def _undo(s: _State, mark: int) -> None:
    for row in range(s.journal_size[0] - 1, mark - 1, -1):
        _set(s, s.journal[row, 0], s.journal[row, 1])
    s.journal_size[0] = mark


@lean_part
def _is_spare(s: _State, trip: int, k: int) -> bool:
    anchor = s.taken[trip, _CANDIDATE]
    return bool(anchor == NONE or s.people[anchor] > k or s.seated[s.taken[trip, _SEAT]] > 1)


@lean_part
def _cheapest_recruits(s: _State, candidate: int, k: int, poaching: int) -> int:
    """Write to `picks` the cheapest offers that add the missing people, and return their number."""
    wanted, found = k - s.people[candidate], 0
    for offer in range(s.offsets[candidate], s.offsets[candidate + 1]):
        loss = s.held[s.trip[offer]] - s.gain[offer]
        if (found == wanted and loss >= s.losses[found - 1]) or s.seated[s.seat[offer]]:
            continue
        if not _is_spare(s, s.trip[offer], k):
            loss += poaching
            if poaching == _NO_POACHING or (found == wanted and loss >= s.losses[found - 1]):
                continue
        found = min(found + 1, wanted)
        at = found - 1
        while at > 0 and s.losses[at - 1] > loss:
            s.losses[at], s.picks[at] = s.losses[at - 1], s.picks[at - 1]
            at -= 1
        s.losses[at], s.picks[at] = loss, offer
    return found


@lean_part
def _fill(s: _State, candidate: int, k: int, poaching: int) -> int:
    """Move trips to `candidate`, and return the change in gain.

    First come the trips that gain by it and that their anchors can spare, then as many others as
    are needed to reach k people.
    """
    change = 0
    for offer in range(s.offsets[candidate], s.offsets[candidate + 1]):
        if s.gain[offer] > s.held[s.trip[offer]] and _is_spare(s, s.trip[offer], k):
            change += _move(s, s.trip[offer], offer)
    while s.people[candidate] < k:
        found = _cheapest_recruits(s, candidate, k, poaching)
        if s.people[candidate] + found < k:
            break
        for pick in range(found):
            offer = s.picks[pick]
            may_leave = poaching != _NO_POACHING or _is_spare(s, s.trip[offer], k)
            if may_leave and not s.seated[s.seat[offer]]:
                change += _move(s, s.trip[offer], offer)
    return change


@lean_part
def _close(s: _State, candidate: int, k: int, dry_run: bool) -> int:
    """Move the trips of a candidate with under k people to their best valid anchors, or to none."""
    change = 0
    for offer in range(s.offsets[candidate], s.offsets[candidate + 1]):
        trip = s.trip[offer]
        if s.seated[s.seat[offer]] and s.taken[trip, _OFFER] == offer:
            refuge, gain = NONE, 0
            for at in range(s.trip_offsets[trip], s.trip_offsets[trip + 1]):
                if s.people[s.best_first[at, _CANDIDATE]] >= k:
                    refuge, gain = s.best_first[at, _OFFER], s.best_first[at, _GAIN]
                    break
            change += gain - s.gain[offer]
            if not dry_run:
                _move(s, trip, refuge)
    return change


@lean_part
def _repair(s: _State, k: int) -> int:
    """Refill or close, whichever gains more, each anchor that the logged moves left under k."""
    change = 0
    for row in range(s.journal_size[0]):
        left = s.journal[row, 1]
        if left == NONE or not 0 < s.people[s.candidate[left]] < k:
            continue
        candidate, mark = s.candidate[left], s.journal_size[0]
        closed = _close(s, candidate, k, True)
        filled = _fill(s, candidate, k, _NO_POACHING)
        if s.people[candidate] >= k and filled >= closed:
            change += filled
        else:
            _undo(s, mark)
            change += _close(s, candidate, k, False)
    return change


@lean_part
def _may_pay(s: _State, candidate: int, k: int) -> bool:
    """Whether the possible gains could cover the losses of k recruits, if all were free to move."""
    hope = willing = 0
    least_loss = 1 << 30
    for offer in range(s.offsets[candidate], s.offsets[candidate + 1]):
        change = s.gain[offer] - s.held[s.trip[offer]]
        hope += max(change, 0)
        willing += change >= 0
        least_loss = min(least_loss, -change if change < 0 else least_loss)
    return hope > 0 and hope >= (k - willing) * least_loss


@lean_part
def _try_to_open(s: _State, candidate: int, k: int) -> bool:
    if _may_pay(s, candidate, k):
        for poaching in (_NO_POACHING, _POACHING_COST):
            s.journal_size[0] = 0
            change = _fill(s, candidate, k, poaching)
            if s.people[candidate] >= k and change >= 0 and change + _repair(s, k) >= 0:
                return True
            _undo(s, 0)
    return False


@lean_part
def _try_to_attract(s: _State, anchor: int, k: int, just_one: bool) -> bool:
    found = False
    for offer in range(s.offsets[anchor], s.offsets[anchor + 1]):
        if s.gain[offer] > s.held[s.trip[offer]] and s.people[anchor]:
            s.journal_size[0] = 0
            if _move(s, s.trip[offer], offer) + _repair(s, k) < 0:
                _undo(s, 0)
            elif just_one:
                return True
            else:
                found = True
    return found


@lean_kernel
def _improve(s: _State, candidates: Ints, k: int, dry_run: bool, helped: Flags) -> None:
    """Try each candidate, and keep every change that does not lower the gain.

    A change that leaves the gain equal is kept because it may make another one possible.
    """
    for at in range(len(candidates)):
        if s.people[candidates[at]]:
            helped[at] = _try_to_attract(s, candidates[at], k, dry_run)
        else:
            helped[at] = _try_to_open(s, candidates[at], k)
        if helped[at] and dry_run:
            _undo(s, 0)
