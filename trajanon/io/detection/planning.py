"""From what all rows of a stack show to the plan for parsing them.

The rows may lie in many chunks on a cluster. Each gives its signs, and those add up, so the plan is
the same as on one machine.
"""

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from trajanon.core.errors import InputError
from trajanon.io.columns import ids_in, shapes_in, times_in
from trajanon.io.detection import names
from trajanon.io.detection.independence import without_guesses
from trajanon.io.detection.roles import Roles
from trajanon.io.detection.time_spelling import TimeSigns, find_spelling
from trajanon.io.detection.trip_tables import End
from trajanon.io.options import Reading
from trajanon.io.plan import END, LISTS, MEASURES, ROW, Plan
from trajanon.io.stack import Layout, Stack
from trajanon.io.stations import Stations, sightings, stations_seen
from trajanon.io.values import crs as systems
from trajanon.io.values.geometry import Shapes
from trajanon.io.values.numbers import decimal_mark, signs_of_mark
from trajanon.io.values.text import mostly, to_text
from trajanon.io.values.times import digits_of_clock


class Signs(NamedTuple):
    counts: Counter[str]
    times: dict[str, TimeSigns]
    crs: str | None
    """One that the geometry itself states."""
    sightings: list[pd.DataFrame]


def survey(stack: Stack, reading: Reading, is_part: bool = False) -> Signs:
    """The stack `is_part` of a larger one if it is a chunk."""
    roles, counts, crs = stack.roles, Counter[str](), None
    for axis in _numeric_axes(roles) if reading.decimal is None else ():
        marks = signs_of_mark(stack.table[axis], is_part)
        counts.update({f"{sign} in {axis}": rows for sign, rows in marks.items()})
    seen: list[pd.DataFrame] = []
    for number, axes in enumerate(roles.all_axes()):
        shapes = shapes_in(
            stack, axes, _marks(roles, counts, reading), _is_latitude_first(roles, reading)
        )
        counts["has lines"], crs = shapes.lengths is not None, shapes.crs
        for kind in ("points", "lines") if shapes.must_not_mix else ():
            counts[kind] += int(np.count_nonzero(shapes.rows_of_kind(kind == "lines")))
        counts.update(systems.signs_of_full_circle(shapes.x, is_part))
        # For noise, one person's rows may not place another's.
        if roles.ends and reading.stations is None and not reading.independent:
            seen += _sightings(stack, roles.ends[number], shapes)
    if len(roles.time) == 2:
        counts["seconds"] = digits_of_clock(to_text(stack.table[roles.time[1]])) > 4
    times: dict[str, TimeSigns] = {}
    for source in (ROW, END, LISTS, MEASURES) if reading.time_column != "none" else (ROW, END):
        values = times_in(stack, source, reading.time_format, counts["seconds"] > 0)
        times |= {} if values is None else {source: TimeSigns.of(values)}
    return Signs(counts, times, crs, seen)


def _sightings(stack: Stack, end: End, shapes: Shapes) -> list[pd.DataFrame]:
    if end.station is None or shapes.lengths is not None:
        return []
    crs = stack.crs or (systems.stored_crs(shapes.crs, stack.name) if shapes.crs else None)
    lon, lat = (shapes.x, shapes.y) if crs is None else systems.to_degrees(shapes.x, shapes.y, crs)
    return sightings(ids_in(stack, end.station), ids_in(stack, end.name or end.station), lon, lat)


def _stations(layout: Layout, parts: Sequence[Signs], reading: Reading) -> Stations | None:
    if not (ends := layout.roles.ends):
        return None
    if reading.stations is not None:
        stations: Stations = reading.stations
        return stations
    if all(end.axes for end in ends):
        return stations_seen([seen for part in parts for seen in part.sightings])
    if reading.zones is None:
        raise InputError(
            f'{layout.name} has a trip a row, with ids in "{ends[0].station}" and no coordinates. '
            "Give their places with `stations`, or as polygons with `zones` and `zone_id`."
        )
    return reading.zones


def make_plan(layout: Layout, parts: Sequence[Signs], reading: Reading) -> Plan:
    roles, counts = layout.roles, sum((part.counts for part in parts), Counter[str]())
    is_mixed, is_chosen = counts["points"] and counts["lines"], reading.layer in ("points", "lines")
    are_lines = counts["has lines"] > 0
    if is_mixed:
        are_lines = reading.layer == "lines" if is_chosen else counts["lines"] >= counts["points"]
    stated_crs = next((part.crs for part in parts if part.crs), None)
    times = {}
    for source in (ROW, END, LISTS, MEASURES):
        signs = [part.times[source] for part in parts if source in part.times]
        # A point's own measure is its time only if its row has none.
        if signs and (source != MEASURES or are_lines or ROW not in times):
            stated = reading.time_format if source != MEASURES else None
            whole = reduce(TimeSigns.plus, signs)
            if source in (ROW, END):
                # The dates of either may settle the order of day and month.
                other = END if source == ROW else ROW
                beside = (part.times[other].counts for part in parts if other in part.times)
                whole = whole.with_order_of(sum(beside, Counter[str]()))
            times[source] = find_spelling(whole, stated)
    plan = Plan(
        roles=roles,
        crs=layout.crs or (systems.stored_crs(stated_crs, layout.name) if stated_crs else None),
        decimal_marks=_marks(roles, counts, reading),
        is_latitude_first=_is_latitude_first(roles, reading),
        are_lines=are_lines,
        refuses_other_kind=bool(is_mixed) and not is_chosen,
        is_full_circle=systems.is_full_circle(counts),
        has_seconds=counts["seconds"] > 0,
        times=times,
        fix_interval=reading.fix_interval if reading.time_column != "none" else None,
        stations=_stations(layout, parts, reading),
        decimal=reading.decimal or _mark_of_amounts(layout),
        stated_duration_unit=reading.duration_unit,
    )
    return without_guesses(plan, layout.name, reading.time_format) if reading.independent else plan


def _mark_of_amounts(layout: Layout) -> str | None:
    """Where commas divide the fields, "1,200" is over a thousand, unless coordinates have them."""
    sheet, axes = layout.sheets[0], _numeric_axes(layout.roles)
    has_commas = any(mostly(to_text(sheet.sample[axis]), ",") for axis in axes)
    return "." if sheet.dialect.get("separator") == "," and not has_commas else None


def _numeric_axes(roles: Roles) -> list[str]:
    return [axis for axes in roles.all_axes() if len(axes) == 2 for axis in axes]


def _marks(roles: Roles, counts: Counter[str], reading: Reading) -> dict[str, str]:
    def mark_of(axis: str) -> str:
        return reading.decimal or decimal_mark(lambda sign: counts[f"{sign} in {axis}"])

    return {axis: mark_of(axis) for axis in _numeric_axes(roles)}


def _is_latitude_first(roles: Roles, reading: Reading) -> bool:
    named = (names.order_in(axes[0]) for axes in roles.all_axes())
    return (reading.axis_order or next(named, None)) == "lat-lon"
