"""What the routes keep and what they risk. It is private, and worked out once, when asked for."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from trajanon.core.kernels import Ints
from trajanon.core.progress import stage
from trajanon.products.protection import Protected
from trajanon.publication.assessment.evidence import Evidence
from trajanon.publication.assessment.risk import Attack, assess
from trajanon.publication.utility.measures import Original
from trajanon.publication.utility.volumes import Links


class Study:
    def __init__(self, routes: Protected, keys: Ints, original: Original) -> None:
        """`keys` are those of the trips, for Rounding."""
        self.routes, self.rows = routes, routes.public_rows(keys)
        self._original, self._attack = original, Attack(routes)

    def preparations(self) -> Iterator[Callable[[], object]]:
        yield from (lambda: self.links, lambda: self.utility, *self._attack.preparations())
        yield from self.evidence.preparations()

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.routes.trips.sequences, self.links, self.routes.product.joins_ends)

    @cached_property
    def kept(self) -> dict[str, float]:
        return self._original.kept(self.routes.records)

    @cached_property
    def links(self) -> Links:
        return self._original.links(self.rows)

    @cached_property
    def utility(self) -> dict[str, Any]:
        with stage("Measuring what is kept"):
            return self._original.measure(self.routes.records, self.links)

    def risk(self) -> dict[str, Any]:
        return assess(self._attack, self.routes.row, self.routes.trips.k)

    def link_table(self, slots: pa.Array) -> pa.Table:
        links, trips = self.links, self.routes.trips.sequences
        cell_map, ids = trips.cell_map, trips.labels
        if cell_map is not None and (np.maximum(links.origin, links.target) < len(cell_map)).all():
            ids = pa.array(cell_map.ids())
        return pa.table(
            {
                "slot": slots.take(links.slot),
                "from_cell": ids.take(links.origin),
                "to_cell": ids.take(links.target),
                "true_count": links.true,
                "published_count": links.published,
            }
        )
