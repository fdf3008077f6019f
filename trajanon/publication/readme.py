"""README.txt: the columns of a release, its guarantee and its limits, in words."""

import hashlib
import json
import textwrap
from collections.abc import Mapping
from typing import Any

from trajanon.core.parameters import CITATION
from trajanon.reports.statements import AREAS_FILE, Statements


def describe(manifest: Mapping[str, Any]) -> str:
    says = Statements(manifest)
    sections = {
        "Anonymized movement data": [
            f"Made by trajanon with {says.made_by}.",
            f"The protected unit is the {says.unit}.",
            *(
                [f"The months in which {says.k} {says.units} travelled: {', '.join(months)}."]
                if (months := says.settings.get("months"))
                else []
            ),
            *says.about,
            *says.credits,
            *(_coverage(says, **slot) for slot in manifest["coverage"]),
        ],
        "Files": _files(says),
        "The guarantee": [
            *says.weaknesses,
            *(f"- {name}: {text}" for name, text in says.promises.items()),
        ],
        "What the guarantee does not cover": [
            *(f"- {limit}" for limit in says.not_covered),
            says.not_legal,
        ],
        "What this data cannot tell": [f"- {limit}" for limit in says.cannot_tell],
    }
    keys = (stated.name for stated in CITATION)
    stated = "".join(f"{key.title()}: {manifest[key]}\n" for key in keys if manifest[key])
    parts = (
        f"{title}\n{'=' * len(title)}\n" + "".join(f"{_wrap(line)}\n" for line in lines)
        for title, lines in sections.items()
    )
    # By this line, verify knows that the text was written for this release.json.
    seal = hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()
    return "\n".join(filter(None, (stated, *parts, f"Release: {seal}\n")))


def _wrap(line: str) -> str:
    indent = "  " if line.startswith("- ") else ""
    return textwrap.fill(
        line, 88, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _coverage(
    says: Statements,
    slot: str,
    trips: int,
    trips_kept: float | None = None,
    moves_kept: float | None = None,
) -> str:
    if trips_kept is None:
        return f'Slot "{slot}": about {trips:,} trips.'
    moves = "" if moves_kept is None else f", whole or in part, and {moves_kept:.0%} of the moves"
    return (
        f'Slot "{slot}": about {trips:,} trips. Published{" as routes" * bool(says.tables)}: about '
        f"{trips_kept:.0%} of all trips{moves}."
    )


def _files(says: Statements) -> list[str]:
    visits = (
        "; visits, the larger of the routes' moves into and out of the cell, plus its one-cell "
        "records"
    )
    layers = [
        "- release.gpkg: layers in longitude and latitude (EPSG:4326).",
        "- Layer cells: cell_id; seed_lon and seed_lat, the point that the cell lies around"
        f"{visits * says.has_routes}; name." + " code is the zone's own." * (says.kind == "zones"),
        "- Layers backdrop_labels, backdrop_lines and backdrop_areas, if they are there: the kind "
        "and name of features of public maps, to find one's way by.",
    ]
    if says.has_routes:
        layers += [
            "- Layer trajectories: the records, as lines through the seeds.",
            "- Layer flows: slot, from_cell, to_cell and count of each move of those records that "
            "counts k or more, before any rounding; jump is true where the two cells do not touch.",
        ]
    if says.has_areas:
        names = ", ".join(["areas", *(table.name for table in says.tables if table.is_layer)])
        layers.insert(0, f"- areas.csv: {AREAS_FILE}")
        layers.append(
            f"- Layers {names}: the tables of those names, with names and styles for QGIS."
        )
    if says.has_streets:
        layers.append("- The layer streets has each segment's whole line.")
    return [
        *(f"- {product.file}: {product.file_description()}" for product in says.products),
        *(layers if says.kind != "given" else []),
        "- release.json: the format's version, the method, its parameters and the coverage.",
        "- datapackage.json: the tables, described as Frictionless Data.",
        "- atlas.html, if it is there: maps and tables of these files, for a web browser.",
    ]
