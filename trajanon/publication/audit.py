"""private/audit.csv: a row for each trip. It is made in parts, as it may not fit in memory."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from trajanon.areas.sequences import CellSequences
from trajanon.core.kernels import CORES, in_threads
from trajanon.products.protection import Protected
from trajanon.trips.slots import Slots


def audit_parts(
    sequences: CellSequences, slots: Slots, built: Sequence[Protected]
) -> Iterator[pa.Table]:
    def part(rows: slice) -> pa.Table:
        trips = sequences.between(rows)
        index, (first, last) = trips.index, trips.end_labels()
        counted = {
            each.product.audit_column: each.records.between(rows).as_text(each.labels, len(trips))
            for each in built
        }
        table = pa.table(
            {
                "user_id": index.user_ids.as_text(),
                "trip_id": index.trip_names(),
                "start": index.start.as_text(),
                "end": index.end.as_text(),
                "slot": slots.names.take(slots.of_trip[rows]),
                "original": trips.cells.as_text(trips.labels),
                "published": counted.pop("published"),
                "from_cell": first,
                "to_cell": last,
                **counted,
            }
        )
        return table.cast(pa.schema(dict.fromkeys(table.column_names, pa.string())))

    parts = sequences.index.in_parts()
    for first in range(0, len(parts), CORES):
        yield from in_threads(part, parts[first : first + CORES])
