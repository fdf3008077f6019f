"""The atlas: one page that works offline. Its scripts add up the slots that the reader picks."""

import base64
import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import shapely

from trajanon.core.ragged import Ragged
from trajanon.reports.mercator import Mercator, frames
from trajanon.reports.pages import asset, render
from trajanon.reports.published import Published
from trajanon.reports.route_clusters import cluster_routes
from trajanon.reports.statements import Statements

# These keep the page to about 13 MB. The least travelled items are cut, and the page says so.
MOST_FLOWS = 120_000
MOST_ROUTE_NUMBERS = 900_000
_MOST_CORNERS = 250_000
_ASPECT = 920 / 640
_SCRIPTS = ("elements", "release", "map", "layers", "tables", "main")


def render_atlas(manifest: Mapping[str, Any], routes: Published | None, sections: list[Any]) -> str:
    """The routes give the map to explore, and the other tables a section each."""
    return render(
        "atlas.html",
        manifest=manifest,
        title=manifest["title"] or "Mobility atlas",
        says=Statements(manifest),
        sections=sections,
        **({"data": None, "is_cut": False} if routes is None else _of_routes(routes)),
    )


def _of_routes(published: Published) -> dict[str, Any]:
    says = published.says
    flows = _busiest(published.pairs, ["origin", "target"], 1, MOST_FLOWS)
    routes, are_all = _routes(published) if says.method.route_words else (None, True)
    data = {
        "joinsEnds": says.method.joins_ends,
        "counted": says.method.counted,
        "slots": [slot | published.parts_of(slot["name"]) for slot in published.coverage],
        "bounds": says.settings.get("time_slots"),
        "names": published.names,
        "hasNames": says.kind == "zones",
        "traffic": _flat(published.traffic),
        "flows": _flat(flows),
        "routes": routes,
        "map": None if published.cells is None else _map(published),
    }
    script = '"use strict";\n' + "".join(asset(f"atlas/{name}.js") for name in _SCRIPTS)
    ways, records = says.method.route_words or (None, None)
    return {
        "data": data | {"ways": ways, "records": records},
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "is_cut": len(flows) < len(published.pairs) or not are_all,
    }


def _flat(table: pd.DataFrame) -> list[int]:
    numbers: list[int] = table.to_numpy(np.int64).ravel().tolist()
    return numbers


def _busiest(table: pd.DataFrame, keys: list[str], cost: Any, budget: int) -> pd.DataFrame:
    """The rows of the keys with the highest counts, as many as `budget` allows.

    A key keeps either all its slots or none, so that sums over slots stay correct.
    """
    kind = table.groupby(keys).ngroup().to_numpy()
    order = np.argsort(-np.bincount(kind, table["count"]), kind="stable")
    spent = np.cumsum(np.bincount(kind, np.broadcast_to(cost, len(kind)))[order])
    return table[np.isin(kind, order[spent <= budget])]


def _routes(published: Published) -> tuple[dict[str, Any], bool]:
    records: Ragged = published.records
    rows = pd.DataFrame(
        {"slot": published.slot, "route": records.ranks(), "count": published.count}
    )
    rows = rows[records.lengths > 1]
    cost = 4 + np.where(rows.duplicated("route"), 0, records.lengths[rows.index])
    kept = _busiest(rows, ["route"], cost, MOST_ROUTE_NUMBERS)
    _, first, route = np.unique(kept["route"], return_index=True, return_inverse=True)
    routes = records.take(kept.index.to_numpy()[first])
    cluster, middles = cluster_routes(routes, np.bincount(route, kept["count"]))
    found = {
        "cells": routes.to_lists(),
        "counts": _flat(kept.assign(route=route)),
        "cluster": cluster.tolist(),
        "middles": middles,
    }
    return found, len(kept) == len(rows)


def _map(published: Published) -> dict[str, Any]:
    """The map data of the page, in integer screen coordinates: x to the east, y to the south."""
    degrees = published.cells[["seed_lon", "seed_lat"]].to_numpy()
    plane = Mercator(degrees)
    seeds, shapes = (
        plane(degrees),
        plane.outlines(published.cells.geometry.to_numpy(), _MOST_CORNERS),
    )
    unit = float(np.median(np.sqrt(shapely.area(shapes)))) / 400
    visits = published.cells["visits"].to_numpy()
    core, everything = frames(seeds, shapes, visits, _ASPECT, published.says.method.joins_ends) / [
        unit,
        -unit,
        unit,
    ]

    def whole(xy: Any) -> Any:
        return np.rint(np.asarray(xy) / [unit, -unit]).astype(np.int64)

    parts, cell = shapely.get_parts(shapes, return_index=True)
    rings, part = shapely.get_rings(parts, return_index=True)
    paths = [""] * len(shapes)
    for ring, owner in zip(rings, cell[part].tolist(), strict=True):
        steps = np.diff(whole(shapely.get_coordinates(ring)[:-1]), axis=0, prepend=0).ravel()
        paths[owner] += f"M{steps[0]} {steps[1]}l{' '.join(map(str, steps[2:].tolist()))}z"
    return {
        "seeds": whole(seeds).tolist(),
        "paths": paths,
        "core": core.round().tolist(),
        "whole": everything.round().tolist(),
        "unit": unit,
        "radius": plane.radius / unit,
        "east": float(np.radians(plane.lon)),
        "north": plane.north,
    }
