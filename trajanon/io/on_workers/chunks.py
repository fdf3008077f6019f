"""Reading a stack a chunk at a time: all are loaded and surveyed, and then parsed by one plan."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyproj

from trajanon.core.cluster import Cluster, Spread
from trajanon.core.ids import Ids
from trajanon.core.kernels import Ints
from trajanon.core.ragged import rows_by_value
from trajanon.core.times import NO_OFFSET, NO_TIME
from trajanon.io.detection.identities import HOURS, by_sheet
from trajanon.io.detection.planning import Signs, make_plan, survey
from trajanon.io.detection.roles import Roles
from trajanon.io.formats import read_sheet
from trajanon.io.formats.frames import read_object
from trajanon.io.movement import parse
from trajanon.io.on_workers.outlines import Outline, Piece, chunks_of, fixes_at_once, without_file
from trajanon.io.options import Reading
from trajanon.io.plan import Plan
from trajanon.io.positions import Positions
from trajanon.io.sheet import Sheet
from trajanon.io.sources import Origin, Source, reopened
from trajanon.io.stack import Layout, Stack, Tally, judge, load
from trajanon.io.trip_rows import hours_of
from trajanon.io.values.ids import NO_ID, distinct_pairs, encode_ids


@dataclass(frozen=True, eq=False)
class Rows:
    """The ids in each row of a chunk."""

    sheets: list[int]
    sizes: Ints
    """The rows that it has of each of the sheets."""
    ids: dict[str, Ids]
    lengths: Ints | None


@dataclass(frozen=True, eq=False)
class Chunk(Rows):
    group: Ids | None
    positions: Positions
    tally: Tally


class Facts(NamedTuple):
    """What comes back of a chunk."""

    sheets: list[int]
    sizes: Ints
    fixes: int
    filled: dict[str, int]
    distinct: dict[str, int]
    kinds_of_times: set[tuple[int, bool]]
    """Of fixes, of starts and of ends: whether there are times with an offset, and without."""
    tally: Tally


class ParsedStack(NamedTuple):
    """The chunks that have rows, with an entry for each in `rows` and in `facts`."""

    layout: Layout
    plan: Plan
    chunks: Spread[Chunk]
    rows: Spread[Rows]
    facts: list[Facts]


@dataclass(frozen=True, eq=False)
class _Loaded:
    """A chunk before its positions and times are parsed."""

    stack: Stack
    ids: dict[str, Ids]
    group: Ids | None
    signs: Signs


def parse_stack(
    cluster: Cluster, layout: Layout, outlines: Sequence[Outline], reading: Reading
) -> ParsedStack | None:
    """None if the stack has no rows."""
    pieces: Spread[Any] = cluster.parts([])
    own = {number: outlines[number] for number in layout.numbers}
    for chunk in chunks_of(own, fixes_at_once(cluster)):
        if isinstance(chunk, int):
            pieces = pieces.followed_by(own[chunk].origin.map(_as_pieces, chunk))
        else:
            pieces = pieces.followed_by(cluster.parts([chunk]))
    loaded = pieces.map(_load, layout.roles, layout.crs, reading)
    loaded, signs = loaded.keep(_signs_of, "Reading")
    filled: Spread[Any] = loaded.take([at for at, each in enumerate(signs) if each is not None])
    if not len(filled):
        return None
    plan = make_plan(layout, [each for each in signs if each is not None], reading)
    parsed = filled.map(_parse, plan)
    # Each loaded chunk can then leave its worker as soon as it is parsed.
    del loaded, filled
    chunks, rows, facts = parsed.keep_with(_rows_of, _facts, "Parsing")
    judge([each.tally for each in facts])
    return ParsedStack(layout, plan, chunks, rows, facts)


def _as_pieces(frame: Any, sheet: int) -> list[Piece]:
    return [Piece(sheet, frame, None)]


def _load(
    pieces: Sequence[Piece], roles: Roles, crs: pyproj.CRS | None, reading: Reading
) -> _Loaded | None:
    with reopened([piece.origin for piece in pieces if isinstance(piece.origin, Origin)]) as opened:
        files = iter(opened)
        sheets = [
            _sheet_of(next(files), piece.rows, reading)
            if isinstance(piece.origin, Origin)
            else read_object(piece.origin, reading)
            for piece in pieces
        ]
        numbers = [piece.sheet for piece in pieces]
        stack = load(Layout(sheets, numbers, roles, crs), max(numbers) + 1)
        if not len(stack.table):
            return None
        signs = survey(stack, reading, is_part=True)
    named = (*roles.id_columns(), *roles.rivals)
    ids = {name: encode_ids(stack.table[name]).without_unused() for name in named}
    group = None if reading.by is None else encode_ids(stack.table[roles.group])
    closed = [
        replace(without_file(sheet, 0), locate=partial(_locate, piece, reading))
        if isinstance(piece.origin, Origin)
        else without_file(sheet, 0)
        for piece, sheet in zip(pieces, sheets, strict=True)
    ]
    table = stack.table.drop_columns([name for name in ids if name not in roles.value_columns()])
    return _Loaded(replace(stack, sheets=closed, table=table), ids, group, signs)


def _locate(piece: Piece, reading: Reading, row: int) -> str:
    """For a message. The file was closed after loading."""
    with reopened([piece.origin]) as (source,):
        return _sheet_of(source, piece.rows, reading).locate(row)


def _signs_of(loaded: _Loaded | None) -> Signs | None:
    return None if loaded is None else loaded.signs


def _parse(loaded: _Loaded, plan: Plan) -> Chunk:
    stack = replace(loaded.stack, tally=Tally(is_chunk=True))
    positions, sizes = parse(stack, plan), np.diff(stack.bounds)
    ids = loaded.ids | ({HOURS: hours_of(positions.time)} if plan.roles.ends else {})
    return Chunk(stack.numbers, sizes, ids, positions.lengths, loaded.group, positions, stack.tally)


def _sheet_of(source: Source, rows: Any, reading: Reading) -> Sheet:
    sheet = read_sheet(source, reading)
    if rows is None or sheet.divisible is None:
        return sheet
    loader, locate = sheet.divisible.within(rows)
    return replace(sheet, loader=loader, locate=locate)


def _rows_of(chunk: Chunk) -> Rows:
    return Rows(chunk.sheets, chunk.sizes, chunk.ids, chunk.lengths)


def _facts(chunk: Chunk) -> Facts:
    where, kinds = chunk.positions, set()
    for which, times in enumerate((where.time, where.start, where.end)):
        if times is not None:
            has_offset = (times.offset != NO_OFFSET)[times.instant != NO_TIME]
            kinds |= {(which, kind) for kind in (True, False) if (has_offset == kind).any()}
    return Facts(
        chunk.sheets,
        chunk.sizes,
        len(where.lon),
        {name: int(np.count_nonzero(ids.codes != NO_ID)) for name, ids in chunk.ids.items()},
        {name: len(ids.names) for name, ids in chunk.ids.items()},
        kinds,
        chunk.tally,
    )


class SpreadColumns:
    """Answers what `identities.settle` asks about all rows of a stack."""

    def __init__(self, layout: Layout, chunks: Spread[Rows], facts: Sequence[Facts]) -> None:
        self._numbers, self._chunks, self._facts = layout.numbers, chunks, facts
        self._repeats: dict[str, bool] = {}
        rows = dict.fromkeys(layout.numbers, 0)
        self.rows_before: list[Ints] = []
        """For each chunk and each of its pieces, the earlier rows of the same sheet."""
        for each in facts:
            before = []
            for sheet, size in zip(each.sheets, each.sizes.tolist(), strict=True):
                before.append(rows[sheet])
                rows[sheet] += size
            self.rows_before.append(np.array(before))
        self.sizes: Ints = np.array(list(rows.values()))

    def filled(self, column: str) -> int:
        return sum(each.filled[column] for each in self._facts)

    def repeats(self, column: str) -> bool:
        if any(each.distinct[column] < each.filled[column] for each in self._facts):
            return True
        if column not in self._repeats:
            count = len(self._chunks)
            dealt = self._chunks.map(_deal_names, column, count).exchanged(count)
            self._repeats[column] = any(dealt.map(_has_repeats).gather("Comparing ids"))
        return self._repeats[column]

    def start_of(self, column: str, sheet: int, rows: int) -> pa.ChunkedArray:
        number = self._numbers[sheet]
        wanted = [
            at
            for at, each in enumerate(self._facts)
            if number in each.sheets and self.rows_before[at][each.sheets.index(number)] < rows
        ]
        starts = self._chunks.take(wanted).map(_start_of, column, number, rows).gather()
        return pa.chunked_array(starts, pa.string())[:rows]

    def pairs(self, first: str, second: str) -> pa.Table:
        return _distinct(self._chunks.map(_pairs_of, first, second))

    def pairs_by_sheet(self, labels: Sequence[str], column: str) -> pa.Table:
        return _distinct(self._chunks.map(_pairs_by_sheet, labels, column))


def _distinct(pairs: Spread[pa.Table]) -> pa.Table:
    found = pa.concat_tables(pairs.gather("Comparing ids"))
    return found.group_by(["first", "second"]).aggregate([])


def _pairs_by_sheet(chunk: Rows, labels: Sequence[str], column: str) -> pa.Table:
    return distinct_pairs(by_sheet(labels, chunk.sheets, chunk.sizes), chunk.ids[column])


def _pairs_of(chunk: Rows, first: str, second: str) -> pa.Table:
    return distinct_pairs(chunk.ids[first], chunk.ids[second])


def _deal_names(chunk: Rows, column: str, count: int) -> dict[int, pa.Array]:
    return deal_by(chunk.ids[column].names, chunk.ids[column].names, count)


def deal_by(keys: pa.Array, names: pa.Array, count: int) -> dict[int, pa.Array]:
    """The names for each of `count` receivers. Those with equal keys go to the same one."""
    receiver = pd.util.hash_array(keys.to_numpy(False), categorize=False) % count
    return {at: names.take(rows) for at, rows in rows_by_value(receiver.astype(np.int64))}


def _has_repeats(portions: list[pa.Array]) -> bool:
    names = pa.chunked_array(portions, pa.string())
    return len(names.unique()) < len(names)


def _start_of(chunk: Rows, column: str, sheet: int, rows: int) -> pa.Array:
    own = np.flatnonzero(np.repeat(np.equal(chunk.sheets, sheet), chunk.sizes))
    return chunk.ids[column].take(own[:rows]).as_text()
