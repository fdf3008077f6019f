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
from trajanon.verification.files import OUTSIDE, Manifest
from trajanon.verification.people import with_people
from trajanon.verification.places import Array
from trajanon.verification.report import (
    CROWD,
    NOTHING_ELSE,
    ROUNDING,
    TRUTH,
    WEIGHT,
    Fault,
    fault_if_any,
)
from trajanon.verification.slots import SlotRules, check_starts

Record = tuple[str, str]
"""A slot, and cells separated by spaces."""


@dataclass
class Slot:
    people: list[str] = field(default_factory=list)
    """One entry a trip."""
    key: int = 0
    trips_in_cells: int = 0
    trips_kept: int = 0
    moves: int = 0
    moves_kept: int = 0


@dataclass
class Audit:
    """What the audit says, trip by trip, added up."""

    people: dict[Record, set[str]] = field(default_factory=lambda: defaultdict(set))
    counts: Counter[Record] = field(default_factory=Counter)
    """As they must be published: rounded, where the method rounds."""
    slots: dict[str, Slot] = field(default_factory=lambda: defaultdict(Slot))
    untrue: list[str] = field(default_factory=list)
    repeated: list[str] = field(default_factory=list)
    overcounted: list[str] = field(default_factory=list)
    dominated: list[str] = field(default_factory=list)
    misplaced: list[Fault] = field(default_factory=list)


def _rows(table: pa.Table, *columns: str) -> Iterator[tuple[Any, ...]]:
    for batch in table.to_batches(65_536):
        yield from zip(*(batch[column].to_pylist() for column in columns), strict=True)


def tally(table: pa.Table, manifest: Manifest) -> Audit:
    table = with_people(table, manifest)
    draws = counts.keys_of(table, manifest)
    audit = _count(table, draws, manifest)
    _add_up_slots(table.append_column("key", pa.array(draws)), audit)
    method, parameters = manifest.method, manifest.content["parameters"]
    shortest = parameters.get("min_cells", 2)
    numbered = table.append_column("row", pa.array(np.arange(1, len(table) + 1)))
    shown = numbered.filter(pc.not_equal(table["published"], ""))
    # Trips that are alike need following only once.
    keys = ["slot", "original", "published", *["from_cell", "to_cell"] * manifest.has_outside]
    alike = shown.group_by(keys, use_threads=False).aggregate([("row", "min"), ("row", "count")])
    for row, count, name, original, published, *ends in _rows(alike, "row_min", "row_count", *keys):
        trip = _with_outside(original, *ends) if ends else original
        kept = _moves_kept(trip, published, method, shortest)
        if kept is None:
            audit.untrue.append(f"row {row} of audit.csv is published as {published}")
        audit.slots[name].moves_kept += count * (kept or 0)
    audit.repeated = _repeated(shown)
    audit.misplaced = check_starts(_rows(table, "slot", "start"), SlotRules(parameters))
    if manifest.is_weighed:
        audit.misplaced += _check_ends(table, manifest)
    return audit


def _repeated(shown: pa.Table) -> list[str]:
    """The rows with the id and the span of time of an earlier one."""
    spans = shown.select(["user_id", "start", "end", "row"])
    spans = spans.filter(pc.not_equal(spans["start"], spans["end"]))
    firsts = spans.group_by(["user_id", "start", "end"]).aggregate([("row", "min")])["row_min"]
    again = spans["row"].filter(pc.invert(pc.is_in(spans["row"], firsts)))
    return [f"row {row} of audit.csv" for row in again.to_pylist()]


def _with_outside(original: str, first: str, last: str) -> str:
    return f"{OUTSIDE} " * (first == OUTSIDE) + original + f" {OUTSIDE}" * (last == OUTSIDE)


def _add_up_slots(table: pa.Table, audit: Audit) -> None:
    sums = {
        "key": table["key"],
        "trips_in_cells": pc.not_equal(table["original"], ""),
        "trips_kept": pc.not_equal(table["published"], ""),
        "moves": pc.count_substring(table["original"], " "),
    }
    each = pa.table({"slot": table["slot"], "person": table["person"], **sums})
    found = each.group_by("slot").aggregate([("person", "list"), *((n, "sum") for n in sums)])
    for slot in found.to_pylist():
        totals = {name: slot[f"{name}_sum"] for name in sums}
        audit.slots[slot["slot"]] = Slot(slot["person_list"], **totals)


