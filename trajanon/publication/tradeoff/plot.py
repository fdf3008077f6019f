"""The plot of risk against utility."""

import pandas as pd
from matplotlib.figure import Figure

from trajanon.core.parameters import METHOD
from trajanon.reports.plots import COLOURS, MARKERS, panels

_TITLES = {"max_radius": "Cells of {:,g} m radius", "grid": "Squares of {:,g} m"}
_MOST_COLUMNS = 3
_RING = {"marker": "o", "markersize": 13, "markerfacecolor": "none", "color": "0.25"}
_STAR = {"marker": "*", "markersize": 26, "markerfacecolor": "none", "color": "black"}


def plot_tradeoff(table: pd.DataFrame, goal: str) -> Figure:
    """A panel for each size of cell, with a line for each method."""
    sized = next((name for name in _TITLES if name in table), None)
    groups = list(table.groupby(sized)) if sized else [(None, table)]
    columns = min(len(groups), _MOST_COLUMNS)
    rows = -(-len(groups) // columns)
    figure, grid = panels(rows, columns, (3 + 3.6 * columns, 0.9 + 3.7 * rows))
    for unused in grid.flat[len(groups) :]:
        unused.set_visible(False)
    crowds = sorted(set(table.k))
    for axes, (size, own) in zip(grid.flat, groups, strict=False):
        for name, line in own.groupby("method", sort=False):
            at = METHOD.choices.index(name)
            axes.plot(
                line.utility, line.risk_bound, f"{MARKERS[at]}-", color=COLOURS[at], label=name
            )
        for marked, style, label in (
            (own[own.unbeaten & ~own.recommended], _RING, "No other beats it"),
            (own[own.recommended], _STAR, "Recommended"),
        ):
            axes.plot(marked.utility, marked.risk_bound, linestyle="", label=label, **style)
        axes.set(
            xlim=(-0.04, 1.04), yscale="log", title=_TITLES[sized].format(size) if sized else ""
        )
        axes.set_ylim(0.75 / crowds[-1], 1.33 / crowds[0])
        axes.set_yticks([1 / k for k in crowds], [f"1/{k}" for k in crowds])
        axes.minorticks_off()
    keys = grid[0, 0].get_legend_handles_labels()
    figure.legend(*keys, loc="outside right center", frameon=False, labelspacing=1)
    figure.suptitle("Risk against utility: lower right is better")
    figure.supxlabel(f"Utility ({goal})", fontsize=11)
    figure.supylabel("Highest risk, 1/k", fontsize=11)
    return figure
