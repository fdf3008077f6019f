"""A release that was written earlier, opened to be attacked."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.areas.cell_map import OUTSIDE
from trajanon.core.errors import InputError
from trajanon.core.ragged import Ragged
from trajanon.io.values.ids import encode_ids
from trajanon.publication.folder import is_release
from trajanon.risk.linking import Publication
from trajanon.verification import files
from trajanon.verification.people import with_people
from trajanon.verification.records import count_records, list_records
from trajanon.verification.report import DamagedError


def public_part(folder: str | os.PathLike[str]) -> Path:
    if not isinstance(folder, str | os.PathLike):
        raise InputError("This takes the folder of a release. Write the result first.")
    folder = Path(folder)
    if not is_release(folder):
        raise InputError(f"{folder} holds no release. Name the folder that anonymize wrote.")
    return folder / "public" if (folder / "public").is_dir() else folder


class StoredRelease:
    """`audit` is None where private/ is not at hand."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.public = public_part(folder)
        audit = Path(folder, "private", "audit.csv")
        try:
            self.manifest = files.read_manifest(self.public / "release.json")
            self.records = files.read_table(self.public / "trajectories.csv", files.RECORD_COLUMNS)
            can_read = os.access(audit, os.R_OK)
            self.audit = files.read_table(audit, self.manifest.audit_columns) if can_read else None
            if self.audit is not None:
                _check_agreement(self.records, self.audit, self.manifest)
                self.audit = _as_counted(self.audit, self.manifest)
        except DamagedError as damage:
            raise InputError(f"{damage} See what is wrong with trajanon verify.") from None


def _check_agreement(records: pa.Table, audit: pa.Table, claims: files.Manifest) -> None:
    """An attack on the audit says nothing of a public table that differs from it."""
    if dict(list_records(records)) != count_records(audit, claims):
        raise DamagedError("public/trajectories.csv is not what private/audit.csv says it is.")


def _as_counted(audit: pa.Table, claims: files.Manifest) -> pa.Table:
    """With a `person` for each id, and with the ends outside in the trips, as in their records."""
    audit = with_people(audit, claims)
    if not claims.has_outside:
        return audit
    before, after = (
        pc.if_else(pc.equal(audit[end], OUTSIDE), text, "")
        for end, text in (("from_cell", f"{OUTSIDE} "), ("to_cell", f" {OUTSIDE}"))
    )
    trips = pc.binary_join_element_wise(before, audit["original"], after, "")
    return audit.set_column(audit.column_names.index("original"), "original", trips)


def publication_of(audit: pa.Table) -> tuple[Publication, Any]:
    """The audit's trips in order of person, and the row of each."""
    person = encode_ids(audit["person"], as_given=True).codes
    rows = np.argsort(person, kind="stable")
    audit = audit.take(rows)
    pieces = pc.split_pattern(audit["published"].cast(pa.large_string()), "|")
    trip = np.repeat(np.arange(len(audit)), pc.list_value_length(pieces).to_numpy())
    texts = [*audit["original"].cast(pa.large_string()).chunks, *pc.list_flatten(pieces).chunks]
    text = pa.chunked_array(texts, pa.large_string())
    words = pc.split_pattern(pc.if_else(pc.equal(text, ""), None, text), " ")
    cells = Ragged.from_lengths(
        encode_ids(pc.list_flatten(words), as_given=True).codes,
        pc.list_value_length(words).fill_null(0).to_numpy(),
    )
    published = np.flatnonzero(cells.lengths[len(audit) :])
    slot = encode_ids(audit["slot"], as_given=True).codes
    originals, records = cells.take(np.arange(len(audit))), cells.take(len(audit) + published)
    return Publication(person[rows], slot, originals, records, trip[published]), rows