def _check_ends(table: pa.Table, manifest: Manifest) -> list[Fault]:
    """Each end is the trip's cell there, or outside."""
    routes, is_sound = table["original"], np.ones(len(table), np.bool_)
    first = pc.list_element(pc.split_pattern(routes, " ", max_splits=1), 0)
    halves = pc.split_pattern(routes, " ", max_splits=1, reverse=True)
    last = pc.list_flatten(halves).take(np.cumsum(pc.list_value_length(halves).to_numpy()) - 1)
    for stated, cell in ((table["from_cell"], first), (table["to_cell"], last)):
        is_outside = pc.and_(pc.equal(stated, OUTSIDE), pc.not_equal(cell, "")).to_numpy()
        is_sound &= pc.equal(stated, cell).to_numpy() | (is_outside & manifest.has_map)
    wrong = [f"row {row + 1} of audit.csv" for row in np.flatnonzero(~is_sound)]
    return fault_if_any(TRUTH, "Trips have ends that their cells do not have", wrong)


def count_records(table: pa.Table, manifest: Manifest) -> Counter[Record]:
    """The counts that the audit calls for."""
    table = with_people(table, manifest)
    return _count(table, counts.keys_of(table, manifest), manifest).counts


def _count(table: pa.Table, keys: Array, manifest: Manifest) -> Audit:
    """Only the counts and crowds. Of a record's people k are kept, which is all a crowd needs."""
    audit, k = Audit(), manifest.k
    most = manifest.content["parameters"].get("max_repeats", math.inf)
    is_published = pc.not_equal(table["published"], "")
    table, keys = table.filter(is_published), keys[is_published.to_numpy()]
    pieces = pc.split_pattern(table["published"].cast(pa.large_string()), "|").combine_chunks()
    columns = (table["slot"].combine_chunks(), table["person"].combine_chunks(), pieces.flatten())
    slots, people, records = (column.dictionary_encode() for column in columns)
    trip = pieces.value_parent_indices().to_numpy()
    slot, person = (column.indices.to_numpy()[trip] for column in (slots, people))
    texts, everyone = records.dictionary.to_pylist(), people.dictionary.to_pylist()
    record = slot.astype(np.int64) * len(texts) + records.indices.to_numpy()
    sums: dict[int, int] = {}
    if manifest.is_rounded:
        found = pa.table({"record": record, "key": keys[trip]}).group_by("record")
        sums = dict(_rows(found.aggregate([("key", "sum")]), "record", "key_sum"))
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
        if manifest.is_rounded:
            count = counts.rounded(count, ",".join(key), sums[number], counts.base_of(manifest))
        audit.counts[key] = count
        audit.people[key] = {everyone[at] for at in person[first:end][:k].tolist()}
        if max(own) > most:
            audit.overcounted.append(key[1])
    return audit


def _moves_kept(original: str, published: str, method: str, shortest: int) -> int | None:
    """The trip's moves that its records show, or None if they are not what the method makes."""
    if " " not in original:
        return 0 if published == original else None
    if method == "links":
        shown, real = published.split("|"), map(" ".join, pairwise(original.split(" ")))
        return len(shown) if all(move in real for move in shown) else None
    if method == "kam-split":
        return published.count(" ") if _are_pieces(original, published, shortest) else None
    if method == "kam-cut" and not f"{original} ".startswith(f"{published} "):
        return None
    if method != "ends" and " " in published and f" {published} " in f" {original} ":
        return published.count(" ")
    trip, record = original.split(" "), published.split(" ")
    if len(record) < 2 or not _lies_in(record, trip):
        return None
    if method == "ends" and record != [trip[0], trip[-1]]:
        return None
    moves, kept = list(pairwise(trip)), 0
    for move in pairwise(record):
        if move in moves:
            moves.remove(move)
            kept += 1
    return kept


