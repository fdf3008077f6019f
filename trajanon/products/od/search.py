"""Choosing a row for each trip of a slot, with little blur and enough trips published.

It is a local search, with moves.py for its steps. A price on each withheld trip rises and falls
until just enough trips are published.
"""

from typing import Any

import numpy as np

from trajanon.areas.tree import AreaTree
from trajanon.core.kernels import Ints
from trajanon.products.od import moves
from trajanon.products.od.candidates import Candidates, Tickets, find_candidates
from trajanon.products.od.moves import BORROW, NONE, REPLACE, UNMOVED, State

_MOST_SWEEPS = 80
_SHARES = 50
_STEPS, _TICKETS = 150e6, 60_000
"""The kernels take about two seconds for so many steps; a clock would not replay. A search with
fewer tickets gains more from its steps, and gets up to three times as many."""
_ALLOWANCE = 1.5
"""How much worse an early change may make things, in the blur of one trip at k=1."""
_STEP = 1.05
_WIDEST = 1.5


class Search:
    def __init__(self, tickets: Tickets, tree: AreaTree, k: int, most_repeats: int) -> None:
        self._rows = rows = find_candidates(tickets, tree, k)
        self._state = _empty(tickets, rows, tree, k, most_repeats)
        self._k, self._trips = k, int(tickets.trips.sum())
        self._sizes = tree.spreads[rows.origin] + tree.spreads[rows.target]
        # No trip is worth more than this.
        self._highest = 8 * float(tree.spreads.max()) + 1

    @property
    def counted(self) -> int:
        return int(self._state.rows.counted.sum())

    def _repeats_beyond_weight(self) -> int:
        """About how many trips are in a row but do not count, as they repeat another."""
        tickets = self._state.tickets
        placed = tickets.trips[tickets.row != NONE]
        return min(int(placed.sum()) - self.counted, int((placed - 1).sum()))

    def areas(self, due: int, effort: float, for_later: float) -> Ints:
        """The two areas of each ticket, or NONE twice. At least `due` trips count, if they can,
        less the share `for_later` of the repeats beyond Weight."""
        state, rows, random = self._state, self._rows, np.random.default_rng(0)
        price = self._highest
        # The first rows: the smallest pairs take what is left, until there is a little to spare.
        for some in np.array_split(np.arange(len(self._sizes)), _SHARES):
            self._sweep(some, np.full_like(some, BORROW), self._highest)
            later = int(for_later * self._repeats_beyond_weight())
            if len(some) and self.counted + later >= due + (self._trips - due) / 8:
                price = min(max(2 * self._sizes[some[-1]], price / 100), price)
                break
        due, best, chosen = due - later, (np.inf, np.inf), state.tickets.row
        steps = budget = effort * _STEPS * np.clip(_TICKETS / len(chosen), 1, 3)
        for turn in range(_MOST_SWEEPS + 1):
            price = self._trim(due, price) if self.counted >= due else price * _STEP
            blur = state.rows.blur.sum() / max(self.counted, 1)
            if (score := (max(due - self.counted, 0), blur)) < best:
                best, chosen = score, state.tickets.row.copy()
            left = min(1 - turn / _MOST_SWEEPS, steps / budget)
            if left <= 0:
                break
            price = min(price * (_STEP if left < 0.2 else 1), self._highest)
            # Only a search with many sweeps to come can afford to make things worse first.
            heat = max(left - 0.25, 0) * (turn > 0 and 1 - left < turn / 10)
            tried = np.flatnonzero((self._sizes < _WIDEST * price) | (state.rows.is_open > 0))
            kinds = random.integers(0, REPLACE + 1, len(tried))
            kinds += (kinds == REPLACE) * random.integers(0, 1 << 20, len(tried))
            self._sweep(tried, kinds, price, _ALLOWANCE * blur * self._k**0.5 * heat, steps=steps)
            steps = float(state.run.steps[0])
        pairs: Ints = np.vstack([np.column_stack([rows.origin, rows.target]), [NONE, NONE]])[chosen]
        return pairs

    def _trim(self, due: int, price: float) -> float:
        """Lower the price, and close the rows that no longer pay, while trips can be spared."""
        rows = self._state.rows
        while (spare := self.counted - due) > self._k + due // 2_000 and price > 1:
            price /= _STEP ** (0.5 + min(60 * spare / self._trips, 3))
            dear = np.flatnonzero(rows.blur > rows.counted * price * 0.7)[::-1].copy()
            self._sweep(dear, np.full_like(dear, REPLACE), price, spare=spare)
        return price

    def _sweep(
        self,
        rows: Ints,
        kinds: Ints,
        price: float,
        allowance: float = 0,
        spare: int | None = None,
        steps: float = np.inf,
    ) -> None:
        run = self._state.run
        run.price, run.allowance, run.spare = price, allowance, spare or self._trips
        run.steps = steps
        moves.sweep(self._state, rows, kinds)


def _empty(tickets: Tickets, rows: Candidates, tree: AreaTree, k: int, most: int) -> State:
    def records(kind: Any, size: int, **fields: Any) -> Any:
        made = np.zeros(size, kind).view(np.recarray)
        for name, values in fields.items():
            made[name] = values
        return made

    def pairs(each: Tickets | Candidates) -> dict[str, Any]:
        fields = {"origin": each.origin, "after": NONE}
        for side, area in (("from", each.origin), ("to", each.target)):
            (low, high), (x, y) = tree.spans[area].T, tree.centres[area].T
            fields |= {f"{side}_low": low, f"{side}_high": high, f"{side}_x": x, f"{side}_y": y}
        return fields

    person = np.unique(tickets.person, return_inverse=True)[1]
    of_tickets = {"person": person, "trips": tickets.trips, "row": NONE, "old_row": UNMOVED}
    of_rows = {"first": rows.first, "end": rows.end, "head": NONE, "was_open": NONE}
    return State(
        records(moves.RUN, 1, k=k, most_repeats=most),
        records(moves.AREA, len(tree), parent=tree.parent, head=NONE),
        records(moves.TICKET, len(person), **pairs(tickets), **of_tickets),
        records(moves.ROW, len(rows.first), **pairs(rows), **of_rows),
        rows.members,
        records(moves.LISTS, max(len(person), len(rows.first))),
    )
