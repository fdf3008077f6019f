"""streets.csv: the passages of each street segment, in each direction, with their speed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.kernels import Floats, Ints
from trajanon.core.ragged import owners_of
from trajanon.io.values.formulas import as_spreadsheet_text, from_spreadsheet_text
from trajanon.products.counting import Tally
from trajanon.products.population import Material, Population
from trajanon.products.table import SPEED, Drawn, Table
from trajanon.streets.matching import Matching, Passages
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

    def obstacle(self, population: Population) -> str | None:
        return super().obstacle(population) or (None if population.matching else NO_STREETS)

    def fitted_to(self, population: Population) -> Table:
        return replace(self, is_from_osm=_matching(population).network.is_from_osm)

    def stated_settings(self) -> dict[str, Any]:
        return {"streets_from_osm": True} if self.is_from_osm else {}

    def prepared(self, population: Population) -> tuple[Population, Mapping[str, Any]]:
        own = _matching(population)
        return population, {"matched": own.matched, "km": own.km, "modes": own.modes}

    def tallies(self, material: Material) -> Iterator[Tally]:
        passages = cast(Passages, material.passages)
        arcs, trip = passages.arcs.values, owners_of(passages.arcs.offsets)
        shares = len(arcs) // _ENTRIES_AT_ONCE + 1
        for share in range(shares):
            at = np.flatnonzero((arcs >> 1) % shares == share)
            # As text, backward comes first.
            yield Tally(trip[at], arcs[at] ^ 1, {SPEED: passages.speeds[at]})

    def spelled(self, rows: Ints, population: Population) -> list[pa.Array]:
        ids = as_spreadsheet_text(_matching(population).network.ids.take(rows >> 1))
        return [ids, pa.array(DIRECTIONS).take(1 - (rows & 1))]

    def sizes(self, population: Population) -> Floats:
        return _matching(population).network.graph.length.repeat(2)

    def drawn(self, population: Population, public: pa.Table) -> Drawn:
        network = _matching(population).network
        ids = from_spreadsheet_text(public["street_id"].combine_chunks())
        segments = pc.index_in(ids, network.ids).to_numpy()
        return Drawn(network.names.take(segments), network.lines(segments))

    def private_parts(self, population: Population) -> Iterator[pa.Table]:
        ids = as_spreadsheet_text(_matching(population).network.ids)
        # As text, the passages of a whole part would take much memory.
        for pieces in population.streamed(_private_rows, ids):
            for table in pieces:
                texts = (column.cast(pa.string()).fill_null("") for column in table.columns)
                yield pa.table(list(texts), table.column_names)


def _private_rows(material: Material, ids: pa.Array) -> list[pa.Table]:
    index, slots, pieces = material.sequences.index, material.slots, []
    for rows in index.in_parts(_TRIPS_AT_ONCE):
        table, trip = cast(Passages, material.passages).between(rows).table(index.take(rows), ids)
        table = table.add_column(2, "slot", slots.names.take(slots.of_trip[rows][trip]))
        table = table.append_column("trip_key", pa.array(material.keys[rows][trip]))
        pieces.append(pa.table([c.dictionary_encode() for c in table.columns], table.column_names))
    return pieces


def _matching(population: Population) -> Matching:
    return cast(Matching, population.matching)
