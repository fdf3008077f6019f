"""private/audit.csv, added up for each slot and for each product."""

from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.verification import counts
from trajanon.verification.counts import with_people
from trajanon.verification.files import OUTSIDE, Manifest
from trajanon.verification.products.rules import TableRules
from trajanon.verification.records import Counted, follow_trips, rows_in
from trajanon.verification.report import TRUTH, Fault, fault_if_any
from trajanon.verification.slots import SlotRules, check_starts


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
        *fault_if_any(TRUTH, "Trips are published twice", _repeated(table, is_shown)),
        *check_starts(rows_in(table, "slot", "start"), SlotRules(manifest.content["parameters"])),
        *(_check_ends(table, manifest) if manifest.is_weighed else ()),
    ]
    return Audit(_add_up_slots(table), products, faults)


def _repeated(table: pa.Table, is_shown: pa.ChunkedArray) -> list[str]:
    """The rows with the id and the span of time of an earlier one."""
    spans = table.select(["user_id", "start", "end", "row"]).filter(is_shown)
    spans = spans.filter(pc.not_equal(spans["start"], spans["end"]))
    firsts = spans.group_by(["user_id", "start", "end"]).aggregate([("row", "min")])["row_min"]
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
