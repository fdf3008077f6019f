"""Plots of risk."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from trajanon.reports.plots import COLOURS, MARKERS, panels


def plot_curves(curves: pd.DataFrame, title: str) -> Figure:
    figure, ((axes,),) = panels(1, 1, (6.5, 4.5))
    kinds = (("u", "RAC_U: people", "-"), ("d", "RAC_D: their visits", "--"))
    for (name, label, style), colour in zip(kinds, COLOURS, strict=False):
        label += f" (area {curves[f'rac_{name}_area'].iloc[-1]:.2f})"
        axes.step(
            curves.risk, curves[f"rac_{name}"], style, where="post", color=colour, label=label
        )
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.set(title=title, xlabel="Risk of re-identification", ylabel="Share at or under that risk")
    axes.legend(frameon=False)
    return figure


def plot_curves_by_knowledge(curves: Sequence[pd.DataFrame], has_people: bool) -> Figure:
    """The curves of a table, for one known column, two, and so on."""
    from matplotlib import colormaps

    kinds = [("u", "RAC_U: people"), ("d", "RAC_D: their rows")][: 1 + has_people]
    figure, (row,) = panels(1, len(kinds), (2.5 + 4.5 * len(kinds), 4.5))
    for axes, (name, title) in zip(row, kinds, strict=True):
        for known, own in enumerate(curves, 1):
            colour = colormaps["viridis"](0.9 - 0.9 * known / len(curves))
            axes.step(own.risk, own[f"rac_{name}"], where="post", color=colour, label=str(known))
        axes.yaxis.set_major_formatter("{x:.0%}")
        axes.set(title=title, xlabel="Risk of re-identification")
    row[0].set_ylabel("Share at or under that risk")
    keys = row[0].lines
    figure.legend(handles=keys, title="Columns\nknown", loc="outside right center", frameon=False)
    return figure


def plot_unicity(unicity: pd.DataFrame, title: str) -> Figure:
    figure, ((axes,),) = panels(1, 1, (6.5, 4.5))
    axes.errorbar(unicity.knowledge, unicity.unicity, unicity.margin, fmt="o-", color=COLOURS[0])
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.set(title=title, xlabel="Random points known", ylabel="People singled out")
    axes.set(xticks=unicity.knowledge, ylim=(-0.03, 1.03))
    return figure


def plot_views(views: pd.DataFrame) -> Figure:
    """A panel for each time precision and knowledge, with a line for each grid."""
    from matplotlib.lines import Line2D

    views = views.fillna({"grid": 0})
    precisions, sizes, grids, frequencies = (
        list(views[name].unique())
        for name in ("time_precision", "knowledge", "grid", "min_frequency")
    )
    figure, grid = panels(
        len(precisions), len(sizes), (2.6 + 3.2 * len(sizes), 1.2 + 2.6 * len(precisions))
    )
    colour = {side: COLOURS[at % len(COLOURS)] for at, side in enumerate(grids)}
    marker = {least: MARKERS[at % len(MARKERS)] for at, least in enumerate(frequencies)}
    for (precision, size, side), rows in views.groupby(["time_precision", "knowledge", "grid"]):
        axes = grid[precisions.index(precision), sizes.index(size)]
        axes.plot(rows.visits_covered, rows.mean_risk, color=colour[side], linewidth=1)
        for row in rows.itertuples():
            axes.plot(
                row.visits_covered, row.mean_risk, marker[row.min_frequency], color=colour[side]
            )
        when = "no times" if precision == "none" else f"times to the {precision}"
        axes.set_title(f"{size} known, {when}", fontsize=10)
        axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04))
        axes.xaxis.set_major_formatter("{x:.0%}")
    keys = [
        *(Line2D([], [], color=colour[s], label=f"{s:,g} m grid") for s in grids if s),
        *(
            Line2D([], [], color="0.3", marker=shape, linestyle="", label=f"Visited {least}+ times")
            for least, shape in marker.items()
        ),
    ]
    figure.legend(handles=keys, loc="outside right center", frameon=False)
    figure.suptitle("Data views: lower right is better")
    figure.supxlabel("Visits that the view covers", fontsize=11)
    figure.supylabel("Mean risk", fontsize=11)
    return figure
