"""private/audit.csv: a row for each trip. It is made in parts, as it may not fit in memory."""

from collections.abc import Collection, Iterator

import numpy as np
import pyarrow as pa

from trajanon.core.ragged import Ragged
from trajanon.products.population import Material, Population
from trajanon.products.table import SPEED, Table
from trajanon.trips.speeds import FASTEST, UNKNOWN


def audit_parts(population: Population, tables: Collection[Table]) -> Iterator[pa.Table]:
    has_speeds = any(SPEED in table.figures and not table.has_lines for table in tables)
    speeds = (
        pa.array([*(f"{tenths / 10:g}" for tenths in range(FASTEST)), "?"]) if has_speeds else None
    )
    return population.streamed(_rows, bool(tables), speeds)


def _rows(part: Material, has_tables: bool, speeds: pa.Array | None) -> pa.Table:
    trips, slots = part.sequences, part.slots
    index, (first, last), nothing = trips.index, trips.end_labels(), pa.repeat("", len(trips))
    columns = {
        "user_id": index.user_ids.as_text(),
        "trip_id": index.trip_names(),
        "start": index.start.as_text(),
        "end": index.end.as_text(),
        "slot": slots.names.take(slots.of_trip),
        "original": trips.cells.as_text(trips.labels),
        "published": nothing,
        "from_cell": first,
        "to_cell": last,
    }
    if part.shown is not None:
        columns["published"] = part.shown.records.as_text(part.shown.labels, len(trips))
    if has_tables:
        metres = part.metres()
        km = pa.array(metres / 1_000, mask=metres < 0).cast(pa.string()).fill_null("")
        columns |= {"from_area": nothing, "to_area": nothing, "km": km}
    if speeds is not None:
        each = np.full(len(trips.cells.values), UNKNOWN) if trips.speeds is None else trips.speeds
        moves = Ragged(each % len(speeds), trips.cells.offsets).only(trips.cells.has_successor())
        columns["speeds"] = moves.as_text(speeds)
    columns |= {name: ids.as_text() for name, ids in part.listed.items()}
    return pa.table(columns).cast(pa.schema(dict.fromkeys(columns, pa.string())))
