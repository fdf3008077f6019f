"""Who each row belongs to. People are never guessed: a wrong person voids the guarantee."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.errors import InputError
from trajanon.io import names
from trajanon.io.sheet import Sheet
from trajanon.io.values.numbers import parse_numbers
from trajanon.io.values.text import to_text
from trajanon.model.fixes import Ids

ROWS_LOOKED_AT = 100_000


def counts_rows(values: pa.ChunkedArray) -> bool:
    """Whether a file's column of no telling name numbers its rows, or those of each track."""
    text = to_text(values).drop_null()
    if len(text) < 2:
        return False
    with np.errstate(invalid="ignore"):
        in_steps = (np.abs(np.diff(parse_numbers(text, None)[0])) == 1).mean() > 0.5
    return bool(in_steps or pc.count_distinct(text).as_py() > 0.9 * len(text))


def several_people(columns: Sequence[str], where: str) -> InputError:
    flags = " or ".join(f'--user-column "{column}"' for column in columns[:10])
    return InputError(f"More than one column of {where} could name the person. Give {flags}.")


def no_people(sheet: Sheet, passed_over: Sequence[str]) -> InputError:
    reason = f" ({names.quoted(passed_over)} is empty or numbers the rows)" if passed_over else ""
    choices = "" if "trip" in sheet.known else f" from {names.quoted(sheet.sample.column_names)}"
    return InputError(
        f"No column of {sheet.name} names the person{reason}, and people are never guessed. Name "
        f"one with --user-column{choices}; or say --person-from file or --person-from folder if "
        "each is one person; or say --person-from trip to protect trips and not people."
    )


def _below_common_folder(sheets: Sequence[Sheet]) -> tuple[str, list[PurePath]]:
    places = [sheet.place or PurePath(str(number)) for number, sheet in enumerate(sheets, 1)]
    try:
        root = PurePath(os.path.commonpath([place.parent for place in places]))
    except ValueError:
        # They lie on different drives, or some are objects.
        return "", places
    return root.name, [place.relative_to(root) for place in places]


def file_names(sheets: Sequence[Sheet]) -> list[str]:
    """Each file's path below the folder that holds them all, without its ending."""
    return [path.with_suffix("").as_posix() for path in _below_common_folder(sheets)[1]]


def people_of_files(sheets: Sequence[Sheet], person_from: str) -> tuple[list[str], list[str]]:
    """The person of each file, and notes where that may not be what was meant."""
    if any(sheet.place is None for sheet in sheets):
        raise InputError(
            f"--person-from {person_from} needs files. For a table in memory, name a column with "
            "--user-column."
        )
    root, paths = _below_common_folder(sheets)
    if person_from == "file":
        people = file_names(sheets)
        repeats = Counter(PurePath(person).name for person in set(people))
        if max(repeats.values()) == 1:
            return people, []
        return people, [
            "Files of the same name in different folders count as different people. If they are "
            "one person's, the guarantee does not hold: put each person's files in one folder, and "
            "say --person-from folder."
        ]
    # The first level that differs, so that alice/2020 and alice/2021 stay one person.
    people = [path.parts[0] if len(path.parts) > 1 else root or "." for path in paths]
    if all(re.fullmatch(r"(19|20)\d\d([-_]?[01]\d([-_]?[0-3]\d)?)?", name) for name in people):
        return people, [
            "The folders that count as people are named like years or dates. If they are one "
            "person's, the guarantee does not hold: give each person one outermost folder."
        ]
    if len({path.parent for path in paths}) == len(set(people)):
        return people, []
    return people, [
        f"Each of the {len(set(people)):,} outermost folders counts as one person, with all the "
        "folders in it. If people are the inner folders, the guarantee does not hold: move them up."
    ]


def notes_on(person: Ids) -> list[str]:
    """Signs that one person has several ids, or that a spreadsheet has rounded them."""
    notes = []
    if alike := len(person.names) - pc.count_distinct(pc.utf8_lower(person.names)).as_py():
        notes.append(
            f"{alike:,} ids differ from others only in letter case, and count as other people. "
            "If they are the same people, make their ids the same."
        )
    whole = pc.replace_substring_regex(person.names, r"^(\d+)[.,]0+$", r"\1")
    if twins := len(person.names) - pc.count_distinct(whole).as_py():
        notes.append(
            f"{twins:,} ids differ from others only by an ending such as .0, and count as other "
            "people. If they are the same people, export the ids as text."
        )
    if rounded := pc.sum(pc.match_substring_regex(person.names, r"^\d[.,]\d+[eE]\+\d+$")).as_py():
        notes.append(
            f"{rounded:,} ids look like numbers that a spreadsheet has rounded, which merges "
            "people, and splits those who also have their whole id. Export the ids as text."
        )
    return notes
