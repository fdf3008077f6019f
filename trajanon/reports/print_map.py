"""A release on one sheet of A4: title, flow map, legend and guarantee."""

import re
import textwrap
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from trajanon.core.errors import InputError, warn
from trajanon.core.words import Words
from trajanon.ground.features import DISTRICT
from trajanon.products.links import Links
from trajanon.reports import maps
from trajanon.reports.plots import Figure
from trajanon.reports.published import Published

_PAGE = (11.69, 8.27)
# Left, bottom, width and height, as shares of the page.
_MAP, _LEGEND = (0.035, 0.125, 0.725, 0.745), (0.78, 0.125, 0.2, 0.745)
_OVERVIEW = (0.78, 0.125, 0.195, 0.21)
_ASPECT = _MAP[2] * _PAGE[0] / (_MAP[3] * _PAGE[1])
_LINE = 0.033
_MOST_BARS, _MOST_LABELS, _MOST_BETWEEN_AREAS = 25, 18, 40
_LABEL_WIDTH = 22


class _Flows(NamedTuple):
    """What is drawn. Its areas are places of the release, and `table` numbers them from 0."""

    areas: Any
    table: pd.DataFrame
    """`origin`, `target`, `jump` and `count`."""
    values: Any
    """For each area: its visits, or the trips that begin in it."""
    counted: str
    has_outside: bool


def draw_release(published: Published, slot: str | None, whole_area: bool) -> Figure:
    import matplotlib.figure

    chosen, places, say = published.slots_named(slot), published.places, published.words
    flows, figure = _flows(published, chosen), matplotlib.figure.Figure(_PAGE)
    kept, is_ends = _share_kept(published, chosen, flows), flows.counted == "trips"
    names = [places.names[area] for area in flows.areas]
    _warn_of_missing_letters(published, names)
    _write_around(figure, published, slot, flows.counted, kept)
    table = flows.table[flows.table["origin"] != flows.table["target"]]
    if places.points is None or places.shapes is None:
        _draw_bars(figure, names, flows.table, say(f"print.published_{flows.counted}"))
        return figure

    ends = table[["origin", "target"]].to_numpy().ravel()
    busy = flows.values + np.bincount(ends, table["count"].repeat(2), len(names)).astype(np.int64)
    sheet = maps.MapSheet(
        places.points[flows.areas], places.shapes[flows.areas], flows.values, _ASPECT, is_ends
    )
    sheet.look_at(sheet.whole if whole_area else sheet.core)
    axes, limits = figure.add_axes(_MAP), maps.class_limits(flows.values)
    shades = np.take(maps.SHADES, np.searchsorted([1, *limits], flows.values, "right"))
    sheet.draw_cells(axes, shades)
    sheet.draw_backdrop(axes, places.backdrop)
    most = (
        _MOST_BETWEEN_AREAS if len(places.ids) > places.cells + 1 and is_ends else maps.MOST_ARROWS
    )
    notes = ["print.most" if len(table) > most else "print.no_arrow"]
    notes += ["print.outside"] * flows.has_outside
    table = table.nlargest(most, "count") if most < maps.MOST_ARROWS else table
    one = sheet.widest_arrow(table) / table["count"].max() if len(table) else 1.0
    sheet.draw_arrows(axes, table, one)
    sheet.frame(axes)
    if (places.backdrop["kind"] == DISTRICT).any():
        names = [re.sub(r" \([^\d()]+\)(?= \(|$)", "", name) for name in names]
    _label_cells(axes, sheet, names, busy)
    legend = _Legend(figure, sheet, say)
    legend.arrows(say(f"print.published_{flows.counted}"), kept, table, one)
    legend.notes([say(key, count=f"{most:,}") for key in notes])
    legend.shades(say("places.start" if is_ends else "visits.visit"), limits)
    if sheet.width < sheet.whole[2]:
        _draw_overview(figure.add_axes(_OVERVIEW), sheet, shades)
    return figure


