"""The kernels of the search for rows. A change is tried, and undone unless it pays.

Two things hold between changes: every open row has k people, and every ticket is in an open row
that holds its ends and has no finer such row within it. Only if there is none is it withheld.
A counted trip costs its blur, the distance from its two cells to the middles of the row's areas.
Any other trip costs the price.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from trajanon.core.kernels import Ints, lean_kernel, lean_part

NONE, UNMOVED = -1, -2
BORROW, SEIZE, REPLACE = range(3)
"""The kinds of change. A row opens with what others can spare, or with whatever it needs, or in
place of the finer row of one of its tickets: REPLACE + n takes the n-th. That closes an open row.
"""
_FEW_ROWS = 6
# So that a kernel is compiled once, and not for each kind of integer that it is called with.
_wide: Any = np.int64


def _fields(whole: str, real: str = "") -> np.dtype[Any]:
    kinds = [(name, "f8") for name in real.split()] + [(name, "i4") for name in whole.split()]
    return np.dtype(kinds, align=True)


# Both have a pair of areas: the places of their leaves, from low to high, and their middles.
_BOX, _MIDDLES = "from_low from_high to_low to_high origin", "from_x from_y to_x to_y"
# The tickets of a row form a chain from its head, and the open rows of an origin from its head.
TICKET = _fields(f"{_BOX} person trips row old_row before after", f"{_MIDDLES} cost")
ROW = _fields(f"{_BOX} first end head after is_open was_open counted", f"{_MIDDLES} blur")
AREA = _fields("parent head")
LISTS = _fields("moved touched holding offer repeats", "loss")
"""Room to work in: each field is a list of its own."""
RUN = _fields("k most_repeats moved touched spare", "price allowance steps")
"""How long two of those lists are, and how many more trips may be withheld and steps taken."""


class State(NamedTuple):
    """Records, since a kernel's call copies the head of every array in here."""

    run: Any
    areas: Any
    tickets: Any
    rows: Any
    members: Ints
    lists: Any


@lean_part
def _cost(ticket: Any, row: Any) -> float:
    start = (ticket.from_x - row.from_x) ** 2 + (ticket.from_y - row.from_y) ** 2
    end = (ticket.to_x - row.to_x) ** 2 + (ticket.to_y - row.to_y) ** 2
    return math.sqrt(start) + math.sqrt(end)


@lean_part
def _is_within(row: Any, other: Any) -> bool:
    return bool(
        (other.from_low <= row.from_low) & (row.from_high <= other.from_high)
        & (other.to_low <= row.to_low) & (row.to_high <= other.to_high)
    )  # fmt: skip


@lean_part
def _touch(run: Any, lists: Any, row: Any, number: int) -> None:
    if row.was_open == NONE:
        row.was_open, lists[run.touched].touched = row.is_open, number
        run.touched += 1


@lean_part
def _set_open(s: State, number: int, is_open: int) -> None:
    row = s.rows[number]
    area = s.areas[row.origin]
    _touch(s.run[0], s.lists, row, number)
    if is_open and not row.is_open:
        row.after, area.head = area.head, number
    elif row.is_open and not is_open:
        at = area.head
        if at == number:
            area.head = row.after
        else:
            while s.rows[at].after != number:
                at = s.rows[at].after
            s.rows[at].after = row.after
    row.is_open = is_open


@lean_part
def _move(s: State, number: int, to: int) -> None:
    ticket, run = s.tickets[number], s.run[0]
    if ticket.old_row == UNMOVED:
        ticket.old_row, s.lists[run.moved].moved = ticket.row, number
        run.moved += 1
    if ticket.row != NONE:
        _touch(run, s.lists, s.rows[ticket.row], _wide(ticket.row))
        if ticket.before == NONE:
            s.rows[ticket.row].head = ticket.after
        else:
            s.tickets[ticket.before].after = ticket.after
        if ticket.after != NONE:
            s.tickets[ticket.after].before = ticket.before
    ticket.row = to
    if to != NONE:
        row = s.rows[to]
        _touch(run, s.lists, row, to)
        ticket.cost, ticket.before, ticket.after = _cost(ticket, row), NONE, row.head
        if row.head != NONE:
            s.tickets[row.head].before = number
        row.head = number


