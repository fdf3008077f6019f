"""The page of a comparison: what clearly changed, in each table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from trajanon.products.registry import TABLES
from trajanon.reports.pages import render
from trajanon.reports.statements import Statements
from trajanon.reports.table_sections import MOST_ROWS, Ground, as_picture, as_rows, place_names

_MORE, _FEWER = "#b8430a", "#0067a5"
_MOST_DRAWN = 1_000


def render_change(table: pd.DataFrame, manifests: Sequence[Mapping[str, Any]], areas: Any) -> str:
    says, names, sections = [Statements(each) for each in manifests], place_names(areas), []
    for name, rows in table.groupby("table", sort=False):
        known = rows.dropna(subset="change").astype(
            dict.fromkeys(("before", "after", "change"), int)
        )
        clear = known[known["clear"]].sort_values("change", key=abs, ascending=False)
        places = ["from", "to"][: len(TABLES[name].places) if name in TABLES else 2]
        shown = clear.head(MOST_ROWS).drop(
            columns=["table", "clear", *["slot"] * (not says[1].has_slots)]
        )
        for column in places:
            shown[column] = [names.get(place, place) for place in shown[column]]
        has_map = areas is not None and places and len(clear)
        sections.append(
            {
                "name": name,
                "title": TABLES[name].title
                if name in TABLES
                else "Between which cells do trips go?",
                "known": len(known),
                "unknown": len(rows) - len(known),
                "more": int((clear["change"] > 0).sum()),
                "fewer": int((clear["change"] < 0).sum()),
                "picture": _picture(clear[:_MOST_DRAWN][::-1], places, areas) if has_map else None,
                **as_rows(shown),
            }
        )
    weaknesses = dict.fromkeys(text for each in says for text in each.weaknesses)
    return render("change.html", manifests=manifests, sections=sections, weaknesses=weaknesses)


def _picture(rows: pd.DataFrame, places: Sequence[str], areas: Any) -> str:
    ground, size = Ground(areas), rows["change"].abs()
    colours = np.where(rows["change"] > 0, _MORE, _FEWER).tolist()
    if len(places) == 1:
        ground.dots(rows["from"], size, colours)
    else:
        ground.lines(rows["from"], rows["to"], size, colors=colours, alpha=0.7)
    return as_picture(ground.figure)
