"""Hierarchies in ARX's format: no header, a row for each value, and the finest level first."""

import os
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.errors import InputError
from trajanon.core.progress import quietly
from trajanon.io.detection import names
from trajanon.io.options import Reading
from trajanon.io.sources import TEXT_ENDINGS
from trajanon.io.tables.table import open_table
from trajanon.io.values.text import flags, is_unknown

_MOST_NAMED = 5


def find_hierarchy(hierarchies: Any, column: str) -> Any:
    """The hierarchy for `column` in a folder or a mapping, or None."""
    if hierarchies is None:
        return None
    if isinstance(hierarchies, Mapping):
        found = list(hierarchies.items())
    elif isinstance(hierarchies, str | os.PathLike) and Path(hierarchies).is_dir():
        files = sorted(Path(hierarchies).iterdir())
        found = [(f.stem, f) for f in files if f.suffix.lower() in (*TEXT_ENDINGS, ".xlsx")]
    else:
        raise InputError("`hierarchies` is no folder. Name one with files such as age.csv.")
    alike = [item for name, item in found if name == column]
    alike = alike or [item for name, item in found if names.plain(str(name)) == names.plain(column)]
    if len(alike) > 1:
        raise InputError(f'`hierarchies` has {len(alike)} files for "{column}". Keep one.')
    return alike[0] if alike else None


def read_hierarchy(source: Any, column: str, mixes_levels: bool = False) -> list[pa.Array]:
    """The labels of each level, with a row per value. Raises an error unless they form a tree."""
    with quietly():
        is_file = isinstance(source, str | os.PathLike)
        table = open_table(source, reading=Reading(header_row=0 if is_file else None))
    levels = [level.values.take(level.codes) for level in map(table.encoded, table.columns)]
    where = f'The hierarchy of "{column}"'
    labels = [level.to_pylist() for level in levels]
    for finer, coarser in pairwise(labels):
        parents: dict[str, str] = {}
        for row, (label, parent) in enumerate(zip(finer, coarser, strict=True)):
            if not parent and labels[0][row]:
                raise InputError(
                    f"{where} lacks a label in {table.locate(row)}. Give all rows the same "
                    "number of levels; a label may repeat."
                )
            if parents.setdefault(label, parent) != parent:
                raise InputError(
                    f'{where} puts "{label[:40]}" under two labels, in {table.locate(row)}. '
                    "Choose one."
                )
    return unmistakable(levels) if mixes_levels else levels


def unmistakable(levels: list[pa.Array]) -> list[pa.Array]:
    """The levels, with "(level n)" added to a label that means something else at a finer level.

    For example, region 2 must not be mistaken for district 2.
    """
    first_meaning: dict[str, list[int]] = {}
    renamed = []
    for number, level in enumerate(levels):
        rows: dict[str, list[int]] = {}
        for row, label in enumerate(level.to_pylist()):
            rows.setdefault(label, []).append(row)
        name = {
            label: f"{label} (level {number})"
            for label, own in rows.items()
            if first_meaning.setdefault(label, own) != own and label.strip("*")
        }
        renamed.append(pa.array([name.get(label, label) for label in level.to_pylist()]))
    return renamed


def required_hierarchy(hierarchies: Any, column: str) -> list[pa.Array]:
    """The levels below the root, for distances between the values of a sensitive column."""
    if (source := find_hierarchy(hierarchies, column)) is None:
        raise InputError(
            f'This `t_distance` needs a hierarchy of "{column}". Put its file in `hierarchies`.'
        )
    levels = read_hierarchy(source, column)
    return levels[:-1] if len(levels) > 1 and len(pc.unique(levels[-1])) == 1 else levels


def labels_of(values: pa.Array, levels: list[pa.Array], column: str) -> list[pa.Array]:
    """Each level's label for each of `values`.

    A missing value that the hierarchy does not list stays in a group of its own, up to the root.
    """
    row = pc.index_in(values, levels[0])
    if len(unlisted := values.filter(flags(row.is_null()) & ~is_unknown(values))):
        shown = ", ".join(f'"{value[:40]}"' for value in unlisted[:_MOST_NAMED].to_pylist())
        raise InputError(
            f'The hierarchy of "{column}" lacks {len(unlisted):,} of its values: {shown}'
            f"{', ...' * (len(unlisted) > _MOST_NAMED)}. Add a row for each."
        )
    labels = [level.take(row) for level in levels]
    # The root also covers the missing values.
    root = levels[-1][0].as_py() if len(pc.unique(levels[-1])) == 1 else ""
    coarser = [*(level.fill_null("") for level in labels[1:-1]), labels[-1].fill_null(root)]
    return [values, *coarser][: len(levels)]
