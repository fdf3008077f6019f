"""Labelling people with their exact risk, and fitting a model to it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from trajanon.areas.choosing import CellSettings
from trajanon.core import parameters as p
from trajanon.core.connection import cluster_for
from trajanon.core.errors import InputError, warn
from trajanon.core.extras import import_extra
from trajanon.core.kernels import Floats, Ints
from trajanon.core.progress import Progress, report, reporting_to
from trajanon.inputs.loading import as_loaded
from trajanon.prediction.company import Company
from trajanon.prediction.features import Features, matrix_of, routes_of
from trajanon.prediction.forest import Forest
from trajanon.prediction.levels import LIMITS, level_of, measure, measure_chance
from trajanon.prediction.lstm import Lstm
from trajanon.prediction.risk_model import Learned, RiskModel
from trajanon.risk.attacks import Attack, elements_of
from trajanon.risk.people import weakest_histories
from trajanon.risk.places import PlaceSettings, cells_and_visits
from trajanon.trips.visits import Visits

_LEAST_PEOPLE = 20
_NEARLY_EMPTY = 20
_STAGE = "Training"


class _Training(NamedTuple):
    model: str
    predicts: str
    folds: int
    seed: int


@p.checked(*p.TRAINING)
def train(
    data: Any,
    *,
    attack: str = p.ATTACK.default,
    knowledge: int = p.KNOWLEDGE.default,
    model: str = p.LEARNER.default,
    predicts: str = p.PREDICTS.default,
    scope: str = p.SCOPE.default,
    tolerance: float = p.TOLERANCE.default,
    time_precision: str = p.TIME_PRECISION.default,
    folds: int = p.FOLDS.default,
    seed: int = p.TRAINING_SEED.default,
    max_radius: float | None = None,
    grid: float | None = None,
    zones: Any = None,
    zone_id: str | None = None,
    zone_layer: str | None = None,
    visits: str | None = None,
    interpolate: bool = p.INTERPOLATE.default,
    progress: Progress | None = None,
) -> RiskModel:
    """Fit a model to the risks that `assess_risk` finds with the same options.

    Parameters
    ----------
    data : Trips, CellSequences, Visits, Input or source
        Data that was read already, or anything that those are read from.

    Returns
    -------
    RiskModel
        Its `report` measures each person with a model that was fitted without them.

    Examples
    --------
    >>> city = ta.synthetic_city(people=60)
    >>> model = ta.prediction.train(city, grid=1000, folds=2)
    >>> model.report["people"]
    60
    """
    chosen = Attack(attack, knowledge, scope, tolerance, time_precision)
    asked = CellSettings(max_radius, grid, zones, zone_id, zone_layer, interpolate)
    places = PlaceSettings(asked, visits, attack)
    training = _Training(model, predicts, folds, seed)
    if model == "lstm":
        if predicts != "level":
            raise InputError(
                "The LSTM predicts only levels. Leave out `predicts`, or use a forest."
            )
        import_extra("torch", "deep")
    with reporting_to(progress), cluster_for(data):
        cells, found = cells_and_visits(as_loaded(data, places.cells), places)
        if found.people < max(_LEAST_PEOPLE, folds):
            raise InputError(
                f"The data holds only {found.people:,} people, too few to learn from. Use trajanon "
                "risk, which is exact, or check that `user_column` names the people."
            )
        risk = 1 / weakest_histories(elements_of(found, chosen), chosen.size, None)[1].size
        learner, names, figures = _fit(found, risk, training, time_precision)
    settings = {
        **vars(chosen),
        **training._asdict(),
        **{size: found.log.settings.get(size) for size in ("max_radius", "grid")},
        "visits": None if cells is None else "stops" if places.takes_stops else "passed",
        "interpolate": found.log.settings.get("interpolate", interpolate),
    }
    return RiskModel(settings, figures, Learned(learner, names, found, cells))


def _fit(
    visits: Visits, risk: Floats, training: _Training, time_precision: str
) -> tuple[Forest | Lstm, list[str], dict[str, Any]]:
    kind, predicts, folds, seed = training
    company = Company(visits, visits)
    level, everyone = level_of(risk, kind), np.arange(len(risk))
    inputs: Any
    names: list[str] = []
    if kind == "forest":
        features = Features(company, time_precision)
        inputs = matrix_of(features, names := list(features.values))
    else:
        inputs = routes_of(company, visits.place.names)

    def take(rows: Ints) -> Any:
        return inputs[rows] if kind == "forest" else inputs.take(rows)

    def fit(rows: Ints, tell: Callable[[float], None]) -> tuple[Any, Any]:
        tell(0)
        if kind == "forest":
            return Forest.fit(take(rows), risk[rows], predicts, seed)
        return Lstm.fit(take(rows), level[rows], len(visits.place.names) + 1, seed, tell), []

    def in_round(number: int) -> Callable[[float], None]:
        return lambda share: report(_STAGE, (number + share) / (folds + 1))

    fold, predicted, score = folds_of(level, folds, seed), np.empty_like(level), np.empty_like(risk)
    for number in range(folds):
        held_out = everyone[fold == number]
        learner, _ = fit(everyone[fold != number], in_round(number))
        predicted[held_out], score[held_out] = learner.predict(take(held_out))
    learner, importance = fit(everyone, in_round(folds))

    figures = _figures(level, predicted, len(LIMITS[kind]))
    if predicts == "risk":
        figures["mean_absolute_error"] = float(np.abs(score - risk).mean())
    ranked = sorted(zip(names, map(float, importance), strict=True), key=lambda item: -item[1])
    return learner, names, {**figures, "importance": dict(ranked)}


def folds_of(level: Ints, folds: int, seed: int) -> Ints:
    """Each level is dealt out evenly, however few people it has."""
    shuffled = np.random.default_rng(seed).permutation(len(level))
    return np.argsort(np.lexsort((shuffled, level))) % folds


def _figures(level: Ints, predicted: Ints, levels: int) -> dict[str, Any]:
    people = np.bincount(level, minlength=levels)
    if thin := np.flatnonzero(people < _NEARLY_EMPTY).tolist():
        warn(
            f"Levels with under {_NEARLY_EMPTY} people: {', '.join(map(str, thin))}. The model can "
            "hardly learn those, and its figures say little about them."
        )
    return {
        "people": len(level),
        "people_by_level": people.tolist(),
        "nearly_empty_levels": thin,
        **measure(level, predicted, levels),
        "baseline": measure_chance(level, levels),
    }
