"""private/audit.csv: a row for each trip. It is made in parts, as it may not fit in memory."""

from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa

from trajanon.areas.sequences import CellSequences
from trajanon.core.kernels import CORES, in_threads
from trajanon.core.ragged import Ragged
from trajanon.products.protection import Protected, Tabulated
from trajanon.products.table import SPEED, Table, whole_metres
from trajanon.trips.slots import Slots
from trajanon.trips.speeds import FASTEST, UNKNOWN


def audit_parts(
    sequences: CellSequences,
    slots: Slots,
    routes: Protected | None,
    tables: Mapping[Table, Tabulated],
) -> Iterator[pa.Table]:
    listed = {name: ids for each in tables.values() for name, ids in each.audit.items()}
    has_speeds = any(SPEED in table.figures and not table.has_lines for table in tables)
    speeds = pa.array([*(f"{tenths / 10:g}" for tenths in range(FASTEST * has_speeds)), "?"])

    def part(rows: slice) -> pa.Table:
        trips = sequences.between(rows)
        index, (first, last), nothing = trips.index, trips.end_labels(), pa.repeat("", len(trips))
        columns = {
            "user_id": index.user_ids.as_text(),
            "trip_id": index.trip_names(),
            "start": index.start.as_text(),
            "end": index.end.as_text(),
            "slot": slots.names.take(slots.of_trip[rows]),
            "original": trips.cells.as_text(trips.labels),
            "published": nothing,
            "from_cell": first,
            "to_cell": last,
        }
        if routes is not None:
            columns["published"] = routes.records.between(rows).as_text(routes.labels, len(trips))
        if tables:
            metres = whole_metres(trips)
            km = pa.array(metres / 1_000, mask=metres < 0).cast(pa.string()).fill_null("")
            columns |= {"from_area": nothing, "to_area": nothing, "km": km}
        if has_speeds:
            each = (
                np.full(len(trips.cells.values), UNKNOWN) if trips.speeds is None else trips.speeds
            )
            moves = Ragged(each % len(speeds), trips.cells.offsets).only(
                trips.cells.has_successor()
            )
            columns["speeds"] = moves.as_text(speeds)
        columns |= {name: ids.take(rows).as_text() for name, ids in listed.items()}
        return pa.table(columns).cast(pa.schema(dict.fromkeys(columns, pa.string())))

    parts = sequences.index.in_parts()
    for first in range(0, len(parts), CORES):
        yield from in_threads(part, parts[first : first + CORES])
