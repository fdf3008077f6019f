"""The commands for single steps. All that they write is personal data."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import trajanon as ta
from trajanon.cli.console import running, show_result
from trajanon.cli.options import (
    call,
    inputs_argument,
    json_option,
    layer_output,
    movement_input,
    options,
)
from trajanon.core import parameters as p

_reading = options(*p.READING, *p.SELECTING, *p.CLEANING, *p.RUNNING)


@click.group()
def step() -> None:
    """Run one step on its own, to look at it."""


def _write(make: Callable[["ta.Trips"], Any], what: str, output: Path) -> None:
    with running():
        from trajanon.cli import outputs

        outputs.check(layer=output)
        frame = make(ta.read_trips(movement_input()))
        outputs.write_frame(output, frame, private=True)
    text = f"Wrote {len(frame):,} {what}.\nKeep safe: {output} (personal data)"
    show_result({"output": str(output), "rows": len(frame)}, text)


@step.command()
@inputs_argument
@layer_output
@options(*p.POINTS, p.OVERWRITE)
@json_option
@_reading
def points(output: Path, **_: Any) -> None:
    """Find the characteristic points: starts, ends, turns and stops."""
    _write(lambda trips: call(ta.characteristic_points, trips), "points", output)


@step.command()
@inputs_argument
@layer_output
@options(p.MIN_PEOPLE, p.MAX_RADIUS, *p.POINTS, p.OVERWRITE)
@json_option
@_reading
def cells(output: Path, **_: Any) -> None:
    """Fit Voronoi cells to the trips, with the number of people behind each."""
    _write(lambda trips: call(ta.tessellate, trips).to_geodataframe(), "cells", output)


@step.command()
@inputs_argument
@layer_output
@options(*p.GENERALIZING, p.OVERWRITE)
@json_option
@_reading
def generalize(output: Path, zone_id: str | None, **_: Any) -> None:
    """Write each trip as the cells that it visits. This is not yet anonymous.

    With --zone-id, the cells go by those codes, unless a code has a space.
    """

    def make(trips: "ta.Trips") -> Any:
        sequences = call(ta.generalize, trips)
        codes = getattr(sequences.cell_map, "codes", None) if zone_id is not None else None
        if codes is not None and " " not in "".join(codes.to_pylist()):
            sequences = replace(sequences, labels=codes)
        return sequences.to_geodataframe()

    _write(make, "trips", output)
