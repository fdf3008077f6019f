"""Nothing else: the files of public/, and what release.json and README.txt state."""

import hashlib
import re
from collections.abc import Mapping
from decimal import ROUND_HALF_UP, Context, Decimal
from pathlib import Path
from typing import Any

from trajanon.verification.files import Manifest, read_json
from trajanon.verification.records import Audit, Record
from trajanon.verification.report import NOTHING_ELSE, Fault, fault_if_any

_TWO_FIGURES = Context(prec=2, rounding=ROUND_HALF_UP)


def check_files(public: Path, manifest: Manifest) -> list[Fault]:
    expected = {"trajectories.csv", "release.json", "README.txt"}
    expected |= {"release.gpkg"} if manifest.has_map else set()
    extra = sorted({path.name for path in public.iterdir()} - expected)
    return fault_if_any(NOTHING_ELSE, "public/ holds files that are no part of a release", extra)


def check_readme(public: Path, manifest: Manifest) -> list[Fault]:
    path, content = public / "README.txt", manifest.content
    # Git and mail change line endings.
    text = path.read_bytes().replace(b"\r\n", b"\n") if path.is_file() else b""
    if hashlib.sha256(text).hexdigest() != content["readme_sha256"]:
        return [Fault(NOTHING_ELSE, "README.txt is missing, or is not the one that was written.")]
    words = " ".join(text.decode(errors="replace").split())
    claim = r'Slot "(.*?)": about (\d[\d,]{0,20}) trips, of whose moves about (\d{1,3})%'
    coverage = [
        {"slot": slot, "trips": int(trips.replace(",", "")), "moves_kept": int(percent) / 100}
        for slot, trips, percent in re.findall(claim, words)
    ]
    if (
        f"method {content['method']} and k = {manifest.k}." not in words
        or ("Small counts are allowed" in words) != manifest.small_counts
        or ("Trips are protected, not people" in words) != (content["unit"] == "trip")
        or (content["source"] and f"Source: {' '.join(content['source'].split())}" not in words)
        or coverage != content["coverage"]
    ):
        return [Fault(NOTHING_ELSE, "README.txt and release.json describe different releases.")]
    return []


def check_slots(published: Mapping[Record, int]) -> list[Fault]:
    strange = sorted({f"the record {cells}" for slot, cells in published if slot != "all"})
    return fault_if_any(NOTHING_ELSE, "Records have a slot, but the release has none", strange)


def check_coverage(manifest: Manifest, audit: Audit) -> list[Fault]:
    expected: list[dict[str, Any]] = []
    for name, slot in sorted(audit.slots.items()):
        if len(slot.people) >= manifest.k:
            twentieths = Decimal(20 * slot.moves_kept) / max(slot.moves, 1)
            share = int(twentieths.to_integral_value(ROUND_HALF_UP)) / 20
            trips = int(_TWO_FIGURES.create_decimal(slot.trips))
            expected.append({"slot": name, "trips": trips, "moves_kept": share})
    if manifest.content["coverage"] == expected:
        return []
    return [Fault(NOTHING_ELSE, "The coverage in release.json is not the audit's, rounded.")]


def check_parameters(private: Path, manifest: Manifest) -> list[Fault]:
    summary = read_json(private / "summary.json")
    if all(summary.get(key) == manifest.content[key] for key in ("method", "unit", "parameters")):
        return []
    return [Fault(NOTHING_ELSE, "release.json and summary.json state different parameters.")]
