"""A release that was written earlier, opened to be attacked."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.errors import InputError
from trajanon.core.ragged import Ragged
from trajanon.io.values.ids import encode_ids
from trajanon.output.files import is_release
from trajanon.risk.linking import Publication
from trajanon.verification import files
from trajanon.verification.audit import with_outside
from trajanon.verification.parts import as_counted, with_persons
from trajanon.verification.products.methods import MethodRules
from trajanon.verification.records import count_rows, list_records
from trajanon.verification.report import DamagedError
from trajanon.verification.seats import listed_in, seats_of


def public_part(folder: str | os.PathLike[str]) -> Path:
    if not isinstance(folder, str | os.PathLike):
        raise InputError("This takes the folder of a release. Write the result first.")
    folder = Path(folder)
    if not is_release(folder):
        raise InputError(
            f"{folder} holds no release. Name the folder that publish or anonymize wrote."
        )
    return folder / "public" if (folder / "public").is_dir() else folder


class StoredRelease:
    """`audit` is None where private/ is not at hand."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.public = public_part(folder)
        audit = Path(folder, "private", "audit.csv")
        try:
            self.manifest = files.read_manifest(self.public / "release.json")
            if (method := self.manifest.method) is None:
                raise InputError(f"{folder} has no routes, and only those can be attacked.")
            self.records = files.read_product(self.public, method)
            can_read = os.access(audit, os.R_OK)
            self.audit = files.read_table(audit, self.manifest.audit_columns) if can_read else None
            if self.audit is not None:
                counted = as_counted(with_persons(self.audit, self.manifest), self.manifest, 0)
                self.audit = with_outside(counted, self.manifest)
                _check_agreement(self.records, self.audit, method, self.manifest)
        except DamagedError as damage:
            raise InputError(f"{damage} See what is wrong with trajanon verify.") from None


def _check_agreement(
    records: pa.Table, audit: pa.Table, method: MethodRules, claims: files.Manifest
) -> None:
    """An attack on the audit says nothing of a public table that differs from it."""
    seats = seats_of(audit, listed_in(audit["published"]))
    if dict(list_records(records)) != count_rows(seats, method, claims).counts:
        raise DamagedError("public/trajectories.csv is not what private/audit.csv says it is.")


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
