"""Crowd, Weight, Rounding and Truth: the published records, held against the trips in the audit."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby, pairwise
from operator import itemgetter, mul
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.verification import counts
from trajanon.verification.files import Manifest
from trajanon.verification.parts import added_up
from trajanon.verification.products.methods import lies_in
from trajanon.verification.products.rules import TableRules
from trajanon.verification.report import (
    CROWD,
    NOTHING_ELSE,
    ROUNDING,
    TRUTH,
    WEIGHT,
    Fault,
    fault_if_any,
)

Record = tuple[str, str]
"""A slot, and a row's other values separated by spaces."""


@dataclass
class Counted:
    """What the audit says of one product, added up."""

    crowds: dict[Record, int] = field(default_factory=dict)
    counts: dict[Record, int] = field(default_factory=dict)
    """As they must be published: rounded, where the product rounds."""
    moves_kept: Counter[str] = field(default_factory=Counter)
    """By slot."""
    untrue: list[str] = field(default_factory=list)
    overcounted: list[str] = field(default_factory=list)
    dominated: list[str] = field(default_factory=list)


class Seats(NamedTuple):
    """Who counts toward each `slot` and `record`, in one part of the audit."""

    by_repeats: pa.Table
    """How many `people` count so many `repeats`, and the sum of their trips' `key`."""
    named: pa.Table | None
    """Each `person`. Only small counts need them."""


def rows_in(table: pa.Table, *columns: str) -> Iterator[tuple[Any, ...]]:
    for batch in table.to_batches(65_536):
        values = (batch[column].to_numpy(zero_copy_only=False).tolist() for column in columns)
        yield from zip(*values, strict=True)


def follow_trips(alike: pa.Table, product: TableRules, counted: Counted) -> None:
    """Trips that are alike need following only once."""
    column = product.audit_column
    shown = alike.filter(pc.not_equal(alike[column], "")).sort_by("row")
    for row, trips, slot, rows, *trip in rows_in(
        shown, "row", "trips", "slot", column, *product.reads
    ):
        if (kept := product.moves_shown(rows, trip)) is None:
            counted.untrue.append(f"row {row} of audit.csv is published as {rows}")
        counted.moves_kept[slot] += trips * (kept or 0)


def seats_of(trips: pa.Table, listed: pa.ChunkedArray, with_names: bool = False) -> Seats:
    """`listed` has each trip's records, joined by |."""
    listed = listed.cast(pa.large_string()).combine_chunks()
    is_shown = pc.not_equal(listed, "")
    pieces = pc.split_pattern(listed.filter(is_shown), "|")
    trip = np.flatnonzero(is_shown)[pieces.value_parent_indices().to_numpy()]
    slots = trips["slot"].combine_chunks().dictionary_encode()
    records, people = pieces.flatten().dictionary_encode(), trips["person"].combine_chunks()
    texts = max(len(records.dictionary), 1)
    record = slots.indices.to_numpy().astype(np.int64)[trip] * texts + records.indices.to_numpy()
    # By person first, as the entries are nearly in that order.
    size = texts * max(len(slots.dictionary), 1)
    seat = people.indices.to_numpy().astype(np.int64)[trip] * size + record
    order = np.argsort(seat, kind="stable")
    firsts = np.flatnonzero(np.diff(seat[order], prepend=-1))
    keys = np.add.reduceat(trips["key"].to_numpy()[trip[order]], firsts)
    repeats, (person, record) = (
        np.diff(firsts, append=len(seat)),
        np.divmod(seat[order[firsts]], size),
    )

    def spelled(numbers: Any) -> dict[str, pa.Array]:
        slot, text = np.divmod(numbers, texts)
        return {"slot": slots.dictionary.take(slot), "record": records.dictionary.take(text)}

    each = {"number": record, "repeats": repeats, "people": np.ones_like(keys), "key": keys}
    found = added_up([pa.table(each)], ["number", "repeats"])
    sums = {name: found[name] for name in ("repeats", "people", "key")}
    return Seats(
        pa.table({**spelled(found["number"].to_numpy()), **sums}),
        pa.table({**spelled(record), "person": people.dictionary.take(person)})
        if with_names
        else None,
    )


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


def count_rows(parts: Sequence[Seats], product: TableRules, manifest: Manifest) -> Counted:
    """Only the counts and crowds."""
    audit, k, base = Counted(), manifest.k, counts.base_of(manifest)
    most = manifest.content["parameters"].get("max_repeats", math.inf)
    is_weighed, is_rounded = manifest.is_weighed, manifest.rounds(product)
    for record, people, key in repeats_of(parts):
        count = sum(map(mul, people, people.values()))
        if is_weighed and len(people) > 1 and counts.weighed(people, k) != count:
            audit.dominated.append(record[1])
        if max(people) > most:
            audit.overcounted.append(record[1])
        if is_rounded:
            count = counts.rounded(count, ",".join(record), key, base)
        audit.counts[record], audit.crowds[record] = count, sum(people.values())
    named: dict[Record, set[str]] = defaultdict(set)
    for table in (part.named for part in parts if part.named is not None):
        for slot, cells, person in rows_in(table, "slot", "record", "person"):
            if len(named[slot, cells]) < k:
                named[slot, cells].add(person)
    audit.crowds |= with_longer_records(named, k)
    return audit