@lean_part
def _people(s: State, row: Any, without: int) -> int:
    """Up to k, and with one ticket left out."""
    people, at, k = 0, row.head, s.run[0].k
    while at != NONE and people < k:
        own = s.lists[s.tickets[at].person]
        if at != without:
            people, own.repeats = people + 1 - own.repeats, 1
        at = s.tickets[at].after
    last, at = at, row.head
    s.run[0].steps -= people
    while at != last:
        s.lists[s.tickets[at].person].repeats, at = 0, s.tickets[at].after
    return people


@lean_part
def _weigh(s: State, row: Any) -> tuple[float, int]:
    """The blur of the row's trips that count under Weight, and their number."""
    at, blur, trips = row.head, 0.0, 0
    while at != NONE:
        ticket = s.tickets[at]
        s.lists[ticket.person].repeats += ticket.trips
        blur, trips, at = blur + ticket.trips * ticket.cost, trips + ticket.trips, ticket.after
    at, counted, one, two, three = row.head, 0, 0, 0, 0
    while at != NONE:
        person = s.lists[s.tickets[at].person]
        own = min(person.repeats, s.run[0].most_repeats)
        one, two, three = max(one, own), max(two, min(one, own)), max(three, min(two, own))
        person.repeats, counted, at = 0, counted + own, s.tickets[at].after
    s.run[0].steps -= trips
    counted -= one - two if s.run[0].k == 2 else one + two - 2 * three
    return blur * counted / max(trips, 1), counted


@lean_part
def _finest(s: State, ticket: Any, only: int) -> int:
    """The cheapest of the finest open rows that hold the ticket; or `only`, if it is one."""
    holding, area = 0, ticket.origin
    while area != NONE:
        at = s.areas[area].head
        while at != NONE:
            if _is_within(ticket, s.rows[at]):
                s.lists[holding].holding, holding = at, holding + 1
            at = s.rows[at].after
            s.run[0].steps -= 1
        area = s.areas[area].parent
    best, least = NONE, math.inf
    for place in range(holding):
        at = s.lists[place].holding
        if only in (_wide(NONE), _wide(at)) and _cost(ticket, s.rows[at]) < least:
            within = 0
            for other in range(holding):
                within += _is_within(s.rows[s.lists[other].holding], s.rows[at])
            if within == 1:
                best, least = at, _cost(ticket, s.rows[at])
    return best


@lean_part
def _close(s: State, number: int) -> None:
    _set_open(s, number, _wide(0))
    while s.rows[number].head != NONE:
        at = _wide(s.rows[number].head)
        _move(s, at, _finest(s, s.tickets[at], _wide(NONE)))


@lean_part
def _offers(s: State, number: int) -> tuple[int, float]:
    """List the tickets that the row could take, each with its loss. Those that belong in it come
    at any price. Also an estimate of the best that it could do, which rules out most tries."""
    row, run = s.rows[number], s.run[0]
    offers, change, missing, cheapest = 0, 0.0, _wide(run.k), math.inf
    run.steps -= row.end - row.first
    for place in range(row.first, row.end):
        ticket = s.tickets[s.members[place]]
        missing -= ticket.row == number
        if ticket.row != NONE and _is_within(s.rows[ticket.row], row):
            continue
        belongs = ticket.row == NONE or _is_within(row, s.rows[ticket.row])
        loss = ticket.trips * (
            _cost(ticket, row) - (run.price if ticket.row == NONE else ticket.cost)
        )
        if belongs or loss < 0:
            change, missing = change + loss, missing - 1
        else:
            cheapest = min(cheapest, loss)
        s.lists[offers].offer = s.members[place]
        s.lists[offers].loss, offers = -math.inf if belongs else loss, offers + 1
    if missing > 0 and change < 0:
        change += missing * cheapest - run.allowance
    return offers, change


