"""private/audit.csv, added up for each slot and product, and the coverage held against it."""

from collections.abc import Iterable, Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.verification import counts
from trajanon.verification.files import OUTSIDE, Manifest
from trajanon.verification.parts import Pieces, Private, added_up, alike, each_part
from trajanon.verification.places import block_of
from trajanon.verification.products.rules import Entries, Public, Rules, TableRules
from trajanon.verification.records import Counted, count_rows, follow_trips, tabulate
from trajanon.verification.report import NOTHING_ELSE, ROUNDING, TRUTH, Fault, fault_if_any
from trajanon.verification.seats import Seats, listed_in, repeats_of, rows_in, seats_of
from trajanon.verification.slots import SlotRules, astray_in

_TWO_FIGURES = Context(prec=2, rounding=ROUND_HALF_UP)


_OF_A_TRIP = ("user_id", "trip_id", "slot", "key")
_OF_THE_METHOD = ("slot", "original", "from_cell", "to_cell", "published")


class Slot(NamedTuple):
    people: dict[int, int]
    """For each number of trips, how many people made so many."""
    key: int
    trips: int
    trips_in_cells: int
    trips_kept: int
    moves: int


class Audit(NamedTuple):
    slots: dict[str, Slot]
    products: dict[Rules, Counted]
    routes: pa.Table
    """Each distinct slot, way and record, with its number of `trips`."""
    people: pa.ChunkedArray
    people_at: dict[str, int]
    """For each station or block of squares, if those came from the trips."""
    faults: list[Fault]
    """Those of the trips themselves."""


class _Part(NamedTuple):
    slots: Seats
    seats: dict[Rules, list[Seats]]
    alike: pa.Table
    places: Seats | None
    months: Seats | None
    untrue: dict[Rules, list[int]]
    repeated: list[str]
    astray: list[str]
    trips: pa.Array
    """What names each, if a table has a file of its own."""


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


def tally(private: Private, manifest: Manifest, public: Public) -> Audit:
    pieces = partial(private, "audit.csv")
    parts, people = each_part(pieces, manifest, lambda trips: _tally_part(trips, manifest, public))
    routes = added_up((part.alike for part in parts), _of_routes(manifest))

    def seats(product: Rules) -> list[Seats]:
        return [each for part in parts for each in part.seats[product]]

    products: dict[Rules, Counted] = {}
    if (method := manifest.method) is not None:
        products[method] = count_rows(seats(method), method, manifest)
        follow_trips(with_outside(routes, manifest), method, products[method])
    for table in manifest.tables:
        if table.own_columns:
            trips = pa.concat_arrays([part.trips for part in parts])
            products[table] = _tally_own(
                partial(private, table.file), table, trips, manifest, public
            )
            continue
        products[table] = tabulate(seats(table), table, manifest)
        products[table].untrue = [f"row {n} of audit.csv" for p in parts for n in p.untrue[table]]
    repeated = [row for part in parts for row in part.repeated]
    astray = [row for part in parts for row in part.astray]
    faults = [
        *fault_if_any(TRUTH, "Trips are published twice", repeated),
        *fault_if_any(TRUTH, "Trips are in a slot that they do not start in", astray),
        *(_check_ends(routes, manifest) if manifest.is_weighed else ()),
    ]
    at, monthly = _people_in(p.places for p in parts), _people_in(p.months for p in parts)
    thin = [m for m in manifest.parameters.get("months", ()) if monthly.get(m, 0) < manifest.k]
    faults += fault_if_any(NOTHING_ELSE, f"Months have fewer than {manifest.k} people", thin)
    slots = _add_up_slots([part.slots for part in parts], routes)
    return Audit(slots, products, routes, people, at, faults)


