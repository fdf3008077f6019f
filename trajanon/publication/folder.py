"""The files of a release folder. docs/release-format.md describes them."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Collection, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import pyarrow as pa

from trajanon._version import __version__
from trajanon.core.desktop_files import is_desktop_file
from trajanon.core.errors import InputError, warn
from trajanon.io.values.formulas import as_spreadsheet_text
from trajanon.output.csv_writer import write_csv
from trajanon.output.staging import check_writable
from trajanon.output.work_folders import clear_abandoned
from trajanon.products.registry import PRODUCTS
from trajanon.publication.readme import describe
from trajanon.publication.release import Release

FORMAT_VERSION = 2

_PUBLIC_FILES = ("release.gpkg", "release.json", "README.txt", "atlas.html")
_PRIVATE_FILES = ("audit.csv", "seeds.csv", "links.csv", "summary.json", "assessment.html")


def check_output(folder: Path, overwrite: bool, also_ours: Collection[str] = ()) -> None:
    """Refuse a place where writing would fail, or destroy anything that was not asked for."""
    check_writable(Path(os.path.realpath(folder)))
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a new folder for the release.")
    if not overwrite:
        raise InputError(f"{folder} already exists. Name a new folder, or add `overwrite=True`.")
    clear_abandoned(folder / "public")
    public = (*_PUBLIC_FILES, *(product().file for product in PRODUCTS.values()))
    ours = {"public", "private", *also_ours, *(f"public/{name}" for name in public)}
    ours |= {f"private/{name}" for name in _PRIVATE_FILES}
    passed_over = []
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if is_desktop_file(path, [Path(own).name for own in ours]):
            passed_over.append(name)
        elif name not in ours:
            raise InputError(
                f"{folder} holds {name}, which is no part of a release, and `overwrite=True` would "
                "delete it. Move it away, or name a new folder."
            )
    if passed_over:
        names = ", ".join(sorted(passed_over))
        warn(f"A file manager's own files in {folder} go with the old release: {names}.")


def write_public(folder: Path, release: Release) -> None:
    public = folder / "public"
    public.mkdir()
    for product, table in release.tables.items():
        write_csv(public / product.file, [table])
    if release.cell_map is not None:
        _write_layers(public / "release.gpkg", release)
    readme = describe(manifest_of(release)).encode()
    (public / "README.txt").write_bytes(readme)
    digest = hashlib.sha256(readme).hexdigest()
    _write_json(public / "release.json", {**manifest_of(release), "readme_sha256": digest})


def write_private(folder: Path, tables: Mapping[str, Iterable[pa.Table]]) -> None:
    private = folder / "private"
    private.mkdir(mode=0o700)
    for name, parts in tables.items():
        write_csv(private / name, map(_with_ids_as_text, parts))
        (private / name).chmod(0o600)


def write_summary(folder: Path, summary: Mapping[str, Any]) -> None:
    path = folder / "private" / "summary.json"
    _write_json(path, {"format_version": FORMAT_VERSION, **summary})
    path.chmod(0o600)


def _with_ids_as_text(table: pa.Table) -> pa.Table:
    for at, name in enumerate(table.column_names):
        if name in ("user_id", "trip_id"):
            table = table.set_column(at, name, as_spreadsheet_text(table[name]))
    return table


def manifest_of(release: Release) -> dict[str, Any]:
    cell_map = release.cell_map
    cells: dict[str, Any] = {"kind": "given"}
    if cell_map is not None:
        origin = cell_map.plane()
        cells = {"kind": cell_map.kind(), "origin_lon": origin.lon, "origin_lat": origin.lat}
    return {
        "format_version": FORMAT_VERSION,
        "software": f"trajanon {__version__}",
        **vars(release.citation),
        "method": release.method,
        "products": [product.name for product in release.tables],
        "unit": release.unit,
        "parameters": {"k": release.k, **release.settings},
        "cells": cells,
        "coverage": [
            {key: value for key, value in slot._asdict().items() if value is not None}
            for slot in release.coverage
        ],
    }


def _write_json(path: Path, content: Mapping[str, Any]) -> None:
    path.write_bytes((json.dumps(content, indent=2, ensure_ascii=False) + "\n").encode())


def _write_layers(path: Path, release: Release) -> None:
    import pyogrio

    layers = {
        "cells": (release.cells, "Polygon"),
        "trajectories": (release.trajectories, "LineString"),
        "flows": (release.flows, "LineString"),
    }
    try:
        for name, (frame, kind) in layers.items():
            is_cut = bool((frame.geom_type.dropna() != kind).any())
            # GDAL before 3.7, as in long-term QGIS, warns about later versions of the format.
            pyogrio.write_dataframe(
                frame, path, layer=name, driver="GPKG", dataset_options={"VERSION": "1.2"},
                geometry_type=f"Multi{kind}" if is_cut else kind, promote_to_multi=is_cut,
            )  # fmt: skip
        # So that the same run gives the same bytes, and a signed hash can be reproduced.
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("UPDATE gpkg_contents SET last_change = '2000-01-01T00:00:00.000Z'")
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, sqlite3.Error) as error:
        raise OSError(f"{path.name} failed; the disk may be full") from error
