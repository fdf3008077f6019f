"""Why a model gives a person their level: SHAP values, by feature or by place."""

import math
from collections.abc import Callable, Iterable
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
import shapely
from matplotlib.figure import Figure

from trajanon.areas.choosing import CellSettings
from trajanon.core import parameters as p
from trajanon.core.connection import cluster_for
from trajanon.core.frames import geodataframe
from trajanon.core.kernels import Floats, Ints
from trajanon.core.progress import Progress, report, reporting_to
from trajanon.core.ragged import Ragged
from trajanon.prediction.company import Company
from trajanon.prediction.features import Features, matrix_of
from trajanon.prediction.forest import Forest
from trajanon.prediction.lstm import UNKNOWN, Lstm, Routes
from trajanon.prediction.newcomers import company_of
from trajanon.prediction.plots import plot_explanation
from trajanon.prediction.risk_model import as_model
from trajanon.prediction.scoring import certain_at_least, routes_for
from trajanon.risk.assessing import is_target

_COMPARED = 3
_MOST_ORDERS, _LEAST_ORDERS = 32, 4
_VISITS_A_PERSON = 200_000
_VISITS_AT_ONCE = 1_000_000


class Explanation:
    """`values` has a row for each person and feature, or place. It is personal data.

    A person's `base` and their `shap` values add up to their `prediction`, which is `of`.
    `overall` ranks the features or places. For an LSTM, `by_level` compares each person's three
    most important places with their three most visited.
    """

    def __init__(self, values: pd.DataFrame, of: str, all_places: Floats | None = None) -> None:
        self.values, self.of, self._all_places = values, of, all_places
        by = "feature" if "feature" in values else "place"
        groups = values.assign(size=values["shap"].abs()).groupby(by)
        overall = groups.agg(people=("shap", "size"), shap=("shap", "mean"), size=("size", "mean"))
        self.overall: pd.DataFrame = overall.sort_values("size", ascending=False).reset_index()
        self.by_level: pd.DataFrame | None = None if by == "feature" else _compare(values)

    def __repr__(self) -> str:
        return f"<Explanation: {self.of} of {self.values['user_id'].nunique():,} people>"

    def plot(self) -> Figure:
        """A Matplotlib figure, of the one person or of all. Red raises the risk."""
        return plot_explanation(self.values, self.overall, self.by_level, self.of, self._all_places)


@p.checked(p.EXPLAINED, *p.APPLYING)
def explain(
    model: Any,
    data: Any,
    *,
    targets: Iterable[Any] | None = None,
    population: str = p.POPULATION.default,
    max_radius: float | None = None,
    grid: float | None = None,
    zones: Any = None,
    zone_id: str | None = None,
    zone_layer: str | None = None,
    progress: Progress | None = None,
) -> Explanation:
    """Explain what `apply` gives, for the `targets` or else for everyone.

    Parameters
    ----------
    model : RiskModel or path
        As `train` gives it, or its file.
    data : Trips, CellSequences, Visits, Input or source
        Data that was read already, or anything that those are read from.

    Returns
    -------
    Explanation
        SHAP values for each person, by feature or by place. They are personal data.

    Examples
    --------
    >>> city = ta.synthetic_city(people=60)
    >>> model = ta.prediction.train(city, grid=1000, folds=2)
    >>> found = ta.prediction.explain(model, city, targets=[city["user_id"][0]])
    >>> found.of
    'the expected level'
    """
    cells = CellSettings(max_radius, grid, zones, zone_id, zone_layer)
    with reporting_to(progress), cluster_for(data):
        model, learned = as_model(model)
        company = company_of(data, model, population, cells)
        rows, own = np.arange(len(company)), company.own.visits
        if (chosen := is_target(own, targets)) is not None:
            rows = rows[chosen[own.person.codes[company.first_visit]]]
        least = certain_at_least(company, model)[1][rows]
        if isinstance(learned.learner, Lstm):
            routes = routes_for(company, learned, population)
            values = _by_place(learned.learner, company, routes, rows, least)
            return Explanation(
                values, "the chance of a high risk", company.population.visits.centres
            )
        features = Features(company, model.settings["time_precision"])
        values = _by_feature(learned.learner, company, features, learned.features, rows, least)
    return Explanation(
        values, "the risk" if model.settings["predicts"] == "risk" else "the expected level"
    )


def _of_people(company: Company, rows: Ints, copies: Any, **columns: Any) -> dict[str, Any]:
    columns = {"user_id": company.ids().take(rows).to_numpy(zero_copy_only=False), **columns}
    return {name: np.repeat(values, copies) for name, values in columns.items()}


