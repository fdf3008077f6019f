"""Nothing else: the files of public/, and what release.json and README.txt state."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from trajanon.core.desktop_files import is_desktop_file
from trajanon.core.errors import warn
from trajanon.verification.files import CITATION, Manifest, read_json
from trajanon.verification.report import NOTHING_ELSE, Fault, fault_if_any

STALE_ATLAS = "atlas.html was changed, or is of other records. Build it again with trajanon atlas."


def check_files(public: Path, manifest: Manifest) -> list[Fault]:
    expected = {"trajectories.csv", "release.json", "README.txt", "atlas.html"}
    expected |= {"release.gpkg"} if manifest.has_map else set()
    others = {path.name for path in public.iterdir()} - expected
    if passed_over := {name for name in others if is_desktop_file(public / name, expected)}:
        warn(
            f"public/ holds a file manager's own files: {', '.join(sorted(passed_over))}. They are "
            "no part of the release, and were not checked. Leave them out when you hand it out."
        )
    extra = sorted(others - passed_over)
    return fault_if_any(NOTHING_ELSE, "public/ holds files that are no part of a release", extra)


def check_readme(public: Path, manifest: Manifest) -> list[Fault]:
    path, content = public / "README.txt", manifest.content
    # Git and mail change line endings.
    text = path.read_bytes().replace(b"\r\n", b"\n") if path.is_file() else b""
    if hashlib.sha256(text).hexdigest() != content["readme_sha256"]:
        return [Fault(NOTHING_ELSE, "README.txt is missing, or is not the one that was written.")]
    stated = "".join(f"{key.title()}: {content[key]}\n" for key in CITATION if content[key])
    whole = text.decode(errors="replace")
    words = " ".join(whole.removeprefix(stated).split())
    claims = [f"method {content['method']} and k = {manifest.k}."]
    claims += [f"The protected unit is the {content['unit']}."]
    # What users wrote is taken out first, since it may hold any words.
    for slot in content["coverage"]:
        words = words.replace(f'Slot "{slot["slot"]}": ', f"Slot {len(claims)}: ", 1)
        claims.append(f"Slot {len(claims)}: {_in_words(slot, content['method'])}.")
    if (
        not whole.startswith(stated)
        or not words.startswith("Anonymized movement data")
        or not all(claim in words for claim in claims)
        or 'Slot "' in words
        or ("Small counts are allowed" in words) != manifest.small_counts
        or ("Trips are protected, not people" in words) != (content["unit"] == "trip")
    ):
        return [Fault(NOTHING_ELSE, "README.txt and release.json describe different releases.")]
    return []


def check_atlas(public: Path, manifest: Manifest) -> list[Fault]:
    """Its last line seals it to the records, so a stale or an edited page is noticed."""
    if not (public / "atlas.html").exists():
        return []
    paths = (public / "atlas.html", public / "trajectories.csv")
    page, records = (p.read_bytes().replace(b"\r\n", b"\n") if p.is_file() else b"" for p in paths)
    page, _, seal = page.rpartition(b"<!-- seal ")
    readme = str(manifest.content["readme_sha256"]).encode(errors="replace")
    if seal == hashlib.sha256(page + records + readme).hexdigest().encode() + b" -->\n":
        return []
    return [Fault(NOTHING_ELSE, STALE_ATLAS)]


def _in_words(slot: Mapping[str, Any], method: str) -> str:
    if not all(isinstance(value, int | float) for key, value in slot.items() if key != "slot"):
        return "no figures"
    words = f"about {slot['trips']:,} trips"
    if "trips_kept" not in slot:
        moves = f", of whose moves about {slot['moves_kept']:.0%} are published"
        return words if method == "ends" else words + moves
    words += f". Published: about {slot['trips_kept']:.0%} of all trips"
    if method == "ends":
        return words
    return f"{words}, whole or in part, and {slot['moves_kept']:.0%} of the moves"


def check_parameters(private: Path, manifest: Manifest) -> list[Fault]:
    summary = read_json(private / "summary.json")
    if all(summary.get(key) == manifest.content[key] for key in ("method", "unit", "parameters")):
        return []
    return [Fault(NOTHING_ELSE, "release.json and summary.json state different parameters.")]
