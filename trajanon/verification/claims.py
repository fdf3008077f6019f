"""Nothing else: the files of public/, and what release.json and README.txt state."""

import hashlib
import json
import tomllib
from collections.abc import Mapping
from pathlib import Path

from trajanon.core.desktop_files import is_desktop_file
from trajanon.core.errors import warn
from trajanon.verification.files import AREA_COLUMNS, CITATION, Manifest, read_json
from trajanon.verification.report import NOTHING_ELSE, TRUTH, DamagedError, Fault, fault_if_any

STALE_ATLAS = "atlas.html was changed, or is of other records. Build it again with trajanon atlas."
_OF_A_RESOURCE = {"profile", "name", "path", "description", "format", "encoding", "schema"}


def check_files(public: Path, manifest: Manifest) -> list[Fault]:
    expected = {
        "release.json",
        "README.txt",
        "atlas.html",
        *(each.file for each in manifest.products),
    }
    expected |= {"release.gpkg"} if manifest.has_map else set()
    expected |= set(_sealed(manifest))
    others = {path.name for path in public.iterdir()} - expected
    if passed_over := {name for name in others if is_desktop_file(public / name, expected)}:
        warn(
            f"public/ holds a file manager's own files: {', '.join(sorted(passed_over))}. They are "
            "no part of the release, and were not checked. Leave them out when you hand it out."
        )
    extra = sorted(others - passed_over)
    return fault_if_any(NOTHING_ELSE, "public/ holds files that are no part of a release", extra)


def _sealed(manifest: Manifest) -> list[str]:
    names = [each.file for each in manifest.tables] + ["areas.csv"] * manifest.has_areas
    return names + ["datapackage.json"] * manifest.is_weighed


def check_hashes(public: Path, manifest: Manifest) -> list[Fault]:
    """So a change shows even without private/, unless release.json and README.txt were redone."""
    stated, found = dict(manifest.content.get("sha256", {})), {}
    if manifest.has_areas:
        stated.pop("layer_styles", None)
    if manifest.has_map:
        stated.pop("given_layers", None)
    for name in _sealed(manifest):
        content = (public / name).read_bytes() if (public / name).is_file() else b""
        found[name] = hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
    changed = [name for name in found if found[name] != stated.get(name)]
    changed += ["release.json"] * bool(stated.keys() - found.keys())
    return fault_if_any(NOTHING_ELSE, "Files are missing, or not as they were written", changed)


def check_package(public: Path, manifest: Manifest) -> list[Fault]:
    """Its sentences may be reworded. All the rest follows from release.json."""
    if not manifest.is_weighed:
        return []
    package, content = read_json(public / "datapackage.json"), manifest.content
    due = {each.file: ["slot", *each.columns, "count", *each.figures] for each in manifest.products}
    due |= {"areas.csv": list(AREA_COLUMNS)} if manifest.has_areas else {}
    cited = {key: content[key] or None for key in ("licence", "period")}
    cited["sources"] = [{"title": content["source"]}] if content["source"] else None
    try:
        resources = package["resources"]
        if (
            {r["path"]: [field["name"] for field in r["schema"]["fields"]] for r in resources}
            == due
            and all(package.get(key) == value for key, value in cited.items())
            and set(package) <= {*cited, "profile", "name", "title", "description", "resources"}
            and all(set(resource) == _OF_A_RESOURCE for resource in resources)
        ):
            return []
    except (LookupError, TypeError):
        pass
    return [Fault(NOTHING_ELSE, "datapackage.json does not describe these tables, or holds more.")]


def check_readme(public: Path, manifest: Manifest) -> list[Fault]:
    path, content = public / "README.txt", manifest.content
    # Git and mail change line endings.
    text = path.read_bytes().replace(b"\r\n", b"\n") if path.is_file() else b""
    if hashlib.sha256(text).hexdigest() != content["readme_sha256"]:
        return [Fault(NOTHING_ELSE, "README.txt is missing, or is not the one that was written.")]
    claims = {key: value for key, value in content.items() if key != "readme_sha256"}
    seal = hashlib.sha256(json.dumps(claims, sort_keys=True).encode()).hexdigest()
    words = " ".join(text.decode(errors="replace").split())
    if words.endswith(seal) if manifest.is_weighed else _is_of_format_1(words, manifest):
        return []
    return [Fault(NOTHING_ELSE, "README.txt and release.json describe different releases.")]


def _is_of_format_1(words: str, manifest: Manifest) -> bool:
    """It has no hash of release.json. But its wording will never change."""
    content = manifest.content
    due = [f"{key.title()}: {content[key]}" for key in CITATION if content[key]]
    due += [f"method {content['method']} and k = {manifest.k}.", f"unit is the {content['unit']}."]
    due += ["Small counts are allowed"] * manifest.small_counts
    due += ["Trips are protected, not people"] * (content["unit"] == "trip")
    for slot in content["coverage"]:
        moves = f", of whose moves about {slot['moves_kept']:.0%}" * (not manifest.joins_ends)
        due.append(f'Slot "{slot["slot"]}": about {slot["trips"]:,} trips{moves}')
    return all(" ".join(claim.split()) in words for claim in due) and "Release: " not in words[-80:]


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


def check_parameters(private: Path, manifest: Manifest) -> list[Fault]:
    summary, keys = read_json(private / "summary.json"), ("method", "unit", "parameters", "facts")
    if any(summary.get(key) != manifest.content.get(key) for key in keys):
        return [Fault(NOTHING_ELSE, "release.json and summary.json state different parameters.")]
    if not manifest.is_weighed:
        return []
    try:
        recipe = tomllib.loads((private / "recipe.toml").read_text("utf-8-sig"))
        minutes = sorted({round(60 * hour) % 1_440 for hour in recipe.get("time_slots", ())})
    except (OSError, ValueError, TypeError, OverflowError, RecursionError):
        raise DamagedError("recipe.toml is missing or cannot be read.") from None
    recipe["time_slots"] = ["{:02}:{:02}".format(*divmod(minute, 60)) for minute in minutes]
    stated = {"time_slots": [], **manifest.content["parameters"]}
    stated |= {key: manifest.content[key] for key in (*CITATION, "method", "tables")}
    # These two are turned off where they cannot apply.
    shared = stated.keys() & {*recipe, "k", *CITATION} - {"interpolate", "allow_small_counts"}
    differing = sorted(key for key in shared if recipe.get(key) != stated[key])
    return fault_if_any(
        NOTHING_ELSE, "release.json and recipe.toml state different parameters", differing
    )


def check_summary(private: Path, rows: Mapping[str, int], trips: int) -> list[Fault]:
    """`rows` are those of each table beside the routes."""
    summary = read_json(private / "summary.json")
    try:
        stated = {name: each["rows"] for name, each in summary.get("tables", {}).items()}
        if (stated, summary["read"]["trips"]) == (rows, trips):
            return []
    except (LookupError, TypeError, AttributeError):
        pass
    return [Fault(TRUTH, "summary.json does not count the trips and rows that there are.")]
