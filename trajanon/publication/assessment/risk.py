"""The risk of a release that is being written. It is private."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from trajanon.core import parameters as p
from trajanon.core.kernels import Floats, Ints
from trajanon.core.progress import quietly, report
from trajanon.core.ragged import Ragged, people_per
from trajanon.products.crowds import most_of_one_person
from trajanon.products.exposure import NO_ROW, Exposure, Side
from trajanon.products.protection import Protected
from trajanon.risk.crowds import is_quick
from trajanon.risk.linking import Publication, distribution, verdict

MOST_TRIPS_BEFORE = 25_000
"""The risk before is context, so a sample will do. The risk after is of every trip."""
_STAGE = "Assessing the risk"


class Attack:
    """The linking attack on the trips and on one release of them. No part is done twice."""

    def __init__(self, routes: Protected) -> None:
        trips, records = routes.trips, routes.records
        self.publication = Publication(
            trips.person, trips.slot, trips.sequences.cells, records.cells, records.trip
        )
        self._before: dict[int, Floats] = {}
        self._after: dict[int, Floats] = {}

    def preparations(self) -> list[Callable[[], object]]:
        """The parts that are sure to be short, where there are enough trips for that to matter."""
        if len(self.publication.person) <= MOST_TRIPS_BEFORE:
            return []
        sides = (self.before, self.publication.originals), (self.after, self.publication.records)
        return [
            partial(_if_quick, attack, rows, known)
            for attack, rows in sides
            for known in p.KNOWN_POSITIONS.default
        ]

    def before(self, known: int) -> Floats:
        if known not in self._before:
            dice, lengths = np.random.default_rng(0), self.publication.originals.lengths
            sample = np.sort(dice.permutation(len(lengths))[:MOST_TRIPS_BEFORE])
            targets = sample[lengths[sample] > 0]
            targets = targets if len(targets) else np.flatnonzero(lengths)[:1]
            self._before[known] = self.publication.before(known, targets)[sample]
        return self._before[known]

    def after(self, known: int) -> Floats:
        if known not in self._after:
            self._after[known] = self.publication.after(known)
        return self._after[known]

    def drop_indexes(self) -> None:
        self.publication = replace(self.publication)


def _if_quick(attack: Callable[[int], Floats], rows: Ragged, known: int) -> None:
    if is_quick(rows.lengths, known):
        attack(known)


def assess(attack: Attack, row: Ints, k: int) -> dict[str, Any]:
    """`row` is that of each record in the public table."""
    publication = attack.publication
    linking = []
    for step, known in enumerate(p.KNOWN_POSITIONS.default):
        report(_STAGE, step / len(p.KNOWN_POSITIONS.default))
        with quietly():
            before, after = attack.before(known), attack.after(known)
        sides = {"before": distribution(before, k), "after": distribution(after, k)}
        linking.append({"knowledge": known, **sides, "found": float((after > 0).mean())})
    found = verdict(linking, publication.by_skipped_cell(), k)
    attack.drop_indexes()
    report(_STAGE, 1.0)
    return {
        **found,
        "trips_before": len(before),
        "dominance": _dominance(row, publication.person[publication.trip_of_record]),
    }


def _dominance(row: Ints, person: Ints) -> dict[str, Any]:
    """How much of a record's count one person can hold."""
    count, held = np.bincount(row), most_of_one_person(row, person)
    worst = int((held / count).argmax())
    return {
        "largest_share": float(held[worst] / count[worst]),
        "held": int(held[worst]),
        "count": int(count[worst]),
    }


def attack_rows(exposure: Exposure) -> dict[str, Any]:
    """The attacker knows the slot and the row of a trip that has the fewest people."""
    sides = {
        side: {
            "singled_out": own.singled_out / own.trips,
            "at_most_1_in_k": own.in_crowds / own.trips,
            "highest": 1 / own.fewest if own.found else 0.0,
        }
        for side, own in exposure._asdict().items()
    }
    return {**sides, "found": exposure.after.found / exposure.after.trips}


def exposure_of_pairs(routes: Protected) -> Exposure:
    trips, sides = routes.trips, []
    for records in (routes.product.entries(trips).records, routes.records):
        row, fewest = records.rows(trips.slot), np.full(len(trips.slot), NO_ROW)
        np.minimum.at(fewest, records.trip, people_per(row, trips.person[records.trip], 0)[row])
        sides.append(Side.of(fewest, trips.k))
    return Exposure(*sides)
