"""private/audit.csv in parts that each hold all the trips of their people, so that it need not fit
in memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.verification import counts
from trajanon.verification.files import Manifest

Pieces = Callable[[], Iterable[pa.Table]]
"""It gives the rows of the audit from the first on, each time that it is called."""
Private = Callable[[str], Iterable[pa.Table]]
"""The same for any table of private/, by the name of its file."""

_Result = TypeVar("_Result")
_AT_ONCE = 2
_KEPT_APART = 4
_NOT_SUMS = {"row": "min", "least": "min", "most": "max"}
_ROWS_FOR_THREADS = 1_000_000


def with_persons(table: pa.Table, manifest: Manifest) -> pa.Table:
    """With each row's `person`, as a dictionary."""
    table = counts.with_people(table, manifest)
    people = _coded(table["person"].combine_chunks())
    return table.set_column(table.column_names.index("person"), "person", people)


def as_counted(table: pa.Table, manifest: Manifest, rows_before: int) -> pa.Table:
    """A part, with each trip's `row` and its `key` for the draws."""
    table = table.append_column("key", pa.array(counts.keys_of(table, manifest)))
    return table.append_column("row", pa.array(rows_before + np.arange(1, len(table) + 1)))


def _coded(people: pa.Array) -> pa.DictionaryArray:
    # Where each trip stands for a person, they are numbered in order, and hashing is slow.
    if pc.all(pc.less(people[:-1], people[1:])).as_py():
        return pa.DictionaryArray.from_arrays(np.arange(len(people), dtype=np.int32), people)
    return people.dictionary_encode()


def each_part(
    pieces: Pieces, manifest: Manifest, work: Callable[[pa.Table, int], _Result],
    merge: Callable[[list[_Result]], _Result],
) -> tuple[_Result, pa.ChunkedArray]:  # fmt: skip
    """What `work` makes of each part and the number of rows before it, merged. Also all people."""

    def run(table: pa.Table, rows_before: int) -> tuple[_Result, pa.Array]:
        table = with_persons(table, manifest)
        return work(table, rows_before), table["person"].combine_chunks().dictionary

    done, people = list[_Result](), list[pa.Array]()
    running: deque[Future[tuple[_Result, pa.Array]]] = deque()

    def take_one() -> None:
        result, own = running.popleft().result()
        done.append(result)
        people.append(own)
        if len(done) > _KEPT_APART:
            done[:] = [merge(done)]

    rows = 0
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for table in _cut_between_people(pieces(), manifest):
            if len(running) == _AT_ONCE:
                take_one()
            running.append(pool.submit(run, table, rows))
            rows += len(table)
        while running:
            take_one()
    if not _are_disjoint(people):
        # The file was sorted anew, as in a spreadsheet.
        result, everyone = run(pa.concat_tables(pieces()), 0)
        return result, pa.chunked_array([everyone])
    return merge(done), pa.chunked_array(people)


def _cut_between_people(pieces: Iterable[pa.Table], manifest: Manifest) -> Iterator[pa.Table]:
    held = None
    for piece in pieces:
        if held is None:
            held = piece
            continue
        cut = _start_of_last_person(held, manifest)
        if cut:
            yield held[:cut]
        held = pa.concat_tables([held[cut:], piece])
    if held is not None:
        yield held


def _start_of_last_person(table: pa.Table, manifest: Manifest) -> int:
    tail = 64
    while True:
        first = max(len(table) - tail, 0)
        people = counts.with_people(table[first:], manifest)["person"]
        at = pc.index(people, people[-1]).as_py() if len(people) else 0
        if at or not first:
            return int(first + at)
        tail *= 16


def _are_disjoint(people: list[pa.Array]) -> bool:
    spans = [pc.min_max(each).as_py() for each in people if len(each)]
    if all(earlier["max"] < later["min"] for earlier, later in pairwise(spans)):
        return True
    return bool(pc.count_distinct(pa.chunked_array(people)).as_py() == sum(map(len, people)))


def added_up(parts: Iterable[pa.Table], keys: Iterable[str]) -> pa.Table:
    """A row for each distinct value of `keys`, with the first `row` and most columns' sums."""
    table, keys = pa.concat_tables(parts), list(dict.fromkeys(keys))
    rest = [name for name in table.column_names if name not in keys]
    sums = [(name, _NOT_SUMS.get(name, "sum")) for name in rest]
    found = table.group_by(keys, use_threads=len(table) > _ROWS_FOR_THREADS).aggregate(sums)
    return found.select([*keys, *map("_".join, sums)]).rename_columns([*keys, *rest])


def alike(trips: pa.Table, keys: Iterable[str]) -> pa.Table:
    """The distinct values of `keys`, each with its first `row` and its number of `trips`."""
    keys = list(dict.fromkeys(keys))
    ones = pa.array(np.ones(len(trips), np.int64))
    return added_up([trips.select([*keys, "row"]).append_column("trips", ones)], keys)
