"""A distribution with noise, as reconstructed, and as it really is."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from trajanon.core.kernels import Floats
from trajanon.reports.plots import COLOURS, panels

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_reconstruction(histogram: pd.DataFrame, name: str, original: Floats | None) -> "Figure":
    figure, ((axes,),) = panels(1, 1, (7, 4.2))
    edges = np.append(histogram["low"], histogram["high"].iloc[-1])
    if original is not None:
        known = original[~np.isnan(original)]
        shares = np.histogram(known, edges)[0] / len(known)
        axes.stairs(shares, edges, fill=True, color="0.82", label="Original (private)")
    axes.stairs(histogram["noisy"], edges, color=COLOURS[1], linestyle="--", label="With noise")
    axes.stairs(histogram["reconstructed"], edges, color=COLOURS[0], lw=2, label="Reconstructed")
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.set_xlabel(name, parse_math=False)
    axes.set_ylabel("Share of the rows")
    axes.legend(frameon=False)
    return figure
