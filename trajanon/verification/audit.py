"""private/audit.csv, added up for each slot and product, and the coverage held against it."""

from collections import Counter
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.verification import counts
from trajanon.verification.counts import with_people
from trajanon.verification.files import OUTSIDE, Manifest
from trajanon.verification.products.rules import TableRules
from trajanon.verification.records import Counted, follow_trips, rows_in
from trajanon.verification.report import NOTHING_ELSE, ROUNDING, TRUTH, Fault, fault_if_any
from trajanon.verification.slots import SlotRules, check_starts

_TWO_FIGURES = Context(prec=2, rounding=ROUND_HALF_UP)


@dataclass
class Slot:
    people: list[str] = field(default_factory=list)
    """One entry a trip."""
    key: int = 0
    trips_in_cells: int = 0
    trips_kept: int = 0
    moves: int = 0


class Audit(NamedTuple):
    slots: dict[str, Slot]
    products: dict[TableRules, Counted]
    faults: list[Fault]
    """Those of the trips themselves."""


def as_counted(table: pa.Table, manifest: Manifest) -> pa.Table:
    """With each trip's `person`, `key` for the draws and `row`."""
    table = with_people(table, manifest)
    table = table.append_column("key", pa.array(counts.keys_of(table, manifest)))
    return table.append_column("row", pa.array(np.arange(1, len(table) + 1)))


def with_outside(table: pa.Table, manifest: Manifest) -> pa.Table:
    """The trips as the method takes them: an end in no cell may be a part of its trip."""
    if not manifest.has_outside:
        return table
    before, after = (
        pc.if_else(pc.equal(table[end], OUTSIDE), text, "")
        for end, text in (("from_cell", f"{OUTSIDE} "), ("to_cell", f" {OUTSIDE}"))
    )
    trips = pc.binary_join_element_wise(before, table["original"].cast(pa.string()), after, "")
    return table.set_column(table.column_names.index("original"), "original", trips)


def tally(table: pa.Table, manifest: Manifest) -> Audit:
    table, (method, *others) = as_counted(table, manifest), manifest.products
    products = {method: follow_trips(with_outside(table, manifest), method, manifest)}
    products |= {product: follow_trips(table, product, manifest) for product in others}
    is_shown = reduce(pc.or_, (pc.not_equal(table[each.audit_column], "") for each in products))
    faults = [
        *fault_if_any(TRUTH, "Trips are published twice", _repeated(table, is_shown, manifest)),
        *check_starts(rows_in(table, "slot", "start"), SlotRules(manifest.content["parameters"])),
        *(_check_ends(table, manifest) if manifest.is_weighed else ()),
    ]
    return Audit(_add_up_slots(table), products, faults)


def _repeated(table: pa.Table, is_shown: pa.ChunkedArray, manifest: Manifest) -> list[str]:
    """The rows with the id and the span of time of an earlier one."""
    # In a trip table, one person may rent two bikes at once.
    keys = [
        "user_id",
        "start",
        "end",
        *["trip_id"] * ("trip_table" in manifest.content["parameters"]),
    ]
    spans = table.select([*keys, "row"]).filter(is_shown)
    spans = spans.filter(pc.not_equal(spans["start"], spans["end"]))
    firsts = spans.group_by(keys).aggregate([("row", "min")])["row_min"]
    again = spans["row"].filter(pc.invert(pc.is_in(spans["row"], firsts)))
    return [f"row {row} of audit.csv" for row in again.to_pylist()]


def _add_up_slots(table: pa.Table) -> dict[str, Slot]:
    sums = {
        "key": table["key"],
        "trips_in_cells": pc.not_equal(table["original"], ""),
        "trips_kept": pc.not_equal(table["published"], ""),
        "moves": pc.count_substring(table["original"], " "),
    }
    each = pa.table({"slot": table["slot"], "person": table["person"], **sums})
    found = each.group_by("slot").aggregate([("person", "list"), *((n, "sum") for n in sums)])
    return {
        slot["slot"]: Slot(slot["person_list"], **{name: slot[f"{name}_sum"] for name in sums})
        for slot in found.to_pylist()
    }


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


def check_coverage(manifest: Manifest, audit: Audit) -> list[Fault]:
    rules = SlotRules(manifest.content["parameters"])
    records, figures = audit.products[manifest.method], _figures if manifest.is_weighed else _of_1
    groups = {rules.group_of(slot) for slot, _ in records.counts}
    expected = [
        {"slot": name, **figures(name, slot, records.moves_kept[name], manifest)}
        for name, slot in sorted(audit.slots.items())
        if len(set(slot.people)) >= manifest.k and rules.group_of(name) in groups
    ]
    if manifest.content["coverage"] == expected:
        return []
    return [Fault(NOTHING_ELSE, "The coverage in release.json is not the audit's, rounded.")]


def check_totals(manifest: Manifest) -> list[Fault]:
    """All that the public part alone can show: that each total could be a rounded one."""
    if not manifest.is_weighed:
        return []
    base = counts.base_of(manifest)
    totals = [slot["trips"] for slot in manifest.content["coverage"]]
    if all(
        isinstance(n, int) and n > 0 and n == _two_figures(n) and (n >= 100 or not n % base)
        for n in totals
    ):
        return []
    return [Fault(ROUNDING, "The coverage in release.json has a total that is not rounded.")]


def _figures(name: str, slot: Slot, moves_kept: int, manifest: Manifest) -> dict[str, Any]:
    def total(count: int) -> int:
        return counts.rounded(count, name, slot.key, counts.base_of(manifest))

    def share(kept: int, shown: int, of: int) -> float:
        return 0 if not kept else 1 if total(kept) == total(of) else _share(shown, total(of))

    trips, kept = len(slot.people), slot.trips_kept
    shown = kept if manifest.method.counts_kept_trips else total(kept)
    figures = {
        "trips": _two_figures(total(counts.weighed(Counter(slot.people).values(), manifest.k))),
        "trips_kept": share(kept, shown, trips),
    }
    if not manifest.method.joins_ends:
        moves = slot.moves * trips // (slot.trips_in_cells or 1)
        figures["moves_kept"] = share(moves_kept, total(moves_kept), moves)
    return figures


def _of_1(_name: str, slot: Slot, moves_kept: int, _manifest: Manifest) -> dict[str, Any]:
    """In format 1."""
    return {
        "trips": _two_figures(len(slot.people)),
        "moves_kept": _share(moves_kept, slot.moves),
    }


def _two_figures(count: int) -> int:
    return int(_TWO_FIGURES.create_decimal(count))


def _share(part: int, whole: int) -> float:
    return int((Decimal(20 * part) / max(whole, 1)).to_integral_value(ROUND_HALF_UP)) / 20
