"""Attacks on a release folder."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from trajanon.areas.cell_map import OUTSIDE
from trajanon.core import parameters as p
from trajanon.core.errors import InputError
from trajanon.core.progress import Progress, reporting_to
from trajanon.io.values.formulas import from_spreadsheet_text
from trajanon.publication.stored import StoredRelease, publication_of
from trajanon.risk.linking import distribution, verdict
from trajanon.verification.geopackage import read_layers
from trajanon.verification.report import DamagedError

_POSITION = re.compile(r"-?\d+\.\d+,-?\d+\.\d+")
_SHOWN = 20

Route = Sequence[str]


@p.checked(p.KNOWN_POSITIONS)
def attack_release(
    folder: str | os.PathLike[str],
    *,
    knowledge: int | Sequence[int] = p.KNOWN_POSITIONS.default,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Find the probability of re-identification by linking, before and after the release.

    Parameters
    ----------
    folder : path
        A release folder that holds both public/ and private/.

    Returns
    -------
    dict
        `passed` says that no trip is over 1/k. `linking` has the distribution for each number of
        known positions, and `skipped_cell` that for an attacker who looks for a record that skips a
        cell. `by_trip` is a DataFrame with a row for each trip, and is personal data.

    Examples
    --------
    >>> rides = pd.DataFrame({"user_id": list("abcd"), "cells": ["A B C"] * 3 + ["A D"]})
    >>> ta.anonymize(rides, k=3).write("release").passed
    True
    >>> ta.attack_release("release")["passed"]
    True
    """
    release, sizes = StoredRelease(folder), p.KNOWN_POSITIONS.check(knowledge)
    with reporting_to(progress):
        trips = _attack_trips(release, sizes)
    return {**_summarize(trips, sizes, release.manifest.k), "by_trip": trips.to_pandas()}


def _attack_trips(release: StoredRelease, sizes: Sequence[int]) -> pa.Table:
    if release.audit is None or not len(release.audit):
        raise InputError(
            "The attack starts from the original trips, which are in private/audit.csv. Name the "
            "folder that holds both public/ and private/, or use trajanon query."
        )
    publication, rows = publication_of(release.audit)
    table = release.audit.select(["user_id", "trip_id", "slot"]).take(rows)
    table = pa.table(list(map(from_spreadsheet_text, table.columns)), table.column_names)
    for known in sizes:
        table = table.append_column(f"before_{known}", pa.array(publication.before(known)))
        table = table.append_column(f"after_{known}", pa.array(publication.after(known)))
    return table.append_column("after_skip", pa.array(publication.by_skipped_cell()))


def _summarize(trips: pa.Table, sizes: Sequence[int], k: int) -> dict[str, Any]:
    linking: list[dict[str, Any]] = [
        {
            "knowledge": known,
            "before": distribution(trips[f"before_{known}"].to_numpy(), k),
            "after": distribution(trips[f"after_{known}"].to_numpy(), k),
        }
        for known in sizes
    ]
    return verdict(linking, trips["after_skip"].to_numpy(), k)