def _flows(published: Published, chosen: list[str]) -> _Flows:
    places, tables = published.places, published.tables
    if (name := next((each for each in (Links.name, "od") if each in tables), None)) is None:
        raise InputError(
            "A printed map draws links or od, and the release has neither. Print its atlas from "
            "a browser."
        )
    rows, areas = tables[name][1].to_pandas(), np.arange(places.cells)
    if name != Links.name:
        levels, first = places.levels(rows)
        areas = np.sort(levels[first])
    rows, holder = rows[rows["slot"].isin(chosen)], places.holders(areas.tolist())
    found = np.column_stack([places.find(rows[column]) for column in rows.columns[1:3]])
    origin, target = np.where(holder[found] < 0, -1, areas.searchsorted(holder[found])).T
    table = pd.DataFrame(
        {
            "origin": origin,
            "target": target,
            "jump": rows.get("jump", False),
            "count": rows["count"],
        }
    )
    leaving, arriving = (
        np.bincount(end + 1, table["count"], len(areas) + 1)[1:] for end in (origin, target)
    )
    values = np.maximum(leaving, arriving) if name == Links.name else leaving
    if name != Links.name and "places" in tables:
        ends = tables["places"][1].to_pandas()
        ends = ends[ends["slot"].isin(chosen) & (ends["kind"] == "start")]
        own = holder[places.find(ends["cell"])]
        values = np.bincount(areas.searchsorted(own[own >= 0]), ends["count"][own >= 0], len(areas))
    elif "visits" in tables:
        visits = tables["visits"][1].to_pandas()
        sums = visits[visits["slot"].isin(chosen)].groupby("cell").sum(numeric_only=True)
        values = np.zeros(len(areas))
        values[places.find(sums.index)] = (
            sums[["arriving", "leaving"]].max(axis=1) + sums["staying"]
        )
    table = table[(origin >= 0) & (target >= 0)].groupby(
        ["origin", "target", "jump"], as_index=False
    )
    counted, has_outside = "moves" if name == Links.name else "trips", (found == places.cells).any()
    return _Flows(areas, table.sum(), values.astype(np.int64), counted, bool(has_outside))


def _share_kept(published: Published, chosen: list[str], flows: _Flows) -> str:
    """It is known only of the routes."""
    if published.says.tables:
        return ""
    slots = pd.DataFrame([slot for slot in published.coverage if slot["name"] in chosen])
    share = int(20 * np.average(slots["kept"], weights=slots["trips"]) + 0.5) * 5
    return published.words(f"print.kept_{flows.counted}" if share else "print.hardly", share=share)


def _warn_of_missing_letters(published: Published, names: list[str]) -> None:
    from matplotlib import font_manager, rcParams

    families = (font_manager.FontProperties(family=[name]) for name in rcParams["font.family"])
    fonts = [font_manager.get_font(font_manager.findfont(family)) for family in families]
    stated = (published.manifest[key] or "" for key in ("title", "source", "licence", "period"))
    letters = set("".join([*stated, *names, *published.words.own.values(), *published.slots]))
    if any(c.isalpha() and not any(font.get_char_index(ord(c)) for font in fonts) for c in letters):
        warn(
            "The map's font lacks some letters, which show as boxes. Add a font that has them to "
            "font.family in Matplotlib's settings, or print the atlas from a browser."
        )


def _draw_overview(axes: Any, sheet: maps.MapSheet, shades: Any) -> None:
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * [sheet.width, sheet.height] / 2
    outline = sheet.middle + corners
    sheet.look_at(sheet.whole)
    sheet.draw_cells(axes, shades, 0.05)
    axes.fill(*outline.T, fill=False, edgecolor=maps.FLOW, linewidth=0.8)
    sheet.frame(axes)
    axes.set_anchor("S")


def _write_around(
    figure: Figure, published: Published, slot: str | None, counted: str, kept: str
) -> None:
    def write(y: float, text: str, width: int, lines: int = 1, **style: Any) -> None:
        text = textwrap.fill(text, width, max_lines=lines, placeholder="…")
        figure.text(_MAP[0], y, text, va="top", parse_math=False, **style)

    says, say = published.says, published.words
    which = slot or say("print.all_slots") if len(published.slots) > 1 else None
    months = says.settings.get("months", [])
    dates = (
        say("list.range", low=months[0], high=months[-1]) if len(months) > 1 else "".join(months)
    )
    write(0.958, published.title, 72, size=17, weight="bold")
    parts = say(f"print.{counted}"), which, published.manifest["period"] or dates
    write(0.915, " · ".join(filter(None, parts)), 130, size=11)
    crowd = next(iter(says.promises.values())).split(". ")[0].rstrip(".") + "."
    if says.tables:
        limits = [
            says.say("cannot_tell.missing_rows"),
            *[say("print.levels")] * (counted == "trips"),
        ]
    else:
        limits = [*says.about, says.cannot_tell[0]]
    write(
        0.112,
        " ".join([kept, *says.weaknesses, crowd, *limits]).strip(),
        215,
        5,
        size=6.8,
        color="0.2",
    )
    cited = says.say("print.made"), *published.cited, *published.places.credits(say)
    write(0.032, " · ".join(cited), 205, 2, size=7.2, color="0.4")


