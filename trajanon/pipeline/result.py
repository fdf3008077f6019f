"""The result of a run: the release, and apart from it the link back to people."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from trajanon import parameters as p
from trajanon.errors import VerificationError
from trajanon.io.release_folder import check_output, write_private, write_public
from trajanon.io.staging import staged_folder
from trajanon.kam.crowds import Moves, count_moves
from trajanon.kam.methods import Method
from trajanon.model.fixes import PERSON
from trajanon.model.ragged import Ragged
from trajanon.model.release import WHOLE_DAY, Coverage, Release
from trajanon.model.sequences import CellSequences
from trajanon.progress import Progress, reporting_to, stage
from trajanon.verification.folder import verify
from trajanon.verification.records import check_tables
from trajanon.verification.report import Fault, Verification


class Result:
    """What `anonymize` gives. `release` may be handed out; all the rest is personal data."""

    def __init__(
        self, sequences: CellSequences, records: Ragged, method: Method, source: str | None
    ) -> None:
        self._sequences = sequences
        self._records = records
        self._moves = count_moves(sequences.cells, records)
        self.release = _make_release(sequences, records, method, self._moves, source)

    def __repr__(self) -> str:
        trips, moves = (self.summary["kept"][share] for share in ("trips_kept", "moves_kept"))
        return f"<Result: k={self.release.k}, {trips:.0%} of trips and {moves:.0%} of moves kept>"

    @property
    def audit(self) -> pd.DataFrame:
        """A row for every trip, with what it was and what it is published as."""
        return self._audit.to_pandas()

    @property
    def summary(self) -> dict[str, Any]:
        """What was read, dropped and kept, in exact figures."""
        sequences, release, moves = self._sequences, self.release, self._moves
        published = int(release.count.sum())
        return {
            "method": release.method,
            "unit": release.unit,
            "parameters": {"k": release.k, **release.settings},
            "read": {
                "rows": sequences.intake.rows,
                "people": sequences.people,
                "people_from": sequences.intake.people_from,
                "trips": len(sequences),
                "fixes_in_trips": sequences.fixes,
                "fixes_in_cells": sequences.fixes_in_cells,
                "cells": len(sequences.labels),
                "understood": list(sequences.intake.understood),
                "notes": list(sequences.intake.notes),
            },
            "dropped": dict(sequences.intake.dropped),
            "kept": {
                "trips": published,
                "distinct_records": len(release.records),
                "trips_kept": published / len(sequences),
                "moves_kept": moves.kept / max(moves.original, 1),
                "false_moves": moves.false / max(moves.published, 1),
            },
        }

    @p.checked(*p.WRITING)
    def write(
        self,
        folder: str | os.PathLike[str],
        *,
        overwrite: bool = p.OVERWRITE.default,
        reports: bool = p.REPORTS.default,
        progress: Progress | None = None,
    ) -> Verification:
        """Write `public/` and `private/`. The folder appears only if it is whole and verified."""
        check_output(Path(folder), overwrite)
        with reporting_to(progress), staged_folder(Path(folder), overwrite) as staged:
            verification = self._write_into(staged)
            check_output(Path(folder), overwrite)
        return verification

    def _write_into(self, folder: Path) -> Verification:
        fitted = self._sequences.tessellation
        with stage("Writing"):
            write_public(folder, self.release)
            seeds = None if fitted is None else fitted.seed_table()
            write_private(folder, self._audit, seeds, self.summary)
        with stage("Verifying"):
            verification = verify(folder, k=self.release.k)
        _refuse(verification.faults)
        return verification

    def _check_records(self) -> None:
        release = self.release
        with stage("Checking the records"):
            small_counts = release.settings["allow_small_counts"]
            _refuse(check_tables(release.table(), self._audit, release.k, small_counts))

    @cached_property
    def _audit(self) -> pa.Table:
        index, labels = self._sequences.index, self._sequences.labels
        return pa.table(
            {
                "user_id": index.person.as_text(),
                "trip_id": index.trip_names(),
                "start": index.start.as_text(),
                "end": index.end.as_text(),
                "slot": pa.repeat(WHOLE_DAY, len(index)),
                "original": self._sequences.cells.as_text(labels),
                "published": self._records.as_text(labels),
            }
        )


def _refuse(faults: Sequence[Fault]) -> None:
    if faults:
        raise VerificationError(
            "The release failed its own checks, so nothing was published. That is a fault in "
            "trajanon; please report it.\n" + "\n".join(map(str, faults))
        )


def _make_release(
    sequences: CellSequences, records: Ragged, method: Method, moves: Moves, source: str | None
) -> Release:
    published = np.flatnonzero(records.lengths)
    _, first, count = np.unique(records.ranks()[published], return_index=True, return_counts=True)
    distinct, labels, fitted = (
        records.take(published[first]),
        sequences.labels,
        sequences.tessellation,
    )
    if fitted is None:
        # A label that no record uses may be one person's alone.
        used, values = np.unique(distinct.values, return_inverse=True)
        distinct, labels = Ragged.from_lengths(values, distinct.lengths), labels.take(used)

    settings: dict[str, Any] = {"allow_small_counts": method.allow_small_counts}
    if method.name == "kam-rec":
        settings["min_trip_share"] = method.min_trip_share
    unit = 10 ** max(len(str(len(sequences))) - 2, 0)
    trips = _nearest(len(sequences), unit) * unit
    share = _nearest(20 * moves.kept, max(moves.original, 1)) / 20
    return Release(
        records=distinct,
        count=count,
        slot=np.zeros(len(count), np.int32),
        slots=pa.array([WHOLE_DAY]),
        labels=labels,
        cell_map=None if fitted is None else fitted.cell_map,
        method=method.name,
        k=method.k,
        unit=sequences.intake.unit or PERSON,
        settings={**settings, **sequences.intake.settings},
        coverage=(Coverage(WHOLE_DAY, trips, share),),
        source=source,
    )


def _nearest(dividend: int, divisor: int) -> int:
    return (2 * dividend + divisor) // (2 * divisor)