def check_counts(published: Mapping[Record, int], audit: Counted, is_rounded: bool) -> list[Fault]:
    wrong = [
        f"{record[1]}: published {published.get(record, 0)}, "
        f"in the audit {audit.counts.get(record, 0)}"
        for record in sorted({record for record, _ in published.items() ^ audit.counts.items()})
    ]
    differing = (TRUTH, "Counts differ from the audit's")
    if is_rounded:
        differing = (ROUNDING, "Counts are not the audit's, rounded at random")
    found = {
        (TRUTH, "Records are not the part of their trips that they claim"): audit.untrue,
        (CROWD, "One person counts more often than max_repeats"): audit.overcounted,
        (
            WEIGHT,
            "Records count one person more often than their other travellers",
        ): audit.dominated,
        differing: wrong,
    }
    return [fault for what, examples in found.items() for fault in fault_if_any(*what, examples)]


def check_multiples(published: Mapping[Record, int], base: int) -> list[Fault]:
    """All that the public part alone can show of Rounding."""
    wrong = [f"{cells}: {count}" for (_, cells), count in published.items() if count % base]
    return fault_if_any(ROUNDING, f"Counts are no multiples of {base}", wrong)


def check_crowds(crowds: Mapping[Record, int], k: int) -> list[Fault]:
    exposed = [f"{cells}: {people} at most" for (_, cells), people in crowds.items() if people < k]
    return fault_if_any(CROWD, f"Records have fewer than {k} people behind them", sorted(exposed))


def with_longer_records(people: Mapping[Record, set[str]], k: int) -> dict[Record, int]:
    """Under small counts, a record's crowd includes those of the records that it lies in."""
    holding: dict[tuple[str, str], set[str]] = defaultdict(set)
    for slot, cells in people:
        for cell in cells.split(" "):
            holding[slot, cell].add(cells)

    crowds = {}
    for (slot, cells), own in people.items():
        crowd = own
        if len(own) < k:
            record, crowd = cells.split(" "), set(own)
            rarest_first = sorted((holding[slot, cell] for cell in record), key=len)
            for other in set.intersection(*rarest_first):
                if lies_in(record, other.split(" ")):
                    crowd |= people[slot, other]
                    if len(crowd) >= k:
                        break
        crowds[slot, cells] = len(crowd)
    return crowds


def as_if_all_differ(
    published: Mapping[Record, int], k: int, base: int, small_counts: bool
) -> dict[Record, int]:
    """The most people that the counts could stand for. Fewer than k is a fault even then."""
    most = {record: min(count + base - 1, k) for record, count in published.items()}
    if not small_counts:
        return most
    rows = enumerate(most.items())
    people = {record: {f"{row} {copy}" for copy in range(many)} for row, (record, many) in rows}
    return with_longer_records(people, k)


def check_order(rows: Sequence[tuple[Record, int]], file: str) -> list[Fault]:
    """Any other order than the sorted one could spell out whose trip came first."""

    def key(record: Record) -> tuple[str, list[tuple[int, int, str, str]]]:
        return record[0], list(map(_cell_key, record[1].split(" ")))

    keys = (key(record) for record, _ in rows)
    unsorted = [f"row {row}" for row, (a, b) in enumerate(pairwise(keys), 2) if a >= b]
    empty = [
        f"row {row}" for row, (record, count) in enumerate(rows, 1) if count < 1 or not record[1]
    ]
    return [
        *fault_if_any(NOTHING_ELSE, f"Rows of {file} are unsorted or repeated", unsorted),
        *fault_if_any(NOTHING_ELSE, f"Rows of {file} stand for no trip", empty),
    ]


@lru_cache(1 << 16)
def _cell_key(cell: str) -> tuple[int, int, str, str]:
    if cell.isascii() and cell.isdigit():
        return 0, len(cell.lstrip("0")), cell.lstrip("0"), cell
    return 1, 0, "", cell


def list_records(table: pa.Table) -> list[tuple[Record, int]]:
    return [((slot, " ".join(row)), n) for slot, *row, n in rows_in(table, *table.column_names)]


def check_product(
    table: pa.Table, product: TableRules, manifest: Manifest, audit: Counted | None
) -> list[Fault]:
    """Every promise about a product's public table, as far as it can be checked."""
    rows, k, is_rounded = list_records(table), manifest.k, manifest.rounds(product)
    published, base = dict(rows), counts.base_of(manifest) if is_rounded else 1
    if audit is not None and published == audit.counts:
        crowds = audit.crowds
    else:
        crowds = as_if_all_differ(published, k, base, manifest.has_small_counts(product))
    return [
        *check_order(rows, product.file),
        *check_multiples(published, base),
        *(check_counts(published, audit, is_rounded) if audit else ()),
        *check_crowds(crowds, k),
    ]
