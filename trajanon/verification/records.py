"""Crowd, Weight, Rounding and Truth: the published records, held against the trips in the audit."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, starmap
from operator import mul

import pyarrow as pa
import pyarrow.compute as pc

from trajanon.verification import counts
from trajanon.verification.files import Manifest
from trajanon.verification.parts import added_up
from trajanon.verification.products.methods import MethodRules, lies_in
from trajanon.verification.products.rules import Rules, TableRules
from trajanon.verification.report import (
    CROWD,
    NOTHING_ELSE,
    ROUNDING,
    TRUTH,
    WEIGHT,
    Fault,
    fault_if_any,
)
from trajanon.verification.seats import Record, Seats, medians_of, repeats_of, rows_in


@dataclass
class Counted:
    """What the audit says of one product, added up."""

    crowds: dict[Record, int] = field(default_factory=dict)
    counts: dict[Record, int] = field(default_factory=dict)
    """As they must be published: rounded, where the product rounds."""
    moves_kept: Counter[str] = field(default_factory=Counter)
    """By slot."""
    figures: dict[str, dict[Record, float]] = field(default_factory=dict)
    repeats: int = 1
    """As release.json must state them."""
    untrue: list[str] = field(default_factory=list)
    overcounted: list[str] = field(default_factory=list)
    dominated: list[str] = field(default_factory=list)


def follow_trips(alike: pa.Table, method: MethodRules) -> tuple[Counter[str], list[str]]:
    """The moves kept by slot, and the untrue rows. Trips that are alike are followed once."""
    shown = alike.filter(pc.not_equal(alike["published"], ""))
    kept = pa.array(
        starmap(method.moves_shown, rows_in(shown, "original", "published")), pa.int64()
    )
    moves = {"slot": shown["slot"], "kept": pc.multiply(kept.fill_null(0), shown["trips"])}
    by_slot = dict(rows_in(added_up([pa.table(moves)], ["slot"]), "slot", "kept"))
    untrue = sorted(rows_in(shown.filter(kept.is_null()), "row", "published"))
    return Counter(by_slot), [f"row {row} of audit.csv is published as {to}" for row, to in untrue]


def tabulate(seats: Seats, table: TableRules, manifest: Manifest) -> Counted:
    """The table as it must be: every row of k people, weighed and rounded, with its figures."""
    audit, k, base = Counted(), manifest.k, counts.base_of(manifest)
    most = manifest.parameters.get("max_repeats", math.inf)
    total = squares = 0
    for record, people, key in repeats_of(seats):
        audit.crowds[record] = crowd = sum(people.values())
        if crowd >= k:
            count = counts.weighed(people, k, most)
            audit.counts[record] = counts.rounded(count, key, base)
            total, squares = total + count, squares + counts.weighed(people, k, most, 2)
    audit.repeats = (squares + total - 1) // max(total, 1)
    for name, (step, decimals) in table.figures.items():
        audit.figures[name] = {
            record: (quadruple + 2 * step) // (4 * step) / 10**decimals
            for record, quadruple in medians_of(seats, name, k).items()
        }
    return audit


def count_rows(seats: Seats, product: MethodRules, manifest: Manifest) -> Counted:
    """Only the counts and crowds."""
    audit, k, base = Counted(), manifest.k, counts.base_of(manifest)
    most = manifest.parameters.get("max_repeats", math.inf)
    is_weighed, is_rounded = manifest.is_weighed, manifest.rounds(product)
    for record, people, key in repeats_of(seats):
        count = sum(map(mul, people, people.values()))
        if is_weighed and len(people) > 1 and counts.weighed(people, k) != count:
            audit.dominated.append(record[1])
        if max(people) > most:
            audit.overcounted.append(record[1])
        if is_rounded:
            count = counts.rounded(count, key, base)
        audit.counts[record], audit.crowds[record] = count, sum(people.values())
    named: dict[Record, set[str]] = defaultdict(set)
    if seats.named is not None:
        for slot, cells, person in rows_in(seats.named, "slot", "record", "person"):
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


def check_order(rows: Sequence[tuple[Record, int]], product: Rules) -> list[Fault]:
    """Any other order than the sorted one could spell out whose trip came first."""

    file = product.file
    keys = ((slot, product.order_of(values.split(" "))) for (slot, values), _ in rows)
    unsorted = [f"row {row}" for row, (a, b) in enumerate(pairwise(keys), 2) if a >= b]
    empty = [
        f"row {row}" for row, (record, count) in enumerate(rows, 1) if count < 1 or not record[1]
    ]
    return [
        *fault_if_any(NOTHING_ELSE, f"Rows of {file} are unsorted or repeated", unsorted),
        *fault_if_any(NOTHING_ELSE, f"Rows of {file} stand for no trip", empty),
    ]


def list_records(table: pa.Table) -> list[tuple[Record, int]]:
    columns = table.column_names[: table.column_names.index("count") + 1]
    return [((slot, " ".join(row)), n) for slot, *row, n in rows_in(table, *columns)]


def check_figures(table: pa.Table, product: Rules, audit: Counted | None) -> list[Fault]:
    """Without the audit, all that can be shown is that they are rounded."""
    records, faults = [record for record, _ in list_records(table)] if product.figures else [], []
    for name, (_, decimals) in product.figures.items():
        due = None if audit is None else audit.figures[name]
        wrong = [
            f"{record[1]}: {name}"
            for record, shown in zip(records, table[name].to_pylist(), strict=True)
            if (
                shown is not None
                and not (0 <= shown < math.inf and shown == round(shown, decimals))
            )
            or (due is not None and shown != due.get(record))
        ]
        faults += fault_if_any(TRUTH, "Figures are not the rounded medians of k people", wrong)
    return faults


def check_product(
    table: pa.Table, product: Rules, manifest: Manifest, audit: Counted | None
) -> list[Fault]:
    """Every promise about a product's public table, as far as it can be checked."""
    rows, k, is_rounded = list_records(table), manifest.k, manifest.rounds(product)
    published, base = dict(rows), counts.base_of(manifest) if is_rounded else 1
    if audit is not None and (published == audit.counts or product is not manifest.method):
        crowds = {record: audit.crowds.get(record, 0) for record in published}
    else:
        crowds = as_if_all_differ(published, k, base, manifest.has_small_counts(product))
    faults = [
        *check_order(rows, product),
        *check_multiples(published, base),
        *(check_counts(published, audit, is_rounded) if audit else ()),
        *check_crowds(crowds, k),
        *check_figures(table, product, audit),
    ]
    where = "" if product is manifest.method else f"In {product.file}: "
    return [replace(fault, problem=where + fault.problem) for fault in faults]
