"""Plots of SHAP values. Red raises the risk, and blue lowers it."""

from typing import Any

import numpy as np
import pandas as pd
import shapely
from matplotlib.figure import Figure

from trajanon.core.kernels import Floats
from trajanon.reports.maps import MapSheet

RAISES, LOWERS = "#b2182b", "#2166ac"
_SHOWN, _NAMED = 12, 6
_MOST_DOTS = 1_500


def plot_explanation(
    values: pd.DataFrame,
    overall: pd.DataFrame,
    by_level: pd.DataFrame | None,
    of: str,
    all_places: Floats | None,
) -> Figure:
    import matplotlib.figure

    people, has_map = values["user_id"].nunique(), "geometry" in values
    compares = by_level is not None and people > 1
    widths = [
        *[7.5] * has_map,
        *[5.5 if has_map else 8.0] * (compares or people == 1 or not has_map),
    ]
    widths += [5.0] * (compares and not has_map)
    figure = matplotlib.figure.Figure((sum(widths), 5.8), layout="constrained")
    (row,) = figure.subplots(1, len(widths), squeeze=False, width_ratios=widths)
    for axes in row[has_map:]:
        axes.spines[["top", "right"]].set_visible(False)
    if has_map:
        _draw_map(row[0], values, all_places, of)
    if people == 1:
        _draw_person(row[-1], values, of)
    elif by_level is None:
        _draw_features(row[0], values, overall, of)
    else:
        _draw_comparison(row[-1], by_level)
        if not has_map:
            top = overall[:_SHOWN]
            _draw_bars(row[0], [f"Place {name}" for name in top["place"]], top["shap"], of)
            row[0].set_title("The places that matter most, in the mean of their visitors")
    first = values.iloc[0]
    figure.suptitle(
        f"Private: why {people:,} people get their levels"
        if people > 1
        else f"Private: level {first['level']}. {of.capitalize()} goes from {first['base']:.2f} "
        f"to {first['prediction']:.2f}"
    )
    return figure


def _draw_bars(axes: Any, labels: list[str], shap: Any, of: str) -> None:
    at = -np.arange(len(labels))
    axes.barh(at, shap, color=np.where(np.asarray(shap) > 0, RAISES, LOWERS))
    axes.set_yticks(at, [label[:60] for label in labels], parse_math=False)
    axes.axvline(0, color="0.3", linewidth=0.8)
    axes.set_xlabel(f"Adds to {of}")


def _draw_person(axes: Any, values: pd.DataFrame, of: str) -> None:
    top, rest = values[:_SHOWN], values[_SHOWN:]
    if "feature" in values:
        labels = [
            f"{r.feature} = {r.value:,.{0 if r.value >= 100 or r.value % 1 == 0 else 2}f}"
            + (f" (at {r.place})" if r.place else "")
            for r in top.itertuples()
        ]
    else:
        labels = [f"Place {r.place} (visitors: {r.visitors:,})" for r in top.itertuples()]
    labels += [f"{len(rest)} others"] * bool(len(rest))
    _draw_bars(axes, labels, [*top["shap"], rest["shap"].sum()][: len(labels)], of)


def _draw_features(axes: Any, values: pd.DataFrame, overall: pd.DataFrame, of: str) -> None:
    names, generator = overall["feature"][:_SHOWN].tolist(), np.random.default_rng(0)
    for at, name in enumerate(names):
        own = values[values["feature"] == name]
        own = own.assign(rank=own["value"].rank(pct=True))[:: len(own) // _MOST_DOTS + 1]
        height = generator.uniform(-0.3, 0.3, len(own)) - at
        dots = axes.scatter(own["shap"], height, 7, own["rank"], vmin=0, vmax=1, linewidths=0)
    axes.set_yticks(-np.arange(len(names)), names)
    axes.axvline(0, color="0.3", linewidth=0.8)
    axes.set_xlabel(f"Adds to {of} (a dot is a person)")
    bar = axes.figure.colorbar(dots, label="The feature's value", shrink=0.6)
    bar.set_ticks([0, 1], labels=["low", "high"])


def _draw_comparison(axes: Any, by_level: pd.DataFrame) -> None:
    at = np.arange(len(by_level))
    for shift, name, label, colour in (
        (-0.2, "overlap", "Share that is among the 3 most visited", "#4d4d4d"),
        (0.2, "relative_frequency", "Their visits, over those to the 3 most visited", "#bababa"),
    ):
        bars = axes.bar(at + shift, by_level[name], 0.4, color=colour, label=label)
        axes.bar_label(bars, fmt="{:.0%}")
    names = [
        f"{('Low', 'High')[r.level]} risk\nPeople: {r.people:,}" for r in by_level.itertuples()
    ]
    axes.set_xticks(at, names)
    axes.set_yticks(np.linspace(0, 1, 5))
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.set(
        ylim=(0, 1.25), xlim=(-0.7, len(at) - 0.3), title="Each person's 3 most important places"
    )
    axes.legend(frameon=False, loc="upper center")


def _draw_map(axes: Any, values: pd.DataFrame, all_places: Floats | None, of: str) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    places = values.groupby("place").agg(
        shap=("shap", "mean"), people=("shap", "size"), point=("geometry", "first")
    )
    places = places.iloc[places["shap"].abs().argsort()]
    centres = shapely.get_coordinates(np.asarray(places["point"]))
    everywhere = centres if all_places is None else np.vstack([centres, all_places])
    # The sheet leaves a margin of a cell, so each place stands for a small one.
    margin = max(np.std(centres[:, 1]) / 10, 0.004)
    cells = shapely.box(*(centres - margin).T, *(centres + margin).T)
    sheet = MapSheet(centres, cells, places["people"].to_numpy(), 1.2, joins_ends=False)
    sheet.look_at(sheet.whole)
    axes.scatter(*sheet.plane(everywhere).T, 5, "0.72", linewidths=0)
    largest = max(places["shap"].abs().max(), 0.01)
    colours = LinearSegmentedColormap.from_list("risk", [LOWERS, "#ffffff", RAISES])
    sizes = (14 + 90 * places["shap"].abs() / largest) * (3 if len(places) < 40 else 1)
    dots = axes.scatter(
        *sheet.seeds.T, sizes, places["shap"], cmap=colours, vmin=-largest, vmax=largest,
        edgecolors="0.35", linewidths=0.4,
    )  # fmt: skip
    is_one = values["user_id"].nunique() == 1
    named = list(zip(places.index, sheet.seeds, strict=True))[-_NAMED:]
    taken: list[Floats] = []
    for name, position in named[::-1] if is_one else ():
        if all(
            np.abs(position - other).max() > np.ptp(sheet.seeds, 0).max() / 20 for other in taken
        ):
            axes.annotate(
                name, position, (9, 6), textcoords="offset points", size=8, parse_math=False
            )
            taken.append(position)
    sheet.frame(axes)
    label = f"Adds to {of}" + ("" if is_one else ", in the mean of its visitors")
    axes.figure.colorbar(dots, label=label, shrink=0.75)
