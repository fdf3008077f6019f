"""Risk against utility, over many settings. The figures are exact, so they are private."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from trajanon.areas.choosing import check_cells, to_cells
from trajanon.areas.points import PointRules, locate_points
from trajanon.areas.sequences import CellSequences
from trajanon.areas.voronoi.scale import suggest_radius
from trajanon.core import parameters as p
from trajanon.core.connection import cluster_for
from trajanon.core.errors import InputError, NoCellsError
from trajanon.core.progress import Progress, quietly, report, reporting_to
from trajanon.core.ragged import Ragged
from trajanon.inputs.reading import as_loaded, only_trips
from trajanon.products.methods import publish_slots
from trajanon.products.records import Records
from trajanon.publication import advice
from trajanon.publication.building import check_given_cells, check_options, method_of, slots_of
from trajanon.publication.publishing import as_counted
from trajanon.publication.tradeoff import choice
from trajanon.publication.utility.measures import Original
from trajanon.publication.utility.volumes import count_links
from trajanon.risk.linking import Publication
from trajanon.trips.losses import require_little_erased
from trajanon.trips.slots import Slots
from trajanon.trips.tracks import Trips

KNOWN = 2
"""Positions that the attacker knows. More would match no record of links or ends at all."""
_STAGE = "Comparing settings"


@p.checked(*p.COMPARING, p.BY, p.TIMEZONE)
def tradeoff(
    data: Any,
    *,
    k: int | Sequence[int] = p.CROWDS.default,
    max_radius: float | Sequence[float] | None = None,
    grid: float | Sequence[float] | None = None,
    zones: Any = None,
    zone_id: str | None = None,
    zone_layer: str | None = None,
    method: str | Sequence[str] = p.METHODS.default,
    goal: str = p.GOAL.default,
    time_slots: Sequence[float] | str | None = None,
    split_weekend: bool = p.SPLIT_WEEKEND.default,
    by: str | None = None,
    timezone: str | None = None,
    max_repeats: int | None = None,
    min_trip_share: float = p.MIN_TRIP_SHARE.default,
    min_cells: int = p.MIN_CELLS.default,
    interpolate: bool = p.INTERPOLATE.default,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """The risk and utility of each combination of `k`, size of cell and `method`, a row each.

    `utility` is the score for the `goal`, and the measures behind it follow. `unbeaten` marks the
    settings that no other beats in k, size of cell and utility, and `recommended` one of those.
    """
    options = dict(locals())
    check_options(options)
    with reporting_to(progress), cluster_for(data):
        return compare(only_trips(as_loaded(data, by, timezone)), options)


def compare(data: Trips | CellSequences, options: Mapping[str, Any]) -> pd.DataFrame:
    crowds, slots = sorted(options["k"]), slots_of(data, options)
    require_little_erased(data.log)
    if data.people < crowds[0]:
        raise advice.too_few_people(data, crowds[0])
    with quietly():
        settings = list(product(_sizes(data, options, crowds[-1]), crowds))
    rows: list[dict[str, Any]] = []
    for size, k in settings:
        for row in _assess(data, slots, {**options, **size, "k": k}):
            rows.append({"method": row["method"], "k": k, **size, **row})
            report(_STAGE, len(rows) / len(settings) / len(options["method"]))
    table = pd.DataFrame(rows).apply(lambda c: c if c.name == "method" else pd.to_numeric(c))
    if not table["kept"].any():
        raise InputError("No setting publishes anything. Add data, or try larger cells or lower k.")
    if not (table["utility"][table["kept"] > 0] > 0).any():
        raise InputError(
            f'No setting is of any use for `goal="{options["goal"]}"`. Try larger cells, lower k or '
            "another goal; origins needs the method ends."
        )
    merits = table.assign(size=table[list(settings[0][0])].sum(axis=1))
    merits["unbeaten"] = choice.pareto_optimal(merits)
    at = list(table.columns).index("utility") + 1
    table.insert(at, "recommended", table.index == choice.recommend(merits))
    table.insert(at, "unbeaten", merits["unbeaten"])
    return table


def _sizes(data: Trips | CellSequences, options: Mapping[str, Any], k: int) -> list[dict[str, Any]]:
    flags = check_cells(options)
    if isinstance(data, CellSequences):
        if flags:
            raise InputError(f"{flags[0]} needs fixes, but the trips are cells. Leave it out.")
        return [{}]
    if not flags:
        points = locate_points(data, PointRules(**p.values_of(p.POINTS, options)))
        crowd = min(k, (data.people + 1) // 2)
        radius = suggest_radius(points, crowd)
        return [
            {"max_radius": max(radius * factor, p.MAX_RADIUS.minimum)} for factor in (0.5, 1, 2)
        ]
    sized = [name for name in ("max_radius", "grid") if options[name] is not None]
    return [{name: size} for name in sized for size in sorted(options[name])] or [{}]


def _assess(
    data: Trips | CellSequences, slots: Slots, options: Mapping[str, Any]
) -> Iterator[dict[str, Any]]:
    """A row for each method, on cells that they share."""
    k = options["k"]
    try:
        with quietly():
            if isinstance(data, CellSequences):
                check_given_cells(data, k, {})
            sequences = to_cells(data, options, k) if isinstance(data, Trips) else data
    except NoCellsError:
        for name in options["method"]:
            yield {"method": name, "risk_bound": 1 / k, "kept": 0.0, "utility": 0.0}
        return
    person, slot = sequences.index.person.codes, slots.of_trip
    original = Original(sequences)

    def attacked(trips: Ragged, records: Records) -> Publication:
        return Publication(person, slot, trips, records.cells, records.trip)

    with quietly():
        before = attacked(sequences.cells, Records.one_a_trip(sequences.cells)).before(KNOWN)
    for name in options["method"]:
        with quietly():
            counted = as_counted(sequences, name)
            trips = counted.cells
            records = publish_slots(trips, person, slot, method_of({**options, "method": name}))
            links = count_links(trips, slot, records.tabulate(slot)[0], name)
            measured = original if counted is sequences else Original(counted)
            measures = measured.measure(records, links, name)
            after = attacked(trips, records).after(KNOWN)
        yield {
            "method": name,
            "risk_bound": 1 / k,
            "kept": measures["trips_kept" if name == "ends" else "moves_kept"],
            "utility": choice.score(measures, options["goal"], name),
            "mean_risk_before": float(before.mean()),
            "mean_risk_after": float(after.mean()),
            "highest_risk_after": float(np.max(after)),
            **measures,
        }
