"""From what all rows of a stack show to the plan for parsing them.

The rows may lie in many chunks on a cluster. Each gives its signs, and those add up, so the plan is
the same as on one machine.
"""

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from trajanon.io.columns import numbers_in, shapes_in, times_in
from trajanon.io.detection import names
from trajanon.io.detection.independence import without_guesses
from trajanon.io.detection.roles import Roles
from trajanon.io.detection.time_spelling import TimeSigns, find_spelling
from trajanon.io.options import Reading
from trajanon.io.plan import END, LISTS, MEASURES, ROW, Plan
from trajanon.io.stack import Layout, Stack
from trajanon.io.values import crs as systems
from trajanon.io.values.numbers import decimal_mark, signs_of_mark
from trajanon.io.values.text import to_text
from trajanon.io.values.times import digits_of_clock


class Signs(NamedTuple):
    counts: Counter[str]
    times: dict[str, TimeSigns]
    crs: str | None
    """One that the geometry itself states."""


def survey(stack: Stack, reading: Reading, is_part: bool = False) -> Signs:
    """The stack `is_part` of a larger one if it is a chunk."""
    roles, counts, crs = stack.roles, Counter[str](), None
    if len(roles.axes) == 1:
        shapes = shapes_in(stack, _is_latitude_first(roles, reading))
        counts["has lines"], crs = shapes.lengths is not None, shapes.crs
        for kind in ("points", "lines") if shapes.must_not_mix else ():
            counts[kind] = int(np.count_nonzero(shapes.rows_of_kind(kind == "lines")))
        counts.update(systems.signs_of_full_circle(shapes.x, is_part))
    elif roles.axes:
        for axis in roles.axes if reading.decimal is None else ():
            marks = signs_of_mark(stack.table[axis], is_part)
            counts.update({f"{sign} in {axis}": rows for sign, rows in marks.items()})
        x, _ = numbers_in(stack, roles.axes[0], _mark_of(roles.axes[0], counts, reading))
        counts.update(systems.signs_of_full_circle(x, is_part))
    if len(roles.time) == 2:
        counts["seconds"] = digits_of_clock(to_text(stack.table[roles.time[1]])) > 4
    times: dict[str, TimeSigns] = {}
    for source in (ROW, END, LISTS, MEASURES) if reading.time_column != "none" else (ROW, END):
        values = times_in(stack, source, reading.time_format, counts["seconds"] > 0)
        times |= {} if values is None else {source: TimeSigns.of(values)}
    return Signs(counts, times, crs)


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
            times[source] = find_spelling(reduce(TimeSigns.plus, signs), stated)
    plan = Plan(
        roles=roles,
        crs=layout.crs or (systems.stored_crs(stated_crs, layout.name) if stated_crs else None),
        decimal_marks={axis: _mark_of(axis, counts, reading) for axis in roles.axes},
        is_latitude_first=_is_latitude_first(roles, reading),
        are_lines=are_lines,
        refuses_other_kind=bool(is_mixed) and not is_chosen,
        is_full_circle=systems.is_full_circle(counts),
        has_seconds=counts["seconds"] > 0,
        times=times,
        fix_interval=reading.fix_interval if reading.time_column != "none" else None,
    )
    return without_guesses(plan, layout.name, reading.time_format) if reading.independent else plan


def _mark_of(axis: str, counts: Counter[str], reading: Reading) -> str:
    return reading.decimal or decimal_mark(lambda sign: counts[f"{sign} in {axis}"])


def _is_latitude_first(roles: Roles, reading: Reading) -> bool:
    says_so = names.matching(roles.axes, names.LATITUDE_FIRST)
    return reading.axis_order == "lat-lon" or (reading.axis_order is None and bool(says_so))
