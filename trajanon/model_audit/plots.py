"""The plot of a membership audit."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from trajanon.core.kernels import Floats
from trajanon.reports.plots import COLOURS, panels

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_roc(
    curves: Mapping[str, Sequence[Floats]], areas: Sequence[float], compared: int
) -> "Figure":
    figure, ((axes,),) = panels(1, 1, (6.2, 5.6))
    least = 1 / compared
    # A straight piece of a curve is bent on these axes.
    rates = np.geomspace(least, 1, 500)
    for (name, (false, true)), area, colour in zip(curves.items(), areas, COLOURS, strict=False):
        label = f"{name.replace('-', ' ').capitalize()} (AUC {area:.2f})"
        axes.loglog(rates, np.interp(rates, false, true), color=colour, label=label)
    axes.loglog(rates, rates, "--", color="0.5", label="Chance")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        axis.set_minor_formatter("")
    axes.set(xlim=(least, 1), ylim=(least, 1), title="Membership inference: higher leaks more")
    axes.set(xlabel="Outsiders taken for members", ylabel="Members found")
    axes.legend(frameon=False, loc="lower right")
    return figure
