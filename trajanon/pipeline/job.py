"""The main job: from trips to a checked result."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow.compute as pc

from trajanon import parameters as p
from trajanon.errors import DataWarning, InputError
from trajanon.generalization.cells import fit_cells
from trajanon.generalization.points import PointRules
from trajanon.generalization.sequences import to_sequences
from trajanon.io.release_text import SMALL_COUNTS_WARNING, TRIP_UNIT_WARNING
from trajanon.kam.methods import Method, publish
from trajanon.model.fixes import TRIP
from trajanon.model.sequences import CellSequences
from trajanon.model.trips import Trips
from trajanon.pipeline.reading import as_loaded, only_trips
from trajanon.pipeline.result import Result
from trajanon.progress import Progress, reporting_to, stage


@p.checked(*p.ANONYMIZING, *p.POINTS)
def anonymize(
    data: Any,
    *,
    k: int,
    max_radius: float | None = None,
    method: str = p.METHOD.default,
    min_trip_share: float = p.MIN_TRIP_SHARE.default,
    allow_small_counts: bool = p.ALLOW_SMALL_COUNTS.default,
    interpolate: bool = p.INTERPOLATE.default,
    min_angle: float = p.MIN_ANGLE.default,
    min_stop_duration: float = p.MIN_STOP_DURATION.default,
    min_distance: float = p.MIN_DISTANCE.default,
    max_distance: float = p.MAX_DISTANCE.default,
    progress: Progress | None = None,
) -> Result:
    """Turn trips into records that are each published for `k` different people.

    `data` is `Trips`, `CellSequences`, or anything that `read_trips` or `read_sequences` takes.
    Trips are generalized to cells of about `max_radius` metres first. The records are checked
    before they are returned, and the whole folder again by `Result.write`.
    """
    options = dict(locals())
    with reporting_to(progress):
        result = run(only_trips(as_loaded(data)), options)
        result._check_records()
    return result


def run(
    data: Trips | CellSequences, options: Mapping[str, Any], source: str | None = None
) -> Result:
    """A result that no one has checked yet, for callers that go on to write it."""
    chosen = p.values_of(p.ANONYMIZING, options)
    k, max_radius = chosen["k"], chosen["max_radius"]
    if data.people < k:
        raise _too_few_people(data, k)
    if isinstance(data, Trips):
        cells = fit_cells(data, max_radius, k, PointRules(**p.values_of(p.POINTS, options)))
        data = to_sequences(data, cells, chosen["interpolate"])
    else:
        _check_given_cells(data, k, max_radius)

    method = Method(chosen["method"], k, chosen["min_trip_share"], chosen["allow_small_counts"])
    with stage("Anonymizing"):
        records = publish(data.cells, data.index.person.codes, method)
    if not len(records.values):
        raise _nothing_to_publish(data, method)
    if method.allow_small_counts:
        warnings.warn(SMALL_COUNTS_WARNING, DataWarning, stacklevel=4)
    if data.intake.unit == TRIP:
        warnings.warn(TRIP_UNIT_WARNING, DataWarning, stacklevel=4)
    return Result(data, records, method, source)


def _too_few_people(data: Trips | CellSequences, k: int) -> InputError:
    intake, count = data.intake, data.people
    if intake.unit == TRIP:
        return InputError(f"k is {k}, but the data holds only {count:,} trips. Add data.")
    held = f"{count:,} {'person' if count == 1 else 'people'}"
    if (intake.people or 0) > count:
        held += f" with a trip, of {intake.people:,} (dropped: {intake.describe_dropped()})"
    return InputError(
        f"k is {k}, but the data holds only {held}, so nothing could be published. Add data, or "
        f"check that --user-column names the people ({intake.people_from} was used)."
    )


def _check_given_cells(sequences: CellSequences, k: int, max_radius: float | None) -> None:
    fitted = sequences.tessellation
    if max_radius is not None and (fitted is None or fitted.max_radius != max_radius):
        message = "--max-radius is not used, because the trips are sequences of cells already."
        warnings.warn(message, DataWarning, stacklevel=5)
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


def _nothing_to_publish(sequences: CellSequences, method: Method) -> InputError:
    remedies = ["lower k"]
    if sequences.tessellation is not None:
        remedies.append(f"raise --max-radius (now {sequences.tessellation.max_radius:g} m)")
    if method.name == "kam-cut":
        shared = "begin a trip with the same two cells"
        remedies.append("use --method kam-rec")
    else:
        shared = f"share a route that covers {method.min_trip_share:.0%} of their trips"
        remedies += ["lower --min-trip-share"] if method.min_trip_share else []
    return InputError(
        f"Nothing could be published: no {method.k} of the {sequences.people:,} people {shared}. "
        f"Add data, or {', or '.join(remedies)}."
    )
