"""profiles.csv: the trips by hour, weekday, duration and length."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from trajanon.core.errors import warn
from trajanon.core.kernels import Ints
from trajanon.core.ragged import rows_by_value
from trajanon.core.times import MINUTE, NO_TIME
from trajanon.products.counting import Tally
from trajanon.products.population import Material, Population
from trajanon.products.table import Table
from trajanon.trips.slots import FIRST_REAL_DAY
from trajanon.trips.speeds import UNKNOWN

_OPEN = float("inf")
_BOUNDS: dict[str, tuple[float, ...]] = {
    "hour": tuple(range(25)),
    "km": (0, 0.5, 1, 1.5, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50, 100, 200, 500, _OPEN),
    "minutes": (0, 2, 4, 6, 8, 10, 15, 20, 25, 30, 40, 50, 60, 90, 120, 180, 240, _OPEN),
    "weekday": tuple(range(1, 9)),
}
_BINS = max(map(len, _BOUNDS.values()))
_ROWS = len(_BOUNDS), _BINS, _BINS
_DAY = 24 * 60
_STRAY = 0.01
"""Among local times, so many may be in UTC."""


@dataclass(frozen=True)
class Profiles(Table):
    measures: tuple[str, ...] = tuple(_BOUNDS)
    timezone: str | None = None
    spans: Mapping[str, Ints] = field(default_factory=dict, compare=False)
    """For each measure, slot and bin: the first bin of its row, and the end."""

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

    def fitted_to(self, population: Population) -> "Profiles":
        if not _is_local(population):
            warn(
                "The profiles have no hours and weekdays, as times are in UTC. Name the "
                'place\'s zone, as in `timezone="Europe/Lisbon"`.'
            )
        known = _allowed(population)
        zone = population.outline.log.timezone if "weekday" in known else None
        spans = {measure: _spans(measure, population) for measure in known}
        return replace(self, measures=known, timezone=zone, spans=spans)

    def obstacle(self, population: Population) -> str | None:
        return None if _allowed(population) else "the trips have neither local times nor lengths"

    def stated_settings(self) -> dict[str, Any]:
        zone = {"timezone": self.timezone} if self.timezone else {}
        return {"measures": list(self.measures), **zone}

    def unjoined(self, material: Material) -> Iterator[Tally]:
        for measure in self.measures:
            trips, own = _bins(measure, material)
            yield Tally(trips, _row(measure, own, own + 1))

    def tallies(self, material: Material) -> Iterator[Tally]:
        for measure in self.measures:
            trips, own = _bins(measure, material)
            first, end = self.spans[measure][material.slots.of_trip[trips], own].T
            yield Tally(trips, _row(measure, first, end))

    def spelled(self, rows: Ints, population: Population) -> list[pa.Array]:
        number, first, end = (each.tolist() for each in np.unravel_index(rows, _ROWS))
        measures = [list(_BOUNDS)[each] for each in number]
        bounds = (
            [_BOUNDS[measure][at] for measure, at in zip(measures, side, strict=True)]
            for side in (first, end)
        )
        texts = ([f"{each:g}" * (each != _OPEN) for each in side] for side in bounds)
        return [pa.array(column, pa.string()) for column in (measures, *texts)]


def _row(measure: str, first: Ints, end: Ints) -> Ints:
    return np.asarray(np.ravel_multi_index((list(_BOUNDS).index(measure), first, end), _ROWS))


def _spans(measure: str, population: Population) -> Ints:
    slots, k = population.slots, population.k
    people = population.parts.map(_some_people, measure, k).reduced(partial(_first_of, k)).only()
    spans = np.zeros((len(slots.names), _BINS, 2), np.int8)
    for slot, name in enumerate(slots.names.to_pylist()):
        possible = _possible(measure, name, slots.settings)
        for run in _joined([people.get(slot * _BINS + at, []) for at in possible], possible, k):
            spans[slot, list(run)] = run[0], run[-1] + 1
    return spans


def _some_people(material: Material, measure: str, k: int) -> dict[int, list[int]]:
    """Up to k of each slot and bin."""
    trips, own = _bins(measure, material)
    person = material.person[trips] + material.first_person
    keys = material.slots.of_trip[trips].astype(np.int64) * _BINS + own
    return {key: pd.unique(person[at])[:k].tolist() for key, at in rows_by_value(keys)}


def _first_of(k: int, parts: list[dict[int, list[int]]]) -> dict[int, list[int]]:
    keys = {key for part in parts for key in part}
    return {key: [one for part in parts for one in part.get(key, ())][:k] for key in keys}


def _bins(measure: str, material: Material) -> tuple[Ints, Ints]:
    """The trips that have a value, and its bin."""
    values = _values(measure, material)
    trips = np.flatnonzero((material.sequences.cells.lengths > 0) & (values >= 0))
    return trips, np.searchsorted(_BOUNDS[measure], values[trips], "right") - 1


class _Signs(NamedTuple):
    trips: int
    in_utc: int
    dated: int
    timed: int
    dated_people: int
    measured_people: int


def _signs(material: Material) -> Ints:
    start = material.sequences.index.start
    day, minute = np.divmod(start.clock() // MINUTE, _DAY)
    is_dated = (start.instant != NO_TIME) & (day >= FIRST_REAL_DAY)
    trips = len(day), (start.offset == 0).sum(), is_dated.sum(), (minute[is_dated] > 0).sum()
    return np.array([*trips, *map(material.people_among, (is_dated, material.metres() >= 0))])


def _is_local(population: Population) -> bool:
    signs = _Signs(*population.total(_signs))
    return population.outline.log.timezone is not None or signs.in_utc <= _STRAY * signs.trips


def _allowed(population: Population) -> tuple[str, ...]:
    """Each needs k people, so that no one person decides a public fact."""
    signs = _Signs(*population.total(_signs))
    has_dates = _is_local(population) and signs.dated_people >= population.k
    known = {
        # A date alone is read as midnight.
        "hour": has_dates and signs.timed > signs.dated / 2,
        "km": signs.measured_people >= population.k,
        "minutes": population.has_durations,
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


def _joined(people: list[list[int]], possible: Sequence[int], k: int) -> list[Sequence[int]]:
    """Runs of bins with k people each. An empty bin is as thin as any, or it would show which
    thin ones are not."""
    cuts, crowd = [0], set[int]()
    for place, own in enumerate(people, 1):
        crowd.update(own)
        if len(crowd) >= k:
            cuts, crowd = [*cuts, place], set()
    return [possible[first:end] for first, end in pairwise([*(cuts[:-1] or [0]), len(possible)])]
