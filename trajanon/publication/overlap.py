"""Refusing trips that the release of `cells_from` has published already."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.errors import InputError
from trajanon.core.kernels import Flags, Ints
from trajanon.core.times import NO_TIME, Times
from trajanon.io.values.iso_times import parse_iso
from trajanon.products.population import Material, Population
from trajanon.verification import files
from trajanon.verification.report import DamagedError

_SAMPLE = 2_000
_BY_CHANCE = 0.01


class _Sample(NamedTuple):
    start: Times
    end: Times
    first_cell: list[str]


def require_new_trips(population: Population, earlier: Path) -> None:
    """Only its audit can tell. A trip is known by its times and first cell, as ids may change."""
    if not os.access(audit := earlier / "private" / "audit.csv", os.R_OK):
        return
    try:
        sample = _sample_of(audit, files.read_manifest(earlier / "public" / "release.json"))
    except DamagedError as damage:
        raise InputError(f"In `cells_from`, {damage} Give that release's folder public.") from None
    if not sample.first_cell:
        return
    share = np.count_nonzero(population.total(_found, sample)) / len(sample.first_cell)
    if share > _BY_CHANCE:
        raise InputError(
            f"About {share:.0%} of the trips of `cells_from` are in this data too. Two releases of "
            "the same trips can be subtracted, which exposes people. Give only new trips, or "
            "choose the new days with `from_date` and `to_date`. If the earlier release is never "
            "handed out, you may give its folder public as `cells_from`, which is not checked."
        )


def _sample_of(audit: Path, manifest: files.Manifest) -> _Sample:
    """Some of the trips that have a time and a cell."""
    # A row has about a hundred bytes.
    step = audit.stat().st_size // (100 * _SAMPLE) + 1
    rows = pa.concat_tables(
        piece.select(["start", "end", "original"]).take(np.arange(0, len(piece), step))
        for piece in files.read_pieces(audit, manifest.audit_columns)
    ).filter((pc.field("start") != "") & (pc.field("original") != ""))
    start, end, cells = (column.cast(pa.string()).combine_chunks() for column in rows.columns)
    return _Sample(parse_iso(start), parse_iso(end), _first_cells(cells))


def _first_cells(routes: pa.Array) -> list[str]:
    return [route.partition(" ")[0] for route in routes.to_pylist()]


def _found(part: Material, sample: _Sample) -> Flags:
    """Whether each trip of the sample is here."""
    trips, found = part.sequences, np.zeros(len(sample.first_cell), np.bool_)
    # Another time zone changes either the instants or the clock times.
    for read in (_instants, Times.clock):
        start, end = read(trips.index.start), read(trips.index.end)
        at = np.flatnonzero(np.isin(start, read(sample.start)) & (start != NO_TIME))
        cells = _first_cells(trips.cells.take(at).as_text(trips.labels))
        own = set(zip(start[at].tolist(), end[at].tolist(), cells, strict=True))
        times = read(sample.start).tolist(), read(sample.end).tolist()
        found |= [each in own for each in zip(*times, sample.first_cell, strict=True)]
    return found


def _instants(times: Times) -> Ints:
    return times.instant
