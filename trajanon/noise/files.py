"""The files of a noisy result, and those that an earlier one left under the same name."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import shapely

from trajanon.areas.zones.zone_map import ZoneMap
from trajanon.output.files import check_companion, check_file, check_name, start_of

_ENDINGS = {"about": ".about.json", "page": ".html", "cells": ".cells.geojson"}
_MARKS = {
    "about": r'"software": "trajanon ',
    "page": r'<p class="note">[^<]*, with noise[^<]* · trajanon [^<]*</p>',
    "cells": r'"properties": ?\{ ?"cell": ?"E0N0" ?\}',
}


def files_of(path: Path, has_page: bool, has_grid: bool) -> dict[str, Path]:
    check_name(path, "layer")
    kinds = ["about", *["page"] * has_page, *["cells"] * has_grid]
    return {"table": path} | {kind: path.with_suffix(_ENDINGS[kind]) for kind in kinds}


def check_files(files: Mapping[str, Path], overwrite: bool, inputs: Sequence[object] = ()) -> None:
    check_file(files["table"], overwrite, inputs)
    for kind, ending in _ENDINGS.items():
        path = files["table"].with_suffix(ending)
        if kind in files:
            check_companion(path, _is_ours(kind, path), overwrite, inputs)
        elif kind == "page" and _is_ours(kind, path):
            check_file(path, overwrite)


def stale_files(files: Mapping[str, Path], zones: ZoneMap | None) -> list[Path]:
    """Those that would tell of an earlier result, beside the new one."""
    others = {k: files["table"].with_suffix(end) for k, end in _ENDINGS.items() if k not in files}
    return [
        path
        for kind, path in others.items()
        if _is_ours(kind, path) and not (kind == "cells" and _may_hold(path, zones))
    ]


def _is_ours(kind: str, path: Path) -> bool:
    return re.search(_MARKS[kind], start_of(path)) is not None


def _may_hold(grid: Path, zones: ZoneMap | None) -> bool:
    """An earlier grid that is now given as the zones is an input, and still true."""
    if zones is None:
        return False
    try:
        features = json.loads(grid.read_bytes())["features"]
        shapes = shapely.from_geojson([json.dumps(each["geometry"]) for each in features])
    except (OSError, ValueError, LookupError, TypeError, shapely.errors.GEOSException):
        return True
    before, now = (shapely.total_bounds(each) for each in (shapes, zones.shapes))
    return len(shapes) == len(zones) and np.allclose(before, now, rtol=0, atol=1e-6)
