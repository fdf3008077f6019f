"""The one way in: from files or objects to fixes, ready sequences or visits."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from trajanon.errors import InputError
from trajanon.io import names, people
from trajanon.io.formats import read_sheet
from trajanon.io.formats.frames import read_object
from trajanon.io.identities import Context, Identities, identify
from trajanon.io.options import Reading
from trajanon.io.positions import Positions, read_positions
from trajanon.io.ready_sequences import to_sequences
from trajanon.io.sheet import EmptyFileError, Sheet
from trajanon.io.sources import find_sources
from trajanon.io.stack import Stack, stack_sheets
from trajanon.io.usable import assemble_fixes
from trajanon.io.values.ids import NO_ID, concatenate_ids, encode_ids, named
from trajanon.io.values.text import to_text
from trajanon.io.values.timezones import in_zone
from trajanon.io.visits import read_row_times, to_visits
from trajanon.model.fixes import PERSON, TRIP, Fixes, Ids, Intake
from trajanon.model.sequences import CellSequences
from trajanon.model.times import NO_TIME, Times
from trajanon.model.trips import TripIndex
from trajanon.model.visits import Visits
from trajanon.progress import stage


def read_movement(
    source: Any, reading: Reading, needs_people: bool = True
) -> Fixes | CellSequences | Visits:
    """`source` is a path, a folder, a pattern or a table in memory, or a list of those.

    Unless it `needs_people`, input without them is read too, with tracks in their place.
    """
    if reading.user_column is not None and reading.person_from is not None:
        raise InputError("--user-column and --person-from both say who the people are. Give one.")
    given = list(source) if isinstance(source, list | tuple) else [source]
    if not given:
        raise InputError("There is no input. Name a file, a folder or a table.")
    paths = [item for item in given if isinstance(item, str | os.PathLike)]
    with stage("Reading"), find_sources(paths) as (sources, passed_over):
        sheets, empty = [], []
        for found in sources:
            try:
                sheets.append(read_sheet(found, reading))
            except EmptyFileError as error:
                empty.append(error)
        objects = [item for item in given if not isinstance(item, str | os.PathLike)]
        sheets += [read_object(item, reading) for item in objects]
        if not sheets:
            raise empty[0]
        notes = list(dict.fromkeys(note for sheet in sheets for note in sheet.notes))
        for count, kind in ((passed_over, "of other kinds"), (len(empty), "without any fix")):
            notes += [f"{count:,} files {kind} were passed over."] if count else []
        return _interpret(sheets, reading, needs_people, notes)


def _interpret(
    sheets: Sequence[Sheet], reading: Reading, needs_people: bool, notes: list[str]
) -> Fixes | CellSequences | Visits:
    owners = None
    if reading.person_from in ("file", "folder"):
        owners, doubts = people.people_of_files(sheets, reading.person_from)
        notes += doubts
    context = Context(people.file_names(sheets), owners, needs_people)
    stacks = [stack for stack in stack_sheets(sheets, reading) if len(stack.table)]
    if not stacks:
        raise InputError(f"{sheets[0].name} has no rows of data. Check that it is the right file.")
    if len({(stack.roles.cells is None, stack.roles.place is None) for stack in stacks}) > 1:
        raise InputError("The input mixes ready sequences, visits or fixes. Give only one kind.")

    are_visits = stacks[0].roles.place is not None
    if not stacks[0].roles.axes:
        found = [
            identify(stack, reading, context, not are_visits, bool(stack.roles.time))
            for stack in stacks
        ]
        positions = []
    else:
        positions = [read_positions(stack, reading) for stack in stacks]
        found = [
            _identify_fixes(stack, where, reading, context)
            for stack, where in zip(stacks, positions, strict=True)
        ]
    person, trip = concatenate_ids([ids.person for ids in found]), _trips_of(found)
    intake = _describe(stacks, found, positions, reading)
    notes += people.notes_on(person) if intake.unit == PERSON else []
    if reading.axis_order is None and any(_has_bare_geometry(stack) for stack in stacks):
        notes.append(
            "The geometry has no header, and is read with the longitude first. If the area is "
            "wrong, say --axis-order lat-lon."
        )
    intake = replace(intake, notes=tuple(notes), by=reading.by, timezone=reading.timezone)
    intake = replace(intake, is_independent=reading.independent)
    group = None
    if reading.by is not None:
        group = concatenate_ids([encode_ids(stack.table[stack.roles.group]) for stack in stacks])
    if positions:
        return assemble_fixes(person, trip, group, positions, reading.timezone, intake)
    trip = trip if all(ids.trip_column for ids in found) else None
    if are_visits:
        return to_visits(stacks, person, trip, reading, intake)
    texts = (to_text(stack.table[stack.roles.cells]) for stack in stacks)
    cells = pa.chunked_array([chunk for text in texts for chunk in text.chunks], pa.string())
    given = Times.concatenate([read_row_times(stack, reading) for stack in stacks])
    start = in_zone(given, person.codes, reading.timezone)
    return to_sequences(TripIndex(person, trip, start, start, group), cells, intake)


def _has_bare_geometry(stack: Stack) -> bool:
    return len(stack.roles.axes) == 1 and not stack.sheets[0].has_header


def _identify_fixes(
    stack: Stack, where: Positions, reading: Reading, context: Context
) -> Identities:
    is_timed = bool((where.time.instant != NO_TIME).any())
    are_lines = where.lengths is not None
    if not (is_timed or are_lines or stack.sheets[0].keeps_order):
        raise InputError(
            f"The points of {stack.name} have no times, and its format does not keep their order. "
            "Name a --time-column, or export them to GeoPackage."
        )
    if reading.independent:
        is_timed = bool(stack.roles.time)
    return identify(stack, reading, context, are_lines, is_timed)


def _trips_of(found: Sequence[Identities]) -> Ids | None:
    if all(ids.trip is None for ids in found):
        return None
    return concatenate_ids(
        [ids.trip or named(np.full(len(ids.person.codes), NO_ID), []) for ids in found]
    )


def _describe(
    stacks: Sequence[Stack],
    found: Sequence[Identities],
    positions: Sequence[Positions],
    reading: Reading,
) -> Intake:
    columns = {names.plain(ids.person_column or ""): ids.person_column for ids in found}
    named_columns = [column for column in columns.values() if column]
    if len(named_columns) > 1:
        raise InputError(
            f"The files name the person by different columns ({names.quoted(named_columns)}), so "
            "one person could count twice. Give all files the same column."
        )
    unit: str | None = PERSON
    if reading.person_from is not None:
        unit, people_from = (
            TRIP if reading.person_from == TRIP else PERSON,
            f"--person-from {reading.person_from}",
        )
    elif "" in columns:
        unit, people_from = None, "nothing"
    else:
        people_from = f'the column "{named_columns[0]}"'

    understood = []
    for at, (stack, ids) in enumerate(zip(stacks, found, strict=True)):
        roles, sheet = stack.roles, stack.sheets[0]
        axes = ("x", "y") if len(roles.axes) == 2 else ("geometry",)
        used = {
            "person": ids.person_column,
            "trip": ids.trip_column,
            "time": roles.vertex_times or ",".join(roles.time),
            "end": ",".join(roles.end),
            **dict(zip(axes, roles.axes, strict=False)),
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
                **(positions[at].understood if positions else {}),
            }
        )
    rows = sum(len(where.lon) for where in positions) or sum(len(stack.table) for stack in stacks)
    return Intake(rows, people_from, unit, understood=tuple(understood))
