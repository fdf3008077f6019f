"""A name for each larger area of a tree, from the districts, towns or cells that it holds."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import shapely

from trajanon.areas.tree import NO_PARENT, AreaTree
from trajanon.ground import features as kinds
from trajanon.ground.cell_names import CellNames
from trajanon.ground.wording import number, refined, shortened

_FEW_CELLS = 6
_MOSTLY, _MOST_OF = 0.75, 0.6
_KEPT = 50
"""Of an area's districts or towns, only so many can matter to the name of a larger one."""


def name_larger_areas(tree: AreaTree, where: CellNames, cells: Sequence[str]) -> list[str]:
    """`cells` are their names. An area that has a name from the user keeps it."""
    first, words = tree.outside + 1, where.words
    if len(tree) == first:
        return []
    is_zones, given = tree.cell_map.kind() == "zones", tree.names.to_pylist()
    plane, size = tree.cell_map.plane(), np.diff(tree.spans)[:, 0]
    in_metres = shapely.transform(
        tree.cell_map.outlines(), lambda xy: plane.to_metres(*xy.T.copy())
    )
    surface = np.append(shapely.area(in_metres), np.zeros(len(tree) - tree.outside))
    districts, marks = ([Counter[str | int]() for _ in range(len(tree))] for _ in range(2))
    for cell, district in enumerate(where.districts):
        districts[cell].update([district] * bool(district))
        marks[cell].update({cell: surface[cell]} if is_zones else {})
    if not is_zones:
        inside = where.marks[where.marks["cell"] >= 0]
        for mark, cell, kind, people in inside[["cell", "kind", "people"]].itertuples():
            marks[cell][mark] = 1e12 if kind == kinds.LANDMARK else people
    totals, short = Counter(where.districts), shortened(cells) if is_zones else {}
    central = [*range(tree.outside), *[-1] * (len(tree) - tree.outside)]
    for area, parent in enumerate(tree.parent.tolist()):
        if parent == NO_PARENT:
            continue
        surface[parent] += surface[area]
        for held in (districts, marks):
            held[parent].update(dict(held[area].most_common(_KEPT)))
        rivals = [cell for cell in (central[parent], central[area]) if cell >= 0]
        central[parent] = min(rivals, key=lambda cell: _apart(tree, cell, parent))

    def main_district(area: int) -> str:
        top = districts[area].most_common(1)
        return str(top[0][0]) if top and top[0][1] >= _MOSTLY * size[area] else ""

    larger = range(first, len(tree))
    centres = plane.to_degrees(tree.centres[first:])
    describe = None if is_zones else where.describer(centres, list(map(main_district, larger)))

    def listed(names: Sequence[str], is_all: bool) -> str:
        return words("names.two" if is_all else "names.several", name=names[0], other=names[1])

    def name(area: int) -> str:
        if given[area] or tree.parent[area] == NO_PARENT:
            return str(given[area]) or words("names.whole")
        district, top = main_district(area), districts[area].most_common(2)
        if district and top[0][1] >= _MOST_OF * totals[district]:
            return words("names.around", name=where.short[district])
        if not district and len(top) == 2 and 2 * districts[area].total() >= size[area]:
            names = [where.short[str(each)] for each, _ in top]
            return listed(names, top[0][1] + top[1][1] >= _MOSTLY * size[area])
        held = [int(mark) for mark, _ in marks[area].most_common(3)]
        if describe is None:
            return listed([short[cells[cell]] for cell in held], len(held) == 2)
        if held and top and not district and top[0][1] >= _MOST_OF * totals[str(top[0][0])]:
            return listed([where.short[str(top[0][0])], where.mark_name(held[0])], False)
        has_spot = bool(where.spots[central[area]])
        if len(held) > 1 and not district and not (has_spot and size[area] <= _FEW_CELLS):
            return listed([where.mark_name(mark) for mark in held[:2]], len(held) == 2)
        if has_spot:
            return words("names.around", name=where.spots[central[area]])
        return words("names.around" if district else "names.area_near", name=describe(area - first))

    names = list(map(name, larger))

    def sized(at: int) -> str:
        km2 = number(float(f"{surface[first + at] / 1e6:.2g}"), words)
        return words("names.sized", name=names[at], size=km2)

    return refined(names, sized, cells)


def _apart(tree: AreaTree, one: int, other: int) -> float:
    return float(np.hypot(*(tree.centres[one] - tree.centres[other])))
