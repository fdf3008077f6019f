"""The commands for single steps. All that they write is personal data."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import trajanon as ta
from trajanon.cli import options, outputs
from trajanon.cli.commands import Outcome, call, command, movement_input
from trajanon.core import parameters as p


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
