"""What changed between two releases on the same cells. Only their public parts are read."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from trajanon.core import parameters as p
from trajanon.core.desktop_files import is_desktop_file
from trajanon.core.errors import InputError, warn
from trajanon.io.fixes import TRIP
from trajanon.output.csv_writer import write_csv
from trajanon.output.staging import check_writable, staged_folder
from trajanon.products.places import Places as PlacesTable
from trajanon.products.profiles import Profiles
from trajanon.products.protection import base_of
from trajanon.products.streets import Streets
from trajanon.publication.change_layers import change_layers
from trajanon.publication.clearness import UNKNOWN_SPREAD, holds_for_areas, is_beyond, spread_of
from trajanon.publication.districts import between_districts
from trajanon.publication.earlier import PublicRelease
from trajanon.publication.geopackage import write_layers
from trajanon.reports.atlas import render_atlas
from trajanon.reports.change_page import change_page
from trajanon.reports.places import Places

_KEYS = ["slot", "from", "to"]
_FILES = ("change.csv", "atlas.html", "districts.csv", "change.gpkg")
_SAME_VERTEX = 1e-5
"""In degrees: about a metre."""
_SAME_CELLS = "Make the later one with `cells_from`, and name the earlier one there."


class Change:
    """What `compare` gives. It follows from public files alone, so it may be handed out."""

    def __init__(
        self, table: pd.DataFrame, districts: pd.DataFrame | None, earlier: PublicRelease,
        later: PublicRelease,
    ) -> None:  # fmt: skip
        self.table = table
        """`table`, `slot`, `from`, `to`, `before`, `after`, `change` and `clear` of each row."""
        self.districts = districts
        """The same but `table`, for the sums of od between districts. None without od."""
        self._manifests = [each.manifest.content for each in (earlier, later)]
        self._places, self._words = _places_of_both(table, earlier, later), later.words
        self._streets = None
        if (table["table"] == Streets.name).any():
            self._streets = _streets(later).combine_first(_streets(earlier))

    def __repr__(self) -> str:
        return f"<Change: {self.table['clear'].sum():,} of {len(self.table):,} rows clearly>"

    @p.checked(p.OVERWRITE)
    def write(
        self, folder: str | os.PathLike[str], *, overwrite: bool = p.OVERWRITE.default
    ) -> None:
        """Write `change.csv`, `districts.csv`, `change.gpkg` and `atlas.html`: all, or none.

        Parameters
        ----------
        folder : path
            The folder to make.

        Examples
        --------
        >>> rides = pd.DataFrame({"user_id": list("abcd"), "cells": ["A B C"] * 3 + ["A D"]})
        >>> ta.publish(rides, k=3).write("may").passed
        True
        >>> ta.compare("may", "may").write("change")
        """
        check_folder(Path(folder), overwrite)
        with staged_folder(Path(folder), overwrite) as staged:
            frames = {"change": self.table, "districts": self.districts}
            tables = {
                name: pa.Table.from_pandas(frame, preserve_index=False)
                for name, frame in frames.items()
                if frame is not None
            }
            for name, table in tables.items():
                write_csv(staged / f"{name}.csv", [table])
            page = change_page(tables, self._manifests, self._places, self._streets, self._words)
            (staged / "atlas.html").write_bytes(render_atlas(page).encode())
            parts = {name: rows.drop(columns="table") for name, rows in self.table.groupby("table")}
            parts |= {} if self.districts is None else {"districts": self.districts}
            if layers := change_layers(parts, self._places, self._streets):
                write_layers(staged / "change.gpkg", layers, {})


def _places_of_both(table: pd.DataFrame, earlier: PublicRelease, later: PublicRelease) -> Places:
    """Those of the later one. On a grid, the earlier one may have other squares too."""
    rows = table[~table["table"].isin([Streets.name, Profiles.name])]
    ends = pd.concat([rows["from"], rows["to"][rows["table"] != PlacesTable.name]])
    ids = sorted(set(ends) - {""})
    places = later.places(ids)
    return places if set(ids) <= set(places.ids) else places.with_cells_of(earlier.places(ids))


def check_folder(folder: Path, overwrite: bool) -> None:
    check_writable(Path(os.path.realpath(folder)))
    if not folder.exists():
        return
    if not (overwrite and folder.is_dir()):
        raise InputError(f"{folder} already exists. Name a new folder, or add `overwrite=True`.")
    others = [f for f in folder.iterdir() if not (f.name in _FILES or is_desktop_file(f, _FILES))]
    if others:
        raise InputError(
            f"{folder} holds {others[0].name}, which is no part of a comparison, and "
            "`overwrite=True` would delete it. Name another folder."
        )


@p.checked()
def compare(earlier: str | os.PathLike[str], later: str | os.PathLike[str]) -> Change:
    """Set the tables of two releases side by side. Routes are not compared.

    A change is `clear` only where it is beyond what rounding and chance explain. A row that one
    release withholds is unknown there, and not zero.

    Parameters
    ----------
    earlier : path
        A release folder, or its public part.
    later : path
        Another, with the same cells.

    Returns
    -------
    Change
        Its `table` has every row of either.

    Examples
    --------
    >>> rides = pd.DataFrame({"user_id": list("abcd"), "cells": ["A B C"] * 3 + ["A D"]})
    >>> ta.publish(rides, k=3).write("may").passed
    True
    >>> bool(ta.compare("may", "may").table["clear"].any())
    False
    """
    first, second = PublicRelease(earlier), PublicRelease(later)
    have_same_areas, have_same_cells = _match_cells(first, second)
    before, after = _counts(first), _counts(second)
    names = [name for name in before if name in after and (name != "od" or have_same_areas)]
    if "od" in before.keys() & after.keys() and not have_same_areas:
        warn(f"od is not compared, as the two have different areas. {_SAME_CELLS}")
    if not names:
        raise InputError("The two have no table in common that can measure change. Use publish.")
    _match_slots(first, second)
    bases = base_of(first.manifest.k), base_of(second.manifest.k)
    parts, districts = [], None
    for name in names:
        rows = before[name].merge(after[name], "outer", on=_KEYS, sort=False)
        rows = rows.rename(columns={"count_x": "before", "count_y": "after"})
        if name == Streets.name:
            rows = _on_the_same_streets(rows, first, second)
        old, new = (rows[side].to_numpy(float) for side in ("before", "after"))
        is_known = np.isfinite(old + new)
        if not have_same_cells:
            # What lies outside is not the same then.
            is_known &= ~(rows[["from", "to"]] == "outside").any(axis=1).to_numpy()
        spread = spread_of(old[is_known], new[is_known], _repeats(name, first, second))
        clear = is_known & is_beyond(np.abs(new - old), old + new, spread, bases)
        if name == "od":
            clear = holds_for_areas(rows, clear, first.tree(), spread, bases)
            # A person has more trips between two districts than in one row.
            wider = max(spread, _repeats(PlacesTable.name, first, second) or UNKNOWN_SPREAD)
            districts = between_districts(rows, first.tree(), wider, bases)
        rows = rows.assign(change=new - old, clear=clear)
        parts.append(rows.astype(dict.fromkeys(("before", "after", "change"), "Int64")))
        parts[-1].insert(0, "table", name)
    return Change(pd.concat(parts, ignore_index=True), districts, first, second)


def _repeats(name: str, *releases: PublicRelease) -> int | None:
    """None if they are unknown, as where each trip stands for a person."""
    stated = [each.manifest.content for each in releases]
    found = [None if each["unit"] == TRIP else each.get("repeats", {}).get(name) for each in stated]
    return None if None in found else max(filter(None, found))


def _streets(release: PublicRelease) -> Any:
    layer = release.layer(Streets.name, columns=["street_id", "name"])
    return layer.drop_duplicates("street_id").set_index("street_id")


def _on_the_same_streets(rows: pd.DataFrame, *releases: PublicRelease) -> pd.DataFrame:
    """In a newer network, an id may stand for another segment. That gives a row for each."""
    one, other = (_streets(each).geometry for each in releases)
    one, other = one.align(other, join="inner")
    moved = one.index[~one.geom_equals_exact(other, _SAME_VERTEX)]
    if not len(moved):
        return rows
    warn(
        f"{len(moved):,} streets are not compared, as their ids have other lines in the later "
        "release. Make both with the same `streets`."
    )
    is_moved = rows["from"].isin(moved)
    apart = [rows[is_moved].drop(columns=side).dropna() for side in ("after", "before")]
    return pd.concat([rows[~is_moved], *apart], ignore_index=True)


def _counts(release: PublicRelease) -> dict[str, pd.DataFrame]:
    """Each table that counts all trips, with `slot`, `from`, `to` and `count`."""
    found = {}
    for name, table in release.tables().items():
        slot, *values = (
            table[c].to_pandas() for c in table.column_names[: table.column_names.index("count")]
        )
        if len(values) > 2:
            measure, low, high = values
            values = [measure + " " + low, (measure + " " + high).where(high != "", "")]
        values += [""] * (len(values) == 1)
        columns = [slot, *values, table["count"].to_pandas()]
        found[name] = pd.DataFrame(dict(zip([*_KEYS, "count"], columns, strict=True)))
    method, routes = release.manifest.method, release.routes()
    if method is not None and routes is not None and release.manifest.rounds(method):
        pairs = routes.to_pandas()
        pairs[["from", "to"]] = pairs["cells"].str.partition(" ")[[0, 2]]
        found[method.name] = pairs[[*_KEYS, "count"]]
    return found


def _match_cells(first: PublicRelease, second: PublicRelease) -> tuple[bool, bool]:
    """Whether they have the same areas, and the same cells. Other squares of one grid will do."""

    def lattice(release: PublicRelease) -> Any:
        return release.manifest.content["cells"], release.manifest.cell_size

    if lattice(first) == lattice(second):
        if not first.manifest.has_map:
            return False, True
        one, other = first.layer("cells"), second.layer("cells")
        are_alike = one["cell_id"].tolist() == other["cell_id"].tolist()
        if are_alike and one.geometry.geom_equals_exact(other.geometry, 1e-9).all():
            return np.array_equal(first.tree().parent, second.tree().parent), True
        if first.manifest.kind == "grid":
            return False, False
    raise InputError(f"The two releases have different cells. {_SAME_CELLS}")


def _match_slots(first: PublicRelease, second: PublicRelease) -> None:
    one, other = (each.manifest for each in (first, second))
    slots = [{entry["slot"] for entry in each.content["coverage"]} for each in (one, other)]
    if not slots[0] & slots[1]:
        raise InputError("The two releases have no slot in common. Make both by one `recipe`.")
    differing = [
        name
        for name in ("timezone", "max_repeats", "interpolate", "split_weekend", "time_slots")
        if one.parameters.get(name) != other.parameters.get(name)
    ] + ["unit"] * (one.content["unit"] != other.content["unit"])
    if differing:
        warn(
            f"The two releases differ in `{differing[0]}`, which changes their counts too. Make "
            "both by one `recipe`."
        )
