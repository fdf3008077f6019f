"""Crowd and Truth: the published records, held against the trips in the audit."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import pyarrow as pa

from trajanon.verification.report import CROWD, NOTHING_ELSE, TRUTH, Fault, fault_if_any

Record = tuple[str, str]
"""A slot, and cells separated by spaces."""


@dataclass
class Slot:
    people: set[str] = field(default_factory=set)
    trips: int = 0
    moves: int = 0
    moves_kept: int = 0


@dataclass
class Audit:
    """What the audit says, trip by trip, added up."""

    people: dict[Record, set[str]] = field(default_factory=lambda: defaultdict(set))
    counts: Counter[Record] = field(default_factory=Counter)
    slots: dict[str, Slot] = field(default_factory=lambda: defaultdict(Slot))
    untrue: list[str] = field(default_factory=list)
    repeated: list[str] = field(default_factory=list)


def _rows(table: pa.Table, *columns: str) -> Iterator[tuple[str, ...]]:
    for batch in table.to_batches(65_536):
        yield from zip(*(batch[column].to_pylist() for column in columns), strict=True)


def tally(table: pa.Table) -> Audit:
    audit = Audit()
    rows = _rows(table, "user_id", "start", "end", "slot", "original", "published")
    spans = set()
    for row, (person, start, end, name, original, published) in enumerate(rows, 1):
        slot = audit.slots[name]
        slot.people.add(person)
        slot.trips += 1
        slot.moves += original.count(" ")
        if not published:
            continue
        for piece in published.split("|"):
            audit.people[name, piece].add(person)
            audit.counts[name, piece] += 1
        kept = _moves_kept(original, published)
        if kept is None:
            audit.untrue.append(f"row {row} of audit.csv is published as {published}")
        slot.moves_kept += kept or 0
        if start != end:
            span = f"{start} {end} {person}"
            if span in spans:
                audit.repeated.append(f"row {row} of audit.csv")
            spans.add(span)
    return audit


def _moves_kept(original: str, published: str) -> int | None:
    """The trip's moves that its record shows, or None if the record is not true to the trip."""
    if published == original or (" " in published and f" {published} " in f" {original} "):
        return published.count(" ")
    trip, record = original.split(" "), published.split(" ")
    if len(record) < 2 or not _lies_in(record, trip):
        return None
    moves, kept = list(pairwise(trip)), 0
    for move in pairwise(record):
        if move in moves:
            moves.remove(move)
            kept += 1
    return kept


def _lies_in(part: Sequence[str], whole: Sequence[str]) -> bool:
    remaining = iter(whole)
    return all(cell in remaining for cell in part)


def check_truth(audit: Audit) -> list[Fault]:
    return [
        *fault_if_any(TRUTH, "Records are no part of their trips, or too short", audit.untrue),
        *fault_if_any(TRUTH, "Trips are published twice", audit.repeated),
    ]


def check_counts(published: Mapping[Record, int], audit: Audit) -> list[Fault]:
    wrong = [
        f"{record[1]}: published {published.get(record, 0)}, in the audit {audit.counts[record]}"
        for record in sorted({*published, *audit.counts})
        if published.get(record, 0) != audit.counts[record]
    ]
    return fault_if_any(TRUTH, "Counts differ from the audit's", wrong)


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


def as_if_all_differ(published: Mapping[Record, int], k: int) -> dict[Record, set[str]]:
    """The most people that the counts could stand for. Fewer than k is a fault even then."""
    return {
        record: {f"{row} {copy}" for copy in range(min(count, k))}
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


def check_tables(published: pa.Table, audit: pa.Table, k: int, small_counts: bool) -> list[Fault]:
    """Crowd and Truth, for a release that is not in a folder yet."""
    totals = tally(audit)
    return [
        *check_truth(totals),
        *check_counts(dict(list_records(published)), totals),
        *check_crowds(totals.people, k, small_counts),
    ]
