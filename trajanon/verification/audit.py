"""private/audit.csv, added up for each slot and product."""

from collections import Counter
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.verification.files import OUTSIDE, Manifest
from trajanon.verification.links import LINK, links_of
from trajanon.verification.parts import Pieces, Private, added_up, alike, as_counted, each_part
from trajanon.verification.places import block_of
from trajanon.verification.products.rules import Array, Entries, Public, Rules, TableRules
from trajanon.verification.records import Counted, count_rows, follow_trips, tabulate
from trajanon.verification.report import NOTHING_ELSE, TRUTH, Fault, fault_if_any
from trajanon.verification.seats import Seats, listed_in, merged, repeats_of, rows_in, seats_of
from trajanon.verification.slots import SlotRules, astray_in

_SLOTS, _MONTHS, _PLACES = "slots", "months", "places"
_ENDS = "Trips have ends that their cells do not have"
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
    links: pa.Table | None
    """The true count of each, if the release has a links.csv."""
    people: pa.ChunkedArray
    people_at: dict[str, int]
    """For each station or block of squares, if those came from the trips."""
    faults: list[Fault]
    """Those of the trips themselves."""


class _Part(NamedTuple):
    seats: dict[Rules | str, Seats]
    """By product, and those of the slots, months and places."""
    sums: pa.Table
    """For each slot, the last figures of `Slot`."""
    links: pa.Table | None
    moves_kept: Counter[str]
    untrue: list[str]
    wrong: dict[Rules | str, list[int]]
    """Rows of the audit, by the table that they are untrue for, or by their fault."""
    repeated: list[str]
    astray: list[str]
    trips: Array
    """A hash of what names each, if a table has a file of its own."""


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
    def work(rows: pa.Table, before: int) -> _Part:
        return _tally_part(as_counted(rows, manifest, before), manifest, public)

    whole, people = each_part(partial(private, "audit.csv"), manifest, work, _merged)
    products: dict[Rules, Counted] = {}
    if (method := manifest.method) is not None:
        products[method] = count_rows(whole.seats[method], method, manifest)
        products[method].moves_kept, products[method].untrue = whole.moves_kept, whole.untrue
    for table in manifest.tables:
        if table.own_columns:
            pieces = partial(private, table.file)
            products[table] = _tally_own(pieces, table, np.sort(whole.trips), manifest, public)
            continue
        products[table] = tabulate(whole.seats[table], table, manifest)
        products[table].untrue = [f"row {row} of audit.csv" for row in whole.wrong[table]]
    ends = [f"row {row} of audit.csv" for row in whole.wrong[_ENDS]]
    faults = [
        *fault_if_any(TRUTH, "Trips are published twice", whole.repeated),
        *fault_if_any(TRUTH, "Trips are in a slot that they do not start in", whole.astray),
        *fault_if_any(TRUTH, _ENDS, ends),
    ]
    at, monthly = (_people_in(whole.seats.get(name)) for name in (_PLACES, _MONTHS))
    thin = [m for m in manifest.parameters.get("months", ()) if monthly.get(m, 0) < manifest.k]
    faults += fault_if_any(NOTHING_ELSE, f"Months have fewer than {manifest.k} people", thin)
    totals = {slot: rest for slot, *rest in rows_in(whole.sums, *whole.sums.column_names)}
    slots = {
        slot: Slot(repeats, key, *totals[slot])
        for (slot, _), repeats, key in repeats_of(whole.seats[_SLOTS])
    }
    return Audit(slots, products, whole.links, people, at, faults)


def _merged(parts: list[_Part]) -> _Part:
    first = parts[0]
    return _Part(
        {name: merged([part.seats[name] for part in parts]) for name in first.seats},
        added_up((part.sums for part in parts), ["slot"]),
        None if first.links is None else added_up((part.links for part in parts), LINK),
        sum((part.moves_kept for part in parts), Counter()),
        [row for part in parts for row in part.untrue],
        {name: [row for part in parts for row in part.wrong[name]] for name in first.wrong},
        [row for part in parts for row in part.repeated],
        [row for part in parts for row in part.astray],
        np.concatenate([part.trips for part in parts]),
    )


def _seats_in(rows: pa.Table, table: TableRules, public: Public) -> Seats:
    every = table.entries(rows, public)
    return merged([seats_of(rows, entries, figures=table.figures) for entries in every])


