"""Verifying a release folder."""

import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.errors import InputError
from trajanon.core.parameters import REQUIRED_K, checked
from trajanon.verification import (
    areas,
    claims,
    files,
    geopackage,
    layers,
    links,
    places,
    records,
    slots,
)
from trajanon.verification.audit import Audit, tally
from trajanon.verification.coverage import check_coverage, check_totals
from trajanon.verification.parts import Private, each_part
from trajanon.verification.products.rules import Public
from trajanon.verification.report import (
    CROWD,
    NOTHING_ELSE,
    PLACES,
    DamagedError,
    Fault,
    Verification,
)
from trajanon.verification.seats import Record

_OF_CLAIMS = (
    claims.check_files,
    claims.check_readme,
    claims.check_atlas,
    claims.check_hashes,
    claims.check_package,
)
_NEEDS_AUDIT = (
    "Crowd: that the trips behind a count belong to different people",
    "Truth: that every record is part of a real trip, and that the counts are right",
    "Nothing else: the coverage in release.json",
)
_NEEDS_AUDIT_OF_2 = (
    "Weight: that nobody dominates a count",
    "Rounding: that each count went the way that its draw says",
)
_NEEDS_STATIONS = "Places: that k people used every station or block of squares"
_NEEDS_AUDIT_OF_TABLES = (
    "Truth: that no row is missing, and that each figure is a median of k people"
)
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
    with verifying(Path(folder), k) as finish:
        return finish()


@contextmanager
def verifying(folder: Path, k: int | None) -> Iterator[Callable[[], Verification]]:
    """It begins with the tables at once. The atlas, the summary and the recipe may be written
    meanwhile, before what it gives is called."""
    public = folder / "public" if (folder / "public").is_dir() else folder
    if not any((public / name).is_file() for name in ("release.json", "trajectories.csv")):
        raise InputError(
            f"{folder} holds no release. Name the folder that publish or anonymize wrote."
        )
    has_private = public != folder and os.access(folder / "private", os.R_OK | os.X_OK)
    run = _Run(public, folder / "private" if has_private else None)
    with ThreadPoolExecutor(1) as pool:
        try:
            yield partial(run.finish, pool.submit(run.check_contents), k)
        finally:
            run.is_wanted = False


class _Run:
    def __init__(self, public: Path, private: Path | None) -> None:
        self.public, self.private, self.is_wanted = public, private, True
        self._found: list[Fault] = []
        self._sizes: tuple[dict[str, int], int] | None = None

    def finish(self, contents: Future[None], k: int | None) -> Verification:
        faults, unchecked = list[Fault](), list[str]()
        stated_k, unit, small_counts = 0, "person", False
        try:
            manifest = files.read_manifest(self.public / "release.json")
            stated_k, unit = manifest.k, manifest.content["unit"]
            small_counts = manifest.small_counts
            if k is not None and stated_k < k:
                faults.append(
                    Fault(CROWD, f"The release was made for k={stated_k}, not for k={k}.")
                )
            unchecked += _out_of_reach(manifest) if self.private is None else []
            for check in _OF_CLAIMS:
                faults += check(self.public, manifest)
            try:
                contents.result()
            finally:
                faults += self._found
            if self.private is not None and self._sizes is not None:
                faults += claims.check_parameters(self.private, manifest)
                faults += claims.check_summary(self.private, *self._sizes)
        except DamagedError as damage:
            faults.append(Fault(NOTHING_ELSE, str(damage)))
            unchecked.append("Whatever depends on the damaged file")
        return Verification(stated_k, unit, small_counts, tuple(faults), tuple(unchecked))

    def check_contents(self) -> None:
        for found in self._checks(files.read_manifest(self.public / "release.json")):
            self._found += found

    def _checks(self, manifest: files.Manifest) -> Iterator[list[Fault]]:
        public, private = self.public, self.private
        tables, method = files.read_public(public, manifest), manifest.method
        published = {} if method is None else dict(records.list_records(tables[method.file]))
        for name, table in tables.items():
            if not len(table):
                raise DamagedError(f"{name} has no record.")
        yield check_totals(manifest)
        named = (
            slot for p in manifest.products for slot in tables[p.file]["slot"].unique().to_pylist()
        )
        rules = slots.SlotRules(manifest.parameters)
        yield slots.check_names(named, manifest.content["coverage"], rules)

        # The trips are added up mostly outside Python, so the map can be checked meanwhile.
        with ThreadPoolExecutor(1) as pool:
            drawn = manifest.has_map and pool.submit(
                _check_map, public, manifest, published, tables
            )
            means = pool.submit(_means_in, private, manifest, drawn)
            if private is None:
                yield _check_products(tables, None, manifest)
            else:
                audit = tally(partial(self._pieces, private, manifest), manifest, tables)
                yield _check_products(tables, audit, manifest)
                yield check_coverage(manifest, audit)
                rows = {table.name: len(tables[table.file]) for table in manifest.tables}
                self._sizes = rows, sum(slot.trips for slot in audit.slots.values())
                if (
                    audit.links is not None
                    and method
                    and published == audit.products[method].counts
                ):
                    stated = files.read_table(private / "links.csv", files.LINK_COLUMNS)
                    yield links.check_links(stated, audit.links, tables[method.file])
        if drawn:
            faults, ids, seeds = drawn.result()
            yield faults
            if private is not None:
                yield _check_people_of_places(means.result(), manifest, ids, seeds, audit)

    def _pieces(self, private: Path, manifest: files.Manifest, file: str) -> Iterator[Any]:
        for piece in files.read_pieces(private / file, manifest.private_columns(file)):
            if not self.is_wanted:
                raise CancelledError
            yield piece


