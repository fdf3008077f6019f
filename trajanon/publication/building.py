"""The main job: from trips to a checked result."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from trajanon.areas.choosing import check_cells, to_cells
from trajanon.areas.sequences import CellSequences
from trajanon.core import parameters as p
from trajanon.core.connection import cluster_for
from trajanon.core.errors import InputError, warn
from trajanon.core.kernels import meanwhile
from trajanon.core.progress import Progress, reporting_to, stage
from trajanon.inputs.reading import as_loaded, only_trips
from trajanon.io.fixes import TRIP
from trajanon.products.methods import Method, publish_slots
from trajanon.publication import advice
from trajanon.publication.publishing import as_counted
from trajanon.publication.result import Result
from trajanon.publication.statements import SMALL_COUNTS_WARNING, UNIT_WARNINGS
from trajanon.publication.utility.measures import load_libraries
from trajanon.trips.losses import require_little_erased
from trajanon.trips.slots import Slots, find_slots, minutes_of
from trajanon.trips.tracks import Trips

_PAIRS = ("links", "ends")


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

    `data` is `Trips`, `CellSequences`, or anything that `read_trips` or `read_sequences` takes.
    Where you call those yourself, give `by` and `timezone` to them. Trips are generalized first: to
    cells of about `max_radius` metres, to a `grid`, or to `zones`. The records are checked before
    they are returned, and the whole folder again by `Result.write`.
    """
    options = dict(locals())
    check_options(options)
    with reporting_to(progress), cluster_for(data):
        result = run(only_trips(as_loaded(data, by, timezone)), options)
        result._check_records()
    return result


def check_options(options: Mapping[str, Any]) -> None:
    """What can be refused before a long read."""
    check_cells(options)
    if options.get("time_slots") is not None:
        minutes_of(options["time_slots"])
    for stated in p.CITATION:
        text = (options.get(stated.name) or "").replace("\n", "").replace("\t", "")
        if any(unicodedata.category(mark) in ("Cc", "Cs") for mark in text):
            raise InputError(f"{stated} holds a character that is not text. Type it anew.")


def run(data: Trips | CellSequences, options: Mapping[str, Any]) -> Result:
    """A result that no one has checked yet, for callers that go on to write it."""
    chosen = p.values_of((*p.ANONYMIZING, *p.POINTS), options)
    k = chosen["k"]
    if chosen["unit"] is not None and data.log.unit == TRIP:
        raise InputError('With `person_from="trip"`, the unit is the trip. Leave out `unit`.')
    require_little_erased(data.log)
    if data.people < k:
        raise advice.too_few_people(data, k)
    slots = slots_of(data, chosen)
    if isinstance(data, Trips):
        data = to_cells(data, chosen, k)
    else:
        check_given_cells(data, k, chosen)

    method = method_of(chosen)
    if chosen["allow_small_counts"] and not method.allow_small_counts:
        warn(f"`allow_small_counts` is not used, because {method.name} keeps no more with it.")
    with stage("Anonymizing"), meanwhile(load_libraries):
        trips = as_counted(data, method.name).cells
        records = publish_slots(trips, data.index.person.codes, slots.of_trip, method)
    if not (records.cells.lengths > 1).any():
        raise advice.nothing_to_publish(data, slots, method)
    result = Result(data, slots, records, method, chosen)
    if method.allow_small_counts:
        warn(SMALL_COUNTS_WARNING)
    if result.release.unit in UNIT_WARNINGS:
        warn(UNIT_WARNINGS[result.release.unit])
    if thin := advice.on_thin_slots(data, slots, method, result._slot_figures):
        warn(thin)
    return result


def slots_of(data: Trips | CellSequences, options: Mapping[str, Any]) -> Slots:
    hours, weekend = options["time_slots"], options["split_weekend"]
    return find_slots(data.index, hours, weekend, data.log.timezone)


def method_of(options: Mapping[str, Any]) -> Method:
    name = options["method"]
    small_counts = options.get("allow_small_counts", False) and name not in _PAIRS
    return Method(
        name, options["k"], options["min_trip_share"], small_counts, options["min_cells"],
        options["max_repeats"],
    )  # fmt: skip


def check_given_cells(sequences: CellSequences, k: int, options: Mapping[str, Any]) -> None:
    fitted, radius = sequences.tessellation, options.get("max_radius")
    if (flags := check_cells(options)) and radius is None:
        raise InputError(f"{flags[0]} needs fixes, but the trips are cells already. Leave it out.")
    if radius is not None and (fitted is None or fitted.max_radius != radius):
        warn("`max_radius` is not used, because the trips are sequences of cells already.")
    if fitted is None:
        return
    if (weakest := fitted.people_per_cell().min()) < k:
        raise InputError(
            f"k is {k}, but a cell was fitted to only {weakest} people, and its seed would be "
            f"published. Call tessellate with min_people={k}."
        )
    members = fitted.member.names.take(np.unique(fitted.member.codes))
    travellers = sequences.index.person.as_text()
    if not pc.all(pc.is_in(members, travellers)).as_py():
        raise InputError(
            "The cells were fitted to people who are not among these trips, so their seeds could "
            "not be verified. Call tessellate on the same trips."
        )