def _tally_own(
    pieces: Pieces, table: TableRules, trips: Array, manifest: Manifest, public: Public
) -> Counted:
    """A table with a private file of its own, each row of which must be of one of the `trips`."""

    def work(rows: pa.Table, before: int) -> tuple[Seats, list[int]]:
        rows = as_counted(rows, manifest, before)
        named = alike(rows, _OF_A_TRIP)
        own = _hashes_of(named)
        is_known = np.searchsorted(trips, own, "right") > np.searchsorted(trips, own)
        return _seats_in(rows, table, public), named["row"].to_numpy()[~is_known].tolist()

    def merge(parts: list[tuple[Seats, list[int]]]) -> tuple[Seats, list[int]]:
        return merged([seats for seats, _ in parts]), [row for _, own in parts for row in own]

    (seats, strays), _ = each_part(pieces, manifest, work, merge)
    counted = tabulate(seats, table, manifest)
    counted.untrue = [f"row {row} of private/{table.file}" for row in strays]
    return counted


def _hashes_of(rows: pa.Table) -> Array:
    columns = (rows[name].cast(pa.large_string()).combine_chunks() for name in _OF_A_TRIP)
    texts = pc.binary_join_element_wise(*columns, pa.scalar("\0", pa.large_string()))
    return np.fromiter(map(hash, texts.to_numpy(zero_copy_only=False)), np.int64, len(texts))


def _of_routes(manifest: Manifest) -> list[str]:
    return [name for name in _OF_THE_METHOD if name in manifest.audit_columns]


def _tally_part(trips: pa.Table, manifest: Manifest, public: Public) -> _Part:
    everyone = np.arange(len(trips))
    seats: dict[Rules | str, Seats] = {
        table: _seats_in(trips, table, public) for table in manifest.tables if not table.own_columns
    }
    seats[_SLOTS] = seats_of(trips, Entries(everyone, [pa.repeat("", len(trips))]))
    if manifest.method is not None:
        listed = listed_in(trips["published"])
        seats[manifest.method] = seats_of(trips, listed, with_names=manifest.small_counts)
    if places := _places_used(trips, manifest):
        seats[_PLACES] = seats_of(trips, places, by_slot=False)
    if "months" in manifest.parameters:
        months = pc.utf8_slice_codeunits(trips["start"].combine_chunks(), 0, 7)
        seats[_MONTHS] = seats_of(trips, Entries(everyone, [months]), by_slot=False)
    is_shown = pc.not_equal(trips["original" if manifest.tables else "published"], "")
    routes, method = alike(trips, _of_routes(manifest)), manifest.method
    wrong: dict[Rules | str, list[int]] = {
        t: t.untrue(trips, public).tolist() for t in manifest.tables
    }
    return _Part(
        seats,
        _sums_of_slots(routes),
        links_of(routes, manifest) if method and manifest.is_weighed else None,
        *follow_trips(with_outside(routes, manifest), method) if method else (Counter(), []),
        wrong | {_ENDS: _with_wrong_ends(routes, manifest) if manifest.is_weighed else []},
        _repeated(trips, is_shown, manifest),
        astray_in(rows_in(trips, "row", "slot", "start"), SlotRules(manifest.parameters)),
        _hashes_of(trips if any(table.own_columns for table in manifest.tables) else trips[:0]),
    )


def _people_in(seats: Seats | None) -> dict[str, int]:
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


def _sums_of_slots(routes: pa.Table) -> pa.Table:
    of_one = (
        routes["slot"].is_valid(),
        pc.not_equal(routes["original"], ""),
        pc.not_equal(routes["published"], ""),
        pc.count_substring(routes["original"], " "),
    )
    sums = [pc.multiply(each.cast(pa.int64()), routes["trips"]) for each in of_one]
    names = ["slot", *Slot._fields[2:]]
    return added_up([pa.table([routes["slot"], *sums], names)], ["slot"])


def _with_wrong_ends(table: pa.Table, manifest: Manifest) -> list[int]:
    """Each end is the trip's cell there, or outside."""
    routes, is_sound = table["original"], np.ones(len(table), np.bool_)
    first = pc.list_element(pc.split_pattern(routes, " ", max_splits=1), 0)
    halves = pc.split_pattern(routes, " ", max_splits=1, reverse=True)
    last = pc.list_flatten(halves).take(np.cumsum(pc.list_value_length(halves).to_numpy()) - 1)
    for stated, cell in ((table["from_cell"], first), (table["to_cell"], last)):
        is_outside = pc.and_(pc.equal(stated, OUTSIDE), pc.not_equal(cell, "")).to_numpy()
        is_sound &= pc.equal(stated, cell).to_numpy() | (is_outside & manifest.has_map)
    return sorted(table["row"].to_numpy()[~is_sound].tolist())
