"""Each person's risk, the removal of people above a limit, and the curves of risk and coverage."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.core.ragged import owners_of
from trajanon.risk.attacks import Attack, Elements, describe, elements_of, picked
from trajanon.risk.crowds import Crowds, smallest_crowds
from trajanon.trips.visits import Visits

_STAGE = "Attacking"


def weakest_histories(
    elements: Elements, knowledge: int, is_target: Flags | None, approximate: bool = False
) -> tuple[Ints, Crowds]:
    """For each target person, their history with the smallest crowd, and that crowd."""
    person = elements.histories.person
    rows = np.arange(len(person)) if is_target is None else np.flatnonzero(is_target[person])
    crowds = smallest_crowds(elements.histories, rows, knowledge, _STAGE, approximate)
    starts = np.flatnonzero(np.diff(person[rows], prepend=-1))
    weakest = np.lexsort((crowds.size, person[rows]))[starts]
    size = crowds.size[weakest]
    is_exact = np.logical_and.reduceat(crowds.is_exact, starts) | (size == 1)
    return rows[weakest], Crowds(size, crowds.picks[weakest], is_exact)


def risk_table(
    visits: Visits, attack: Attack, is_target: Flags | None, approximate: bool
) -> tuple[pa.Table, Any]:
    """A table with one row per person, and each row's instance as points if there is a map."""
    elements = elements_of(visits, attack)
    history, crowds = weakest_histories(elements, attack.size, is_target, approximate)
    instances = picked(elements, history, crowds.picks)
    first = elements.visit[instances.values[instances.offsets[:-1]]]
    person = visits.person.take(first)
    columns = {"user_id": person.as_text(), "risk": 1 / crowds.size}
    if approximate:
        columns["risk_is"] = np.where(crowds.is_exact, "exact", "lower bound")
    columns |= {
        "matches": crowds.size.astype(np.int64),
        "visits": np.bincount(visits.person.codes)[person.codes],
        "instance": describe(visits, attack, elements, instances),
    }
    if attack.scope == "trip" and visits.trip is not None:
        columns["trip_id"] = visits.trip.take(first).as_text()
    if visits.centres is None:
        return pa.table(columns), None
    points = visits.centres.round(6)[visits.place.codes[elements.visit[instances.values]]]
    return pa.table(columns), shapely.multipoints(points, indices=owners_of(instances.offsets))


def mitigate(visits: Visits, attack: Attack, max_risk: float) -> tuple[Visits, list[int]]:
    """Remove the people whose risk is over `max_risk`, in rounds, until none is left over it.

    Returns the remaining visits, and the number of people removed in each round.
    """
    removed: list[int] = []
    while len(visits):
        elements = elements_of(visits, attack)
        history, crowds = weakest_histories(elements, attack.size, None)
        exposed = elements.histories.person[history[1 / crowds.size > max_risk]]
        if not len(exposed):
            break
        removed.append(len(exposed))
        visits = visits.take(~np.isin(visits.person.codes, exposed)).without_unused_places()
    return visits, removed


def curves_of(risk: Floats, visits: Ints) -> pd.DataFrame:
    """The risk and coverage curves, with a row at each risk that occurs, and at 0 and 1.

    The area columns hold the area under a curve from 0 to the row's risk.
    """
    levels, level = np.unique(np.append(risk, [0.0, 1.0]), return_inverse=True)
    curves = {"risk": levels}
    for name, weights in (("u", np.ones(len(risk))), ("d", visits)):
        below = np.cumsum(np.bincount(level[:-2], weights, len(levels)))
        curves[f"rac_{name}"] = below / below[-1]
    for name in "ud":
        steps = curves[f"rac_{name}"][:-1] * np.diff(levels)
        curves[f"rac_{name}_area"] = np.append(0.0, np.cumsum(steps))
    return pd.DataFrame(curves)


def summarize(risk: Floats, visits: Ints) -> dict[str, float]:
    last = curves_of(risk, visits).iloc[-1]
    return {
        "mean_risk": float(risk.mean()),
        "singled_out": float((risk == 1).mean()),
        "rac_u_area": float(last.rac_u_area),
        "rac_d_area": float(last.rac_d_area),
    }
