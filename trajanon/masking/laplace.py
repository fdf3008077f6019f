"""Planar Laplace noise, which gives geo-indistinguishability (Andrés et al. 2013)."""

from typing import Any

import numpy as np

from trajanon.core import parameters as p
from trajanon.io.tables.giveaways import (
    columns_to_keep,
)
from trajanon.io.tables.table import open_table
from trajanon.masking.crowds import nearer_addresses, read_addresses
from trajanon.masking.moves import distances, go, means, uniform_source
from trajanon.masking.places import find_places
from trajanon.masking.result import MaskResult, publish

# About a metre. The last digits of a float could tell where it was moved from.
_DECIMALS = 5
# Of the mean move, for the radius of a place.
_ROOM = 1 / 3


@p.checked(*p.PLANAR_LAPLACE)
def planar_laplace(
    points: Any,
    *,
    epsilon: float,
    keep: Any = None,
    addresses: Any = None,
    address_layer: str | None = None,
    move_together: bool = p.MOVE_TOGETHER.default,
    seed: int | None = None,
) -> MaskResult:
    """Move each place by 2 / `epsilon` metres on average. No draw is ever rejected.

    Parameters
    ----------
    points : path, DataFrame, Table or Input
        A layer of points, or a table with coordinates.

    Returns
    -------
    MaskResult
        Its `points` may be handed out, and its `figures` may not.

    Examples
    --------
    >>> homes = pd.DataFrame({"lon": [-8.61, -8.63], "lat": [41.15, 41.16]})
    >>> len(ta.masking.planar_laplace(homes, epsilon=0.01).points)
    2
    """
    table = open_table(points, keep)
    kept = columns_to_keep(table, keep)
    before = np.column_stack(table.points[:2])
    problem = np.where(np.isnan(before[:, 0]), "no position", "").astype(object)
    rows, uniform = np.flatnonzero(problem == ""), uniform_source(seed)
    first, place = find_places(before[rows], _ROOM * 2 / epsilon, move_together)
    # From the mean, which no change of its points moves farther than they move: the bound holds.
    starts = means(before[rows], before[rows[first]], place)
    # The sum of two exponentials has the density that the distance needs.
    distance = -(np.log1p(-uniform(len(first))) + np.log1p(-uniform(len(first)))) / epsilon
    after = np.full_like(before, np.nan)
    after[rows] = go(starts, 360 * uniform(len(first)), distance).round(_DECIMALS)[place]
    figures = {"distance": distances(before, after)}
    if addresses is not None:
        homes = read_addresses(addresses, address_layer, table)
        figures["k"] = np.full(len(table), np.nan)
        figures["k"][rows] = nearer_addresses(homes, before[rows], after[rows])
    return publish(table, kept, after, problem, figures, uniform)
