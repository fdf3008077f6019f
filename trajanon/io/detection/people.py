"""Taking each file or folder as one person, and detecting ids that cannot stand for people."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.errors import InputError
from trajanon.core.ids import Ids, merge_twins
from trajanon.io.sheet import Sheet
from trajanon.io.values.numbers import parse_numbers
from trajanon.io.values.text import to_text

ROWS_LOOKED_AT = 100_000
_DATE = re.compile(r"(19|20)\d\d([-_]?[01]\d([-_]?[0-3]\d([-_T ]?[0-2]\d([-_.]?\d\d){1,2}Z?)?)?)?")


def counts_rows(values: pa.ChunkedArray) -> bool:
    """Whether a vaguely named column just numbers the rows of its file, or of each track."""
    text = to_text(values).drop_null()
    if len(text) < 2:
        return False
    with np.errstate(invalid="ignore"):
        in_steps = (np.abs(np.diff(parse_numbers(text, None)[0])) == 1).mean() > 0.5
    return bool(in_steps or pc.count_distinct(text).as_py() > 0.9 * len(text))


def _below_common_folder(sheets: Sequence[Sheet]) -> tuple[str, list[PurePath]]:
    places = [sheet.place or PurePath(str(number)) for number, sheet in enumerate(sheets, 1)]
    try:
        root = PurePath(os.path.commonpath([place.parent for place in places]))
    except ValueError:
        # The files are on different drives, or some sheets are objects in memory.
        return "", places
    return root.name, [place.relative_to(root) for place in places]


def file_names(sheets: Sequence[Sheet]) -> list[str]:
    """Each file's path relative to the folder that holds them all, without its extension."""
    return [path.with_suffix("").as_posix() for path in _below_common_folder(sheets)[1]]


def people_of_files(sheets: Sequence[Sheet], person_from: str) -> tuple[list[str], list[str]]:
    """The person of each file, and notes for the user if that may not be what they meant."""
    if any(sheet.place is None for sheet in sheets):
        raise InputError(
            f'`person_from="{person_from}"` needs files. For a table in memory, name a column with '
            "`user_column`."
        )
    root, paths = _below_common_folder(sheets)
    if person_from == "file":
        people = file_names(sheets)
        repeats = Counter(PurePath(person).name for person in set(people))
        if max(repeats.values()) > 1:
            raise InputError(
                "Files in different folders have the same name, so one person may have several. "
                'Put each person\'s files in one folder, and say `person_from="folder"`. If each '
                "file is a different person, give each a name of its own."
            )
        if len(repeats) > 1 and all(len(n) > 4 and _DATE.fullmatch(n) for n in repeats):
            raise InputError(
                "The files that would count as people are named like dates, so one person may be "
                'in all of them. Name the people with `user_column` or `person_from="folder"`. If '
                "these are people, put a letter before each name."
            )
        return people, []
    # Use the first folder level that differs, so that alice/2020 and alice/2021 stay one person.
    people = [path.parts[0] if len(path.parts) > 1 else root or "." for path in paths]
    if len(set(people)) > 1 and all(map(_DATE.fullmatch, people)):
        raise InputError(
            "The folders that would count as people are named like years or dates, so one person "
            "may be in all of them. Give each person one outermost folder. If these are people, "
            "put a letter before each name."
        )
    if len({path.parent for path in paths}) == len(set(people)):
        return people, []
    return people, [
        f"Each of the {len(set(people)):,} outermost folders counts as one person, with all the "
        "folders in it. If people are the inner folders, the guarantee does not hold: move them up."
    ]


def check_ids(person: Ids) -> list[str]:
    """Refuse ids that a spreadsheet has rounded. Returns a note if some differ only in spelling."""
    if rounded := pc.sum(pc.match_substring_regex(person.names, r"^\d[.,]\d+[eE]\+\d+$")).as_py():
        raise InputError(
            f"{rounded:,} ids are numbers that a spreadsheet has rounded. That merges people, and "
            "splits those who also have their whole id. Export the ids again, as text."
        )
    if twins := len(person.names) - len(merge_twins(person.take(slice(0))).names):
        return [
            f"{twins:,} ids differ from others only in letter case, leading zeros or an ending "
            "such as .0, and count as the same people."
        ]
    return []
