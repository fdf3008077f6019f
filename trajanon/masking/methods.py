"""The two ways to move points: into a ring, or by planar Laplace noise (Andrés et al. 2013)."""

from typing import Any

import numpy as np

from trajanon.areas.zones.reading import read_zones
from trajanon.areas.zones.zone_map import ZoneMap
from trajanon.core import parameters as p
from trajanon.core.errors import InputError, known_as, warn
from trajanon.core.kernels import Floats, Ints
from trajanon.core.progress import Progress, reporting_to
from trajanon.io.tables.giveaways import columns_to_keep
from trajanon.io.tables.table import open_table
from trajanon.masking.crowds import nearer_addresses, possible_addresses, read_addresses
from trajanon.masking.moves import distances, go, means, uniform_source
from trajanon.masking.places import find_places
from trajanon.masking.result import MaskResult, publish
from trajanon.masking.rings import move_in_rings

# About a metre. The last digits of a float could tell where it was moved from.
_DECIMALS = 5
# Of the mean move, for the radius of a place.
_ROOM = 1 / 3


@p.checked(*p.DONUT)
def donut(
    points: Any,
    *,
    min_distance: float,
    max_distance: float,
    keep: Any = None,
    within: Any = None,
    within_layer: str | None = None,
    addresses: Any = None,
    address_layer: str | None = None,
    k: int | None = None,
    move_together: bool = p.MOVE_TOGETHER.default,
    seed: int | None = None,
    progress: Progress | None = None,
) -> MaskResult:
    """Move each point to a random place in a ring around it.

    Distances are metres on the ground, whatever the CRS. A point that cannot be moved is left
    out.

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
    >>> result = ta.masking.donut(homes, min_distance=100, max_distance=500)
    >>> bool(result.figures["distance"].between(100, 500).all())
    True
    """
    if max_distance <= min_distance:
        raise InputError("`max_distance` must be over `min_distance`, or the ring has no area.")
    if k is not None and addresses is None:
        raise InputError("`k` counts addresses. Name a layer of them with `addresses`.")
    with reporting_to(progress):
        table = open_table(points, keep)
        kept = columns_to_keep(table, keep)
        homes = None if addresses is None else read_addresses(addresses, address_layer, table)
        with known_as(zones="within", zone_layer="within_layer"):
            zones = None if within is None else read_zones(within, None, None, within_layer)
        before = np.column_stack(table.points[:2])
        zone = np.zeros(len(table), np.int64) if zones is None else zones.locate(*before.T)
        problem = np.full(len(table), "", object)
        problem[zone < 0] = "in no polygon"
        problem[np.isnan(before[:, 0])] = "no position"

        rows, uniform = np.flatnonzero(problem == ""), uniform_source(seed)
        after, inset = np.full_like(before, np.nan), np.zeros(len(table))
        after[rows], inset[rows] = move_in_rings(
            before[rows], zone[rows], zones, (min_distance, max_distance), move_together, uniform
        )
        problem[(problem == "") & np.isnan(after[:, 0])] = "no room in its polygon"
        figures = _measure(before, after, inset, zone, zones, homes, (min_distance, max_distance))
        if k is not None:
            problem[np.minimum(figures["k"], figures["k_informed"]) < k] = "too few addresses"
        return publish(table, kept, after, problem, figures, uniform)


def _measure(
    before: Floats,
    after: Floats,
    inset: Floats,
    zone: Ints,
    zones: ZoneMap | None,
    homes: Floats | None,
    ring: tuple[float, float],
) -> dict[str, Floats]:
    rows = np.flatnonzero(np.isfinite(after[:, 0]))
    found = {"distance": distances(before[rows], after[rows])}
    if homes is not None:
        of_home = np.zeros(len(homes), np.int64) if zones is None else zones.locate(*homes.T)
        found["k"] = nearer_addresses(homes, before[rows], after[rows])
        found["k_informed"] = possible_addresses(
            homes, (of_home, zone[rows]), after[rows], ring[0] + inset[rows],
            ring[1] - inset[rows],
        )  # fmt: skip
        if len(rows) and found["k_informed"].max() == 1:
            warn("No point has another address in its ring. Check that the layers overlap.")
    figures = {name: np.full(len(before), np.nan) for name in found}
    for name, values in found.items():
        figures[name][rows] = values
    return figures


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
