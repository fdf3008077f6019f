"""What a learner is given about people: their mobility features, or their routes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import shapely
from scipy.special import xlogy

from trajanon.areas.choosing import CellSettings
from trajanon.core import parameters as p
from trajanon.core.connection import cluster_for
from trajanon.core.earth import to_space
from trajanon.core.errors import InputError
from trajanon.core.kernels import Floats, Ints
from trajanon.core.progress import Progress, reporting_to, stage
from trajanon.core.ragged import Ragged
from trajanon.core.times import DAY
from trajanon.prediction.company import Company, Side
from trajanon.prediction.lstm import UNKNOWN, Routes
from trajanon.risk.attacks import cut_times
from trajanon.risk.places import PlaceSettings, to_visits

_NOWHERE = -1


@p.checked(*p.FEATURING)
def mobility_features(
    data: Any,
    *,
    time_precision: str = p.TIME_PRECISION.default,
    max_radius: float | None = None,
    grid: float | None = None,
    zones: Any = None,
    zone_id: str | None = None,
    zone_layer: str | None = None,
    visits: str | None = None,
    interpolate: bool = p.INTERPOLATE.default,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Measure each person's mobility features.

    Features that need distances or days are left out where the input has none.

    Parameters
    ----------
    data : Trips, CellSequences, Visits, Input or source
        Data that was read already, or anything that those are read from.

    Returns
    -------
    DataFrame
        A row for each person, with `user_id` and the features. It is personal data.

    Examples
    --------
    >>> rides = pd.DataFrame({"user_id": list("abcd"), "cells": ["A B C"] * 3 + ["A D"]})
    >>> len(ta.prediction.mobility_features(rides))
    4
    """
    cells = CellSettings(max_radius, grid, zones, zone_id, zone_layer, interpolate)
    with reporting_to(progress), cluster_for(data):
        found = to_visits(data, PlaceSettings(cells, visits))
        company = Company(found, found)
        table = pd.DataFrame(Features(company, time_precision).values)
    table.insert(0, "user_id", company.ids().to_pandas())
    return table


