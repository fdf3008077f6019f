"""The tables beside the routes, plainly: the busiest rows of each, and a map of them."""

import base64
import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import shapely
from matplotlib import colormaps
from matplotlib.figure import Figure

from trajanon.areas.cell_map import OUTSIDE
from trajanon.products.table import Table
from trajanon.reports.mercator import Mercator

MOST_ROWS = 15
_MOST_BINS = 200
_MOST_LINES = 600
_MOST_STREETS = 50_000
_MOST_CORNERS = 250_000


def place_names(areas: Any) -> dict[str, str]:
    if areas is None:
        return {}
    return {
        area: name
        or ("Outside" if area == OUTSIDE else f"{'Cell' if area.isdigit() else 'Area'} {area}")
        for area, name in zip(areas["area"], areas["name"], strict=True)
    }


def section_of(product: Table, table: pd.DataFrame, areas: Any, has_slots: bool) -> dict[str, Any]:
    """For the template. A table without places is shown in its own order."""
    shown = table.nlargest(MOST_ROWS, "count") if product.is_layer else table.head(_MOST_BINS)
    shown = pd.DataFrame(
        shown.drop(columns=["geometry", *["slot"] * (not has_slots)], errors="ignore")
    )
    names = place_names(areas)
    for column in product.places:
        shown[column] = [names.get(str(place), place) for place in shown[column]]
    has_map = areas is not None and product.is_layer
    return {
        "product": product,
        "total": len(table),
        "picture": as_picture(draw_table(product, table, areas)) if has_map else None,
        **as_rows(shown),
    }


def as_rows(table: pd.DataFrame) -> dict[str, Any]:
    def text(value: Any) -> str:
        return "" if pd.isna(value) else value if isinstance(value, str) else f"{value:,.10g}"

    return {
        "headings": [name.replace("_", " ").replace("kmh", "in km/h") for name in table.columns],
        "numeric": [pd.api.types.is_numeric_dtype(kind) for kind in table.dtypes],
        "rows": [list(map(text, row)) for row in table.itertuples(index=False)],
    }


class Ground:
    """The cells in grey, and the middle of each area."""

    def __init__(self, areas: Any) -> None:
        import geopandas as gpd

        placed = areas[areas.geometry.notna()]
        points = placed.geometry.representative_point().get_coordinates().to_numpy()
        self._plane = plane = Mercator(points)
        shapes = gpd.GeoSeries(plane.outlines(placed.geometry.to_numpy(), _MOST_CORNERS))
        self._middles = pd.DataFrame(shapes.centroid.get_coordinates().to_numpy(), placed["area"])
        self.figure = Figure((7.2, 5.4))
        self.axes = self.figure.add_axes((0, 0, 1, 1))
        cells = shapes[~placed["area"].isin(placed["parent"]).to_numpy()]
        cells.plot(ax=self.axes, facecolor="#f3f5f6", edgecolor="#cfd6db", linewidth=0.3)
        self.axes.set_axis_off()

    def at(self, places: Any) -> Any:
        return self._middles.reindex(places.astype(str)).to_numpy()

    def look_at(self, points: Any) -> None:
        points = points[np.isfinite(points).all(axis=1)]
        if len(points) and np.ptp(points, axis=0).any():
            low, high = np.quantile(points, [0.01, 0.99], axis=0)
            half = 0.6 * max((high - low) / [4, 3]) * np.array([4, 3])
            middle = (low + high) / 2
            self.axes.set(
                xlim=middle[0] + half[0] * np.array([-1, 1]),
                ylim=middle[1] + half[1] * np.array([-1, 1]),
            )

    def dots(self, places: Any, counts: Any, colours: Any) -> None:
        points, sizes = self.at(places), 300 * counts / counts.max()
        self.axes.scatter(points[:, 0], points[:, 1], s=sizes, c=colours, alpha=0.6, linewidths=0)
        self.look_at(points)

    def lines(self, starts: Any, ends: Any, counts: Any, **style: Any) -> Any:
        """Each keeps to the right, so that both directions show."""
        from matplotlib.collections import LineCollection

        ways = np.stack([self.at(starts), self.at(ends)], axis=1)
        ways += 0.07 * (ways[:, 1:] - ways[:, :1])[..., ::-1] * [1, -1]
        widths = 0.4 + 4 * counts.to_numpy(float) / max(counts.max(), 1)
        self.look_at(ways.reshape(-1, 2))
        return self.axes.add_collection(
            LineCollection(list(ways), linewidths=widths, **style), False
        )

    def streets(self, lines: Any, counts: Any, **style: Any) -> Any:
        from matplotlib.collections import LineCollection

        vertices, line = shapely.get_coordinates(lines, return_index=True)
        points, widths = self._plane(vertices), 0.3 + 3 * counts.to_numpy(float) / counts.max()
        self.look_at(points)
        ways = np.split(points, np.flatnonzero(np.diff(line)) + 1)
        return self.axes.add_collection(
            LineCollection(ways, linewidths=widths, capstyle="round", **style), False
        )


def _draw_streets(ground: Ground, table: Any) -> None:
    """Both directions added up, in the colour of the speed of the busiest row."""
    rows = table.sort_values("count", kind="stable")
    rows = rows.assign(count=rows.groupby("street_id")["count"].transform("sum"))
    rows = rows.drop_duplicates("street_id", keep="last").nlargest(_MOST_STREETS, "count")[::-1]
    has_speeds = rows["speed_kmh"].notna().any()
    shades = colormaps["plasma_r"].with_extremes(bad="#999999")
    style = {"array": rows["speed_kmh"], "cmap": shades} if has_speeds else {"colors": "#b8430a"}
    drawn = ground.streets(rows.geometry.array, rows["count"], **style)
    if has_speeds:
        scale = ground.axes.inset_axes((0.03, 0.09, 0.25, 0.02))
        ground.figure.colorbar(drawn, scale, orientation="horizontal", label="km/h")


def draw_table(product: Table, table: pd.DataFrame, areas: Any) -> Figure:
    """All slots added up. Width and size stand for the count."""
    ground = Ground(areas)
    if product.has_lines:
        _draw_streets(ground, table)
        return ground.figure
    rows = pd.DataFrame(table).groupby(list(product.places), as_index=False)["count"].sum()
    if len(product.places) == 1:
        ground.dots(rows[product.places[0]], rows["count"], "#0067a5")
    else:
        rows = rows.nlargest(_MOST_LINES, "count")[::-1]
        starts, ends = (rows[column] for column in product.places)
        ground.lines(starts, ends, rows["count"], colors="#b8430a", alpha=0.6)
    return ground.figure


def as_picture(figure: Figure) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=125, metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()


def sections_of(tables: Mapping[Table, pd.DataFrame], areas: Any, has_slots: bool) -> list[Any]:
    return [section_of(product, table, areas, has_slots) for product, table in tables.items()]
