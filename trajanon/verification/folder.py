"""Verifying a release folder."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from trajanon.core.errors import InputError
from trajanon.core.parameters import REQUIRED_K, checked
from trajanon.verification import (
    claims,
    files,
    geopackage,
    layers,
    links,
    places,
    records,
    slots,
)
from trajanon.verification.audit import Audit, check_coverage, check_totals, tally
from trajanon.verification.counts import with_people
from trajanon.verification.parts import Pieces
from trajanon.verification.report import CROWD, NOTHING_ELSE, DamagedError, Fault, Verification

_NEEDS_AUDIT = (
    "Crowd: that the trips behind a count belong to different people",
    "Truth: that every record is part of a real trip, and that the counts are right",
    "Nothing else: the coverage in release.json",
)
_NEEDS_AUDIT_OF_2 = (
    "Weight: that nobody dominates a count",
    "Rounding: that each count went the way that its draw says",
)
_NEEDS_STATIONS = "Places: that k people used every station"
_NEEDS_SEEDS = "Places: that every seed is a mean over k people"


@checked(REQUIRED_K)
def verify(folder: str | os.PathLike[str], *, k: int | None = None) -> Verification:
    """Check the promises of a release, and recompute every public number.

    Parameters
    ----------
    folder : path
        A release folder, or its public part.

    Returns
    -------
    Verification
        The faults that were found. Without private/, it also names what could not be checked.

    Examples
    --------
    >>> rides = pd.DataFrame({"user_id": list("abcd"), "cells": ["A B C"] * 3 + ["A D"]})
    >>> ta.anonymize(rides, k=3).write("release").passed
    True
    >>> ta.verify("release", k=5).passed
    False
    """
    folder = Path(folder)
    public = folder / "public" if (folder / "public").is_dir() else folder
    if not any((public / name).is_file() for name in ("release.json", "trajectories.csv")):
        raise InputError(f"{folder} holds no release. Name the folder that anonymize wrote.")
    private = folder / "private"
    has_private = public != folder and os.access(private, os.R_OK | os.X_OK)

    faults: list[Fault] = []
    unchecked: list[str] = []
    stated_k, unit, small_counts = 0, "person", False
    try:
        manifest = files.read_manifest(public / "release.json")
        stated_k, unit, small_counts = manifest.k, manifest.content["unit"], manifest.small_counts
        if k is not None and stated_k < k:
            faults.append(Fault(CROWD, f"The release was made for k={stated_k}, not for k={k}."))
        if not has_private:
            unchecked += [*_NEEDS_AUDIT, *_NEEDS_AUDIT_OF_2 * manifest.is_weighed]
            unchecked += [_NEEDS_SEEDS] * (manifest.kind == "voronoi")
            unchecked += [_NEEDS_STATIONS] * ("fitted_stations" in manifest.content["parameters"])
        for found in _check(public, private if has_private else None, manifest):
            faults += found
    except DamagedError as damage:
        faults.append(Fault(NOTHING_ELSE, str(damage)))
        unchecked.append("Whatever depends on the damaged file")
    return Verification(stated_k, unit, small_counts, tuple(faults), tuple(unchecked))


def _check(public: Path, private: Path | None, manifest: files.Manifest) -> Iterator[list[Fault]]:
    yield claims.check_files(public, manifest)
    yield claims.check_readme(public, manifest)
    yield claims.check_atlas(public, manifest)
    tables = {product: files.read_product(public, product) for product in manifest.products}
    published = dict(records.list_records(tables[manifest.method]))
    if not published:
        raise DamagedError("trajectories.csv has no record.")
    yield check_totals(manifest)
    named = (slot for table in tables.values() for slot in table["slot"].unique().to_pylist())
    rules = slots.SlotRules(manifest.content["parameters"])
    yield slots.check_names(named, manifest.content["coverage"], rules)

    # The trips are added up mostly outside Python, so the map can be checked meanwhile.
    with ThreadPoolExecutor(1) as pool:
        drawn = pool.submit(_check_map, public, manifest, published) if manifest.has_map else None
        if private is None:
            yield from (records.check_product(tables[p], p, manifest, None) for p in tables)
        else:
            pieces = partial(files.read_pieces, private / "audit.csv", manifest.audit_columns)
            audit = tally(pieces, manifest)
            yield _check_products(list(tables.values()), audit, manifest)
            yield check_coverage(manifest, audit)
            yield claims.check_parameters(private, manifest)
            if manifest.is_weighed and published == audit.products[manifest.method].counts:
                stated = files.read_table(private / "links.csv", files.LINK_COLUMNS)
                yield links.check_links(stated, audit.routes, tables[manifest.method], manifest)
    if drawn is not None:
        faults, seeds = drawn.result()
        yield faults
        if private is not None:
            yield _check_people_of_places(private, manifest, seeds, audit)


def check_tables(
    tables: Sequence[pa.Table], audit: Pieces, manifest: files.Manifest
) -> list[Fault]:
    """The promises about each product's table, for a release that is not in a folder yet."""
    return _check_products(tables, tally(audit, manifest), manifest)


def _check_products(
    tables: Sequence[pa.Table], audit: Audit, manifest: files.Manifest
) -> list[Fault]:
    faults = list(audit.faults)
    for table, (product, counted) in zip(tables, audit.products.items(), strict=True):
        faults += records.check_product(table, product, manifest, counted)
    return faults


def _check_map(
    public: Path, manifest: files.Manifest, published: Mapping[records.Record, int]
) -> tuple[list[Fault], files.Array]:
    """The faults, and the seeds."""
    drawn, faults = geopackage.read_layers(public / "release.gpkg", manifest.kind)
    cells, plane = drawn["cells"], places.Plane(manifest)
    seeds = plane(np.column_stack([cells.columns["seed_lon"], cells.columns["seed_lat"]]))
    if manifest.kind == "grid":
        faults += places.check_grid(cells, seeds, plane)
    elif manifest.kind == "zones":
        faults += places.check_zones(cells)
    else:
        faults += [*places.check_lattice(seeds), *places.check_outlines(seeds, cells.shapes, plane)]
    return faults + layers.check_layers(drawn, published, seeds, plane, manifest), seeds


def _check_people_of_places(
    private: Path, manifest: files.Manifest, seeds: files.Array, audit: Audit
) -> list[Fault]:
    if manifest.kind == "zones" and "fitted_stations" in manifest.content["parameters"]:
        return places.check_stations(len(seeds), audit.people_at_ends, manifest.k)
    if manifest.kind != "voronoi":
        return []
    means = with_people(files.read_table(private / "seeds.csv", files.SEED_COLUMNS), manifest)
    return places.check_means(seeds, means, audit.people, places.Plane(manifest), manifest.k)