class Features:
    """`values` has a column a feature, and `places` the one or two places that it tells of."""

    def __init__(self, company: Company, time_precision: str) -> None:
        self.values: dict[str, Any] = {}
        self.places: dict[str, list[Ints]] = {}
        self._company, self._own = company, company.own
        self._visit_row = company.row_of(self._own.person)
        self._stay_row = company.row_of(self._own.stays.person)
        self._days = self._count_days() if self._own.visits.is_timed else None
        with stage("Measuring features"):
            self._of_the_person()
            self._of_their_places()
            self._of_rarity(time_precision)

    def places_of(self, name: str) -> Any:
        """As text, for each person."""
        labels = np.array([*self._company.labels.to_pylist(), ""], object)
        nowhere = np.full(len(self._company), _NOWHERE)
        first, second = [*self.places.get(name, ()), nowhere, nowhere][:2]
        joint = " > " if name in ("rarest_move_people", "rarest_order_people") else " + "
        is_single = (second == _NOWHERE) | (second == first)
        return labels[first] + np.where(is_single, "", joint + labels[second])

    def _count_days(self) -> Ints:
        days = pd.Series(self._own.visits.time.clock() // DAY)
        found: Ints = days.groupby(self._visit_row).nunique().to_numpy()
        return found

    def _add_with_daily(self, name: str, daily_name: str, values: Ints) -> None:
        self.values[name] = values
        if self._days is not None:
            self.values[daily_name] = values / self._days

    def _of_the_person(self) -> None:
        stays, row = self._own.stays, self._stay_row
        visits, places = np.bincount(self._visit_row), np.bincount(row)
        self._add_with_daily("visits", "daily_visits", visits)
        self.values["places"] = places
        self.values["places_share"] = places / self._all_places()
        self.values["entropy"] = _entropy(
            visits, np.bincount(row, xlogy(stays.visits, stays.visits))
        )
        population = self._company.population.visits
        if self._own.visits.centres is not None and population.centres is not None:
            positions = to_space(*self._own.visits.centres.T.copy())[self._own.visits.place.codes]
            diameter = _diameter(population.centres[np.unique(population.place.codes)])
            self._of_distances(positions, diameter)

    def _all_places(self) -> Ints:
        """For each person: the places of all others, and those that are only theirs."""
        company, theirs = self._company, self._company.population.stays
        visitors = np.bincount(theirs.place)
        alone = np.bincount(theirs.person, visitors[theirs.place] == 1, company.people[-1] + 1)
        others = company.of_others([*self._own.stays[:2]], [*theirs[:2]])
        own: Ints = np.bincount(self._stay_row, others == 0) - alone[company.people]
        return own + np.count_nonzero(visitors)

    def _of_distances(self, positions: Floats, diameter: float) -> None:
        row, first = self._visit_row, self._company.first_visit
        steps = np.linalg.norm(np.diff(positions, axis=0, prepend=positions[:1]), axis=1)
        steps[first] = 0
        self.values["longest_step"] = longest = np.maximum.reduceat(steps, first)
        self.values["longest_step_share"] = longest / diameter if diameter else 0 * longest
        self._add_with_daily("distance", "daily_distance", np.bincount(row, steps))
        middle = np.add.reduceat(positions, first) / self.values["visits"][:, None]
        spread = np.bincount(row, ((positions - middle[row]) ** 2).sum(axis=1))
        self.values["radius_of_gyration"] = np.sqrt(spread / self.values["visits"])

    def _of_their_places(self) -> None:
        company, own, theirs = self._company, self._own.stays, self._company.population.stays

        def with_others(of: Callable[[Ints], Any]) -> Any:
            return of(own.visits) + company.of_others([*own[:2]], [*theirs[:2]], of(theirs.visits))

        visitors, total = with_others(np.ones_like), with_others(lambda count: count)
        entropy = _entropy(total, with_others(lambda count: xlogy(count, count)))
        people = len(np.unique(theirs.person)) + 1 - company.is_member
        places = self.values["places"]
        for which, rank in (("top", 0), ("second", 1), ("least", places - 1)):
            has_one, at = rank < places, self._stay_at(rank)
            known = set(self.values)
            self._add_with_daily(
                f"{which}_visits", f"{which}_daily_visits", own.visits[at] * has_one
            )
            self.values[f"{which}_share_of_visits"] = (own.visits / total)[at] * has_one
            self.values[f"{which}_visitors"] = visitors[at] * has_one
            self.values[f"{which}_share_of_people"] = visitors[at] / people * has_one
            self.values[f"{which}_entropy"] = entropy[at] * has_one
            place = np.where(has_one, own.place[at], _NOWHERE)
            self.places |= {name: [place] for name in set(self.values) - known}

    def _stay_at(self, rank: Any) -> Ints:
        places = self.values["places"]
        at: Ints = np.cumsum(places) - places + np.minimum(rank, places - 1)
        return at

    def _of_rarity(self, time_precision: str) -> None:
        self._add_rarest("rarest_place_people", lambda side: [*side.stays[:2]])
        self._add_rarest("second_rarest_place_people", lambda side: [*side.stays[:2]], rank=1)
        self._add_rarest("rarest_move_people", _moves, places=2)
        self._add_rarest("rarest_count_people", lambda side: [*side.stays])
        self._add_rarest("rarest_share_people", _shares)
        self._add_rarest("same_top_two_people", _top_two, places=2)
        if self._days is not None and self._company.population.visits.is_timed:
            self._add_rarest("rarest_moment_people", lambda side: _moments(side, time_precision))
        self._of_pairs()

    def _of_pairs(self) -> None:
        """A few pairs of a person's visits that are likely to be rare. An attack tries them all."""
        company, place, length = self._company, self._own.place, self.values["visits"]
        start, visitors = company.first_visit, company.visitors()
        end, by_rarity = start + length - 1, np.lexsort((visitors, self._visit_row))
        rarest, next_rarest = by_rarity[start], by_rarity[np.minimum(start + 1, end)]
        pairs = {
            "two_rarest_people": (rarest, next_rarest),
            "both_ends_people": (start, end),
            "rarest_and_start_people": (start, rarest),
            "rarest_and_end_people": (rarest, end),
        }
        in_order = []
        for name, pair in pairs.items():
            self.places[name] = list(place[np.sort(pair, axis=0)])
            self.values[name], ordered = company.visitors_of_both(*self.places[name])
            in_order.append(np.where(pair[0] == pair[1], self.values[name], ordered))
        best, rows = np.argmin(in_order, axis=0), np.arange(len(company))
        self.values["rarest_order_people"] = np.min(in_order, axis=0)
        tried = np.array([self.places[name] for name in pairs])
        self.places["rarest_order_people"] = list(tried[best, :, rows].T)

    def _add_rarest(
        self, name: str, keys_of: Callable[[Side], list[Ints]], rank: int = 0, places: int = 1
    ) -> None:
        """How many people share the rarest of a person's keys, which begin with `places`."""
        own = keys_of(self._own)
        crowd = self._company.of_others(own, keys_of(self._company.population)) + 1
        counts = np.bincount(self._company.row_of(own[0]), minlength=len(self._company))
        at = np.lexsort((crowd, own[0]))[np.cumsum(counts) - counts + np.minimum(rank, counts - 1)]
        self.values[name] = crowd[at].astype(np.int64)
        self.places[name] = [column[at] for column in own[1 : 1 + places]]


def _moves(side: Side) -> list[Ints]:
    """Someone with a single visit has one move, to nowhere."""
    goes_on = np.append(side.person[1:] == side.person[:-1], False)
    counts = goes_on | (np.bincount(side.person)[side.person] == 1)
    following = np.where(goes_on, np.roll(side.place, -1), _NOWHERE)
    return [side.person[counts], side.place[counts], following[counts]]


def _shares(side: Side) -> list[Ints]:
    person, place, count = side.stays
    total = np.bincount(side.person)[person]
    common = np.gcd(count, total)
    return [person, place, count // common, total // common]


def _top_two(side: Side) -> list[Ints]:
    person, first, places = np.unique(side.stays.person, return_index=True, return_counts=True)
    return [person, *np.sort(side.stays.place[[first, first + (places > 1)]], axis=0)]


def _moments(side: Side, precision: str) -> list[Ints]:
    return [side.person, side.place, cut_times(side.visits.time, precision).instant]


def _entropy(total: Ints, sum_of_n_log_n: Any) -> Floats:
    """In bits. Rounding keeps equal entropies equal, whatever the order of the sum."""
    bits: Floats = (np.log(total) - sum_of_n_log_n / total) / np.log(2)
    return np.abs(bits.round(9))


def _diameter(centres: Floats) -> float:
    east = (centres[:, 0] - centres[0, 0] + 180) % 360 - 180
    hull = shapely.convex_hull(shapely.multipoints(np.column_stack([east, centres[:, 1]])))
    corners = to_space(*shapely.get_coordinates(hull).T.copy())
    return max(float(np.linalg.norm(corners - corner, axis=1).max()) for corner in corners)


def matrix_of(features: Features, names: list[str]) -> Floats:
    if missing := set(names) - set(features.values):
        lacking = {"distance": "coordinates", "daily_visits": "a time for each visit"}
        needs = " and ".join(what for name, what in lacking.items() if name in missing)
        raise InputError(
            f"The model needs {needs or 'other features'}, which this input lacks. Give it input "
            "of the kind that it was trained on, or train one on this kind."
        )
    return np.column_stack([features.values[name] for name in names]).astype(np.float64)


def routes_of(company: Company, known_places: pa.Array) -> Routes:
    known = pc.index_in(company.labels, known_places).fill_null(UNKNOWN - 1).to_numpy() + 1
    lengths = np.diff(company.first_visit, append=len(company.own.place))
    return Routes(Ragged.from_lengths(known[company.own.place], lengths), company.visitors())