def _tally_own(
    pieces: Pieces, table: TableRules, trips: pa.Array, manifest: Manifest, public: Public
) -> Counted:
    """A table with a private file of its own, each row of which must be of one of the `trips`."""

    def tally_part(rows: pa.Table) -> tuple[list[Seats], pa.Table]:
        seats = [seats_of(rows, entries) for entries in table.entries(rows, public)]
        return seats, alike(rows, _OF_A_TRIP)

    parts, _ = each_part(pieces, manifest, tally_part)
    counted = tabulate([each for seats, _ in parts for each in seats], table, manifest)
    named = pa.concat_tables(own for _, own in parts)
    strays = named["row"].filter(pc.invert(pc.is_in(_trips_of(named), trips)))
    counted.untrue = [f"row {row} of private/{table.file}" for row in strays.to_pylist()]
    return counted


def _trips_of(rows: pa.Table) -> pa.Array:
    columns = (rows[name].cast(pa.large_string()).combine_chunks() for name in _OF_A_TRIP)
    return pc.binary_join_element_wise(*columns, pa.scalar("\0", pa.large_string()))


def _of_routes(manifest: Manifest) -> list[str]:
    return [name for name in _OF_THE_METHOD if name in manifest.audit_columns]


def _tally_part(trips: pa.Table, manifest: Manifest, public: Public) -> _Part:
    seats: dict[Rules, list[Seats]] = {
        table: [seats_of(trips, entries) for entries in table.entries(trips, public)]
        for table in manifest.tables
        if not table.own_columns
    }
    if manifest.method is not None:
        listed = listed_in(trips["published"])
        seats[manifest.method] = [seats_of(trips, listed, with_names=manifest.small_counts)]
    is_shown = pc.not_equal(trips["original" if manifest.tables else "published"], "")
    places = _places_used(trips, manifest)
    return _Part(
        seats_of(trips, Entries(np.arange(len(trips)), [pa.repeat("", len(trips))])),
        seats,
        alike(trips, _of_routes(manifest)),
        places and seats_of(trips, places, by_slot=False),
        _months(trips) if "months" in manifest.parameters else None,
        {table: table.untrue(trips, public).tolist() for table in manifest.tables},
        _repeated(trips, is_shown, manifest),
        astray_in(rows_in(trips, "row", "slot", "start"), SlotRules(manifest.parameters)),
        _trips_of(trips if any(table.own_columns for table in manifest.tables) else trips[:0]),
    )


def _months(trips: pa.Table) -> Seats:
    months = pc.utf8_slice_codeunits(trips["start"].combine_chunks(), 0, 7)
    return seats_of(trips, Entries(np.arange(len(trips)), [months]), by_slot=False)


def _people_in(parts: Iterable[Seats | None]) -> dict[str, int]:
    seats = [part for part in parts if part]
    return {record: sum(n.values()) for (_, record), n, _ in (repeats_of(seats) if seats else ())}


def _places_used(trips: pa.Table, manifest: Manifest) -> Entries | None:
    if manifest.fitted("stations"):
        ends = pa.concat_arrays([trips[end].combine_chunks() for end in ("from_cell", "to_cell")])
        return Entries(np.tile(np.arange(len(trips)), 2), [ends])
    if side := manifest.fitted("blocks"):
        trip, (cells,), _ = listed_in(trips["original"], " ")
        cells = cells.dictionary_encode()
        blocks = pa.array(
            [block_of(cell, side) for cell in cells.dictionary.to_pylist()], pa.string()
        )
        return Entries(trip, [blocks.dictionary_encode().take(cells.indices)])
    return None


def _repeated(table: pa.Table, is_shown: pa.ChunkedArray, manifest: Manifest) -> list[str]:
    """The rows with the id and the span of time of an earlier one."""
    # In a trip table, one person may rent two bikes at once.
    is_table = "trip_table" in manifest.parameters
    if is_table or len(table["person"].combine_chunks().dictionary) == len(table):
        return []
    keys = ["user_id", "start", "end"]
    spans = table.select([*keys, "row"]).filter(is_shown)
    spans = spans.filter(pc.not_equal(spans["start"], spans["end"]))
    firsts = spans.group_by(keys).aggregate([("row", "min")])["row_min"]
    again = spans["row"].filter(pc.invert(pc.is_in(spans["row"], firsts)))
    return [f"row {row} of audit.csv" for row in again.to_pylist()]


