"""The files of a release folder. docs/release-format.md describes them."""

import hashlib
import json
import os
from collections.abc import Collection, Iterable, Mapping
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
from trajanon.products.method import Method
from trajanon.products.registry import TABLES
from trajanon.publication.datapackage import data_package
from trajanon.publication.geopackage import (
    hash_of,
    hash_of_given,
    layers_of,
    styles_of,
    write_layers,
)
from trajanon.publication.readme import describe
from trajanon.publication.release import Release

FORMAT_VERSION = 2

_PUBLIC_FILES = (
    "release.gpkg",
    "release.json",
    "README.txt",
    "atlas.html",
    "datapackage.json",
    "areas.csv",
    Method.file,
)
_PRIVATE_FILES = (
    "audit.csv",
    "seeds.csv",
    "links.csv",
    "summary.json",
    "assessment.html",
    "recipe.toml",
)
_FACTS = (
    "trip_table", "fitted_stations", "fitted_blocks", "reused_cells", "measures", "grouped",
    "no_durations", "streets_from_osm", "names_from_geonames", "months",
)  # fmt: skip
"""What followed from the data. All other settings are parameters, which a run takes again."""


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
    public = (*_PUBLIC_FILES, *(product().file for product in TABLES.values()))
    ours = {"public", "private", *also_ours, *(f"public/{name}" for name in public)}
    ours |= {f"private/{name}" for name in (*_PRIVATE_FILES, *(f"{each}.csv" for each in TABLES))}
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
    if release.routes is not None:
        write_csv(public / Method.file, [release.routes.table])
    sealed = {product.file: table for product, table in release.tables.items()}
    if release.tree is not None:
        areas = release.tree.table()
        sealed["areas.csv"] = areas.set_column(2, "name", as_spreadsheet_text(areas["name"]))
    for name, table in sealed.items():
        write_csv(public / name, [table])
    layers = {} if release.cell_map is None else layers_of(release)
    if layers:
        write_layers(public / "release.gpkg", layers, styles_of(release))
    manifest = manifest_of(release)
    _write_json(public / "datapackage.json", data_package(manifest))
    manifest["sha256"] = {
        name: hashlib.sha256((public / name).read_bytes().replace(b"\r\n", b"\n")).hexdigest()
        for name in (*sealed, "datapackage.json")
    }
    if styles := styles_of(release):
        manifest["sha256"]["layer_styles"] = hash_of(styles)
    if layers:
        manifest["sha256"]["given_layers"] = hash_of_given(layers, release)
    readme = describe(manifest).encode()
    (public / "README.txt").write_bytes(readme)
    digest = hashlib.sha256(readme).hexdigest()
    _write_json(public / "release.json", {**manifest, "readme_sha256": digest})


def write_private(folder: Path, tables: Mapping[str, Iterable[pa.Table]]) -> None:
    private = folder / "private"
    private.mkdir(mode=0o700, exist_ok=True)
    for name, parts in tables.items():
        write_csv(private / name, map(_with_ids_as_text, parts))
        (private / name).chmod(0o600)


def write_summary(folder: Path, summary: Mapping[str, Any]) -> None:
    path = folder / "private" / "summary.json"
    _write_json(path, {"format_version": FORMAT_VERSION, **summary})
    path.chmod(0o600)


def write_recipe(folder: Path, text: str) -> None:
    path = folder / "private" / "recipe.toml"
    path.write_bytes(text.encode())
    path.chmod(0o600)


def _with_ids_as_text(table: pa.Table) -> pa.Table:
    for at, name in enumerate(table.column_names):
        if name in ("user_id", "trip_id"):
            table = table.set_column(at, name, as_spreadsheet_text(table[name]))
    return table


def manifest_of(release: Release) -> dict[str, Any]:
    cell_map, settings = release.cell_map, {"k": release.k, **release.settings}
    cells: dict[str, Any] = {"kind": "given"}
    if cell_map is not None:
        origin = cell_map.plane()
        cells = {"kind": cell_map.kind(), "origin_lon": origin.lon, "origin_lat": origin.lat}
    return {
        "format_version": FORMAT_VERSION,
        "software": f"trajanon {__version__}",
        **vars(release.citation),
        "method": release.method,
        "tables": release.table_names,
        "unit": release.unit,
        "parameters": {name: value for name, value in settings.items() if name not in _FACTS},
        "facts": {name: value for name, value in settings.items() if name in _FACTS},
        "repeats": dict(release.repeats),
        "cells": cells,
        "words": dict(release.words.own),
        "coverage": [
            {key: value for key, value in slot._asdict().items() if value is not None}
            for slot in release.coverage
        ],
    }


def _write_json(path: Path, content: Mapping[str, Any]) -> None:
    path.write_bytes((json.dumps(content, indent=2, ensure_ascii=False) + "\n").encode())
