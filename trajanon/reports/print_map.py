"""A release on one sheet of A4: title, flow map, legend and guarantee."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from trajanon.core.errors import warn
from trajanon.reports import maps
from trajanon.reports.published import Published

_PAGE = (11.69, 8.27)
# Left, bottom, width and height, as shares of the page.
_MAP, _LEGEND = (0.035, 0.125, 0.725, 0.745), (0.78, 0.125, 0.2, 0.745)
_OVERVIEW = (0.78, 0.125, 0.195, 0.21)
_ASPECT = _MAP[2] * _PAGE[0] / (_MAP[3] * _PAGE[1])
_LINE = 0.033
_MOST_BARS, _MOST_LABELS = 25, 16


def draw_release(published: Published, slot: str | None, whole_area: bool) -> Figure:
    import matplotlib.figure

    chosen = published.slots_named(slot)
    flows = published.flows[published.flows["slot"].isin(chosen)]
    flows = flows.groupby(["origin", "target", "jump"], as_index=False)["count"].sum()
    figure = matplotlib.figure.Figure(_PAGE)
    kept = _share_kept(published, chosen, len(flows) > 0)
    _warn_of_missing_letters(published)
    _write_around(figure, published, slot, kept)
    if published.cells is None:
        _draw_bars(figure, published, flows)
        return figure

    cells = published.cells
    traffic = published.traffic[published.traffic["slot"].isin(chosen)]
    arriving, leaving, staying = (
        np.bincount(traffic["cell"], traffic[column], len(cells))[: len(cells)]
        for column in ("arriving", "leaving", "staying")
    )
    is_ends = published.says.method.joins_ends
    values = (leaving if is_ends else np.maximum(arriving, leaving)) + staying
    seeds, outlines = cells[["seed_lon", "seed_lat"]].to_numpy(), cells.geometry.to_numpy()
    sheet = maps.MapSheet(seeds, outlines, cells["visits"].to_numpy(), _ASPECT, is_ends)
    sheet.look_at(sheet.whole if whole_area else sheet.core)
    axes, limits = figure.add_axes(_MAP), maps.class_limits(values)
    shades = np.take(maps.SHADES, np.searchsorted([1, *limits], values, "right"))
    sheet.draw_cells(axes, shades)
    flows = flows[flows["origin"] != flows["target"]]
    most = int(flows["count"].max()) if len(flows) else 1
    sheet.draw_arrows(axes, flows, sheet.widest_arrow(flows) / most)
    sheet.frame(axes)
    busy = np.maximum(arriving, leaving) + staying
    if published.says.kind == "zones":
        label_cells(axes, sheet, published.names, busy, _MOST_LABELS)
    else:
        label_cells(axes, sheet, cells["cell_id"].astype(str).tolist(), busy, _MOST_LABELS // 2)
        # Without names or a basemap, only these coordinates tell the reader where the map is.
        busiest = cells.iloc[int(busy.argmax())]
        position = f"latitude {busiest.seed_lat:.3f}, longitude {busiest.seed_lon:.3f}"
        where = f"Cell {busiest.cell_id}: {position}"
        axes.text(0.99, 0.012, where, ha="right", size=7, color="0.3", transform=axes.transAxes)

    legend = _Legend(figure, sheet)
    legend.arrows(published, kept, flows, sheet.widest_arrow(flows) / most)
    legend.shades("Trips that begin in the cell" if is_ends else "Visits to the cell", limits)
    if sheet.width < sheet.whole[2]:
        _draw_overview(figure.add_axes(_OVERVIEW), sheet, shades)
    return figure


def _share_kept(published: Published, chosen: list[int], has_flows: bool) -> str:
    if not has_flows and published.says.method.counted == "moves":
        return "No moves"
    slots = pd.DataFrame([published.coverage[at] for at in chosen])
    share = int(20 * np.average(slots["kept"], weights=slots["trips"]) + 0.5) * 5
    whose = (
        "these slots'" if len(chosen) > 1 else "this slot's" if published.says.has_slots else "all"
    )
    return (
        f"{f'About {share}%' if share else 'Under 5%'} of {whose} {published.says.method.counted}"
    )


def _warn_of_missing_letters(published: Published) -> None:
    from matplotlib import font_manager, rcParams

    families = (font_manager.FontProperties(family=[name]) for name in rcParams["font.family"])
    fonts = [font_manager.get_font(font_manager.findfont(family)) for family in families]
    stated = (published.manifest[key] or "" for key in ("title", "source", "licence", "period"))
    letters = set("".join([*stated, *published.names, *published.slots]))
    if any(c.isalpha() and not any(font.get_char_index(ord(c)) for font in fonts) for c in letters):
        warn(
            "The map's font lacks some letters, which show as boxes. Add a font that has them to "
            "font.family in Matplotlib's settings, or print the atlas from a browser."
        )


def _shortened(name: str) -> str:
    """Shorten a long name in the middle, because long names often differ only at their ends."""
    return name if len(name) <= 22 else f"{name[:12]}…{name[-9:]}"


def _draw_overview(axes: Any, sheet: maps.MapSheet, shades: Any) -> None:
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * [sheet.width, sheet.height] / 2
    outline = sheet.middle + corners
    sheet.look_at(sheet.whole)
    sheet.draw_cells(axes, shades, 0.05)
    axes.fill(*outline.T, fill=False, edgecolor=maps.FLOW, linewidth=0.8)
    sheet.frame(axes)
    axes.set_anchor("S")


def _write_around(figure: Figure, published: Published, slot: str | None, kept: str) -> None:
    def write(y: float, text: str, width: int, lines: int = 1, **style: Any) -> None:
        text = textwrap.fill(text, width, max_lines=lines, placeholder="…")
        figure.text(_MAP[0], y, text, va="top", parse_math=False, **style)

    manifest, says = published.manifest, published.says
    what = (
        "Trips from origin to destination" if says.method.joins_ends else "Moves from cell to cell"
    )
    which = slot or "all slots added up" if len(published.slots) > 1 else None
    write(0.958, published.title, 72, size=17, weight="bold")
    write(0.915, " · ".join(filter(None, (what, which, manifest["period"]))), 130, size=11)
    notes = [
        f"{kept} are published.",
        *says.weaknesses,
        says.promises["Crowd"].split(". ")[0].rstrip(".") + ".",
        *says.about,
        says.cannot_tell[0],
    ]
    write(0.112, " ".join(notes), 215, 5, size=6.8, color="0.2")
    cited = (f"{key.title()}: {manifest[key]}" for key in ("source", "licence") if manifest[key])
    made = f"Made with trajanon, {says.method.name}, k = {says.k}"
    write(0.032, " · ".join((made, *cited)), 205, 2, size=7.2, color="0.4")


def label_cells(axes: Any, sheet: maps.MapSheet, names: list[str], values: Any, most: int) -> None:
    from matplotlib.patheffects import withStroke

    placed: list[Any] = []
    for cell in np.argsort(-values, kind="stable")[: np.count_nonzero(values)]:
        at = (sheet.seeds[cell] - sheet.middle) / [sheet.width, sheet.height]
        is_clear = all((np.abs(at - other) > (0.13, 0.04)).any() for other in placed)
        if is_clear and (np.abs(at) < 0.45).all() and len(placed) < most:
            placed.append(at)
            axes.text(
                *sheet.seeds[cell], _shortened(names[cell]), size=7.5, ha="center", va="center",
                parse_math=False, path_effects=[withStroke(linewidth=2.5, foreground="white")],
            )  # fmt: skip


def _draw_bars(figure: Figure, published: Published, flows: pd.DataFrame) -> None:
    axes, top = figure.add_axes((0.3, 0.19, 0.65, 0.67)), flows.nlargest(_MOST_BARS, "count")
    names = list(map(_shortened, published.names))
    labels = [f"{names[a]} → {names[b]}" for a, b in zip(top["origin"], top["target"], strict=True)]
    axes.bar_label(
        axes.barh(range(len(top)), top["count"], color=maps.FLOW), fmt="{:,.0f}", padding=3
    )
    axes.set_yticks(range(len(top)), labels, parse_math=False)
    axes.set(xlabel=f"Published {published.says.method.counted}, on the busiest links")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)


class _Legend:
    """The legend. It has the map's scale, so that its arrows are as wide as the map's."""

    def __init__(self, figure: Figure, sheet: maps.MapSheet) -> None:
        width, height = sheet.width * _LEGEND[2] / _MAP[2], sheet.height
        self._hair, self._colour_of = sheet.width / 900, sheet.colour_of
        self._axes, self._width = figure.add_axes(_LEGEND), width
        self._axes.set(xlim=(0, width), ylim=(0, height))
        self._axes.axis("off")
        self._y, self._step = height, height * _LINE

    def _line(self, text: str, indent: float = 0.0, **style: Any) -> None:
        self._y -= self._step
        self._axes.text(indent * self._width, self._y, text, va="center", size=8.5, **style)

    def _arrow(self, text: str, width: float, style: dict[str, Any]) -> None:
        self._line(text, 0.3)
        start, end = (np.array([[x * self._width, self._y + width / 2]]) for x in (0, 0.26))
        self._axes.fill(*maps.half_arrows(start, end, np.array([width]), self._hair)[0].T, **style)

    def arrows(self, published: Published, kept: str, flows: pd.DataFrame, one: float) -> None:
        self._line(f"Published {published.says.method.counted}", weight="bold")
        self._line(kept)
        counts = flows["count"]
        samples = (
            (max(counts.max() / part, counts.min()) for part in (1, 3, 10)) if len(flows) else ()
        )
        for count in sorted(set(map(maps.round_down, samples)), reverse=True):
            self._arrow(f"{count:,.0f}", count * one, {"facecolor": self._colour_of(count * one)})
            self._y -= self._step / 4
        if flows["jump"].any():
            self._arrow("Jump over cells", 3 * self._hair, maps.JUMP_STYLE)
        self._line("No arrow: none or withheld")
        if len(published.names) > len(published.cells):
            self._line("Trips from or to outside have none")
        if len(flows) > maps.MOST_ARROWS:
            self._line(f"At most {maps.MOST_ARROWS:,} are drawn")
        self._y -= self._step

    def shades(self, title: str, limits: list[int]) -> None:
        self._line(title, weight="bold")
        lows = [1, *limits]
        labels = [f"{low:,} to {high - 1:,}" for low, high in zip(lows, limits, strict=False)]
        labels = ["None or withheld", *labels, f"{lows[-1]:,} or more"]
        for label, shade in reversed(list(zip(labels, maps.SHADES, strict=False))):
            self._line(label, 0.3)
            self._axes.barh(
                self._y, 0.26 * self._width, 0.8 * self._step, color=shade, edgecolor="#cfcabf"
            )
