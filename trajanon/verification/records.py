"""Crowd, Weight, Rounding and Truth: the published records, held against the trips in the audit."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.verification import counts
from trajanon.verification.files import Manifest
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

    people: dict[Record, set[str]] = field(default_factory=lambda: defaultdict(set))
    counts: Counter[Record] = field(default_factory=Counter)
    """As they must be published: rounded, where the product rounds."""
    moves_kept: Counter[str] = field(default_factory=Counter)
    """By slot."""
    untrue: list[str] = field(default_factory=list)
    overcounted: list[str] = field(default_factory=list)
    dominated: list[str] = field(default_factory=list)


def rows_in(table: pa.Table, *columns: str) -> Iterator[tuple[Any, ...]]:
    for batch in table.to_batches(65_536):
        yield from zip(*(batch[column].to_pylist() for column in columns), strict=True)


def follow_trips(table: pa.Table, product: TableRules, manifest: Manifest) -> Counted:
    """`table` is the audit, with each trip's `person`, `key` and `row`."""
    counted, column = count_rows(table, product, manifest), product.audit_column
    shown = table.filter(pc.not_equal(table[column], ""))
    # Trips that are alike need following only once.
    keys = ["slot", column, *product.reads]
    alike = shown.group_by(list(dict.fromkeys(keys)), use_threads=False)
    alike = alike.aggregate([("row", "min"), ("row", "count")])
    for row, count, slot, rows, *trip in rows_in(alike, "row_min", "row_count", *keys):
        if (kept := product.moves_shown(rows, trip)) is None:
            counted.untrue.append(f"row {row} of audit.csv is published as {rows}")
        counted.moves_kept[slot] += count * (kept or 0)
    return counted


def count_rows(table: pa.Table, product: TableRules, manifest: Manifest) -> Counted:
    """Only the counts and crowds. Of a record's people k are kept, which is all a crowd needs."""
    audit, k = Counted(), manifest.k
    most = manifest.content["parameters"].get("max_repeats", math.inf)
    table = table.select(["slot", "person", "key", product.audit_column])
    table = table.filter(pc.not_equal(table[product.audit_column], ""))
    listed, keys = table[product.audit_column].cast(pa.large_string()), table["key"].to_numpy()
    pieces = pc.split_pattern(listed, "|").combine_chunks()
    columns = (table["slot"].combine_chunks(), table["person"].combine_chunks(), pieces.flatten())
    slots, people, records = (column.dictionary_encode() for column in columns)
    trip = pieces.value_parent_indices().to_numpy()
    slot, person = (column.indices.to_numpy()[trip] for column in (slots, people))
    texts, everyone = records.dictionary.to_pylist(), people.dictionary.to_pylist()
    record = slot.astype(np.int64) * len(texts) + records.indices.to_numpy()
    sums: dict[int, int] = {}
    if manifest.rounds(product):
        found = pa.table({"record": record, "key": keys[trip]}).group_by("record")
        sums = dict(rows_in(found.aggregate([("key", "sum")]), "record", "key_sum"))
    seats, repeats = np.unique(record * len(everyone) + person, return_counts=True)
    record, person = np.divmod(seats, max(len(everyone), 1))
    bounds = [*np.flatnonzero(np.diff(record, prepend=-1)).tolist(), len(record)]
    names = slots.dictionary.to_pylist()
    for first, end in pairwise(bounds):
        number = int(record[first])
        slot_number, text_number = divmod(number, len(texts))
        key, own = (names[slot_number], texts[text_number]), repeats[first:end].tolist()
        count = sum(own)
        if manifest.is_weighed and counts.weighed(own, k) != count:
            audit.dominated.append(key[1])
        if manifest.rounds(product):
            count = counts.rounded(count, ",".join(key), sums[number], counts.base_of(manifest))
        audit.counts[key] = count
        audit.people[key] = {everyone[at] for at in person[first:end][:k].tolist()}
        if max(own) > most:
            audit.overcounted.append(key[1])
    return audit


def check_counts(published: Mapping[Record, int], audit: Counted, is_rounded: bool) -> list[Fault]:
    wrong = [
        f"{record[1]}: published {published.get(record, 0)}, in the audit {audit.counts[record]}"
        for record in sorted({*published, *audit.counts})
        if published.get(record, 0) != audit.counts[record]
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


def check_crowds(people: Mapping[Record, set[str]], k: int, small_counts: bool) -> list[Fault]:
    """Each record needs k people: its own or, with small counts, those of records it lies in."""
    holding: dict[tuple[str, str], set[str]] = defaultdict(set)
    if small_counts:
        for slot, cells in people:
            for cell in cells.split(" "):
                holding[slot, cell].add(cells)

    exposed = []
    for (slot, cells), own in people.items():
        crowd = own
        if len(own) < k and small_counts:
            record, crowd = cells.split(" "), set(own)
            rarest_first = sorted((holding[slot, cell] for cell in record), key=len)
            for other in set.intersection(*rarest_first):
                if lies_in(record, other.split(" ")):
                    crowd |= people[slot, other]
                    if len(crowd) >= k:
                        break
        if len(crowd) < k:
            exposed.append(f"{cells}: {len(crowd)} at most")
    return fault_if_any(CROWD, f"Records have fewer than {k} people behind them", sorted(exposed))


def as_if_all_differ(published: Mapping[Record, int], k: int, base: int) -> dict[Record, set[str]]:
    """The most people that the counts could stand for. Fewer than k is a fault even then."""
    return {
        record: {f"{row} {copy}" for copy in range(min(count + base - 1, k))}
        for row, (record, count) in enumerate(published.items())
    }


def check_order(rows: Sequence[tuple[Record, int]], file: str) -> list[Fault]:
    """Any other order than the sorted one could spell out whose trip came first."""

    def key(record: Record) -> tuple[str, list[tuple[int, int, str, str]]]:
        return record[0], [_cell_key(cell) for cell in record[1].split(" ")]

    keys = (key(record) for record, _ in rows)
    unsorted = [f"row {row}" for row, (a, b) in enumerate(pairwise(keys), 2) if a >= b]
    empty = [
        f"row {row}" for row, (record, count) in enumerate(rows, 1) if count < 1 or not record[1]
    ]
    return [
        *fault_if_any(NOTHING_ELSE, f"Rows of {file} are unsorted or repeated", unsorted),
        *fault_if_any(NOTHING_ELSE, f"Rows of {file} stand for no trip", empty),
    ]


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
    is_as_audited = audit is not None and published == audit.counts
    crowds = audit.people if audit and is_as_audited else as_if_all_differ(published, k, base)
    return [
        *check_order(rows, product.file),
        *check_multiples(published, base),
        *(check_counts(published, audit, is_rounded) if audit else ()),
        *check_crowds(crowds, k, manifest.small_counts and product is manifest.method),
    ]
