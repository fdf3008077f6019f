"""What the input's files hold, and how they divide into chunks, before their rows are read."""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from trajanon.core.cluster import Cluster, is_dask_frame
from trajanon.core.errors import InputError
from trajanon.core.kernels import batches
from trajanon.core.ragged import offsets_of
from trajanon.io import memory
from trajanon.io.formats.frames import read_object
from trajanon.io.movement import sheet_or_emptiness
from trajanon.io.options import Reading
from trajanon.io.sheet import SAMPLE_ROWS, Sheet, row_number
from trajanon.io.sources import Origin, Source, reopened
from trajanon.io.stack import SHEETS_SAMPLED

FIXES_AT_ONCE = 1_000_000
# Besides its task, a thread's memory holds what waits for other tasks.
_SHARE_FOR_A_TASK = 1 / 4
_BYTES_OPENED_AT_ONCE = 20_000_000
_BYTES_FOR_A_FILE = 20_000


class Outline(NamedTuple):
    sheet: Sheet | str
    """One that cannot be loaded, or why it is empty."""
    origin: Any
    """An `Origin`, or an object that the user gave."""
    ranges: list[tuple[Any, int]]
    """Each range of rows, or None for all, and about how many fixes it has."""


class Piece(NamedTuple):
    """Rows of one sheet."""

    sheet: int
    origin: Any
    rows: Any


class _Room(NamedTuple):
    usual_fixes: int
    most_fixes: int
    scratch: Path | None


def fixes_at_once(cluster: Cluster) -> int:
    return min(FIXES_AT_ONCE, int(_most_fixes(cluster) * _SHARE_FOR_A_TASK))


def _most_fixes(cluster: Cluster) -> int:
    return cluster.memory_of_thread // memory.BYTES_A_FIX


def outline_files(cluster: Cluster, sources: Sequence[Source], reading: Reading) -> list[Outline]:
    """Of many files, the samples have no rows. `samples_of` gets those that are needed."""
    if not sources:
        return []
    room = _Room(fixes_at_once(cluster), _most_fixes(cluster), cluster.scratch)
    work = offsets_of(np.array([source.size + _BYTES_FOR_A_FILE for source in sources]))
    groups = [[each.origin for each in sources[b]] for b in batches(work, _BYTES_OPENED_AT_ONCE)]
    rows = SAMPLE_ROWS if len(sources) < SHEETS_SAMPLED else 0
    found = cluster.parts(groups).map(_outline, reading, room, rows).gather("Opening files")
    return [outline for group in found for outline in group]


def samples_of(cluster: Cluster, origins: Sequence[Origin], reading: Reading) -> list[Sheet]:
    return cluster.parts(origins).map(_sample, reading).gather("Opening files")


def _sample(origin: Origin, reading: Reading) -> Any:
    with reopened([origin]) as (source,):
        return _bare(sheet_or_emptiness(source, reading), SAMPLE_ROWS)


def _outline(origins: Sequence[Origin], reading: Reading, room: _Room, rows: int) -> list[Outline]:
    with reopened(origins) as sources:
        return [_outline_one(source, source.origin, reading, room, rows) for source in sources]


def _outline_one(
    source: Source, origin: Origin, reading: Reading, room: _Room, rows: int
) -> Outline:
    fixes = memory.fixes_in(source)
    if fixes > room.usual_fixes and room.scratch and not source.path and source.ending != ".shp":
        path = room.scratch / f"{uuid.uuid4().hex}{source.ending}"
        with path.open("wb") as plain:
            # Writing is kept apart, or a full disk would be blamed on the file.
            for block in _blocks(source):
                plain.write(block)
        origin = origin._replace(unpacked=path)
        with reopened([origin]) as (copy,):
            return _outline_one(copy, origin, reading, room, rows)
    if memory.is_loaded_whole(source):
        _require_room(source, fixes, room)
    sheet = sheet_or_emptiness(source, reading)
    ranges: list[tuple[Any, int]] = [(None, fixes)]
    if isinstance(sheet, Sheet) and sheet.divisible is not None:
        ranges = sheet.divisible.ranges(room.usual_fixes)
    _require_room(source, max(count for _, count in ranges), room)
    return Outline(_bare(sheet, rows), origin, ranges)


def _blocks(source: Source) -> Iterator[bytes]:
    with source.open() as file:
        yield from iter(lambda: file.read(1 << 22), b"")


def _require_room(source: Source, fixes: int, room: _Room) -> None:
    if fixes > room.most_fixes:
        raise InputError(
            f"{source.name} has about {fixes:,} fixes that can only be read at once, and a "
            f"thread has room for {room.most_fixes:,}. Unpack it or split it, convert it to CSV or "
            "to Parquet with smaller row groups, or give the workers more memory."
        )


def _bare(sheet: Sheet | str, rows: int) -> Sheet | str:
    return sheet if isinstance(sheet, str) else without_file(sheet, rows)


def without_file(sheet: Sheet, rows: int) -> Sheet:
    """One that can be sent to another process, with so many rows of its sample."""
    # A slice would take all of its table along.
    sample = sheet.sample.take(pa.array(range(min(rows, len(sheet.sample))), pa.int64()))
    return replace(sheet, rows=sample, loader=None, locate=row_number, divisible=None)


def outline_object(cluster: Cluster, data: Any, reading: Reading) -> Outline:
    if not is_dask_frame(data):
        return Outline(_bare(read_object(data, reading), SAMPLE_ROWS), data, [(None, 0)])
    partitions, starts = cluster.partitions_of(data), list[Any]()
    while len(starts) < len(partitions) and sum(len(each) for each in starts) < SAMPLE_ROWS:
        starts += partitions.take([len(starts)]).map(_start_of).gather()
    start = pd.concat([each for each in starts if len(each)] or starts[:1])
    return Outline(_bare(read_object(start, reading), SAMPLE_ROWS), partitions, [])


def _start_of(frame: Any) -> Any:
    return frame.iloc[:SAMPLE_ROWS].copy()


def chunks_of(outlines: dict[int, Outline], size: int) -> Iterator[list[Piece] | int]:
    """Pieces in order, with small ones together. A Dask DataFrame is just its sheet's number."""
    chunk: list[Piece] = []
    fixes = 0
    for number, outline in outlines.items():
        for rows, count in outline.ranges or [(None, size)]:
            if chunk and fixes + count > size:
                yield chunk
                chunk, fixes = [], 0
            if outline.ranges:
                chunk.append(Piece(number, outline.origin, rows))
                fixes += max(count, 1)
            else:
                yield number
    if chunk:
        yield chunk
