"""The main job: from trips and a recipe to a result."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from trajanon.areas.choosing import CellSettings, to_cells
from trajanon.areas.points import PointRules
from trajanon.areas.sequences import CellSequences
from trajanon.core import parameters as p
from trajanon.core.connection import cluster_for
from trajanon.core.errors import InputError, warn
from trajanon.core.kernels import meanwhile
from trajanon.core.progress import Progress, reporting_to, stage
from trajanon.inputs.loading import as_loaded, only_trips
from trajanon.io.fixes import TRIP
from trajanon.products.protection import Protection, protect
from trajanon.products.registry import METHODS
from trajanon.publication import advice
from trajanon.publication.folder import manifest_of
from trajanon.publication.recipe import Citation, Recipe
from trajanon.publication.result import Result
from trajanon.publication.utility.measures import load_libraries
from trajanon.reports.statements import Statements
from trajanon.trips.losses import require_little_erased
from trajanon.trips.slots import Slots, SlotSettings, find_slots
from trajanon.trips.table import Trips


@p.checked(*p.ANONYMIZING, p.BY, p.TIMEZONE, *p.POINTS)
def anonymize(
    data: Any,
    *,
    k: int,
    method: str = p.METHOD.default,
    max_radius: float | None = None,
    grid: float | None = None,
    zones: Any = None,
    zone_id: str | None = None,
    zone_name: str | None = None,
    zone_layer: str | None = None,
    time_slots: Sequence[float] | str | None = None,
    split_weekend: bool = p.SPLIT_WEEKEND.default,
    by: str | None = None,
    timezone: str | None = None,
    max_repeats: int | None = None,
    min_trip_share: float = p.MIN_TRIP_SHARE.default,
    min_cells: int = p.MIN_CELLS.default,
    allow_small_counts: bool = p.ALLOW_SMALL_COUNTS.default,
    interpolate: bool = p.INTERPOLATE.default,
    title: str | None = None,
    source: str | None = None,
    licence: str | None = None,
    period: str | None = None,
    unit: str | None = None,
    min_angle: float = p.MIN_ANGLE.default,
    min_stop_duration: float = p.MIN_STOP_DURATION.default,
    min_distance: float = p.MIN_DISTANCE.default,
    max_distance: float = p.MAX_DISTANCE.default,
    progress: Progress | None = None,
) -> Result:
    """Turn trips into records that are each published for `k` different people in their slot.

    Fixes are first generalized to cells: fitted ones, the squares of a `grid`, or `zones`. If
    you read the data yourself, give `by` and `timezone` to the function that reads it.

    The verifier checks the records before `Result.release` gives them out, and the whole folder
    in `Result.write`.

    Parameters
    ----------
    data : Trips, CellSequences, Input or source
        Data that was read already, or anything that `read_trips` or `read_sequences` takes.

    Returns
    -------
    Result
        Its `release` may be handed out, and all the rest is personal data.

    Examples
    --------
    >>> rides = pd.DataFrame({"user_id": list("abcd"), "cells": ["A B C"] * 3 + ["A D"]})
    >>> ta.anonymize(rides, k=3).release.trajectories
      slot  cells  count
    0  all  A B C      3
    """
    rules = PointRules(min_angle, min_stop_duration, min_distance, max_distance)
    recipe = Recipe(
        (METHODS[method](min_trip_share, min_cells, allow_small_counts),),
        Protection(k, max_repeats),
        CellSettings(max_radius, grid, zones, zone_id, zone_layer, interpolate, zone_name, rules),
        SlotSettings(p.TIME_SLOTS.check(time_slots), split_weekend),
        Citation(title, source, licence, period),
        unit,
    )
    with reporting_to(progress), cluster_for(data):
        return build(only_trips(as_loaded(data, recipe.cells, by, timezone)), recipe)


def build(data: Trips | CellSequences, recipe: Recipe) -> Result:
    if recipe.unit is not None and data.log.unit == TRIP:
        raise InputError('With `person_from="trip"`, the unit is the trip. Leave out `unit`.')
    slots, method = slots_of(data, recipe.slots, recipe.k), recipe.method
    for product in recipe.products:
        product.require_paths(data.has_paths)
    sequences = on_cells(data, recipe.cells, recipe.k)
    if method.allow_small_counts and not method.has_own_crowds:
        warn(f"`allow_small_counts` is not used, because {method.name} keeps no more with it.")
    with stage("Anonymizing"), meanwhile(load_libraries):
        built = [
            protect(each, sequences, slots.of_trip, recipe.protection) for each in recipe.products
        ]
    if not (built[0].records.cells.lengths > 1).any():
        raise advice.nothing_to_publish(sequences, slots, recipe)
    result = Result(sequences, slots, built, recipe)
    for weakness in Statements(manifest_of(result._unchecked)).weaknesses:
        warn(weakness)
    if thin := advice.on_thin_slots(sequences, slots, recipe, result._slot_figures):
        warn(thin)
    return result


def slots_of(data: Trips | CellSequences, settings: SlotSettings, k: int) -> Slots:
    """First it refuses data of which no release can be made."""
    require_little_erased(data.log)
    if data.people < k:
        raise advice.too_few_people(data, k)
    return find_slots(data.index, settings, data.log.timezone)


def on_cells(data: Trips | CellSequences, settings: CellSettings, k: int) -> CellSequences:
    if isinstance(data, Trips):
        return to_cells(data, settings, k)
    _check_given_cells(data, k, settings)
    return data


def _check_given_cells(sequences: CellSequences, k: int, settings: CellSettings) -> None:
    fitted, radius = sequences.tessellation, settings.max_radius
    if (chosen := settings.chosen_by) and radius is None:
        raise InputError(f"{chosen} needs fixes, but the trips are cells already. Leave it out.")
    if radius is not None and (fitted is None or fitted.max_radius != radius):
        warn("`max_radius` is not used, because the trips are sequences of cells already.")
    if fitted is None:
        return
    if (weakest := fitted.people_per_cell().min()) < k:
        raise InputError(
            f"k is {k}, but a cell was fitted to only {weakest} people, and its seed would be "
            f"published. Call tessellate with `min_people={k}`."
        )
    members = fitted.member.names.take(np.unique(fitted.member.codes))
    travellers = sequences.index.person.as_text()
    if not pc.all(pc.is_in(members, travellers)).as_py():
        raise InputError(
            "The cells were fitted to people who are not among these trips, so their seeds could "
            "not be verified. Call tessellate on the same trips."
        )
