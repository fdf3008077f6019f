"""profiles.csv: the audit's trips in the published bins, which must leave out no crowd."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.verification.products import measures
from trajanon.verification.products.rules import Entries, Public, TableRules
from trajanon.verification.report import NOTHING_ELSE, DamagedError, Fault, fault_if_any

_MINUTES = (0, 2, 4, 6, 8, 10, 15, 20, 25, 30, 40, 50, 60, 90, 120, 180, 240, math.inf)
_KM = (0, 0.5, 1, 1.5, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50, 100, 200, 500, math.inf)
# How a trip's value is found, how many of its units make one, and the bounds that are round.
MEASURES = {
    "hour": (measures.hours, 1, range(25)),
    "km": (measures.metres, 1_000, _KM),
    "minutes": (measures.seconds, 60, _MINUTES),
    "weekday": (measures.weekdays, 1, range(1, 9)),
}
_NO_BIN = "?"


class ProfileRules(TableRules):
    name = "profiles"
    columns = ("measure", "from", "to")

    def order_of(self, values: list[str]) -> Any:
        return values[0], _bound(values[1])

    def entries(self, trips: pa.Table, public: Public) -> Iterator[Entries]:
        bins, slots = self._bins(public), trips["slot"].combine_chunks().dictionary_encode()
        in_cells, slot = pc.not_equal(trips["from_cell"], "").to_numpy(), slots.indices.to_numpy()
        for measure in self.parameters["measures"]:
            find, unit, bounds = MEASURES[measure]
            values, texts = find(trips), [(_NO_BIN, _NO_BIN)]
            trip = np.flatnonzero(in_cells & (values >= 0))
            # For each slot and each of the finest bins, the published one that holds it.
            holder = np.zeros((len(slots.dictionary), len(bounds) + 1), np.int32)
            for at, name in enumerate(slots.dictionary.to_pylist()):
                for low, high in bins.get((name, measure), ()):
                    first, end = np.searchsorted(bounds, [_bound(low), _bound(high)], "right")
                    holder[at, first:end] = len(texts)
                    texts.append((low, high))
            own = holder[slot[trip], np.searchsorted(bounds, values[trip] / unit, "right")]
            sides = (
                pa.array(side).dictionary_encode().take(own) for side in zip(*texts, strict=True)
            )
            yield Entries(trip, (pa.array([measure]).dictionary_encode().take(own * 0), *sides))

    def check_public(self, public: Public) -> list[Fault]:
        wrong = []
        for (_, measure), bins in self._bins(public).items():
            bounds = [_bound(each) for pair in bins for each in pair]
            is_round = measure in self.parameters["measures"] and all(
                each in MEASURES[measure][2] for each in bounds
            )
            if not is_round or any(low > high for low, high in pairwise(bounds)):
                wrong.append(measure if measure in MEASURES else "an unknown measure")
        return fault_if_any(NOTHING_ELSE, "Profiles have bins that overlap or are not round", wrong)

    def _bins(self, public: Public) -> dict[tuple[str, str], list[tuple[str, str]]]:
        bins = defaultdict(list)
        for row in public[self.file].to_pylist():
            bins[row["slot"], row["measure"]].append((row["from"], row["to"]))
        return bins


def _bound(text: str) -> float:
    try:
        return float(text or "inf")
    except ValueError:
        raise DamagedError("profiles.csv has a bound that is no number.") from None
