"""Differentially private counts of flows, origin-destination pairs and visits."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from trajanon.areas.cell_map import OUTSIDE
from trajanon.core import parameters as p
from trajanon.core.connection import cluster_for
from trajanon.core.errors import InputError, warn
from trajanon.core.progress import Progress, reporting_to
from trajanon.inputs.reading import read_and_clean, require_read_with
from trajanon.noise.contributions import Keys, exact_counts
from trajanon.noise.laplace import Laplace
from trajanon.noise.ledger import charge, exact, read_ledger
from trajanon.noise.public_cells import public_cells
from trajanon.noise.result import NoisyResult, about
from trajanon.trips.losses import require_little_erased
from trajanon.trips.tracks import Trips


def release_counts(kind: str, data: Any, options: Mapping[str, Any]) -> NoisyResult:
    epsilon, most = options["epsilon"], options["max_per_person"]
    read_ledger(options["ledger"]).require(epsilon)
    keys = Keys.of(kind, public_cells(options), options)
    noise = Laplace(most, exact(epsilon))
    trips = independent_trips(data, options)
    counts, private = exact_counts(trips, keys, options)

    ledger = charge(options["ledger"], epsilon, kind, trips.log.id_names)
    ends = ("cell",) if kind == "visits" else ("from_cell", "to_cell")
    cells = np.tile(keys.cells, (len(keys.slots), 1))
    codes = pa.array([*keys.zones.codes.to_pylist(), OUTSIDE])
    table = pd.DataFrame(
        {
            "slot": np.repeat(keys.slots, len(keys.cells)),
            **{end: codes.take(own).to_pandas() for end, own in zip(ends, cells.T, strict=True)},
            "count": noise.add_to(counts),
        }
    )
    public = {
        **about(kind, epsilon, trips.log.id_names, most),
        **p.values_of((p.TITLE, p.PERIOD, p.GRID), options),
        "timezone": trips.log.timezone,
        "margin": noise.margin(),
        "threshold": noise.threshold(len(keys)),
        "change_margin": noise.change_margin(),
        "change_threshold": noise.change_margin(0.05 / len(keys)) + 1,
    }
    if not counts.any():
        warn("No trip was counted, so this is only noise. Check the cells, times and dates.")
    private |= {"dropped": trips.dropped}
    return NoisyResult(table, public, private, ledger.remaining, keys)


def independent_trips(data: Any, options: Mapping[str, Any]) -> Trips:
    trips: object = data
    if not isinstance(data, Trips):
        options = {**options, "independent": True}
        trips = read = read_and_clean(data, options)
        for note in read.log.notes:
            warn(note)
    else:
        require_read_with(data, timezone=options.get("timezone"))
    if not isinstance(trips, Trips):
        raise InputError("Noisy counts are made from fixes or lines, and the input has neither.")
    if not trips.log.is_independent:
        raise InputError(
            "These trips were cleaned by comparing people, so one person could change many counts. "
            "Read them with read_trips(..., independent=True)."
        )
    if trips.log.unit != "person":
        raise InputError("The guarantee is for people, not trips. Name a `user_column`.")
    # A refusal depends on the data. Whoever read the trips has seen the losses, and gets none.
    if trips is not data:
        require_little_erased(trips.log)
    return trips


def _counter(kind: str, documentation: str) -> Callable[..., NoisyResult]:
    def counts(
        data: Any,
        *,
        epsilon: float,
        max_per_person: int,
        ledger: Any,
        zones: Any = None,
        zone_id: str | None = None,
        zone_name: str | None = None,
        zone_layer: str | None = None,
        grid: float | None = None,
        bounds: Any = None,
        time_slots: Any = None,
        split_weekend: bool = False,
        timezone: str | None = None,
        interpolate: bool = True,
        title: str | None = None,
        period: str | None = None,
        progress: Progress | None = None,
    ) -> NoisyResult:
        options = p.values_of((*p.COUNTING_MOVEMENT, p.TIMEZONE), locals())
        with reporting_to(progress), cluster_for(data):
            return release_counts(kind, data, options)

    counts.__name__, counts.__qualname__, counts.__doc__ = kind, kind, documentation
    return p.checked(*p.COUNTING_MOVEMENT, p.TIMEZONE)(counts)


flows = _counter("flows", "Noisy counts of the moves between cells that touch. It spends epsilon.")
od = _counter("od", "Noisy counts of the trips by their first and last cell. It spends epsilon.")
visits = _counter("visits", "Noisy counts of the trips' visits to each cell. It spends epsilon.")