def _by_feature(
    forest: Forest, company: Company, features: Features, names: list[str], rows: Ints, least: Ints
) -> pd.DataFrame:
    matrix = matrix_of(features, names)[rows]
    (level, score), (base, shap) = forest.predict(matrix), forest.shap_values(matrix)
    people = _of_people(company, rows, len(names), level=level.clip(least), prediction=score)
    places = np.column_stack([features.places_of(name)[rows] for name in names])
    table = {"feature": names * len(rows), "value": matrix.ravel(), "place": places.ravel()}
    return _largest_first(pd.DataFrame({**people, "base": base, **table, "shap": shap.ravel()}))


def _by_place(
    lstm: Lstm, company: Company, routes: Routes, rows: Ints, least: Ints
) -> pd.DataFrame:
    own, bases, parts = company.own.visits, [], []
    # The visitors of the place that a visit typically goes to.
    stays = company.population.stays
    ordinary = float(np.median(np.bincount(stays.place)[company.population.place]))
    for done, row in enumerate(rows):
        report("Explaining", done / len(rows))
        start, end = routes.tokens.offsets[row : row + 2]
        _, first, place, count = np.unique(own.place.codes[start:end], True, True, True)
        route = routes.take(np.array([row]))
        base, shap = shapley_values(lambda many: lstm.predict(many)[1], route, place, ordinary)
        bases.append(base)
        parts.append((start + first, count, shap))
    visit, count, shap = map(np.concatenate, zip(*parts, strict=True))
    level, score = lstm.predict(routes.take(rows))
    copies = [len(part[0]) for part in parts]
    table = _of_people(company, rows, copies, level=level.clip(least), prediction=score, base=bases)
    table |= {"place": own.place.take(visit).as_text().to_pandas(), "visits": count}
    table |= {"visitors": routes.visitors[visit].astype(np.int64), "shap": shap}
    points = None if own.centres is None else shapely.points(own.centres[own.place.codes[visit]])
    return _largest_first(geodataframe(table, points))


def _largest_first(values: pd.DataFrame) -> pd.DataFrame:
    order = np.lexsort((-values["shap"].abs(), pd.factorize(values["user_id"])[0]))
    return values.iloc[order].reset_index(drop=True)


def _compare(values: pd.DataFrame) -> pd.DataFrame:
    """A place that ties with the third most visited counts as one of the three."""
    people = values.groupby("user_id", sort=False)
    rank = people["visits"].rank(method="min", ascending=False)
    important = values.assign(overlap=rank <= _COMPARED)[people.cumcount() < _COMPARED]
    frequent = values[people["visits"].rank(method="first", ascending=False) <= _COMPARED]
    each = important.groupby("user_id").agg(
        level=("level", "first"), overlap=("overlap", "mean"), visits=("visits", "sum")
    )
    each["visits"] /= frequent.groupby("user_id")["visits"].sum()
    means = {"overlap": ("overlap", "mean"), "relative_frequency": ("visits", "mean")}
    return each.groupby("level").agg(people=("overlap", "size"), **means).reset_index()


def shapley_values(
    predict: Callable[[Routes], Floats], route: Routes, place: Ints, ordinary: float
) -> tuple[float, Floats]:
    """The base, and what each place adds to it. `place` numbers those of the visits from 0.

    A place that is left out becomes an unknown one with an `ordinary` number of visitors. Each
    order's steps add up to the prediction, so their mean does too, however few there are.
    """
    places, length = int(place.max()) + 1, len(place)
    turn = _turns(places, _VISITS_A_PERSON // (places * length))
    order, step = np.divmod(np.arange(len(turn) * (places + 1)), places + 1)
    found = []
    for rows in np.array_split(np.arange(len(step)), len(step) * length // _VISITS_AT_ONCE + 1):
        is_present = turn[order[rows]][:, place] < step[rows, None]
        tokens = np.where(is_present, route.tokens.values, UNKNOWN).ravel()
        visitors = np.where(is_present, route.visitors, ordinary).ravel()
        found.append(
            predict(Routes(Ragged.from_lengths(tokens, np.full(len(rows), length)), visitors))
        )
    worth = np.concatenate(found).reshape(len(turn), -1)
    return float(worth[0, 0]), np.take_along_axis(np.diff(worth), turn, axis=1).mean(axis=0)


def _turns(places: int, affordable: int) -> Ints:
    """For each order, when each place comes. An order and its reverse cancel much error."""
    orders = min(max(affordable, _LEAST_ORDERS), _MOST_ORDERS)
    if math.factorial(min(places, _MOST_ORDERS)) <= orders:
        return np.array(list(permutations(range(places))))
    half = np.random.default_rng(0).permuted(np.tile(np.arange(places), (orders // 2, 1)), axis=1)
    return np.vstack([half, places - 1 - half])