def _label_cells(axes: Any, sheet: maps.MapSheet, names: list[str], values: Any) -> None:
    from matplotlib.patheffects import withStroke

    placed: list[Any] = []
    for cell in np.argsort(-values, kind="stable")[: np.count_nonzero(values)]:
        at = (sheet.seeds[cell] - sheet.middle) / [sheet.width, sheet.height]
        is_clear = all((np.abs(at - other) > (0.16, 0.075)).any() for other in placed)
        if is_clear and (np.abs(at) < (0.42, 0.46)).all() and len(placed) < _MOST_LABELS:
            placed.append(at)
            axes.text(
                *sheet.seeds[cell], _wrapped(names[cell]), size=7.5, ha="center", va="center",
                parse_math=False, path_effects=[withStroke(linewidth=2.5, foreground="white")],
            )  # fmt: skip


def _wrapped(name: str) -> str:
    return textwrap.fill(name, _LABEL_WIDTH, max_lines=3, placeholder="…")


def _shortened(name: str) -> str:
    """Shorten a long name in the middle, because long names often differ only at their ends."""
    return name if len(name) <= 22 else f"{name[:12]}…{name[-9:]}"


def _draw_bars(figure: Figure, names: list[str], flows: pd.DataFrame, label: str) -> None:
    axes, top = figure.add_axes((0.3, 0.19, 0.65, 0.67)), flows.nlargest(_MOST_BARS, "count")
    # Without the marks, an arrow between right-to-left names would seem to point the other way.
    names = [f"\N{LEFT-TO-RIGHT MARK}{_shortened(name)}\N{LEFT-TO-RIGHT MARK}" for name in names]
    labels = [f"{names[a]} → {names[b]}" for a, b in zip(top["origin"], top["target"], strict=True)]
    axes.bar_label(
        axes.barh(range(len(top)), top["count"], color=maps.FLOW), fmt="{:,.0f}", padding=3
    )
    axes.set_yticks(range(len(top)), labels, parse_math=False)
    axes.set(xlabel=label)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)


class _Legend:
    """The legend. It has the map's scale, so that its arrows are as wide as the map's."""

    def __init__(self, figure: Figure, sheet: maps.MapSheet, words: Words) -> None:
        self._say = words
        width, height = sheet.width * _LEGEND[2] / _MAP[2], sheet.height
        self._hair, self._colour_of = sheet.width / 900, sheet.colour_of
        self._axes, self._width = figure.add_axes(_LEGEND), width
        self._axes.set(xlim=(0, width), ylim=(0, height))
        self._axes.axis("off")
        self._y, self._step = height, height * _LINE

    def _line(self, text: str, indent: float = 0.0, **style: Any) -> None:
        self._y -= self._step
        self._axes.text(
            indent * self._width, self._y, text, va="center", size=8.5, parse_math=False, **style
        )

    def _arrow(self, text: str, width: float, style: dict[str, Any]) -> None:
        self._line(text, 0.3)
        start, end = (np.array([[x * self._width, self._y + width / 2]]) for x in (0, 0.26))
        self._axes.fill(*maps.half_arrows(start, end, np.array([width]), self._hair)[0].T, **style)

    def arrows(self, title: str, kept: str, flows: pd.DataFrame, one: float) -> None:
        self._line(title, weight="bold")
        self.notes(textwrap.wrap(kept, 36))
        counts = flows["count"]
        samples = (
            (max(counts.max() / part, counts.min()) for part in (1, 3, 10)) if len(flows) else ()
        )
        for count in sorted(set(map(maps.round_down, samples)), reverse=True):
            self._arrow(f"{count:,.0f}", count * one, {"facecolor": self._colour_of(count * one)})
            self._y -= self._step / 4
        if flows["jump"].any():
            self._arrow(self._say("print.jump"), 3 * self._hair, maps.JUMP_STYLE)

    def notes(self, lines: list[str]) -> None:
        for line in lines:
            self._line(line)

    def shades(self, title: str, limits: list[int]) -> None:
        self._y -= self._step
        self._line(title, weight="bold")
        lows, say = [1, *limits], self._say
        spans = (
            say("list.range", low=f"{a:,}", high=f"{b - 1:,}")
            for a, b in zip(lows, limits, strict=False)
        )
        labels = [say("list.withheld"), *spans, say("map.from", value=f"{lows[-1]:,}")]
        for label, shade in reversed(list(zip(labels, maps.SHADES, strict=False))):
            self._line(label, 0.3)
            self._axes.barh(
                self._y, 0.26 * self._width, 0.8 * self._step, color=shade, edgecolor="#cfcabf"
            )
