"""The atlas: one page that works offline, for a release, noisy counts or a comparison."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from trajanon.core.words import Words
from trajanon.output.csv_writer import csv_text
from trajanon.reports.page_shapes import PageShapes
from trajanon.reports.pages import asset, render
from trajanon.reports.places import Places

MOST_BYTES = 12_000_000
"""Of one table. A larger one is cut to its busiest rows, and the page says so."""
_SCRIPTS = (
    "text", "address", "tables", "places", "lists", "legend", "tiles", "labels", "map",
    "views/places", "views/od", "views/links", "views/streets", "views/routes", "views/when",
    "views/change", "search", "main",
)  # fmt: skip
_PLACES = ("cell", "from_cell", "to_cell", "from_area", "to_area", "from", "to")


@dataclass(frozen=True, eq=False)
class Page:
    kind: str
    """release, noise or change."""
    software: str
    title: str
    words: Words
    places: Places
    slots: list[dict[str, Any]]
    tables: Mapping[str, tuple[str, pa.Table]]
    """Each under the name that the scripts know, with the name of its file."""
    periods: list[dict[str, Any]]
    lead: Sequence[str]
    warnings: Sequence[str]
    reading: Sequence[str]
    cited: Sequence[str] = ()
    promises: Mapping[str, str] = field(default_factory=dict)
    not_covered: Sequence[str] = ()
    streets: pd.DataFrame | None = None
    questions: Mapping[str, str] = field(default_factory=dict)
    """Of the tables that the scripts have no view for."""
    more: Mapping[str, Any] = field(default_factory=dict)


def slot_parts(name: str, is_grouped: bool, has_days: bool, has_hours: bool) -> dict[str, Any]:
    words = name.split(" ")
    hours = words.pop() if has_hours else None
    days = words.pop() if has_days else None
    return {
        "name": name,
        "group": " ".join(words) if is_grouped else None,
        "days": days,
        "hours": hours,
    }


def render_atlas(page: Page) -> str:
    places, tables, frames = page.places, {}, {}
    for name, (file, whole) in {**page.tables, "areas": ("areas.csv", places.table())}.items():
        table, text = _within_budget(whole)
        tables[name] = {"file": file, "csv": text, "shown": len(table), "total": len(whole)}
        if name in page.questions:
            tables[name] |= {"question": page.questions[name], "columns": table.column_names}
        frames[name] = table.to_pandas()
    data = {
        "kind": page.kind,
        "words": page.words.all(),
        "periods": page.periods,
        "slots": page.slots,
        "tables": tables,
        "outside": None if places.points is None else places.ids[places.cells],
        "isZones": places.are_zones,
        "places": {
            "ids": places.ids, "names": places.names, "cells": places.cells,
            "parents": places.parent.tolist(),
        },
        **page.more,
    }  # fmt: skip
    if "od" in frames:
        data["levels"], data["level"] = places.levels(frames["od"])
    if places.points is not None and places.shapes is not None:
        _add_map(data, page, PageShapes(places, places.points, places.shapes), frames)
    script = _script()
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return render(
        "atlas.html", page=page, say=page.words, data=data, has_map=places.points is not None,
        script=script, script_hash=digest, map_style=_of_leaflet("leaflet.css"),
    )  # fmt: skip


def _add_map(
    data: dict[str, Any], page: Page, shapes: PageShapes, frames: Mapping[str, pd.DataFrame]
) -> None:
    places, weights = page.places, np.zeros(len(page.places.ids) + 1)
    for name, frame in frames.items():
        if "table" in frame:
            frame = frame[~frame["table"].isin(["streets", "profiles"])]
        for column in frame.columns.intersection(_PLACES) if name != "profiles" else ():
            np.add.at(weights, places.find(frame[column]), _sizes(frame))
    larger = {
        *np.flatnonzero(weights[:-1]).tolist(),
        *(a for own in data.get("levels", ()) for a in own),
    }
    data["places"] |= shapes.of_places(
        sorted(area for area in larger if area > places.cells), weights[: places.cells]
    )
    data |= {"home": shapes.home(weights[: places.cells]), "backdrop": shapes.of_backdrop()}
    if page.streets is not None:
        used = frames["change"]["from"] if "change" in frames else frames["streets"]["street_id"]
        data["streets"] = shapes.of_streets(page.streets[page.streets.index.isin(used)])


def _sizes(frame: pd.DataFrame) -> Any:
    counts = frame.columns.intersection(["count", "arriving", "staying", "before", "after"])
    return frame[counts].astype(float).fillna(0).sum(axis=1).to_numpy()


def _within_budget(table: pa.Table) -> tuple[pa.Table, str]:
    """A key keeps either all its slots or none, so that sums over slots stay correct."""
    text = csv_text(table)
    if len(text) <= MOST_BYTES or "slot" not in table.column_names:
        return table, text
    frame = table.to_pandas()
    names = [
        c
        for c in frame
        if c not in ("slot", "direction") and pd.api.types.is_string_dtype(frame[c])
    ]
    key = frame.groupby(names).ngroup().to_numpy()
    order = np.argsort(-np.bincount(key, _sizes(frame)), kind="stable")
    spent = np.cumsum(np.bincount(key)[order]) * len(text) / len(table)
    table = table.filter(np.isin(key, order[spent <= MOST_BYTES]))
    return table, csv_text(table)


@cache
def _script() -> str:
    own = "".join(asset(f"atlas/{name}.js") for name in _SCRIPTS)
    return f'{_of_leaflet("leaflet.js")}\n"use strict";\n{own}'


@cache
def _of_leaflet(name: str) -> str:
    path = distribution("xstatic-leaflet").locate_file(f"xstatic/pkg/leaflet/data/{name}")
    # The browser would ask for the source map, which the page does not hold.
    return re.sub(r"//# sourceMappingURL=.*", "", Path(str(path)).read_text("utf-8"))
