"""An anonymized table, and writing it."""

import datetime
import hashlib
import os
from pathlib import Path
from typing import Any

import pandas as pd

from trajanon import parameters as p
from trajanon._version import __version__
from trajanon.io.private_files import check_file, staged_file
from trajanon.io.table_files import check_layer_name, write_frame
from trajanon.progress import stage
from trajanon.reports.pages import render
from trajanon.verification.tables import TableCheck


def report_beside(path: Path) -> Path:
    return path.with_suffix(".confidential.html")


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
        self, path: str | os.PathLike[str], *, overwrite: bool = False, reports: bool = True
    ) -> None:
        """Write the table, and beside it the confidential report."""
        path = Path(path)
        check_layer_name(path)
        for target in (path, report_beside(path))[: 1 + reports]:
            check_file(target, overwrite)
        with stage("Writing"):
            write_frame(path, self._frame, private=False)
            if not reports:
                return
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            page = render(
                "table.html", summary=self.summary, file=path.name, digest=digest,
                today=datetime.date.today().isoformat(), version=__version__,
            )  # fmt: skip
            with staged_file(report_beside(path)) as staged:
                staged.write_text(page, "utf-8")
