"""The risk of a release that is being written. It is private."""

from typing import Any

import numpy as np

from trajanon.areas.sequences import CellSequences
from trajanon.core import parameters as p
from trajanon.core.progress import quietly, report
from trajanon.core.ragged import people_per
from trajanon.products.crowds import most_of_one_person
from trajanon.products.exposure import NO_ROW, Exposure, Side
from trajanon.products.protection import Protected
from trajanon.products.records import Records
from trajanon.risk.linking import Publication, distribution, verdict
from trajanon.trips.slots import Slots

MOST_TRIPS_BEFORE = 25_000
"""The risk before is context, so a sample will do. The risk after is of every trip."""
_STAGE = "Assessing the risk"


def assess(sequences: CellSequences, slots: Slots, records: Records, k: int) -> dict[str, Any]:
    person, trips = sequences.index.person.codes, sequences.cells
    publication = Publication(person, slots.of_trip, trips, records.cells, records.trip)
    sample = np.sort(np.random.default_rng(0).permutation(len(trips))[:MOST_TRIPS_BEFORE])
    targets = sample[trips.lengths[sample] > 0]
    targets = targets if len(targets) else records.trip[:1]
    linking = []
    for step, known in enumerate(p.KNOWN_POSITIONS.default):
        report(_STAGE, step / len(p.KNOWN_POSITIONS.default))
        with quietly():
            before, after = publication.before(known, targets)[sample], publication.after(known)
        sides = {"before": distribution(before, k), "after": distribution(after, k)}
        linking.append({"knowledge": known, **sides, "found": float((after > 0).mean())})
    found = verdict(linking, publication.by_skipped_cell(), k)
    report(_STAGE, 1.0)
    return {**found, "trips_before": len(sample), "dominance": _dominance(person, slots, records)}


def _dominance(person: Any, slots: Slots, records: Records) -> dict[str, Any]:
    """How much of a record's count one person can hold."""
    row = records.rows(slots.of_trip)
    count, held = np.bincount(row), most_of_one_person(row, person[records.trip])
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
