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
_DISTRICTS = "districts"
_TITLES = {
    _DISTRICTS: "Between which districts do trips go?",
    "": "Between which cells do trips go?",
}


def render_change(
    table: pd.DataFrame, districts: pd.DataFrame | None, manifests: Sequence[Mapping[str, Any]],
    areas: Any, streets: Any,
) -> str:  # fmt: skip
    """`streets` has the `name` and the line of each id."""
    says, names, sections = [Statements(each) for each in manifests], place_names(areas), []
    parts = [
        (name, rows.drop(columns="table")) for name, rows in table.groupby("table", sort=False)
    ]
    for name, rows in [*([] if districts is None else [(_DISTRICTS, districts)]), *parts]:
        known = rows.dropna(subset="change").astype(
            dict.fromkeys(("before", "after", "change"), int)
        )
        clear = known[known["clear"]].sort_values("change", key=abs, ascending=False)
        product = TABLES.get(name)
        places = ["from", "to"][: len(product.places) if product else 2]
        shown = clear.head(MOST_ROWS).drop(columns=["clear", *["slot"] * (not says[1].has_slots)])
        for column in places:
            shown[column] = [names.get(place, place) for place in shown[column]]
        own = streets.loc[clear["from"]] if product and product.has_lines else None
        if own is not None:
            shown = shown.rename(columns={"from": "street_id", "to": "direction"})
            shown.insert(0, "name", own["name"].to_numpy()[: len(shown)])
        has_map = areas is not None and (places or own is not None) and len(clear)
        sections.append(
            {
                "name": name,
                "title": product.title if product else _TITLES.get(name, _TITLES[""]),
                "file": "districts.csv" if name == _DISTRICTS else "change.csv",
                "known": len(known),
                "unknown": len(rows) - len(known),
                "more": int((clear["change"] > 0).sum()),
                "fewer": int((clear["change"] < 0).sum()),
                "picture": _picture(clear, places, areas, own) if has_map else None,
                **as_rows(shown),
            }
        )
    weaknesses = dict.fromkeys(text for each in says for text in each.weaknesses)
    return render("change.html", manifests=manifests, sections=sections, weaknesses=weaknesses)


def _picture(rows: pd.DataFrame, places: Sequence[str], areas: Any, streets: Any) -> str:
    rows = rows[: _MOST_DRAWN if streets is None else None][::-1]
    ground, size = Ground(areas), rows["change"].abs()
    colours = np.where(rows["change"] > 0, _MORE, _FEWER).tolist()
    if streets is not None:
        ground.streets(streets.geometry.array[::-1], size, colors=colours)
    elif len(places) == 1:
        ground.dots(rows["from"], size, colours)
    else:
        ground.lines(rows["from"], rows["to"], size, colors=colours, alpha=0.7)
    return as_picture(ground.figure)
