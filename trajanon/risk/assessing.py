"""The risk that a data set holds for the people in it. All that this gives is personal data."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.areas.choosing import CellSettings
from trajanon.core import parameters as p
from trajanon.core.connection import cluster_for
from trajanon.core.errors import InputError
from trajanon.core.frames import geodataframe
from trajanon.core.ids import plain_ids
from trajanon.core.kernels import Flags
from trajanon.core.progress import Progress, quietly, report, reporting_to
from trajanon.inputs.loading import as_loaded
from trajanon.io.values.text import as_text
from trajanon.risk import people
from trajanon.risk.attacks import Attack, cut_times
from trajanon.risk.people import curves_of
from trajanon.risk.places import PlaceSettings, to_visits
from trajanon.risk.unicity import estimate_unicity
from trajanon.risk.views import NO_TIMES, assess_view, frequent_only
from trajanon.trips.table import Trips
from trajanon.trips.visits import Visits

_USUAL_GRIDS = (250.0, 500.0, 1000.0, 2000.0)
_USUAL_PRECISIONS = (NO_TIMES, "day", "hour")


@p.checked(p.KNOWLEDGE, *p.ATTACKING, p.TARGETS, p.APPROXIMATE, *p.PLACES)
def assess_risk(
    data: Any,
    *,
    attack: str = p.ATTACK.default,
    knowledge: int = p.KNOWLEDGE.default,
    scope: str = p.SCOPE.default,
    tolerance: float = p.TOLERANCE.default,
    time_precision: str = p.TIME_PRECISION.default,
    targets: Iterable[Any] | None = None,
    approximate: bool = p.APPROXIMATE.default,
    max_radius: float | None = None,
    grid: float | None = None,
    zones: Any = None,
    zone_id: str | None = None,
    zone_layer: str | None = None,
    visits: str | None = None,
    interpolate: bool = p.INTERPOLATE.default,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Find each person's risk: 1 over the fewest people who match any known part of their data.

    Parameters
    ----------
    data : Trips, CellSequences, Visits, Input or source
        Data that was read already, or anything that those are read from.

    Returns
    -------
    DataFrame
        A row for each person: `user_id`, `risk`, the `instance` of knowledge that gives it, the
        number of people that it `matches`, and the person's number of `visits`. Where places have a
        map, the instance is also the row's geometry. With `approximate`, `risk_is` marks the lower
        bounds. It is personal data.

    Examples
    --------
    >>> rides = pd.DataFrame({"user_id": list("abcd"), "cells": ["A B C"] * 3 + ["A D"]})
    >>> ta.assess_risk(rides)["risk"].round(2).tolist()
    [0.33, 0.33, 0.33, 1.0]
    """
    chosen = Attack(attack, knowledge, scope, tolerance, time_precision)
    cells = CellSettings(max_radius, grid, zones, zone_id, zone_layer, interpolate)
    with reporting_to(progress), cluster_for(data):
        found = to_visits(data, PlaceSettings(cells, visits, attack))
        table, places = people.risk_table(found, chosen, is_target(found, targets), approximate)
    risks = geodataframe(table.to_pandas(), places)
    risks.attrs["read"] = found.summary()
    return risks


def is_target(visits: Visits, targets: Iterable[Any] | None) -> Flags | None:
    if targets is None:
        return None
    wanted = pa.array({(as_text(target) or "").strip() for target in targets}, pa.string())
    wanted = plain_ids(wanted).unique()
    found: Flags = pc.is_in(plain_ids(visits.person.names), wanted).to_numpy(zero_copy_only=False)
    found = found & (np.bincount(visits.person.codes, minlength=len(found)) > 0)
    if not len(wanted):
        raise InputError("The list of targets is empty. Name people by their ids, or leave it out.")
    if unknown := len(wanted) - int(found.sum()):
        raise InputError(
            f"{unknown:,} of the {len(wanted):,} targets have no visit in the data. Ids are text, "
            f"so check their spelling against {visits.log.people_from}."
        )
    return found


