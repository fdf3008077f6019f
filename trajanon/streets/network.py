"""A network: the segments from junction to junction, with their ids and names."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import scipy
import shapely

from trajanon.core.earth import Geometries, Projection, to_space
from trajanon.core.errors import InputError, warn
from trajanon.core.kernels import Floats, Ints
from trajanon.core.ragged import offsets_of, owners_of, positions_in
from trajanon.streets import ways
from trajanon.streets.doubles import without_doubles
from trajanon.streets.graph import Graph, graph_of
from trajanon.streets.junctions import WIDEST_GAP, Lines, cut_at_junctions, spots_of
from trajanon.streets.reading import StreetLayer

DIRECTIONS = ("forward", "backward")
_WIDEST = 1_800_000
"""Metres from the middle, where the plane stretches lengths by 2%."""
_SHATTERED_PIECES, _SHATTERED_SHARE = 20, 0.1


@dataclass(frozen=True, eq=False)
class Network:
    """It holds nothing of any trip."""

    ids: pa.Array
    names: pa.Array
    highway: pd.Categorical
    degrees: Floats
    offsets: Ints
    plane: Projection
    graph: Graph
    is_from_osm: bool

    def lines(self, segments: Ints) -> Geometries:
        sizes = np.diff(self.offsets)[segments]
        vertices = self.degrees[positions_in(self.offsets[segments], sizes)]
        lines = np.full(len(segments), None)
        shapely.linestrings(vertices, indices=owners_of(offsets_of(sizes)), out=lines)
        return lines


def network_of(layer: StreetLayer, modes: Sequence[str], stated: str | None) -> Network:
    """With the weights of `modes`. Those come from the trips, so they have no say in the segments:
    a footpath that cut a street only when someone walked would give that walker away."""
    weights = {
        mode: ways.weights(layer.tags, mode) for mode in ([stated] if stated else ways.MODES)
    }
    weight = np.array([weights[mode] for mode in modes])
    is_open = np.logical_or.reduce(np.isfinite(list(weights.values())), axis=(0, 2))
    if not np.isfinite(weight[:, layer.row]).any():
        raise _no_way(layer, modes)
    lines, plane = _usable_lines(layer, is_open, modes)
    # OpenStreetMap states which ways meet, so a gap there is meant.
    segments, node = cut_at_junctions(lines, ways.levels(layer.tags), not layer.is_extract)
    ends = node[segments.tips()]
    weight = without_doubles(weight[:, segments.row].reshape(len(modes), -1), segments, ends)
    graph = graph_of(segments.xy, segments.offsets, ends, weight)
    _check_pieces(ends, graph.length, layer.name)
    ids, names = _distinct(layer.ids.take(segments.row)), layer.names.take(segments.row)
    highway = layer.tags["highway"][segments.row]
    return Network(
        ids, names, highway, segments.degrees, segments.offsets, plane, graph, layer.is_from_osm
    )


def _usable_lines(
    layer: StreetLayer, is_open: Ints, modes: Sequence[str]
) -> tuple[Lines, Projection]:
    is_repeat = (np.diff(spots_of(layer.degrees), prepend=0) == 0) & (
        np.diff(layer.part, prepend=-1) == 0
    )
    is_kept = is_open[layer.row[layer.part]] & ~is_repeat
    sizes = np.bincount(layer.part[is_kept], minlength=len(layer.row))
    degrees = layer.degrees[is_kept & (sizes > 1)[layer.part]]
    if not len(degrees):
        raise _no_way(layer, modes)
    lon, lat = degrees.T.copy()
    x, y, z = to_space(lon, lat).mean(axis=0)
    plane = Projection(
        *(round(np.degrees(each)) for each in (np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))))
    )
    xy = plane.to_metres(lon, lat)
    if np.hypot(*xy.T).max() > _WIDEST:
        raise InputError(
            f"The streets in {layer.name} reach over {_WIDEST // 1_000:,} km from their middle. "
            "Keep only those of the region, and remove lines with stray vertices."
        )
    return Lines(degrees, xy, offsets_of(sizes[sizes > 1]), layer.row[sizes > 1]), plane


def _no_way(layer: StreetLayer, modes: Sequence[str]) -> InputError:
    return InputError(
        f"{layer.name} has no way for travel by {' or '.join(modes)}. Check its column "
        '"highway", or choose another `street_mode`.'
    )


def _check_pieces(ends: Ints, length: Floats, name: str) -> None:
    size = ends.max() + 1
    piece = scipy.sparse.csgraph.connected_components(
        scipy.sparse.coo_array((length, ends.T), (size, size)), directed=False
    )[1]
    lengths = np.bincount(piece[ends[:, 0]], length)
    pieces, share = np.count_nonzero(lengths), lengths.max() / lengths.sum()
    if share > 0.5:
        return
    problem = (
        f"The streets in {name} fall into {pieces:,} pieces that do not meet, and the largest has "
        f"{share:.0%} of their length. Lines meet where they share a vertex, or where one ends "
        f"within {WIDEST_GAP:g} m of another."
    )
    remedy = 'In QGIS, use "Snap geometries" for gaps, and "Split with lines" for crossings.'
    if pieces >= _SHATTERED_PIECES and share < _SHATTERED_SHARE:
        raise InputError(f"{problem} {remedy}")
    warn(f"{problem} Trips are not matched between the pieces. {remedy}")


def _distinct(ids: pa.Array) -> pa.Array:
    """Segments that share an id get _1, _2 and so on, in the order of the lines and along them."""
    codes = pd.Series(ids.dictionary_encode().indices.to_numpy())
    is_shared, mark = codes.duplicated(keep=False).to_numpy(), "_"
    numbers = pa.array(codes.groupby(codes).cumcount() + 1).cast(pa.string())
    while True:
        found = pc.if_else(is_shared, pc.binary_join_element_wise(ids, numbers, mark), ids)
        if pc.count_distinct(found).as_py() == len(found):
            return found
        mark += "_"