def _add_up_slots(parts: Sequence[Seats], routes: pa.Table) -> dict[str, Slot]:
    of_one = (
        routes["slot"].is_valid(),
        pc.not_equal(routes["original"], ""),
        pc.not_equal(routes["published"], ""),
        pc.count_substring(routes["original"], " "),
    )
    sums = [pc.multiply(each.cast(pa.int64()), routes["trips"]) for each in of_one]
    names = ["slot", *Slot._fields[2:]]
    table = added_up([pa.table([routes["slot"], *sums], names)], ["slot"])
    totals = {slot: rest for slot, *rest in rows_in(table, *names)}
    return {slot: Slot(people, key, *totals[slot]) for (slot, _), people, key in repeats_of(parts)}


def _check_ends(table: pa.Table, manifest: Manifest) -> list[Fault]:
    """Each end is the trip's cell there, or outside."""
    routes, is_sound = table["original"], np.ones(len(table), np.bool_)
    first = pc.list_element(pc.split_pattern(routes, " ", max_splits=1), 0)
    halves = pc.split_pattern(routes, " ", max_splits=1, reverse=True)
    last = pc.list_flatten(halves).take(np.cumsum(pc.list_value_length(halves).to_numpy()) - 1)
    for stated, cell in ((table["from_cell"], first), (table["to_cell"], last)):
        is_outside = pc.and_(pc.equal(stated, OUTSIDE), pc.not_equal(cell, "")).to_numpy()
        is_sound &= pc.equal(stated, cell).to_numpy() | (is_outside & manifest.has_map)
    wrong = [f"row {row} of audit.csv" for row in np.sort(table["row"].to_numpy()[~is_sound])]
    return fault_if_any(TRUTH, "Trips have ends that their cells do not have", wrong)


def check_coverage(manifest: Manifest, audit: Audit) -> list[Fault]:
    rules, figures = SlotRules(manifest.parameters), _figures if manifest.is_weighed else _of_1
    moves_kept = audit.products[manifest.method].moves_kept if manifest.method else {}
    groups = {rules.group_of(slot) for each in audit.products.values() for slot, _ in each.counts}
    expected = [
        {"slot": name, **figures(slot, moves_kept.get(name, 0), manifest)}
        for name, slot in sorted(audit.slots.items())
        if sum(slot.people.values()) >= manifest.k and rules.group_of(name) in groups
    ]
    repeats = {table.name: audit.products[table].repeats for table in manifest.tables}
    if manifest.content.get("repeats", {}) != repeats:
        return [Fault(NOTHING_ELSE, "The repeats in release.json are not the audit's, rounded.")]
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


def _figures(slot: Slot, moves_kept: int, manifest: Manifest) -> dict[str, Any]:
    def total(count: int) -> int:
        return counts.rounded(count, slot.key, counts.base_of(manifest))

    def share(kept: int, shown: int, of: int) -> float:
        return 0 if not kept else 1 if total(kept) == total(of) else _share(shown, total(of))

    trips, kept = slot.trips, slot.trips_kept
    figures: dict[str, Any] = {
        "trips": _two_figures(total(counts.weighed(slot.people, manifest.k)))
    }
    if manifest.method is None:
        return figures
    shown = kept if manifest.method.counts_kept_trips else total(kept)
    figures["trips_kept"] = share(kept, shown, trips)
    if not manifest.method.joins_ends:
        moves = slot.moves * trips // (slot.trips_in_cells or 1)
        figures["moves_kept"] = share(moves_kept, total(moves_kept), moves)
    return figures


def _of_1(slot: Slot, moves_kept: int, _manifest: Manifest) -> dict[str, Any]:
    """In format 1."""
    return {
        "trips": _two_figures(slot.trips),
        "moves_kept": _share(moves_kept, slot.moves),
    }


def _two_figures(count: int) -> int:
    return int(_TWO_FIGURES.create_decimal(count))


def _share(part: int, whole: int) -> float:
    return int((Decimal(20 * part) / max(whole, 1)).to_integral_value(ROUND_HALF_UP)) / 20