@p.checked()
def rac_curves(risks: pd.DataFrame) -> pd.DataFrame:
    """Compute the risk and coverage curves.

    Parameters
    ----------
    risks : DataFrame
        As `assess_risk` gives it.

    Returns
    -------
    DataFrame
        `rac_u` is the share of people at or under each `risk`, and `rac_d` the share of the visits
        that they own. `rac_u_area` and `rac_d_area` are the areas under the curves up to that risk,
        so the last row has the whole areas: the nearer to 1, the safer.

    Examples
    --------
    >>> rides = pd.DataFrame({"user_id": list("abcd"), "cells": ["A B C"] * 3 + ["A D"]})
    >>> ta.rac_curves(ta.assess_risk(rides))["rac_u"].tolist()
    [0.0, 0.75, 1.0]
    """
    if not {"risk", "visits"} <= set(getattr(risks, "columns", ())) or not len(risks):
        raise InputError("This takes rows with a risk and visits. Call assess_risk first.")
    risk, owned = (pd.to_numeric(risks[name], errors="coerce") for name in ("risk", "visits"))
    if not (risk.between(0, 1) & (owned > 0)).all():
        raise InputError("Each risk must be from 0 to 1, with visits above 0. Mend those rows.")
    return curves_of(risk.to_numpy(float), owned.to_numpy())


@p.checked(p.MAX_RISK, p.KNOWLEDGE, *p.ATTACKING, *p.PLACES)
def mitigate(
    data: Any,
    *,
    max_risk: float,
    attack: str = p.ATTACK.default,
    knowledge: int = p.KNOWLEDGE.default,
    scope: str = p.SCOPE.default,
    tolerance: float = p.TOLERANCE.default,
    time_precision: str = p.TIME_PRECISION.default,
    max_radius: float | None = None,
    grid: float | None = None,
    zones: Any = None,
    zone_id: str | None = None,
    zone_layer: str | None = None,
    visits: str | None = None,
    interpolate: bool = p.INTERPOLATE.default,
    progress: Progress | None = None,
) -> Visits:
    """Remove the people whose risk is over `max_risk`, and repeat until no one's is.

    The result withstands this one attack only.

    Parameters
    ----------
    data : Trips, CellSequences, Visits, Input or source
        Data that was read already, or anything that those are read from.

    Returns
    -------
    Visits
        Those of the people who remain. They are still personal data.

    Examples
    --------
    >>> rides = pd.DataFrame({"user_id": list("abcd"), "cells": ["A B C"] * 3 + ["A D"]})
    >>> ta.mitigate(rides, max_risk=0.5).people
    3
    """
    chosen = Attack(attack, knowledge, scope, tolerance, time_precision)
    cells = CellSettings(max_radius, grid, zones, zone_id, zone_layer, interpolate)
    with reporting_to(progress), cluster_for(data):
        found = to_visits(data, PlaceSettings(cells, visits, attack))
        kept, removed = people.mitigate(found, chosen, max_risk)
    if not len(kept):
        raise InputError(
            f"No one is left at a risk of {max_risk:g} or less, after {len(removed)} rounds of "
            "removal. Raise `max_risk`, lower `knowledge`, or use larger places."
        )
    # Finer times than were attacked would undo the result.
    time = cut_times(kept.time, time_precision) if attack == "visit" else kept.time
    return replace(kept, time=time, removal=(found.summary(), removed))


