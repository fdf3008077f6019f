"""Who counts toward each row, and how often. A seat is one person in one row."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.verification.parts import added_up
from trajanon.verification.products.rules import Array, Entries

Record = tuple[str, str]
"""A slot, and a row's other values separated by spaces."""
_LARGEST = 10**9


class Seats(NamedTuple):
    """Of one part of the audit."""

    by_repeats: pa.Table
    """For each `slot` and `record`: how many `people` count so many `repeats`, and the sum of
    their trips' `key`."""
    named: pa.Table | None
    """Each `person`. Only small counts need them."""
    medians: Mapping[str, tuple[Array, Array]]
    """For each figure and each person who gives it: a row of `by_repeats` that has the person's
    record, and twice their own median."""


def rows_in(table: pa.Table, *columns: str) -> Iterator[tuple[Any, ...]]:
    for batch in table.to_batches(65_536):
        values = (batch[column].to_numpy(zero_copy_only=False).tolist() for column in columns)
        yield from zip(*values, strict=True)


def listed_in(column: pa.ChunkedArray, separator: str = "|") -> Entries:
    listed = column.cast(pa.large_string()).combine_chunks()
    is_shown = pc.not_equal(listed, "")
    pieces = pc.split_pattern(listed.filter(is_shown), separator)
    trip = np.flatnonzero(is_shown)[pieces.value_parent_indices().to_numpy()]
    return Entries(trip, [pieces.flatten()])


def seats_of(
    trips: pa.Table, entries: Entries, by_slot: bool = True, with_names: bool = False
) -> Seats:
    trip, people = entries.trip, trips["person"].combine_chunks()
    slots = trips["slot"].combine_chunks() if by_slot else pa.repeat("", len(trips))
    columns = [
        slots.dictionary_encode().take(trip),
        *(v.dictionary_encode() for v in entries.values),
    ]
    shape = [max(len(column.dictionary), 1) for column in columns]
    numbers = np.ravel_multi_index([column.indices.to_numpy() for column in columns], shape)
    records = pa.array(numbers).dictionary_encode()
    size = max(len(records.dictionary), 1)
    # By person first, as the entries are nearly in that order.
    seat = people.indices.to_numpy().astype(np.int64)[trip] * size + records.indices.to_numpy()
    order = np.argsort(seat, kind="stable")
    is_first = np.diff(seat[order], prepend=-1) != 0
    firsts = np.flatnonzero(is_first)
    keys = np.add.reduceat(trips["key"].to_numpy()[trip[order]], firsts)
    repeats, (person, record) = (
        np.diff(firsts, append=len(seat)),
        np.divmod(seat[order[firsts]], size),
    )

    codes = np.unravel_index(records.dictionary.to_numpy(), shape)
    slot, *values = (
        c.dictionary.cast(pa.string()).take(own) for c, own in zip(columns, codes, strict=True)
    )
    spelled = pa.table({"slot": slot, "record": pc.binary_join_element_wise(*values, " ")})
    each = {"number": record, "repeats": repeats, "people": np.ones_like(keys), "key": keys}
    found = added_up([pa.table(each)], ["number", "repeats"])
    by_repeats, row = spelled.take(found["number"]), np.zeros(size, np.int32)
    for name in ("repeats", "people", "key"):
        by_repeats = by_repeats.append_column(name, found[name])
    row[found["number"].to_numpy()] = np.arange(len(found))
    medians = {}
    for name, given in entries.figures.items():
        is_known = given[order] >= 0
        own = np.minimum(given[order][is_known], _LARGEST)
        at, doubled, _ = _middles((np.cumsum(is_first) - 1)[is_known], own)
        medians[name] = row[record[at]], doubled.astype(np.int32)
    named = None
    if with_names:
        named = spelled.take(record).append_column("person", people.dictionary.take(person))
    return Seats(by_repeats, named, medians)


def _middles(group: Array, values: Array) -> tuple[Array, Array, Array]:
    """Each group, the sum of its two middle values, and its size."""
    span = int(values.max(initial=0)) + 1
    group, values = np.divmod(np.sort(group.astype(np.int64) * span + values), span)
    ends = np.flatnonzero(np.diff(group, append=-1)) + 1
    sizes = np.diff(ends, prepend=0)
    return group[ends - 1], values[ends - 1 - sizes // 2] + values[ends - (sizes + 1) // 2], sizes


def repeats_of(parts: Sequence[Seats]) -> Iterator[tuple[Record, dict[int, int], int]]:
    """Each record, with the people for each number of repeats, and the sum of its keys."""
    names = ["slot", "record", "repeats"]
    table = added_up((part.by_repeats for part in parts), names)
    table = table.sort_by([(name, "ascending") for name in names])
    for record, rows in groupby(rows_in(table, *table.column_names), itemgetter(0, 1)):
        people, keys = {}, 0
        for _, _, repeats, many, key in rows:
            people[repeats], keys = many, keys + key
        yield record, people, keys


def medians_of(parts: Sequence[Seats], figure: str, k: int) -> dict[Record, int]:
    """Four times the median of the people's own medians, where k people give one."""
    table = pa.concat_tables(part.by_repeats for part in parts).combine_chunks()
    if not len(table):
        return {}
    slot, record = (table[name].chunk(0).dictionary_encode() for name in ("slot", "record"))
    size, own = len(record.dictionary), [part.medians[figure] for part in parts]
    numbers = pa.array(slot.indices.to_numpy().astype(np.int64) * size + record.indices.to_numpy())
    numbers = numbers.dictionary_encode()
    starts = np.cumsum([0, *(len(part.by_repeats) for part in parts)])
    rows = np.concatenate([row + first for (row, _), first in zip(own, starts, strict=False)])
    values = np.concatenate([doubled for _, doubled in own])
    group, medians, people = _middles(numbers.indices.to_numpy()[rows], values)
    slots, records = np.divmod(numbers.dictionary.to_numpy()[group[people >= k]], size)
    names = slot.dictionary.take(slots).to_pylist(), record.dictionary.take(records).to_pylist()
    return dict(zip(zip(*names, strict=True), medians[people >= k].tolist(), strict=True))
