"""Parsing a stack a chunk at a time, with the guesses that all its rows together would give."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyproj

from trajanon.core.cluster import Cluster, Spread
from trajanon.core.errors import InputError
from trajanon.core.kernels import Ints
from trajanon.core.ragged import rows_by_value
from trajanon.core.times import NO_OFFSET, NO_TIME
from trajanon.io import tally
from trajanon.io.detection.identities import by_sheet
from trajanon.io.detection.roles import Roles
from trajanon.io.fixes import Ids
from trajanon.io.formats import read_sheet
from trajanon.io.formats.frames import read_object
from trajanon.io.on_workers.outlines import Outline, Piece, chunks_of, fixes_at_once
from trajanon.io.options import Reading
from trajanon.io.positions import NOT_GUESSED, Positions, read_positions
from trajanon.io.sheet import Sheet
from trajanon.io.sources import Origin, Source, reopened
from trajanon.io.stack import Layout, load
from trajanon.io.values.crs import BEYOND_180, is_full_circle
from trajanon.io.values.ids import NO_ID, distinct_pairs, encode_ids
from trajanon.io.values.numbers import decimal_mark
from trajanon.io.values.times import EITHER_ORDER, OPEN_ORDER

_ORDERS = {"day-first", "month-first"}


@dataclass(frozen=True, eq=False)
class Rows:
    """Whose the rows of a chunk are."""

    sheets: list[int]
    sizes: Ints
    """The rows that it has of each of the sheets."""
    ids: dict[str, Ids]
    lengths: Ints | None


@dataclass(frozen=True, eq=False)
class Chunk(Rows):
    group: Ids | None
    positions: Positions
    tally: tally.Tally


class Facts(NamedTuple):
    """What comes back of a chunk."""

    sheets: list[int]
    sizes: Ints
    fixes: int
    filled: dict[str, int]
    distinct: dict[str, int]
    are_lines: bool
    kinds_of_times: set[tuple[int, bool]]
    """Of fixes, of starts and of ends: whether there are times with an offset, and without."""
    understood: dict[str, str]
    tally: tally.Tally


class ParsedStack(NamedTuple):
    """The chunks that have rows, with an entry for each in `rows` and in `facts`."""

    layout: Layout
    chunks: Spread[Chunk]
    rows: Spread[Rows]
    facts: list[Facts]


class _Rules(NamedTuple):
    roles: Roles
    crs: pyproj.CRS | None
    reading: Reading
    full_circle: bool | None = None
    has_lines: bool = False
    is_mixed: bool = False
    marks: Mapping[str, str | None] = {}
    has_seconds: bool = False


def parse_stack(
    cluster: Cluster, layout: Layout, outlines: Sequence[Outline], reading: Reading
) -> ParsedStack:
    pieces: Spread[Any] = cluster.parts([])
    own = {number: outlines[number] for number in layout.numbers}
    for chunk in chunks_of(own, fixes_at_once(cluster)):
        if isinstance(chunk, int):
            pieces = pieces.followed_by(own[chunk].origin.map(_as_pieces, chunk))
        else:
            pieces = pieces.followed_by(cluster.parts([chunk]))
    rules = _Rules(layout.roles, layout.crs, reading)
    chunks, rows, found = pieces.map(_parse, rules).keep_with(_rows_of, _facts, "Reading")
    while (settled := _settle(rules, found)) is not None:
        del chunks, rows
        rules = settled
        chunks, rows, found = pieces.map(_parse, rules).keep_with(_rows_of, _facts, "Reading again")
    for each in found:
        if isinstance(each, InputError):
            raise each
    facts = [each for each in found if isinstance(each, Facts)]
    if len(guesses := _guesses_of_times(facts)) > 1:
        raise InputError(
            f"Some times in {layout.name} and its like seem to be {' and others '.join(guesses)}. "
            "Spell them all alike, or say which they are with `time_format`."
        )
    spellings = {found for each in facts for found in each.tally.times_are_numbers.items()}
    if len(dict(spellings)) < len(spellings):
        raise InputError(
            f"Some times in {layout.name} and its like are numbers, and others are dates. Spell "
            "them all alike."
        )
    tally.judge([each.tally for each in facts])
    with_rows = [at for at, each in enumerate(found) if each is not None]
    filled: Spread[Any] = chunks.take(with_rows)
    return ParsedStack(layout, filled, rows.take(with_rows), facts)


def _as_pieces(frame: Any, sheet: int) -> list[Piece]:
    return [Piece(sheet, frame, None)]


def _guesses_of_times(facts: Sequence[Facts]) -> list[str]:
    guesses = {each.understood.get("times") for each in facts if each.kinds_of_times}
    return sorted(filter(None, guesses - {*NOT_GUESSED, EITHER_ORDER}))


def _settle(rules: _Rules, found: Sequence[Facts | InputError | None]) -> _Rules | None:
    """Rules to read by once more, if a chunk on its own was read otherwise than the whole is."""
    facts = [each for each in found if isinstance(each, Facts)]
    orders = _guesses_of_times(facts)
    if any(isinstance(each, InputError) for each in found):
        if rules.reading.time_format or len(orders) != 1 or orders[0] not in _ORDERS:
            return None
        return rules._replace(reading=replace(rules.reading, time_format=orders[0]))
    signs = tally.add_up([each.tally for each in facts])
    marks = _marks(rules.roles, signs)
    if any(_marks(rules.roles, each.tally.counts) != marks for each in facts):
        return rules._replace(marks=marks)
    if signs[tally.SHORT_CLOCK] and signs[tally.LONG_CLOCK] and not rules.has_seconds:
        return rules._replace(has_seconds=True)
    if signs["points"] and signs["lines"] and not rules.is_mixed:
        return rules._replace(is_mixed=True)
    full_circle = rules.reading.independent or is_full_circle(signs)
    has_lines = any(each.are_lines for each in facts)
    for each in facts if rules.full_circle is None else ():
        turned_otherwise = each.tally.counts[BEYOND_180] and each.tally.full_circle != full_circle
        if turned_otherwise or each.are_lines != has_lines:
            return rules._replace(full_circle=full_circle, has_lines=has_lines)
    return None


def _marks(roles: Roles, signs: Counter[str]) -> dict[str, str | None]:
    def mark(axis: str) -> str | None:
        return decimal_mark(lambda sign: signs[f"{sign} in {axis}"])

    return {axis: mark(axis) for axis in roles.axes}


def _parse(pieces: Sequence[Piece], rules: _Rules) -> Chunk | InputError | None:
    roles, reading = rules.roles, rules.reading
    with reopened([piece.origin for piece in pieces if isinstance(piece.origin, Origin)]) as opened:
        files = iter(opened)
        sheets = [
            _sheet_of(next(files), piece.rows, reading)
            if isinstance(piece.origin, Origin)
            else read_object(piece.origin, reading)
            for piece in pieces
        ]
        numbers = [piece.sheet for piece in pieces]
        stack = load(Layout(sheets, numbers, roles, rules.crs), max(numbers) + 1)
        if not len(stack.table):
            return None
        settled = rules.full_circle, rules.has_lines, rules.is_mixed, rules.marks, rules.has_seconds
        stack = replace(stack, tally=tally.Tally(True, *settled))
        try:
            positions = read_positions(stack, reading)
        except InputError as error:
            if OPEN_ORDER not in str(error):
                raise
            # Other chunks may show the order of day and month that this one leaves open.
            return InputError(str(error))
    ids = {
        name: encode_ids(stack.table[name]).without_unused()
        for name in (*roles.id_columns(), *roles.rivals)
    }
    group = None if reading.by is None else encode_ids(stack.table[roles.group])
    return Chunk(
        numbers, np.diff(stack.bounds), ids, positions.lengths, group, positions, stack.tally
    )


def _sheet_of(source: Source, rows: Any, reading: Reading) -> Sheet:
    sheet = read_sheet(source, reading)
    if rows is None or sheet.divisible is None:
        return sheet
    loader, locate = sheet.divisible.within(rows)
    return replace(sheet, load=loader, locate=locate)


def _rows_of(chunk: Chunk | InputError | None) -> Any:
    if not isinstance(chunk, Chunk):
        return None
    return Rows(chunk.sheets, chunk.sizes, chunk.ids, chunk.lengths)


def _facts(chunk: Chunk | InputError | None) -> Facts | InputError | None:
    if not isinstance(chunk, Chunk):
        return chunk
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
        where.lengths is not None,
        kinds,
        where.understood,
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