@lean_part
def _fill(s: State, number: int, listed: int, may_break: int) -> bool:
    """Take the tickets that belong here or gain, and then the cheapest until there are k people."""
    row, k, lists, offers = s.rows[number], s.run[0].k, s.lists, 0
    for at in range(listed):
        if lists[at].loss == -math.inf:
            _move(s, _wide(lists[at].offer), number)
        else:
            lists[offers].offer, lists[offers].loss = lists[at].offer, lists[at].loss
            offers += 1
    people = _people(s, row, _wide(NONE))
    for _ in range(min(offers, _FEW_ROWS * k)):
        best = 0
        s.run[0].steps -= offers / 4
        for at in range(offers):
            best = at if lists[at].loss < lists[best].loss else best
        taken, loss = _wide(lists[best].offer), lists[best].loss
        if (loss >= 0 and people >= k) or people + offers < k:
            break
        offers -= 1
        lists[best].offer, lists[best].loss = lists[offers].offer, lists[offers].loss
        old = _wide(s.tickets[taken].row)
        can_spare = may_break > 0 or _people(s, s.rows[old], taken) >= k
        if can_spare and _finest(s, s.tickets[taken], number) == number:
            _move(s, taken, number)
            people, fewer = _people(s, row, _wide(NONE)), people
            if people == fewer and loss >= 0:
                _move(s, taken, old)
    return bool(people >= k)


@lean_part
def _finish(s: State, is_sound: int) -> None:
    """Mend or close the rows that lost their crowd. Then keep the change, or undo it."""
    run, change, lost = s.run[0], 0.0, 0
    for at in range(run.touched if is_sound else 0):
        number = _wide(s.lists[at].touched)
        is_thin = s.rows[number].is_open > 0 and _people(s, s.rows[number], _wide(NONE)) < run.k
        if is_thin and not _fill(s, number, _offers(s, number)[0], _wide(0)):
            _close(s, number)
    for at in range(run.touched if is_sound else 0):
        row = s.rows[s.lists[at].touched]
        blur, counted = _weigh(s, row)
        change, lost = change + blur - row.blur, lost + row.counted - counted
    is_kept = is_sound > 0 and change + run.price * lost < run.allowance and lost <= run.spare
    for at in range(run.moved):
        number = _wide(s.lists[at].moved)
        if not is_kept:
            _move(s, number, _wide(s.tickets[number].old_row))
        s.tickets[number].old_row = UNMOVED
    for at in range(run.touched):
        number = _wide(s.lists[at].touched)
        row = s.rows[number]
        if is_kept:
            row.blur, row.counted = _weigh(s, row)
        else:
            _set_open(s, number, _wide(row.was_open))
        row.was_open = NONE
    run.moved, run.touched, run.spare = 0, 0, run.spare - lost * is_kept


@lean_part
def _try(s: State, number: int, kind: int) -> None:
    row, is_sound = s.rows[number], _wide(1)
    if kind >= REPLACE and row.is_open:
        _close(s, number)
    else:
        if kind >= REPLACE:
            size = row.end - row.first
            finer = _wide(s.tickets[s.members[row.first + (kind - REPLACE) % size]].row)
            if size > _FEW_ROWS * s.run[0].k or finer == NONE or not _is_within(s.rows[finer], row):
                return
            _set_open(s, number, is_sound)
            _close(s, finer)
        offers, change = _offers(s, number)
        if kind < REPLACE and change >= 0:
            return
        _set_open(s, number, is_sound)
        is_sound = _fill(s, number, offers, _wide(kind == SEIZE))
    _finish(s, _wide(is_sound))


@lean_kernel
def sweep(s: State, numbers: Ints, kinds: Ints) -> None:
    """Try a change of its kind at each of these rows. It may cost up to the allowance."""
    for at in range(len(numbers)):
        if s.run[0].steps < 0:
            break
        # A part that both a kernel and another part call is compiled twice.
        _try(s, numbers[at], kinds[at])
