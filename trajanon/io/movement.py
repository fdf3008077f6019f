"""The one way in: from files or objects to fixes or labelled rows: detect, plan, then parse."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa

from trajanon.core.errors import InputError
from trajanon.core.ids import Ids
from trajanon.core.progress import stage
from trajanon.core.times import NO_TIME, Times
from trajanon.io import memory
from trajanon.io.detection import id_names, names, people
from trajanon.io.detection.identities import Context, Identities, Naming, identify
from trajanon.io.detection.planning import make_plan, survey
from trajanon.io.detection.unused_options import check_file_options, check_options
from trajanon.io.fixes import PERSON, TRIP, TRIP_TABLE, Fixes, InputLog, LabelledRows
from trajanon.io.formats import read_sheet
from trajanon.io.formats.frames import read_object
from trajanon.io.options import Reading
from trajanon.io.plan import ROW, Plan
from trajanon.io.positions import Positions, read_positions, read_times
from trajanon.io.sheet import EmptyFileError, Sheet
from trajanon.io.sources import Source, endings_among, find_sources
from trajanon.io.stack import Layout, Stack, lay_out, load
from trajanon.io.trip_rows import read_rows
from trajanon.io.usable import assemble_fixes
from trajanon.io.values.ids import NO_ID, concatenate_ids, encode_ids, named


def read_movement(source: Any, reading: Reading, needs_people: bool = True) -> Fixes | LabelledRows:
    """`source` is a path, a folder, a pattern or a table in memory, or a list of those.

    Unless it `needs_people`, input without them is read too, with tracks in their place.
    """
    paths, objects = paths_and_objects(source)
    with stage("Reading"), find_sources(paths) as (sources, passed_over):
        memory.require_room(sources)
        opened = [sheet_or_emptiness(found, reading) for found in sources]
        opened += [read_object(item, reading) for item in objects]
        sheets, context, notes = take_stock(opened, passed_over, reading, needs_people)
        movement = _interpret(sheets, reading, context, notes)
    # Arrow would hold on to the tables' memory, which the next steps need for numpy.
    pa.default_memory_pool().release_unused()
    return movement


def paths_and_objects(source: Any) -> tuple[list[Any], list[Any]]:
    given = list(source) if isinstance(source, list | tuple) else [source]
    if not given:
        raise InputError("There is no input. Name a file, a folder or a table.")
    paths = [item for item in given if isinstance(item, str | os.PathLike)]
    return paths, [item for item in given if not isinstance(item, str | os.PathLike)]


def sheet_or_emptiness(source: Source, reading: Reading) -> Sheet | str:
    try:
        return read_sheet(source, reading)
    except EmptyFileError as error:
        return str(error)


def take_stock(
    opened: Sequence[Sheet | str], passed_over: Counter[str], reading: Reading, needs_people: bool
) -> tuple[list[Sheet], Context, list[str]]:
    """The sheets that are not empty, what is known of them all, and notes."""
    sheets = [sheet for sheet in opened if isinstance(sheet, Sheet)]
    if not sheets:
        raise InputError(opened[0])
    check_file_options(reading, sheets)
    notes = list(dict.fromkeys(note for sheet in sheets for note in sheet.notes))
    empty = len(opened) - len(sheets)
    for count, kind in (
        (passed_over.total(), f"of other kinds{endings_among(passed_over)}"),
        (empty, "without any fix"),
    ):
        notes += [f"{count:,} files {kind} were passed over."] if count else []
    owners = None
    if reading.person_from in ("file", "folder"):
        owners, doubts = people.people_of_files(sheets, reading.person_from)
        notes += doubts
    return sheets, Context(people.file_names(sheets), owners, needs_people), notes


def no_rows(sheet: Sheet) -> InputError:
    return InputError(f"{sheet.name} has no rows of data. Check that it is the right file.")


def _interpret(
    sheets: Sequence[Sheet], reading: Reading, context: Context, notes: list[str]
) -> Fixes | LabelledRows:
    stacks = [load(layout, len(sheets)) for layout in lay_out(sheets, reading)]
    stacks = [stack for stack in stacks if len(stack.table)]
    if not stacks:
        raise no_rows(sheets[0])
    require_one_kind(stacks)
    plans = [make_plan(stack, [survey(stack, reading)], reading) for stack in stacks]
    are_visits = stacks[0].roles.place is not None
    positions = list(map(parse, stacks, plans)) if stacks[0].roles.has_positions else []
    if positions:
        stacks = [stack.only_ids() for stack in stacks]
        pa.default_memory_pool().release_unused()
    found = []
    for stack, plan, where in zip_longest(stacks, plans, positions):
        a_trip_a_row, timed = not are_visits, bool(stack.roles.time)
        if where is not None:
            has_times = bool((where.time.instant != NO_TIME).any())
            a_trip_a_row, timed = plan.has_a_trip_a_row, is_timed(stack, reading, plan, has_times)
        found.append(
            identify(
                stack, reading, context, a_trip_a_row, timed, None if where is None else where.time
            )
        )
    person, trip = concatenate_ids([ids.person for ids in found]), trips_of(found)
    rows = sum(len(where.lon) for where in positions) or sum(len(stack.table) for stack in stacks)
    log = describe(stacks, [ids.naming for ids in found], plans, rows, reading)
    log = with_notes(log, notes, person, stacks, reading)
    group = None
    if reading.by is not None:
        group = concatenate_ids([encode_ids(stack.table[stack.roles.group]) for stack in stacks])
    if positions:
        return assemble_fixes(person, trip, group, positions, reading.timezone, log)
    trip = trip if all(ids.naming.trip_column for ids in found) else None
    times = [
        read_times(stack, plan, ROW) or Times.unknown(len(stack.table))
        for stack, plan in zip(stacks, plans, strict=True)
    ]
    labels = [stack.table[stack.roles.place or stack.roles.cells] for stack in stacks]
    return LabelledRows(person, trip, group, Times.concatenate(times), labels, are_visits, log)


def require_one_kind(layouts: Sequence[Layout]) -> None:
    kinds = {
        (each.roles.cells is None, each.roles.place is None, not each.roles.ends)
        for each in layouts
    }
    if len(kinds) > 1:
        raise InputError(
            "The input mixes fixes, trip tables, ready sequences or visits. Give only one kind."
        )


def parse(stack: Stack, plan: Plan) -> Positions:
    return read_rows(stack, plan) if plan.roles.ends else read_positions(stack, plan)


def with_notes(
    log: InputLog, notes: list[str], person: Ids, layouts: Sequence[Layout], reading: Reading
) -> InputLog:
    notes = [*notes, *(people.check_ids(person) if log.unit == PERSON else [])]
    notes += dict.fromkeys(note for each in layouts for note in each.roles.notes)
    is_bare = (len(each.roles.axes) == 1 and not each.sheets[0].has_header for each in layouts)
    if reading.axis_order is None and any(is_bare):
        notes.append(
            "The geometry has no header, and is read with the longitude first. If the area is "
            'wrong, say `axis_order="lat-lon"`.'
        )
    return replace(log, notes=(*notes, *log.notes))


def is_timed(layout: Layout, reading: Reading, plan: Plan, has_times: bool) -> bool:
    if not (has_times or plan.has_a_trip_a_row or layout.sheets[0].keeps_order):
        raise InputError(
            f"The points of {layout.name} have no times, and its format does not keep their order. "
            "Name a `time_column`, or export them to GeoPackage."
        )
    return bool(layout.roles.time) if reading.independent else has_times


def trips_of(found: Sequence[Identities]) -> Ids | None:
    if all(ids.trip is None for ids in found):
        return None
    return concatenate_ids(
        [ids.trip or named(np.full(len(ids.person.codes), NO_ID), []) for ids in found]
    )


def describe(
    stacks: Sequence[Layout],
    found: Sequence[Naming],
    plans: Sequence[Plan],
    rows: int,
    reading: Reading,
) -> InputLog:
    check_options(reading, plans)
    columns = {names.plain(ids.person_column or ""): ids.person_column for ids in found}
    named_columns = [column for column in columns.values() if column]
    if len(named_columns) > 1:
        raise InputError(
            f"The files name the person by different columns ({names.quoted(named_columns)}), so "
            "one person could count twice. Give all files the same column."
        )
    unit: str | None = PERSON
    if reading.person_from is not None:
        unit = TRIP if reading.person_from == TRIP else PERSON
        people_from = f'`person_from="{reading.person_from}"`'
    elif "" in columns:
        unit, people_from = None, "nothing"
    else:
        people_from = f'the column "{named_columns[0]}"'

    understood = []
    for stack, ids, plan in zip(stacks, found, plans, strict=True):
        roles, sheet = stack.roles, stack.sheets[0]
        axes = ("x", "y") if len(roles.axes) == 2 else ("geometry",)
        used = {
            "person": ids.person_column,
            "trip": ids.trip_column,
            "time": roles.vertex_times or ",".join(roles.time),
            "end": ",".join(roles.end),
            **dict(zip(axes, roles.axes, strict=False)),
            **{
                side: ",".join(end.columns())
                for side, end in zip(("origin", "destination"), roles.ends, strict=False)
            },
            "duration": roles.duration and roles.duration[0],
            "distance": roles.distance and roles.distance[0],
            "hemispheres": ",".join(filter(None, roles.hemispheres[:2])),
            "am or pm": ",".join(roles.halves.values()),
            "time zone": roles.zone,
            "cells": roles.cells,
            "place": roles.place,
            "group": roles.group,
        }
        understood.append(
            {
                "files": len(stack.sheets),
                "format": sheet.format,
                **sheet.dialect,
                "columns": {role: column for role, column in used.items() if column},
                **(plan.description() if roles.has_positions else {}),
            }
        )
    return InputLog(
        rows, people_from, unit, understood=tuple(understood), by=reading.by,
        timezone=reading.timezone, is_independent=reading.independent,
        id_names=id_names.unit_of(named_columns[0]) if named_columns else PERSON,
        settings={TRIP_TABLE: True} if plans[0].roles.ends else {}, encoding=reading.encoding,
        stations=tuple(dict.fromkeys(plan.stations for plan in plans if plan.stations)),
    )  # fmt: skip
