"""profiles.csv: the trips by hour, weekday, duration and length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from trajanon.areas.sequences import CellSequences
from trajanon.core.errors import warn
from trajanon.core.kernels import Ints
from trajanon.core.ragged import rows_by_value
from trajanon.core.times import MINUTE, NO_TIME
from trajanon.products.table import Material, Table, Tally
from trajanon.trips.slots import FIRST_REAL_DAY
from trajanon.trips.speeds import UNKNOWN

_OPEN = float("inf")
_BOUNDS: dict[str, tuple[float, ...]] = {
    "hour": tuple(range(25)),
    "km": (0, 0.5, 1, 1.5, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50, 100, 200, 500, _OPEN),
    "minutes": (0, 2, 4, 6, 8, 10, 15, 20, 25, 30, 40, 50, 60, 90, 120, 180, 240, _OPEN),
    "weekday": tuple(range(1, 9)),
}
_DAY = 24 * 60
_STRAY = 0.01
"""Among local times, so many may be in UTC."""


@dataclass(frozen=True)
class Profiles(Table):
    measures: tuple[str, ...] = tuple(_BOUNDS)
    timezone: str | None = None

    name = "profiles"
    title = "When, how long and how far?"
    columns = ("measure", "from", "to")
    counted = "the times and lengths of the trips that touch a cell"
    known = "its hour, weekday, duration or length"
    in_short = "trips by"
    about = (
        "The trips that touch a cell, by the hour and the weekday (1 is Monday) of their start, "
        'and by their minutes and km. A row holds the values from "from" up to, and without, "to"; '
        'an empty "to" is open. A bin with too few people is joined to its neighbour.'
    )

    def fitted_to(self, material: Material) -> "Profiles":
        if not _is_local(material.sequences):
            warn(
                "The profiles have no hours and weekdays, as times are in UTC. Name the "
                'place\'s zone, as in `timezone="Europe/Lisbon"`.'
            )
        known = _allowed(material)
        zone = material.sequences.log.timezone if "weekday" in known else None
        return replace(self, measures=known, timezone=zone)

    def obstacle(self, material: Material) -> str | None:
        return None if _allowed(material) else "the trips have neither local times nor lengths"

    def stated_settings(self) -> dict[str, Any]:
        zone = {"timezone": self.timezone} if self.timezone else {}
        return {"measures": list(self.measures), **zone}

    def unjoined(self, material: Material) -> Iterator[tuple[Ints, Ints]]:
        return (_bins(measure, material) for measure in self.measures)

    def tallies(self, material: Material) -> Iterator[Tally]:
        names = material.slots.names.to_pylist()
        for measure in self.measures:
            (trips, own), bounds = _bins(measure, material), _BOUNDS[measure]
            row, spans = np.empty(len(trips), np.int64), list[tuple[float, float]]()
            for slot, at in rows_by_value(material.slots.of_trip[trips]):
                possible = _possible(measure, names[slot], material.slots.settings)
                runs = _joined(own[at], material.person[trips[at]], possible, material.k)
                row[at] = len(spans) + np.searchsorted([run[-1] for run in runs], own[at])
                spans += [(bounds[run[0]], bounds[run[-1] + 1]) for run in runs]
            texts = [
                [f"{each:g}" * (each != _OPEN) for each in side]
                for side in zip(*spans, strict=True)
            ]
            if spans:
                yield Tally(trips, row, pa.table([[measure] * len(spans), *texts], self.columns))


def _bins(measure: str, material: Material) -> tuple[Ints, Ints]:
    """The trips that have a value, and its bin."""
    values = _values(measure, material)
    trips = np.flatnonzero((material.sequences.cells.lengths > 0) & (values >= 0))
    return trips, np.searchsorted(_BOUNDS[measure], values[trips], "right") - 1


def _is_local(sequences: CellSequences) -> bool:
    in_utc = sequences.index.start.offset == 0
    return sequences.log.timezone is not None or bool(in_utc.mean() <= _STRAY)


def _allowed(material: Material) -> tuple[str, ...]:
    start = material.sequences.index.start
    day, minute = np.divmod(start.clock() // MINUTE, _DAY)
    is_dated = (start.instant != NO_TIME) & (day >= FIRST_REAL_DAY)
    has_dates = _is_local(material.sequences) and material.has_crowd(is_dated)
    known = {
        # A date alone is read as midnight.
        "hour": has_dates and (minute[is_dated] > 0).mean() > 0.5,
        "km": material.has_crowd(material.metres() >= 0),
        "minutes": material.has_durations,
        "weekday": has_dates,
    }
    return tuple(measure for measure, is_known in known.items() if is_known)


def _values(measure: str, material: Material) -> Any:
    """Under 0 where a trip has none."""
    if measure in ("km", "minutes"):
        return material.metres() / 1_000 if measure == "km" else material.seconds() / 60
    start = material.sequences.index.start
    day, minute = np.divmod(start.clock() // MINUTE, _DAY)
    # 1970 began on a Thursday.
    values = minute // 60 if measure == "hour" else (day + 3) % 7 + 1
    return np.where(start.instant == NO_TIME, UNKNOWN, values)


def _possible(measure: str, slot: str, settings: dict[str, Any]) -> Sequence[int]:
    """The bins that a trip of this slot could be in."""
    words = slot.split(" ")
    span = words.pop() if "time_slots" in settings else None
    if measure == "hour" and span:
        first, end = (60 * int(clock[:2]) + int(clock[3:]) for clock in span.split("-"))
        return sorted({minute % _DAY // 60 for minute in range(first, end + _DAY * (end < first))})
    if measure == "weekday" and "split_weekend" in settings:
        return range(5, 7) if words[-1] == "weekend" else range(5)
    return range(len(_BOUNDS[measure]) - 1)


def _joined(own: Ints, person: Ints, possible: Sequence[int], k: int) -> list[Sequence[int]]:
    """Runs of bins with k people each. An empty bin is as thin as any, or it would show which
    thin ones are not."""
    people = {number: np.unique(person[at])[:k].tolist() for number, at in rows_by_value(own)}
    cuts, crowd = [0], set[int]()
    for place, number in enumerate(possible, 1):
        crowd.update(people.get(number, ()))
        if len(crowd) >= k:
            cuts, crowd = [*cuts, place], set()
    return [possible[first:end] for first, end in pairwise([*(cuts[:-1] or [0]), len(possible)])]
