"""A noisy result, and writing it. All that is written follows from the noisy values."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from trajanon._version import __version__
from trajanon.areas.zones.zone_map import ZoneMap
from trajanon.core import parameters as p
from trajanon.core.frames import geodataframe
from trajanon.core.progress import stage
from trajanon.core.ragged import Ragged
from trajanon.core.words import Words
from trajanon.ground.describing import Ground
from trajanon.noise.contributions import Keys
from trajanon.noise.ledger import spent
from trajanon.noise.page import noisy_page
from trajanon.output.files import check_companion, check_file, check_name, staged_file, start_of
from trajanon.output.staging import remove_with_the_rest, tell_on_failure, together
from trajanon.output.table_files import write_frame
from trajanon.reports.atlas import render_atlas

FORMAT_VERSION = 1
_ENDINGS = {"about": ".about.json", "page": ".html", "cells": ".cells.geojson"}
_MARKS = {
    "about": r'"software": "trajanon ',
    "page": r'content="trajanon [^"]*, noise"|<p class="note">[^<]*, with noise[^<]* · trajanon ',
    "cells": r'"properties": ?\{ ?"cell": ?"E0N0" ?\}',
}


def about(kind: str, epsilon: float, unit: str, most: int) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "software": f"trajanon {__version__}",
        "kind": kind,
        "epsilon": epsilon,
        "unit": unit,
        "max_per_person": most,
    }


class NoisyResult:
    """`table` and `about` may be handed out. `private` has exact figures, and may not."""

    def __init__(
        self,
        table: pd.DataFrame,
        about: dict[str, Any],
        private: dict[str, Any],
        remaining: float,
        keys: Keys | None = None,
        ground: tuple[Ground, Words] | None = None,
    ) -> None:
        self.table, self.about, self.private, self.remaining = table, about, private, remaining
        self._keys, self._ground = keys, ground

    def __repr__(self) -> str:
        return f"NoisyResult({len(self.table):,} values, epsilon={self.about['epsilon']:g})"

    def to_geodataframe(self) -> Any:
        """The table with each count's line or cell, its `margin`, and whether it `stands_out`."""
        if self._keys is None:
            return self.table.copy()
        zones, cells = self._keys.zones, self._keys.cells
        if cells.shape[1] == 1:
            shapes = zones.shapes[cells[:, 0]]
        else:
            shapes = zones.lines(Ragged.from_lengths(cells.ravel(), np.full(len(cells), 2)))
        table = self.table.assign(
            margin=self.about["margin"], stands_out=self.table["count"] >= self.about["threshold"]
        )
        return geodataframe(table, np.tile(shapes, len(self._keys.slots)))

    @p.checked(p.OVERWRITE, p.NOISE_REPORTS)
    def write(
        self,
        path: str | os.PathLike[str],
        *,
        overwrite: bool = p.OVERWRITE.default,
        reports: bool = p.REPORTS.default,
    ) -> None:
        """Write the table, and beside it its description, maps and grid: all of them, or none.

        This spends nothing, so after an error the same result can be written elsewhere.

        Parameters
        ----------
        path : path
            The file to write. Its ending chooses the format.

        Examples
        --------
        >>> ledger = ta.noise.create_ledger("budget.json", epsilon=2)
        >>> table = pd.DataFrame({"age": range(100)})
        >>> ta.noise.count(table, epsilon=1, ledger=ledger, per_row=True).write("count.csv")
        """
        path, keys = Path(path), self._keys
        with together(), stage("Writing"):
            tell_on_failure(spent(self.about["epsilon"], self.remaining))
            files = files_of(path, reports and keys is not None, bool(self.about.get("grid")))
            check_files(files, overwrite)
            if overwrite:
                for file in stale_files(files, None if keys is None else keys.zones):
                    remove_with_the_rest(file)
            is_csv = path.suffix.lower() == ".csv"
            write_frame(path, self.table if is_csv else self.to_geodataframe(), private=False)
            with staged_file(files["about"], private=False) as staged:
                staged.write_text(json.dumps(self.about, indent=2) + "\n")
            if "cells" in files and keys is not None:
                squares = geodataframe({"cell": keys.zones.codes.to_pandas()}, keys.zones.shapes)
                write_frame(files["cells"], squares, private=False)
            if reports and keys is not None and self._ground is not None:
                page = render_atlas(noisy_page(self.about, keys, self.table, *self._ground))
                with staged_file(files["page"], private=False) as staged:
                    staged.write_bytes(page.encode())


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