def _out_of_reach(manifest: files.Manifest) -> list[str]:
    """What needs private/."""
    has_seeds = manifest.kind == "voronoi" and "reused_cells" not in manifest.parameters
    return [
        *_NEEDS_AUDIT,
        *_NEEDS_AUDIT_OF_2 * manifest.is_weighed,
        *[_NEEDS_SEEDS] * has_seeds,
        *[_NEEDS_STATIONS] * bool(manifest.fitted("stations") or manifest.fitted("blocks")),
        *[_NEEDS_AUDIT_OF_TABLES] * bool(manifest.tables),
    ]


def check_tables(tables: Public, audit: Private, manifest: files.Manifest) -> list[Fault]:
    """The promises about each table, for a release that is not in a folder yet."""
    return _check_products(tables, tally(audit, manifest, tables), manifest)


def _check_products(tables: Public, audit: Audit | None, manifest: files.Manifest) -> list[Fault]:
    faults = [] if audit is None else list(audit.faults)
    for product in manifest.products:
        counted = audit and audit.products[product]
        faults += records.check_product(tables[product.file], product, manifest, counted)
    return faults + [fault for table in manifest.tables for fault in table.check_public(tables)]


def _check_map(
    public: Path, manifest: files.Manifest, published: Mapping[Record, int], tables: Public
) -> tuple[list[Fault], files.Array, files.Array]:
    """The faults, and the cells' ids and seeds."""
    drawn, faults = geopackage.read_layers(public / "release.gpkg", manifest)
    faults += geopackage.check_given(drawn, manifest)
    cells, plane = drawn["cells"], places.Plane(manifest)
    seeds = plane(np.column_stack([cells.columns["seed_lon"], cells.columns["seed_lat"]]))
    if manifest.kind == "grid":
        side = manifest.parameters.get("fitted_blocks")
        faults += places.check_grid(cells, seeds, plane, bool(side))
        faults += (
            places.check_blocks(cells.columns["cell_id"], side, None, manifest.k) if side else []
        )
    elif manifest.kind == "zones":
        faults += places.check_zones(cells)
    else:
        faults += [*places.check_lattice(seeds), *places.check_outlines(seeds, cells.shapes, plane)]
    if manifest.method is not None:
        faults += layers.check_layers(drawn, published, seeds, plane, manifest)
    if manifest.has_areas:
        faults += areas.check_tables_on_the_map(drawn, tables, seeds, plane, manifest)
    return faults, cells.columns["cell_id"], seeds


_Means = tuple[files.Array, pa.ChunkedArray]


def _means_in(private: Path | None, manifest: files.Manifest, drawn: Any) -> _Means | None:
    """The sums of seeds.csv, and its people. Cells of an earlier release were checked with that."""
    if private is None or manifest.kind != "voronoi" or "reused_cells" in manifest.parameters:
        return None
    pieces = partial(files.read_pieces, private / "seeds.csv", files.SEED_COLUMNS)
    work = partial(places.sums_of_means, drawn.result()[2], places.Plane(manifest))
    return each_part(pieces, manifest, lambda rows, _: work(rows), partial(np.sum, axis=0))


def _check_people_of_places(
    means: _Means | None,
    manifest: files.Manifest,
    ids: files.Array,
    seeds: files.Array,
    audit: Audit,
) -> list[Fault]:
    if manifest.kind == "zones" and manifest.fitted("stations"):
        return places.check_stations(len(seeds), audit.people_at, manifest.k)
    if manifest.kind == "grid" and (side := manifest.fitted("blocks")):
        return places.check_blocks(ids, side, audit.people_at, manifest.k)
    if means is None:
        return []
    sums, people = means
    if pc.all(pc.is_in(people, audit.people.combine_chunks())).as_py() is False:
        return [Fault(PLACES, "seeds.csv has people who are not in the audit.")]
    return places.check_means(seeds, sums, manifest.k)
