"""Who counts toward each row, and how often. A seat is one person in one row."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby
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
    """Of some parts of the audit. The size follows the rows of a table, and not its people."""

    records: pa.Table
    """Each `slot` and `record` once. The others give their `number`."""
    repeats: pa.Table
    """How many `people` count so many `repeats`, and the sum of their trips' `key`."""
    named: pa.Table | None
    """Each `person`. Only small counts need them."""
    medians: Mapping[str, pa.Table]
    """For each figure: how many `people` have an own median that rounds to each `digit`, and twice
    the `least` and the `most` of those."""


def rows_in(table: pa.Table, *columns: str) -> Iterator[tuple[Any, ...]]:
    def rows_of(batch: pa.RecordBatch) -> Iterator[tuple[Any, ...]]:
        values = (batch[column].to_numpy(zero_copy_only=False).tolist() for column in columns)
        return zip(*values, strict=True)

    return chain.from_iterable(map(rows_of, table.to_batches(65_536)))


def listed_in(column: pa.ChunkedArray, separator: str = "|") -> Entries:
    listed = column.cast(pa.large_string()).combine_chunks()
    is_shown = pc.not_equal(listed, "")
    pieces = pc.split_pattern(listed.filter(is_shown), separator)
    trip = np.flatnonzero(is_shown)[pieces.value_parent_indices().to_numpy()]
    return Entries(trip, [pieces.flatten()])


def seats_of(
    trips: pa.Table,
    entries: Entries,
    by_slot: bool = True,
    with_names: bool = False,
    figures: Mapping[str, tuple[int, int]] | None = None,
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
    medians = {}
    for name, (step, _) in (figures or {}).items():
        given = entries.figures[name][order]
        at, doubled = _middles(
            (np.cumsum(is_first) - 1)[given >= 0], given[given >= 0].clip(max=_LARGEST)
        )
        digits = {"number": record[at], "digit": (doubled + step) // (2 * step)}
        own = digits | {"people": np.ones_like(at), "least": doubled, "most": doubled}
        medians[name] = added_up([pa.table(own)], digits)
    named = None
    if with_names:
        named = spelled.take(record).append_column("person", people.dictionary.take(person))
    return Seats(spelled, added_up([pa.table(each)], ["number", "repeats"]), named, medians)


def _middles(group: Array, values: Array) -> tuple[Array, Array]:
    """Each group, and the sum of its two middle values."""
    span = int(values.max(initial=0)) + 1
    group, values = np.divmod(np.sort(group.astype(np.int64) * span + values), span)
    ends = np.flatnonzero(np.diff(group, append=-1)) + 1
    sizes = np.diff(ends, prepend=0)
    return group[ends - 1], values[ends - 1 - sizes // 2] + values[ends - (sizes + 1) // 2]


def merged(parts: Sequence[Seats]) -> Seats:
    """They must have no person in common, or else no record."""
    if len(parts) == 1:
        return parts[0]
    records = pa.concat_tables(part.records for part in parts)
    texts = (column.combine_chunks().cast(pa.large_string()) for column in records.columns)
    joined = pc.binary_join_element_wise(*texts, pa.scalar("\0", pa.large_string()))
    number = joined.dictionary_encode().indices.to_numpy().astype(np.int64)
    numbers = np.split(number, np.cumsum([len(part.records) for part in parts[:-1]]))

    def add(tables: Iterable[pa.Table], by: str) -> pa.Table:
        renumbered = (
            table.set_column(0, "number", pa.array(own[table["number"].to_numpy()]))
            for table, own in zip(tables, numbers, strict=True)
        )
        return added_up(renumbered, ["number", by])

    named = [part.named for part in parts if part.named is not None]
    return Seats(
        records.take(np.unique(number, return_index=True)[1]),
        add((part.repeats for part in parts), "repeats"),
        pa.concat_tables(named) if named else None,
        {name: add((part.medians[name] for part in parts), "digit") for name in parts[0].medians},
    )


def repeats_of(seats: Seats) -> Iterator[tuple[Record, dict[int, int], int]]:
    """Each record, with the people for each number of repeats, and the sum of its keys."""
    records = list(rows_in(seats.records, "slot", "record"))
    rows = rows_in(seats.repeats.sort_by("number"), "number", "repeats", "people", "key")
    for number, own in groupby(rows, itemgetter(0)):
        people, keys = {}, 0
        for _, repeats, many, key in own:
            people[repeats], keys = many, keys + key
        yield records[number], people, keys


def medians_of(seats: Seats, figure: str, k: int) -> dict[Record, int]:
    """Where k people give one: four times the median of their own medians, or a number that rounds
    as that does.

    Two middle people with the same digit have a mean with that digit. Otherwise they are the last
    of one digit and the first of the next.
    """
    table = seats.medians[figure].sort_by([("number", "ascending"), ("digit", "ascending")])
    number, people, least, most = (
        table[n].to_numpy() for n in ("number", "people", "least", "most")
    )
    sizes = np.bincount(number, people).astype(np.int64)
    shown, passed = np.flatnonzero(sizes >= k), np.cumsum(people)
    before, sizes = (np.cumsum(sizes) - sizes)[shown], sizes[shown]
    lower, upper = (
        np.searchsorted(passed, before + at, "right") for at in ((sizes - 1) // 2, sizes // 2)
    )
    records = rows_in(seats.records.take(shown), "slot", "record")
    return dict(zip(records, (most[lower] + least[upper]).tolist(), strict=True))
