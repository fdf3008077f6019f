"""The predicted risk of new people."""

from typing import Any

import numpy as np
import pandas as pd

from trajanon.areas.choosing import CellSettings
from trajanon.core import parameters as p
from trajanon.core.connection import cluster_for
from trajanon.core.errors import warn
from trajanon.core.kernels import Floats, Ints
from trajanon.core.progress import Progress, reporting_to
from trajanon.prediction.company import Company
from trajanon.prediction.features import Features, matrix_of, routes_of
from trajanon.prediction.forest import Forest
from trajanon.prediction.levels import level_of
from trajanon.prediction.lstm import Routes
from trajanon.prediction.newcomers import company_of
from trajanon.prediction.risk_model import Learned, RiskModel, as_model


@p.checked(*p.APPLYING)
def apply(
    model: Any,
    data: Any,
    *,
    population: str = p.POPULATION.default,
    max_radius: float | None = None,
    grid: float | None = None,
    zones: Any = None,
    zone_id: str | None = None,
    zone_layer: str | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Predict the risk of new people.

    Each person is scored as if they alone joined the people whom the model was trained on, or
    with `population="input"` among the people of `data`.

    Parameters
    ----------
    model : RiskModel or path
        As `train` gives it, or its file.
    data : Trips, CellSequences, Visits, Input or source
        Data that was read already, or anything that those are read from.

    Returns
    -------
    DataFrame
        Each person's `user_id` and `level`, and from a regressor their `risk`.

    Examples
    --------
    >>> city = ta.synthetic_city(people=60)
    >>> model = ta.prediction.train(city, grid=1000, folds=2)
    >>> len(ta.prediction.apply(model, city))
    60
    """
    cells = CellSettings(max_radius, grid, zones, zone_id, zone_layer)
    with reporting_to(progress), cluster_for(data):
        model, learned = as_model(model)
        company = company_of(data, model, population, cells)
        if isinstance(learned.learner, Forest):
            features = Features(company, model.settings["time_precision"])
            level, score = learned.learner.predict(matrix_of(features, learned.features))
        else:
            level, score = learned.learner.predict(routes_for(company, learned, population))
    risk, least_level = certain_at_least(company, model)
    table = pd.DataFrame({"user_id": company.ids().to_pandas(), "level": level.clip(least_level)})
    return table.assign(risk=score.clip(risk)) if model.settings["predicts"] == "risk" else table


def certain_at_least(company: Company, model: RiskModel) -> tuple[Floats, Ints]:
    """A risk and its level that need no model: whoever matches a person was at their places."""
    if thin := model.report["nearly_empty_levels"]:
        warn(f"The model saw hardly anyone of level {', '.join(map(str, thin))}, and may miss it.")
    if model.settings["attack"] == "home-work":
        # It knows two places only, which need not be the rarest.
        risk = np.full(len(company), 1 / (company.population.visits.people + 1))
    else:
        risk = 1 / np.minimum.reduceat(company.visitors(), company.first_visit)
    return risk, level_of(risk, model.settings["model"])


def routes_for(company: Company, learned: Learned, population: str) -> Routes:
    """In another city the same label is another place, so only its rarity counts there."""
    known = learned.population.place.names
    return routes_of(company, known if population == "training" else known[:0])