@p.checked(p.SLOT)
def query_release(
    folder: str | os.PathLike[str], places: Sequence[Any], *, slot: str | None = None
) -> dict[str, Any]:
    """Show what an attacker finds who knows that a trip passed some places.

    Parameters
    ----------
    folder : path
        A release folder, or its public part.
    places : list
        The known places, in order. Each is a cell's id, a Point or (longitude, latitude).

    Returns
    -------
    dict
        The matching `records` and `trips`, and the other cells and whole routes that are certain or
        likely. With private/ it also has `people_before`, `people_after`, `probability_before` and
        `probability_after`.

    Examples
    --------
    >>> rides = pd.DataFrame({"user_id": list("abcd"), "cells": ["A B C"] * 3 + ["A D"]})
    >>> ta.anonymize(rides, k=3).write("release").passed
    True
    >>> ta.query_release("release", ["A", "C"])["certain_cells"]
    ['B']
    """
    release = StoredRelease(folder)
    listed = list(places) if isinstance(places, Iterable) else [places]
    listed = [(at.x, at.y) if isinstance(at, shapely.Point) else at for at in listed]
    cells = _cells_at(release, places.split() if isinstance(places, str) else listed)
    records, audit = release.records, release.audit
    if slot is not None:
        slots = [entry["slot"] for entry in release.manifest.content["coverage"]]
        if slot not in slots:
            raise InputError(f"`slot` is not in this release. Choose from: {', '.join(slots)}.")
        records = records.filter(pc.equal(records["slot"], slot))
        audit = audit and audit.filter(pc.equal(audit["slot"], slot))
    counted = zip(records["cells"].to_pylist(), records["count"].to_pylist(), strict=True)
    routes = [(text.split(), count) for text, count in counted if passes(text.split(), cells)]
    found = {"cells": cells, **what_is_learned(routes, cells)}
    for when, column in (("before", "original"), ("after", "published")):
        people = None if audit is None else _people_who_pass(audit, column, cells)
        probability = None if people is None else 1 / people if people else 0.0
        found |= {f"people_{when}": people, f"probability_{when}": probability}
    return found


def _people_who_pass(audit: pa.Table, column: str, cells: Sequence[str]) -> int:
    audit = audit.filter(pc.match_substring(audit[column], cells[0]))
    rows = zip(audit["person"].to_pylist(), audit[column].to_pylist(), strict=True)
    return len(
        {who for who, text in rows if any(passes(part.split(), cells) for part in text.split("|"))}
    )


def _cells_at(release: StoredRelease, places: list[Any]) -> list[str]:
    if not places:
        raise InputError("No place is given. Name cells by their ids, or give positions.")
    if not release.manifest.has_map:
        if any(np.ndim(place) or _POSITION.fullmatch(str(place)) for place in places):
            raise InputError("This release has no map. Name its cells by their labels.")
        return [str(place) for place in places]
    try:
        layer = read_layers(release.public / "release.gpkg", release.manifest)[0]["cells"]
    except DamagedError as damage:
        raise InputError(f"{damage} See what is wrong with trajanon verify.") from None
    ids, cells = [str(cell) for cell in layer.columns["cell_id"]], list[str]()
    for number, place in enumerate(places, 1):
        try:
            position = np.array(
                place.split(",") if isinstance(place, str) else place, float
            ).ravel()
        except (ValueError, TypeError):
            position = np.zeros(0)
        is_position = len(position) == 2
        found = shapely.intersects_xy(layer.shapes, *position) if is_position else None
        cell = str(place) if found is None else ids[found.argmax()] if found.any() else None
        if cell not in ids and not (cell == OUTSIDE and release.manifest.has_outside):
            raise InputError(
                f"Place {number} is no cell of the release, and lies in none. Give a cell_id, or "
                "a position as longitude,latitude."
            )
        # Two positions in one cell are one visit to it.
        cells += [] if is_position and cells[-1:] == [cell] else [cell]
    return cells


def passes(route: Route, places: Route) -> bool:
    onward = iter(route)
    return all(place in onward for place in places)


def what_is_learned(routes: Iterable[tuple[Route, int]], places: Route) -> dict[str, Any]:
    """`routes` are the matching records with their counts. A share is of the trips behind them."""
    trips: Counter[tuple[str, ...]] = Counter()
    elsewhere: Counter[str] = Counter()
    for route, count in routes:
        trips[tuple(route)] += count
        elsewhere.update({cell: count for cell in route if cell not in places})
    total = trips.total()
    return {
        "records": len(trips),
        "trips": total,
        "certain_cells": [cell for cell, count in elsewhere.items() if count == total],
        "likely_cells": [
            {"cell": cell, "share": count / total}
            for cell, count in elsewhere.most_common()
            if count < total
        ][:_SHOWN],
        "likely_routes": [
            {"cells": " ".join(route), "share": count / total}
            for route, count in trips.most_common(_SHOWN)
        ],
    }
