"""How many trips and people there are, and when they travelled. It is exact, and private."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from trajanon.core.ragged import people_per
from trajanon.core.times import DAY, NO_TIME
from trajanon.products.population import Material, Population
from trajanon.trips.slots import FIRST_REAL_DAY


@dataclass(frozen=True)
class Overview:
    trips: int
    people: int
    days: list[int]
    """The first and last on which a trip starts, if any has a time."""
    people_by_month: Counter[str]
    trips_by_month: Counter[str]
    by_daily_trips: Counter[float]
    """The people by how many trips they make on a day when they travel."""

    @property
    def period(self) -> list[str]:
        return [str(np.datetime64(day, "D")) for day in self.days]

    @property
    def daily_trips(self) -> float:
        """Of the median person."""
        if not self.by_daily_trips:
            return 0.0
        values, people = zip(*self.by_daily_trips.items(), strict=True)
        return float(np.quantile(values, 0.5, weights=people, method="inverted_cdf"))


def overview_of(population: Population) -> Overview:
    return population.parts.map(_of_part).reduced(_added_up).only()


def _of_part(part: Material) -> Overview:
    start = part.sequences.index.start
    day, is_timed = start.clock() // DAY, start.instant != NO_TIME
    is_dated = is_timed & (day >= FIRST_REAL_DAY)
    person, (own_day, days) = part.person[is_dated], pd.factorize(day[is_dated])
    months, month = np.unique(days.astype("M8[D]").astype("M8[M]"), return_inverse=True)
    trips, travelled = np.bincount(person), people_per(person, own_day, 0)
    return Overview(
        len(day),
        part.sequences.people,
        [int(day[is_timed].min()), int(day[is_timed].max())] if is_timed.any() else [],
        _counter(months.astype(str), people_per(month[own_day], person, len(months))),
        _counter(months.astype(str), np.bincount(month[own_day])),
        _counter(*np.unique(trips[trips > 0] / travelled[trips > 0], return_counts=True)),
    )


def _counter(keys: Any, counts: Any) -> Counter[Any]:
    return Counter(dict(zip(keys.tolist(), counts.tolist(), strict=True)))


def _added_up(parts: list[Overview]) -> Overview:
    days = [day for part in parts for day in part.days]
    return Overview(
        sum(part.trips for part in parts),
        sum(part.people for part in parts),
        [min(days), max(days)] if days else [],
        sum((part.people_by_month for part in parts), Counter()),
        sum((part.trips_by_month for part in parts), Counter()),
        sum((part.by_daily_trips for part in parts), Counter()),
    )
