"""Data views: the same visits with less detail, and the risk and coverage of each view."""

from dataclasses import replace
from typing import Any

import numpy as np

from trajanon.risk.attacks import Attack, elements_of
from trajanon.risk.people import summarize, weakest_histories
from trajanon.trips.visits import Visits

NO_TIMES = "none"


def frequent_only(visits: Visits, min_frequency: int) -> Visits:
    """Each person's visits to the places that they visited at least `min_frequency` times."""
    pairs = visits.person.codes.astype(np.int64) * len(visits.place.names) + visits.place.codes
    _, pair, count = np.unique(pairs, return_inverse=True, return_counts=True)
    return visits.take(count[pair] >= min_frequency)


def assess_view(
    whole: Visits, view: Visits, attack: Attack, time_precision: str, max_risk: float
) -> dict[str, Any]:
    """The coverage of `view` as a share of `whole`, and the risk of the people in `view`."""
    figures = {
        "people_covered": view.people / whole.people,
        "visits_covered": len(view) / len(whole),
    }
    if not len(view):
        return {**figures, "people_safe": 0.0, "visits_safe": 0.0}
    if time_precision != NO_TIMES:
        attack = replace(attack, attack="visit", tolerance=0.0, time_precision=time_precision)
    elements = elements_of(view, attack)
    history, crowds = weakest_histories(elements, attack.size, None)
    risk = 1 / crowds.size
    owned = np.bincount(view.person.codes)[elements.histories.person[history]]
    return {
        **figures,
        "people_safe": float((risk <= max_risk).sum() / whole.people),
        "visits_safe": float(owned[risk <= max_risk].sum() / len(whole)),
        **summarize(risk, owned),
    }
