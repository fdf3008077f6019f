"""Risk against utility, over many settings. The figures are exact, so they are private."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from trajanon.areas.choosing import CellSettings, has_stations
from trajanon.areas.points import PointRules, locate_points
from trajanon.areas.sequences import CellSequences
from trajanon.areas.voronoi.scale import suggest_radius
from trajanon.core import parameters as p
from trajanon.core.connection import cluster_for
from trajanon.core.errors import InputError, NoCellsError
from trajanon.core.kernels import Flags
from trajanon.core.progress import Progress, quietly, report, reporting_to
from trajanon.core.ragged import Ragged
from trajanon.inputs.loading import as_loaded, only_trips
from trajanon.products.method import Method
from trajanon.products.protection import Protection, protect
from trajanon.products.records import Records
from trajanon.products.registry import METHODS
from trajanon.publication.building import on_cells, slots_of
from trajanon.publication.utility.measures import Original
from trajanon.risk.linking import Publication
from trajanon.trips.slots import Slots, SlotSettings
from trajanon.trips.table import Trips

KNOWN = 2
"""Positions that the attacker knows. More would match no record of links or ends at all."""
_STAGE = "Comparing settings"
ENOUGH_KEPT = 0.5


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
    """Compare the risk and utility of each combination of `k`, size of cell and `method`.

    Parameters
    ----------
    data : Trips, CellSequences, Input or source
        Data that was read already, or anything that `read_trips` or `read_sequences` takes.

    Returns
    -------
    DataFrame
        A row for each setting. `utility` is its score for the `goal`, and the measures behind that
        follow. `unbeaten` marks the settings that are Pareto-optimal in k, size of cell and
        utility, and `recommended` marks one of those.

    Examples
    --------
    >>> rides = pd.DataFrame({"user_id": list("abcd"), "cells": ["A B C"] * 3 + ["A D"]})
    >>> int(ta.tradeoff(rides, k=[2, 3], method="kam-rec").query("recommended")["k"].iloc[0])
    3
    """
    radii, sides = (p.SIZES[at].check(sizes) for at, sizes in enumerate((max_radius, grid)))
    kinds = [
        CellSettings(radius, side, zones, zone_id, zone_layer, interpolate)
        for radius, side in product(sorted(radii or [None]), sorted(sides or [None]))
    ]
    methods = [METHODS[name](min_trip_share, min_cells) for name in p.METHODS.check(method)]
    crowds = [Protection(each, max_repeats) for each in sorted(p.CROWDS.check(k))]
    chosen_slots = SlotSettings(p.TIME_SLOTS.check(time_slots), split_weekend)
    with reporting_to(progress), cluster_for(data):
        trips = only_trips(as_loaded(data, kinds[0], by, timezone))
        if len(methods) == len(METHODS) and not trips.has_paths:
            methods = [each for each in methods if not each.needs_paths]
        slots = slots_of(trips, chosen_slots, crowds[0].k)
        with quietly():
            settings = list(product(_with_sizes(trips, kinds, crowds[-1].k), crowds))
        rows: list[dict[str, Any]] = []
        for cells, crowd in settings:
            sizes = {"max_radius": cells.max_radius, "grid": cells.grid}
            about = {"k": crowd.k, **{name: size for name, size in sizes.items() if size}}
            for row in _assess(trips, slots, cells, crowd, methods, goal):
                rows.append({"method": row["method"], **about, **row})
                report(_STAGE, len(rows) / len(settings) / len(methods))
    return _with_choice(rows, goal)


def _with_choice(rows: list[dict[str, Any]], goal: str) -> pd.DataFrame:
    table = pd.DataFrame(rows).apply(lambda c: c if c.name == "method" else pd.to_numeric(c))
    if not table["kept"].any():
        raise InputError("No setting publishes anything. Add data, or try larger cells or lower k.")
    if not (table["utility"][table["kept"] > 0] > 0).any():
        raise InputError(
            f'No setting is of any use for `goal="{goal}"`. Try larger cells, lower k or another '
            "goal; origins needs the method ends."
        )
    merits = table.assign(size=table.filter(["max_radius", "grid"]).sum(axis=1))
    merits["unbeaten"] = pareto_optimal(merits)
    at = list(table.columns).index("utility") + 1
    table.insert(at, "recommended", table.index == recommend(merits))
    table.insert(at, "unbeaten", merits["unbeaten"])
    return table


def _with_sizes(
    data: Trips | CellSequences, kinds: list[CellSettings], k: int
) -> list[CellSettings]:
    """Where the user has chosen no cells, three radii follow from the trips."""
    chosen = kinds[0].chosen_by
    if isinstance(data, CellSequences) and chosen:
        raise InputError(f"{chosen} needs fixes, but the trips are cells. Leave it out.")
    if isinstance(data, CellSequences) or chosen or has_stations(data):
        return kinds
    radius = suggest_radius(locate_points(data, PointRules()), min(k, (data.people + 1) // 2))
    radii = (max(radius * factor, p.MAX_RADIUS.minimum) for factor in (0.5, 1, 2))
    return [replace(kinds[0], max_radius=each) for each in radii]


def _assess(
    data: Trips | CellSequences, slots: Slots, cells: CellSettings, crowd: Protection,
    methods: list[Method], goal: str,
) -> Iterator[dict[str, Any]]:  # fmt: skip
    """A row for each method, on cells that they share."""
    try:
        with quietly():
            sequences = on_cells(data, cells, crowd.k)
    except NoCellsError:
        for method in methods:
            yield {"method": method.name, "risk_bound": 1 / crowd.k, "kept": 0.0, "utility": 0.0}
        return
    person, slot = sequences.index.person.codes, slots.of_trip
    original = Original(sequences, slot, False)

    def attacked(trips: Ragged, records: Records) -> Publication:
        return Publication(person, slot, trips, records.cells, records.trip)

    with quietly():
        before = attacked(sequences.cells, Records.one_a_trip(sequences.cells)).before(KNOWN)
    for method in methods:
        with quietly():
            built = protect(method, sequences, slot, crowd)
            counted, records = built.trips.sequences, built.records
            measured = Original(counted, slot, True) if method.joins_ends else original
            measures = measured.measure(records, measured.links(records.tabulate(slot, built.row)))
            after = attacked(counted.cells, records).after(KNOWN)
        yield {
            "method": method.name,
            "risk_bound": 1 / crowd.k,
            "kept": measures[f"{method.counted}_kept"],
            "utility": score(measures, goal, method),
            "mean_risk_before": float(before.mean()),
            "mean_risk_after": float(after.mean()),
            "highest_risk_after": float(np.max(after)),
            **measures,
        }


def score(measures: Mapping[str, Any], goal: str, method: Method) -> float:
    """From 0 to 1, where 1 is what the original trips would give. NaN if it has no meaning."""
    flow_error = measures["flow_error"]
    # Other methods' records do not end where the trips did, however alike the totals look.
    scores = {
        "volumes": None if flow_error is None else max(1 - flow_error, 0),
        "corridors": measures["frequent_runs_f1"],
        "routes": measures["cluster_f"],
        "origins": 0.0,
    }
    if method.joins_ends:
        scores = {**dict.fromkeys(scores, 0.0), "origins": 1 - measures["od_divergence"]}
    known = [
        value for name, value in scores.items() if value is not None and goal in (name, "overall")
    ]
    return float(np.mean(known)) if known else np.nan


def pareto_optimal(table: pd.DataFrame) -> Flags:
    """A setting is beaten by one that is better in `k`, `size` or `utility`, and worse in none."""
    merits = np.nan_to_num(np.column_stack([table["k"], -table["size"], table["utility"]]))
    ahead = merits[None] - merits[:, None]
    is_beaten = ((ahead >= 0).all(axis=2) & (ahead > 0).any(axis=2)).any(axis=1)
    found: Flags = ~is_beaten & ((table["kept"] > 0) & (table["utility"] > 0)).to_numpy()
    return found


def recommend(table: pd.DataFrame) -> Any:
    """The label of the unbeaten setting with the largest k that keeps half, on the finest cells.
    If none keeps half, that of the most useful one."""
    rivals = table[table["unbeaten"]]
    if len(enough := rivals[rivals["kept"] >= ENOUGH_KEPT]):
        return enough.sort_values(["k", "size"], ascending=[False, True]).index[0]
    return rivals.sort_values(["utility", "k"], ascending=False).index[0]
