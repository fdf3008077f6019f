"""The commands that look at the input and at single steps. What they give is personal data."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import trajanon as ta
from trajanon.cli import options, outputs
from trajanon.cli.commands import Outcome, call, command, movement_input
from trajanon.cli.summaries import as_columns, describe_dropped, describe_matching
from trajanon.core import parameters as p


@command(None, *options.OF_PEOPLE, *p.ZONES_OF_IDS)
def inspect(**_: Any) -> Outcome:
    """Show how the input is understood, and what would be dropped.

    INPUT is a file, an archive, a folder or a pattern. It needs no person column. The result has
    exact figures, so it is not for publication.
    """
    found = call(ta.inspect, movement_input())
    return found, _describe(found)


def _describe(found: Mapping[str, Any]) -> str:
    lines = []
    for kind in found["understood"]:
        details = [
            f'{key} "{kind[key]}"' for key in ("layer", "separator", "encoding") if key in kind
        ]
        files = f"{kind['files']:,} {'file' if kind['files'] == 1 else 'files'}"
        lines.append(("Format", ", ".join([kind["format"], *details, files])))
        lines.append(
            ("Columns", ", ".join(f'{role} "{name}"' for role, name in kind["columns"].items()))
        )
        if "crs" in kind:
            lines.append(
                ("Read as", f"coordinates: {kind['crs']}; times: {kind.get('times', 'none')}")
            )

    rows = f"{found['rows']:,} rows"
    if found["fixes"] is not None:
        lines.append(
            (
                "Fixes" if found["has_paths"] else "Rows",
                f"{found['fixes']:,} with usable coordinates, of {rows}",
            )
        )
    people = "Not known. To anonymize, give --user-column or --person-from."
    if found["people"] is not None:
        people = f"{found['people']:,}, as told apart by {found['people_from']}"
    lines += [
        ("People", people),
        (
            "Trips",
            f"{found['trips']:,}" if found["trips"] is not None else "None: these are visits.",
        ),
    ]
    if found["has_paths"] is False:
        stations = f", at {found['stations']:,} stations or zones" * bool(found["stations"])
        lines.append(("Paths", f"None: only the ends are known{stations}. Use --method ends."))
    if found["start"]:
        lines.append(("Period", f"{found['start']} to {found['end']}"))
    if found["bbox"]:
        # To a tenth of a degree, as the exact edge is where somebody was, and this may be logged.
        lines.append(("Area", "about {:.1f}, {:.1f} to {:.1f}, {:.1f}".format(*found["bbox"])))
    lines.append(("Dropped", describe_dropped(found["dropped"])))
    if found["suggested_radius"]:
        lines.append(("Radius", f"Try --max-radius {found['suggested_radius']:g}"))
    return as_columns([*lines, *(("Note", note) for note in found["notes"])])


@click.group()
def step() -> None:
    """Run one step on its own, to look at it."""


def _write(make: Callable[["ta.Trips"], Any], what: str, output: Path) -> Outcome:
    frame = make(ta.read_trips(movement_input()))
    outputs.save(output, frame)
    text = f"Wrote {len(frame):,} {what}.\nKeep safe: {output} (personal data)"
    return {"output": str(output), "rows": len(frame)}, text


@command(step, options.LAYER, *p.POINTS, p.OVERWRITE, *options.OF_TRIPS)
def points(output: Path, **_: Any) -> Outcome:
    """Find the characteristic points: starts, ends, turns and stops."""
    return _write(lambda trips: call(ta.characteristic_points, trips), "points", output)


@command(step, options.LAYER, p.MIN_PEOPLE, p.MAX_RADIUS, *p.POINTS, p.OVERWRITE, *options.OF_TRIPS)
def cells(output: Path, **_: Any) -> Outcome:
    """Fit Voronoi cells to the trips, with the number of people behind each."""
    return _write(lambda trips: call(ta.tessellate, trips).to_geodataframe(), "cells", output)


@command(step, options.LAYER, *p.GENERALIZING, p.OVERWRITE, *options.OF_TRIPS)
def generalize(output: Path, zone_id: str | None, **_: Any) -> Outcome:
    """Write each trip as the cells that it visits. This is not yet anonymous.

    With --zone-id, the cells go by those codes, unless a code has a space.
    """

    def make(trips: "ta.Trips") -> Any:
        sequences = call(ta.generalize, trips)
        codes = getattr(sequences.cell_map, "codes", None) if zone_id is not None else None
        if codes is not None and " " not in "".join(codes.to_pylist()):
            sequences = replace(sequences, labels=codes)
        return sequences.to_geodataframe()

    return _write(make, "trips", output)


@command(step, options.LAYER, *p.MATCHING, p.OVERWRITE, *options.OF_TRIPS)
def match(output: Path, **_: Any) -> Outcome:
    """Write the street segments that each trip passed, in order. This is not yet anonymous.

    A CSV has no lines. The other formats have the segment's line with each passage.
    """
    passages = call(ta.match_streets, ta.read_trips(movement_input()))
    found = dict(passages.attrs)
    is_csv = output.suffix.lower() == ".csv"
    outputs.save(output, passages.drop(columns="geometry") if is_csv else passages)
    text = (
        f"Wrote {len(passages):,} passages. {describe_matching(found)}\n"
        f"Keep safe: {output} (personal data)"
    )
    return {"output": str(output), "rows": len(passages), **found}, text
