"""The risk of a release that is being written, and the report on it. Both are private."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from trajanon.areas.sequences import CellSequences
from trajanon.core import parameters as p
from trajanon.core.progress import quietly, report
from trajanon.products.crowds import most_of_one_person
from trajanon.products.records import Records
from trajanon.publication.assessment.page import render_assessment
from trajanon.publication.utility.volumes import Links
from trajanon.risk.linking import Publication, distribution, verdict
from trajanon.trips.slots import Slots
from trajanon.verification.files import read_json
from trajanon.verification.report import Verification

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
        linking.append(
            {"knowledge": known, "before": distribution(before, k), "after": distribution(after, k)}
        )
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


def write_assessment(
    folder: Path,
    sequences: CellSequences,
    links: Links | None,
    summary: Mapping[str, Any],
    verification: Verification,
) -> None:
    public, path = folder / "public", folder / "private" / "assessment.html"
    hashes = {
        file.name: hashlib.sha256(file.read_bytes()).hexdigest()
        for file in sorted(public.iterdir())
    }
    manifest = read_json(public / "release.json")
    page = render_assessment(manifest, summary, verification, hashes, sequences, links)
    path.touch(0o600)
    path.write_bytes(page.encode())