def _are_pieces(original: str, published: str, shortest: int) -> bool:
    """Whether they are gap-free, in order, and share no more than their joints."""
    trip, at = f" {original} ", 0
    for piece in published.split("|"):
        at = trip.find(f" {piece} ", at)
        if at < 0 or (piece.count(" ") + 1 < max(shortest, 2) and piece != original):
            return False
        at += piece.rindex(" ") + 1
    return True


def _lies_in(part: Sequence[str], whole: Sequence[str]) -> bool:
    remaining = iter(whole)
    return all(cell in remaining for cell in part)


def check_truth(audit: Audit) -> list[Fault]:
    return [
        *fault_if_any(
            TRUTH, "Records are not the part of their trips that they claim", audit.untrue
        ),
        *fault_if_any(TRUTH, "Trips are published twice", audit.repeated),
        *fault_if_any(CROWD, "One person counts more often than max_repeats", audit.overcounted),
        *fault_if_any(
            WEIGHT,
            "Records count one person more often than their other travellers",
            audit.dominated,
        ),
        *audit.misplaced,
    ]


def check_counts(published: Mapping[Record, int], audit: Audit, manifest: Manifest) -> list[Fault]:
    wrong = [
        f"{record[1]}: published {published.get(record, 0)}, in the audit {audit.counts[record]}"
        for record in sorted({*published, *audit.counts})
        if published.get(record, 0) != audit.counts[record]
    ]
    if manifest.is_rounded:
        return fault_if_any(ROUNDING, "Counts are not the audit's, rounded at random", wrong)
    return fault_if_any(TRUTH, "Counts differ from the audit's", wrong)


def check_multiples(published: Mapping[Record, int], manifest: Manifest) -> list[Fault]:
    """All that the public part alone can show of Rounding."""
    base = counts.base_of(manifest) if manifest.is_rounded else 1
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
                if _lies_in(record, other.split(" ")):
                    crowd |= people[slot, other]
                    if len(crowd) >= k:
                        break
        if len(crowd) < k:
            exposed.append(f"{cells}: {len(crowd)} at most")
    return fault_if_any(CROWD, f"Records have fewer than {k} people behind them", sorted(exposed))


def as_if_all_differ(published: Mapping[Record, int], manifest: Manifest) -> dict[Record, set[str]]:
    """The most people that the counts could stand for. Fewer than k is a fault even then."""
    k, rounded_off = manifest.k, (counts.base_of(manifest) - 1) * manifest.is_rounded
    return {
        record: {f"{row} {copy}" for copy in range(min(count + rounded_off, k))}
        for row, (record, count) in enumerate(published.items())
    }


def check_order(rows: Sequence[tuple[Record, int]]) -> list[Fault]:
    """Any other order than the sorted one could spell out whose trip came first."""

    def key(record: Record) -> tuple[str, list[tuple[int, int, str, str]]]:
        return record[0], [_cell_key(cell) for cell in record[1].split(" ")]

    keys = (key(record) for record, _ in rows)
    unsorted = [f"row {row}" for row, (a, b) in enumerate(pairwise(keys), 2) if a >= b]
    empty = [
        f"row {row}" for row, (record, count) in enumerate(rows, 1) if count < 1 or not record[1]
    ]
    return [
        *fault_if_any(NOTHING_ELSE, "Rows of trajectories.csv are unsorted or repeated", unsorted),
        *fault_if_any(NOTHING_ELSE, "Rows of trajectories.csv stand for no trip", empty),
    ]


def _cell_key(cell: str) -> tuple[int, int, str, str]:
    if cell.isascii() and cell.isdigit():
        return 0, len(cell.lstrip("0")), cell.lstrip("0"), cell
    return 1, 0, "", cell


def list_records(table: pa.Table) -> list[tuple[Record, int]]:
    return [((row["slot"], row["cells"]), row["count"]) for row in table.to_pylist()]


def check_tables(published: pa.Table, audit: pa.Table, manifest: Manifest) -> list[Fault]:
    """The promises about records, for a release that is not in a folder yet."""
    totals = tally(audit, manifest)
    return [
        *check_truth(totals),
        *check_counts(dict(list_records(published)), totals, manifest),
        *check_crowds(totals.people, manifest.k, manifest.small_counts),
    ]
