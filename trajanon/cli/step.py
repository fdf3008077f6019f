"""The commands for single steps. All that they write is personal data."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trajanon.cli.console import running, show_result
from trajanon.cli.options import inputs_argument, json_option, layer_output, options
from trajanon.core import parameters as p
from trajanon.core.errors import InputError

if TYPE_CHECKING:
    from trajanon.trips.tracks import Trips

_reading = options(*p.READING, *p.SELECTING, *p.CLEANING, *p.RUNNING)


@click.group()
def step() -> None:
    """Run one step on its own, to look at it."""


def _write(make: Callable[["Trips"], Any], what: str, chosen: Mapping[str, Any]) -> None:
    output: Path = chosen["output"]
    with running(chosen):
        from trajanon.inputs.reading import load, only_trips
        from trajanon.output.private_files import check_file
        from trajanon.output.table_files import check_layer_name, write_frame
        from trajanon.trips.tracks import Trips

        check_layer_name(output)
        check_file(output, chosen["overwrite"], [*chosen["inputs"], chosen.get("zones")])
        trips = only_trips(load(list(chosen["inputs"]), chosen))
        if not isinstance(trips, Trips):
            raise InputError("The input holds ready sequences, and this step takes fixes.")
        frame = make(trips)
        write_frame(output, frame, private=True)
    text = f"Wrote {len(frame):,} {what}.\nKeep safe: {output} (personal data)"
    show_result(chosen["as_json"], {"output": str(output), "rows": len(frame)}, text)


@step.command()
@inputs_argument
@layer_output
@options(*p.POINTS, p.OVERWRITE)
@json_option
@_reading
def points(**chosen: Any) -> None:
    """Find the characteristic points: starts, ends, turns and stops."""

    def make(trips: "Trips") -> Any:
        from trajanon.areas.steps import characteristic_points

        return characteristic_points(trips, **p.values_of(p.POINTS, chosen))

    _write(make, "points", chosen)


@step.command()
@inputs_argument
@layer_output
@options(p.MIN_PEOPLE, p.MAX_RADIUS, *p.POINTS, p.OVERWRITE)
@json_option
@_reading
def cells(**chosen: Any) -> None:
    """Fit Voronoi cells to the trips, with the number of people behind each."""

    def make(trips: "Trips") -> Any:
        from trajanon.areas.steps import tessellate

        return tessellate(trips, **p.values_for(tessellate, chosen)).to_geodataframe()

    _write(make, "cells", chosen)


@step.command()
@inputs_argument
@layer_output
@options(p.CELL_PEOPLE, p.MAX_RADIUS, p.GRID, p.ZONES, p.ZONE_ID, p.ZONE_LAYER, p.INTERPOLATE)
@options(*p.POINTS, p.OVERWRITE)
@json_option
@_reading
def generalize(**chosen: Any) -> None:
    """Write each trip as the cells that it visits. This is not yet anonymous.

    With --zone-id, the cells go by those codes, unless a code has a space.
    """

    def make(trips: "Trips") -> Any:
        from trajanon.areas.choosing import to_cells
        from trajanon.areas.zones.zone_map import ZoneMap

        sequences = to_cells(trips, chosen, chosen["min_people"])
        zones = sequences.cell_map
        is_coded = isinstance(zones, ZoneMap) and chosen["zone_id"] is not None
        if isinstance(zones, ZoneMap) and is_coded and " " not in "".join(zones.codes.to_pylist()):
            sequences = replace(sequences, labels=zones.codes)
        return sequences.to_geodataframe()

    _write(make, "trips", chosen)