@p.checked(p.KNOWN_POINTS, *p.ATTACKING, p.DRAW_SEED, *p.PLACES)
def unicity(
    data: Any,
    *,
    attack: str = p.ATTACK.default,
    knowledge: int | Sequence[int] = p.KNOWN_POINTS.default,
    scope: str = p.SCOPE.default,
    tolerance: float = p.TOLERANCE.default,
    time_precision: str = p.TIME_PRECISION.default,
    seed: int = p.DRAW_SEED.default,
    max_radius: float | None = None,
    grid: float | None = None,
    zones: Any = None,
    zone_id: str | None = None,
    zone_layer: str | None = None,
    visits: str | None = None,
    interpolate: bool = p.INTERPOLATE.default,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Estimate the share of people whom a few random elements of their data single out.

    A lucky attacker does better, so this is a lower bound on the share of people whose risk is
    1.

    Parameters
    ----------
    data : Trips, CellSequences, Visits, Input or source
        Data that was read already, or anything that those are read from.

    Returns
    -------
    DataFrame
        For each `knowledge`: the `unicity`, its 95% `margin`, and the number of `draws`.

    Examples
    --------
    >>> rides = pd.DataFrame({"user_id": list("abcd"), "cells": ["A B C"] * 3 + ["A D"]})
    >>> list(ta.unicity(rides, knowledge=[1, 2])["knowledge"])
    [1, 2]
    """
    chosen = Attack(attack, 1, scope, tolerance, time_precision)
    cells = CellSettings(max_radius, grid, zones, zone_id, zone_layer, interpolate)
    with reporting_to(progress), cluster_for(data):
        found = to_visits(data, PlaceSettings(cells, visits, attack))
        return estimate_unicity(found, chosen, p.KNOWN_POINTS.check(knowledge), seed)


@p.checked(*p.VIEWS)
def risk_views(
    data: Any,
    *,
    grid: float | Sequence[float] | None = None,
    time_precision: str | Sequence[str] | None = None,
    min_frequency: int | Sequence[int] = p.MIN_FREQUENCIES.default,
    knowledge: int | Sequence[int] = p.VIEW_KNOWLEDGE.default,
    max_risk: float = p.SAFE_RISK.default,
    attack: str = p.VIEW_ATTACK.default,
    scope: str = p.SCOPE.default,
    visits: str | None = None,
    interpolate: bool = p.INTERPOLATE.default,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Compare coarser views of the data: one for each combination of the lists.

    A view keeps a person's visits to the squares where they were `min_frequency` times or more.
    Views with times are tested by the visit attack, and those without by `attack`.

    Parameters
    ----------
    data : Trips, CellSequences, Visits, Input or source
        Data that was read already, or anything that those are read from.

    Returns
    -------
    DataFrame
        A row for each view, with its risk and the share of the data that it covers.

    Examples
    --------
    >>> rides = pd.DataFrame({"user_id": list("abcd"), "cells": ["A B C"] * 3 + ["A D"]})
    >>> len(ta.risk_views(rides, min_frequency=1, knowledge=[1, 2]))
    2
    """
    sides, precisions = p.VIEW_GRIDS.check(grid), p.VIEW_PRECISIONS.check(time_precision)
    lists = (p.MIN_FREQUENCIES.check(min_frequency), p.VIEW_KNOWLEDGE.check(knowledge))
    with reporting_to(progress), cluster_for(data):
        loaded = as_loaded(data, None)
        grids = sides or (_USUAL_GRIDS if isinstance(loaded, Trips) else (None,))
        rows: list[dict[str, Any]] = []
        for number, side in enumerate(grids):
            with quietly():
                cells = CellSettings(grid=side, interpolate=interpolate)
                whole = to_visits(loaded, PlaceSettings(cells, visits, attack))
            usual = _USUAL_PRECISIONS if whole.is_timed else (NO_TIMES,)
            settings = list(product(precisions or usual, *lists))
            for at, (precision, least, size) in enumerate(settings):
                report("Assessing views", (number + at / len(settings)) / len(grids))
                chosen = Attack(attack, size, scope, 0.0, p.TIME_PRECISION.default)
                view = {"time_precision": precision, "min_frequency": least, "knowledge": size}
                with quietly():
                    kept = frequent_only(whole, least)
                    figures = assess_view(whole, kept, chosen, precision, max_risk)
                rows.append({"grid": side or np.nan, **view, **figures})
    columns = dict.fromkeys([*rows[0], "mean_risk", "singled_out", "rac_u_area", "rac_d_area"])
    return pd.DataFrame(rows, columns=list(columns))
