"""Additive randomization, after Agrawal and Srikant. This is not differential privacy."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import ndtr, ndtri

from trajanon.core import parameters as p
from trajanon.core.errors import InputError
from trajanon.core.kernels import Floats
from trajanon.io.tables.table import Table, open_table
from trajanon.io.tables.values import numbers_of
from trajanon.masking.moves import uniform_source
from trajanon.noise.answers import ordered_bounds
from trajanon.noise.responses import columns_to_publish, shuffled
from trajanon.reports.maps import round_down
from trajanon.reports.plots import COLOURS, panels

_MOST_BINS = 500
_CELLS_A_BIN = 4
_MOST_ROUNDS = 5_000
# In log-likelihood. Going on from here fits the noise, and the estimate turns spiky.
_LEAST_GAIN = 0.5


@dataclass(frozen=True, eq=False)
class Reconstruction:
    histogram: pd.DataFrame
    """`low`, `high`, and the `noisy` and the `reconstructed` share of each bin."""
    privacy: float
    """2^h of the reconstructed values: the width of a uniform that is as hard to guess."""
    given_away: float
    """The share of that which one loses to someone who sees the noisy value."""


@p.checked(*p.ADDING)
def add_noise(
    table: Any,
    *,
    column: str,
    spread: float,
    distribution: str = p.DISTRIBUTION.default,
    keep: Any = None,
) -> pd.DataFrame:
    """Add noise to a column of numbers. This is not differential privacy.

    Parameters
    ----------
    table : path, DataFrame, Table or Input
        A table with a header.

    Returns
    -------
    DataFrame
        The noisy column and the `keep` columns, in shuffled rows.

    Examples
    --------
    >>> table = pd.DataFrame({"age": range(100)})
    >>> noisy = ta.noise.add_noise(table, column="age", spread=10)
    >>> bool(noisy["age"].between(-10, 109).all())
    True
    """
    table = open_table(table, column, keep)
    name, kept = columns_to_publish(table, column, keep)
    shares = uniform_source(None)(len(table))
    noise = 2 * shares - 1 if distribution == "uniform" else ndtri(shares.clip(2.0**-54))
    # The last digits of an exact sum could tell what was added to.
    digits = 4 - math.floor(math.log10(spread))
    return shuffled(table, name, (values_in(table, name) + spread * noise).round(digits), kept)


@p.checked(*p.RECONSTRUCTING)
def reconstruct(
    table: Any,
    *,
    column: str,
    spread: float,
    distribution: str = p.DISTRIBUTION.default,
    bin_width: float | None = None,
    bounds: Any = None,
) -> Reconstruction:
    """Estimate the distribution of the true values from noisy ones alone.

    Parameters
    ----------
    table : path, DataFrame, Table or Input
        A table with a header.

    Returns
    -------
    Reconstruction
        The histogram, and how much a noisy value gives away.

    Examples
    --------
    >>> table = pd.DataFrame({"age": range(100)})
    >>> noisy = ta.noise.add_noise(table, column="age", spread=10)
    >>> found = ta.noise.reconstruct(noisy, column="age", spread=10)
    >>> round(float(found.histogram["reconstructed"].sum()), 6)
    1.0
    """
    noisy = values_in(open_table(table, column), column)
    noisy = noisy[~np.isnan(noisy)]
    reach = spread if distribution == "uniform" else 5 * spread
    low, high = (noisy.min(), noisy.max()) if bounds is None else ordered_bounds(bounds)
    width = bin_width or round_down(max(spread / 3, 3 * (high - low) / _MOST_BINS))
    start = low if bounds is not None else math.floor(low / width) * width
    if (bins := max(math.ceil(round((high - start) / width, 9)), 1)) > _MOST_BINS:
        raise InputError(
            f"There would be over {_MOST_BINS} bins. Raise `bin_width`, or give `bounds`."
        )
    edges = start + width * np.arange(bins + 1.0)
    edges[-1] = edges[-1] if bounds is None else high
    cells = np.linspace(edges[0] - reach, edges[-1] + reach, _CELLS_A_BIN * max(bins, 50) + 1)
    seen = np.histogram(noisy, cells)[0]
    if seen.sum() < 0.99 * len(noisy):
        raise InputError(
            "Many values lie farther from `bounds` than the noise reaches. Check both."
        )
    channel = _channel(edges, cells, spread, distribution)
    shares = _most_likely(channel, seen)

    rough = np.histogram(noisy, edges)[0] / len(noisy)
    histogram = {"low": edges[:-1], "high": edges[1:], "noisy": rough, "reconstructed": shares}
    of_noise = 2 * spread if distribution == "uniform" else spread * math.sqrt(math.tau * math.e)
    # The mutual information is the noisy values' entropy less that of the noise.
    left = of_noise / entropy_privacy(channel @ shares, np.diff(cells))
    privacy = entropy_privacy(shares, np.diff(edges))
    return Reconstruction(pd.DataFrame(histogram), privacy, max(1 - left, 0))


def entropy_privacy(shares: Any, widths: Any) -> float:
    """2^h of a histogram with these shares, or counts, and widths of its bins."""
    shares, widths = np.broadcast_arrays(np.asarray(shares, float), np.asarray(widths, float))
    shares, widths = shares[shares > 0] / shares.sum(), widths[shares > 0]
    return float(2 ** -(shares @ np.log2(shares / widths)))


def values_in(table: Table, column: str) -> Floats:
    (name,) = table.find([column], "`column`")
    values: Floats = numbers_of(table, name, table.encoded(name))[table.encoded(name).codes]
    if np.isnan(values).all():
        raise InputError(f'"{name}" holds no number. Name another `column`.')
    return values


def _channel(edges: Floats, cells: Floats, spread: float, distribution: str) -> Floats:
    """The chance that a value from each bin (column) lands in each cell (row)."""
    gap = (cells[:, None] - edges) / spread
    # The integral of the noise's distribution function.
    if distribution == "uniform":
        area = (gap.clip(-1, 1) + 1) ** 2 / 4 + (gap - 1).clip(0)
    else:
        area = gap * ndtr(gap) + np.exp(-(gap**2) / 2) / math.sqrt(math.tau)
    below = -np.diff(area, axis=1) * spread / np.diff(edges)
    chances: Floats = np.diff(below, axis=0).clip(0)
    return chances


def _most_likely(channel: Floats, seen: Floats) -> Floats:
    """Expectation-maximization, from an even start."""
    shares, before = np.full(channel.shape[1], 1 / channel.shape[1]), -math.inf
    for _ in range(_MOST_ROUNDS):
        expected = (channel @ shares).clip(1e-300)
        likelihood = float(seen @ np.log(expected))
        if likelihood - before < _LEAST_GAIN:
            break
        shares, before = shares * (channel.T @ (seen / expected)), likelihood
        shares /= shares.sum()
    return shares


def plot_reconstruction(histogram: pd.DataFrame, name: str, original: Floats | None) -> Figure:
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
