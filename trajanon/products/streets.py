"""streets.csv: the passages of each street segment, in each direction, with their speed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.ids import Ids, in_natural_order
from trajanon.core.kernels import Ints
from trajanon.core.ragged import number_distinct, owners_of
from trajanon.io.values.formulas import as_spreadsheet_text, from_spreadsheet_text
from trajanon.products.table import SPEED, Drawn, Material, Table, Tally
from trajanon.streets.matching import Passages
from trajanon.streets.network import DIRECTIONS

NO_STREETS = "no `streets` were given"
_ENTRIES_AT_ONCE = 3_000_000
_TRIPS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Streets(Table):
    is_from_osm: bool = False

    name = "streets"
    title = "Which streets are busy, and how fast?"
    columns = ("street_id", "direction")
    counted = "the matched length"
    known = "a stretch of street that it passed"
    in_short = "passages of each stretch of street"
    figures = (SPEED,)
    about = (
        "The passages of each street segment that k people passed, forward or backward along its "
        "line. The speed includes stops. The streets that a trip took are inferred from its fixes."
    )
    needs_paths = has_lines = True

    def obstacle(self, material: Material) -> str | None:
        return super().obstacle(material) or (NO_STREETS if material.passages is None else None)

    def fitted_to(self, material: Material) -> Table:
        return replace(self, is_from_osm=_passages(material).network.is_from_osm)

    def stated_settings(self) -> dict[str, Any]:
        return {"streets_from_osm": True} if self.is_from_osm else {}

    def tallies(self, material: Material) -> Iterator[Tally]:
        passages = _passages(material)
        network, arcs, trip = (
            passages.network,
            passages.arcs.values,
            owners_of(passages.arcs.offsets),
        )
        km = float(np.bincount(arcs >> 1, minlength=len(network.ids)) @ network.graph.length / 1e3)
        summary = {"matched": passages.matched, "km": round(km, 3), "modes": passages.modes}
        shares = len(arcs) // _ENTRIES_AT_ONCE + 1
        for share in range(shares):
            at = np.flatnonzero((arcs >> 1) % shares == share)
            own, segments = number_distinct(arcs[at] >> 1)
            given = as_spreadsheet_text(network.ids.take(segments))
            ids = in_natural_order(Ids(np.arange(len(segments)), given))
            # As text, backward comes first.
            place = np.arange(2 * len(segments))
            columns = [ids.names.take(place >> 1), pa.array(DIRECTIONS).take(1 - (place & 1))]
            yield Tally(
                trip[at], 2 * ids.codes[own] + 1 - (arcs[at] & 1), pa.table(columns, self.columns),
                {SPEED: passages.speeds[at]}, summary=summary,
                sizes=network.graph.length[segments[np.argsort(ids.codes)]].repeat(2),
            )  # fmt: skip

    def drawn(self, material: Material, public: pa.Table) -> Drawn:
        network = _passages(material).network
        ids = from_spreadsheet_text(public["street_id"].combine_chunks())
        segments = pc.index_in(ids, network.ids).to_numpy()
        return Drawn(network.names.take(segments), network.lines(segments))

    def private_parts(self, material: Material, keys: Ints) -> Iterator[pa.Table]:
        index, slots = material.sequences.index, material.slots
        for rows in index.in_parts(_TRIPS_AT_ONCE):
            table, trip = _passages(material).table(index, rows)
            ids = as_spreadsheet_text(table["street_id"].combine_chunks())
            table = table.set_column(2, "street_id", ids)
            table = table.add_column(2, "slot", slots.names.take(slots.of_trip[rows][trip]))
            table = table.append_column("trip_key", pa.array(keys[rows][trip]))
            texts = (column.cast(pa.string()).fill_null("") for column in table.columns)
            yield pa.table(list(texts), table.column_names)


def _passages(material: Material) -> Passages:
    return cast(Passages, material.passages)
