"""Nothing else: every number and line in release.gpkg must follow from records and seeds."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import shapely

from trajanon.verification.files import OUTSIDE, Array, Manifest
from trajanon.verification.geopackage import Layer
from trajanon.verification.places import Plane
from trajanon.verification.report import NOTHING_ELSE, Fault, fault_if_any
from trajanon.verification.seats import Record

# In units of the lattice. Cells whose gap lies in between may be called touching or not.
_TOUCHING, _APART = 1e-7, 0.01
_ZONES_IN_DEGREES = (0.9e-5, 1.1e-5)


def check_layers(
    layers: Mapping[str, Layer],
    published: Mapping[Record, int],
    seeds: Array,
    plane: Plane,
    manifest: Manifest,
) -> list[Fault]:
    ids = layers["cells"].columns["cell_id"].tolist()
    number = {str(cell): at for at, cell in enumerate(ids)}
    number |= {OUTSIDE: len(ids)} if manifest.has_outside else {}
    if unknown := [cells for _, cells in published if not number.keys() >= set(cells.split(" "))]:
        return fault_if_any(NOTHING_ELSE, "Records have cells that are not on the map", unknown)
    routes = [[number[cell] for cell in cells.split(" ")] for _, cells in published]

    moves: Counter[tuple[str, int, int]] = Counter()
    arriving, leaving, staying = ([0] * (len(ids) + 1) for _ in range(3))
    for ((slot, _), count), route in zip(published.items(), routes, strict=True):
        staying[route[0]] += count if len(route) == 1 else 0
        for origin, target in pairwise(route):
            moves[slot, origin, target] += count
            leaving[origin] += count
            arriving[target] += count
    visits = (np.maximum(arriving, leaving) + staying)[: len(ids)]
    wrong = [
        f"cell {ids[at]}" for at in np.flatnonzero(visits != layers["cells"].columns["visits"])
    ]
    faults = fault_if_any(NOTHING_ELSE, "Visits do not follow from the records", wrong)

    drawn, records = layers["trajectories"], [(*record, n) for record, n in published.items()]
    if drawn.rows("slot", "cells", "count") != records:
        faults.append(Fault(NOTHING_ELSE, "The layer trajectories differs from trajectories.csv."))
    else:
        on_map = [[cell for cell in route if cell < len(ids)] for route in routes]
        faults += check_lines("trajectories", drawn.shapes, on_map, seeds, plane)

    is_rounded = manifest.method is not None and manifest.rounds(manifest.method)
    flows = sorted(
        (slot, ids[a], ids[b], n)
        for (slot, a, b), n in moves.items()
        if (n >= manifest.k or is_rounded) and max(a, b) < len(ids)
    )
    shown = layers["flows"].rows("slot", "from_cell", "to_cell", "count")
    if shown != flows:
        differing = sorted({f"from {a} to {b}" for _, a, b, _ in set(shown) ^ set(flows)})
        problem = "Flows do not follow from the records"
        return faults + fault_if_any(NOTHING_ELSE, problem, differing or ["their order"])
    if flows:
        pairs = [[number[str(origin)], number[str(target)]] for _, origin, target, _ in flows]
        faults += check_lines("flows", layers["flows"].shapes, pairs, seeds, plane)
        faults += _check_jumps(layers, np.array(pairs), None if manifest.kind == "zones" else plane)
    return faults


def _check_jumps(layers: Mapping[str, Layer], pairs: Array, plane: Plane | None) -> list[Fault]:
    cells = layers["cells"]
    polygons = cells.shapes if plane is None else shapely.transform(cells.shapes, plane)
    limits = _ZONES_IN_DEGREES if plane is None else (_TOUCHING, _APART)
    distinct, which = np.unique(pairs, axis=0, return_inverse=True)
    shapely.prepare(polygons)
    touch, near = (shapely.dwithin(*polygons[distinct.T], gap)[which.ravel()] for gap in limits)
    wrong = np.where(layers["flows"].columns["jump"], touch, ~near)
    examples = [f"from {a} to {b}" for a, b in cells.columns["cell_id"][pairs[wrong]]]
    return fault_if_any(NOTHING_ELSE, "Jumps are not marked as the cells lie", examples)


def check_lines(
    name: str, lines: Array, routes: Sequence[list[int]], seeds: Array, plane: Plane
) -> list[Fault]:
    """Lines may be subdivided or cut, but must not leave the straight way through their seeds."""
    routes = [route * 2 if len(route) == 1 else route for route in routes]
    owner = np.repeat(np.arange(len(routes)), [len(route) for route in routes])
    # A trip from outside to outside has no seed, and so no line.
    expected = np.full(len(routes), None)
    shapely.linestrings(seeds[np.concatenate(routes).astype(int)], indices=owner, out=expected)
    found = shapely.transform(lines, plane)
    are_absent = shapely.is_missing(found) & shapely.is_missing(expected)
    odd = np.flatnonzero(~(shapely.equals_exact(found, expected, _APART) | are_absent))
    near = shapely.hausdorff_distance(found[odd], expected[odd]) <= 5 * _APART
    wrong = [
        f"row {row + 1}"
        for row, is_near in zip(odd, near, strict=True)
        if not (is_near and _passes_in_order(found[row], seeds[routes[row]]))
    ]
    return fault_if_any(NOTHING_ELSE, f"Lines of the layer {name} do not follow the seeds", wrong)


def _passes_in_order(line: shapely.Geometry, seeds: Array) -> bool:
    points, stops = shapely.get_coordinates(line).tolist(), seeds.tolist()
    onward = iter(points)
    return max(math.dist(points[end], stops[end]) for end in (0, -1)) < _APART and all(
        any(math.dist(point, stop) < _APART for point in onward) for stop in stops
    )
