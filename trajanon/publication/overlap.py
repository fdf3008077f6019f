"""Refusing trips that the release of `cells_from` has published already."""

import os
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.errors import InputError
from trajanon.core.kernels import Ints
from trajanon.products.population import Material, Population
from trajanon.verification import counts, files
from trajanon.verification.report import DamagedError

_SAMPLE = 2_000
_BY_CHANCE = 0.01


def require_new_trips(population: Population, earlier: Path) -> None:
    """Only its audit can tell. The very same trips pass, as then nothing is left to subtract."""
    if not os.access(audit := earlier / "private" / "audit.csv", os.R_OK):
        return
    try:
        sample, trips = _sample_of(audit, files.read_manifest(earlier / "public" / "release.json"))
    except DamagedError as damage:
        raise InputError(f"In `cells_from`, {damage} Name only its folder public.") from None
    if not len(sample):
        return
    found = population.total(_found, sample)
    share = np.count_nonzero(found[:-1]) / len(sample)
    if share > _BY_CHANCE and not (share == 1 and found[-1] == trips):
        raise InputError(
            f"About {share:.0%} of the trips of `cells_from` are in this data too. Two releases of "
            "the same trips can be subtracted, which shows the others. Give only new trips, or use "
            "`from_date`. If that release is never handed out, name only its folder public."
        )


def _sample_of(audit: Path, manifest: files.Manifest) -> tuple[pa.Table, int]:
    """Some of the trips that have a time, and the number of all."""
    # A row has about a hundred bytes.
    step, trips, parts = audit.stat().st_size // (100 * _SAMPLE) + 1, 0, []
    for rows in files.read_pieces(audit, manifest.audit_columns):
        some = counts.with_people(rows.take(np.arange(0, len(rows), step)), manifest)
        keys = pa.array(counts.keys_of(some, manifest))
        parts.append(pa.table({"key": keys, "start": some["start"].cast(pa.string())}))
        trips += len(rows)
    return pa.concat_tables(parts).filter(pc.field("start") != ""), trips


def _found(part: Material, sample: pa.Table) -> Ints:
    """Whether each trip of the sample is here, and last the number of trips."""
    at = np.flatnonzero(np.isin(part.keys, sample["key"].to_numpy()))
    own = set(
        zip(
            part.keys[at].tolist(),
            part.sequences.index.start.take(at).as_text().to_pylist(),
            strict=True,
        )
    )
    wanted = zip(*sample.to_pydict().values(), strict=True)
    return np.array([*(each in own for each in wanted), len(part.sequences)])
