"""An anonymized table, and writing it."""

import datetime
import hashlib
import html
import os
import re
from pathlib import Path
from typing import Any

import pandas as pd

from trajanon._version import __version__
from trajanon.core import parameters as p
from trajanon.core.progress import stage
from trajanon.output.files import check_companion, check_file, check_name, staged_file, start_of
from trajanon.output.staging import remove_with_the_rest, staged_at, together
from trajanon.output.table_files import write_frame
from trajanon.reports.pages import render
from trajanon.verification.tables import TableCheck

_SIGNATURE = re.compile(r'<p class="note">([^<]*) · [\d-]+ · trajanon ')


def report_beside(path: Path) -> Path:
    return path.with_suffix(".confidential.html")


def check_files(path: Path, overwrite: bool, reports: bool) -> None:
    check_name(path, "layer")
    check_file(path, overwrite)
    subject = _subject_of(report_beside(path))
    if reports or subject == path.name:
        check_companion(report_beside(path), subject is not None, overwrite)


def _subject_of(report: Path) -> str | None:
    """The name of the table that a report of ours is about."""
    found = _SIGNATURE.search(start_of(report))
    return None if found is None else html.unescape(found[1])


class TableResult:
    """Only `table` may be handed out."""

    def __init__(self, frame: pd.DataFrame, summary: dict[str, Any], check: TableCheck) -> None:
        self._frame, self.summary, self.check = frame, summary, check

    def __repr__(self) -> str:
        return f"TableResult({self.check.rows:,} rows, k={self.check.k})"

    @property
    def table(self) -> pd.DataFrame:
        """A copy, so that what `write` writes is always what was checked."""
        return self._frame.copy()

    @p.checked(p.OVERWRITE, p.TABLE_REPORTS)
    def write(
        self,
        path: str | os.PathLike[str],
        *,
        overwrite: bool = p.OVERWRITE.default,
        reports: bool = p.REPORTS.default,
    ) -> None:
        """Write the table, and beside it the confidential report: both, or neither.

        Parameters
        ----------
        path : path
            The file to write. Its ending chooses the format.

        Examples
        --------
        >>> table = pd.DataFrame({"age": [31, 32, 56, 58], "illness": ["flu", "gout"] * 2})
        >>> ta.tabular.anonymize(table, k=2, quasi=["age"]).write("safe.csv")
        """
        path = Path(path)
        check_files(path, overwrite, reports)
        with together(), stage("Writing"):
            write_frame(path, self._frame, private=False)
            if not reports:
                if _subject_of(report_beside(path)) == path.name:
                    remove_with_the_rest(report_beside(path))
                return
            with staged_at(path).open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            page = render(
                "table.html", summary=self.summary, file=path.name, digest=digest,
                today=datetime.date.today().isoformat(), version=__version__,
            )  # fmt: skip
            with staged_file(report_beside(path)) as staged:
                staged.write_text(page, "utf-8")
