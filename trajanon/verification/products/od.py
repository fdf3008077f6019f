"""od.csv: the areas that the audit gives each trip, which must hold its ends."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.verification.products import measures
from trajanon.verification.products.rules import Array, Entries, Public, TableRules


class OdRules(TableRules):
    name = "od"
    columns = ("from_area", "to_area")
    figures = {"minutes": (60, 0), "km": (100, 1)}  # noqa: RUF012
    places = 2

    def entries(self, trips: pa.Table, public: Public) -> Iterator[Entries]:
        trip = np.flatnonzero(pc.not_equal(trips["from_area"], "").combine_chunks())
        figures = {"minutes": measures.seconds(trips)[trip], "km": measures.metres(trips)[trip]}
        if "no_durations" in self.parameters:
            figures["minutes"] = np.full(len(trip), -1)
        yield Entries(
            trip, [trips[name].combine_chunks().take(trip) for name in self.columns], figures
        )

    def untrue(self, trips: pa.Table, public: Public) -> Array:
        names = public["areas.csv"]["area"]

        def numbers(column: pa.ChunkedArray) -> Array:
            found: Array = pc.index_in(column, names).fill_null(-1).to_numpy()
            return found

        parent, is_true = numbers(public["areas.csv"]["parent"]), np.ones(len(trips), np.bool_)
        for side in ("from", "to"):
            at, area = numbers(trips[f"{side}_cell"]).copy(), numbers(trips[f"{side}_area"])
            # Each area comes after its parts.
            while len(below := np.flatnonzero((at >= 0) & (at < area))):
                at[below] = np.where(parent[at[below]] > at[below], parent[at[below]], -1)
            is_true &= (at == area) & (at >= 0)
        is_listed = pc.or_(*(pc.not_equal(trips[name], "") for name in self.columns)).to_numpy()
        rows: Array = trips["row"].to_numpy()[is_listed & ~is_true]
        return rows
