"""The page that makes the release, and leads to its atlas and its assessment."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsSettings
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QDesktopServices, QFontDatabase
from qgis.PyQt.QtWidgets import QPlainTextEdit, QWizard

from .. import destinations
from .page import Page, button, side_by_side, text
from .repeat_page import LAST_RELEASE

_STEPS = {
    "ATLAS": ("Open the atlas", "1. Look at the atlas. Its layers are on the map too."),
    "CHANGE": (
        "Open what changed",
        "    The comparison with the earlier release may be handed out too.",
    ),
    "ASSESSMENT": (
        "Open the assessment",
        "2. Have the assessment signed, usually by your data protection officer. Its first page "
        "says whether it can be. It is confidential, so pass it on as you would personal data.",
    ),
    "PUBLIC": (
        "Open the public folder",
        "3. Then hand out the folder “public”, and never “private”.",
    ),
}


class ResultPage(Page):
    def __init__(self) -> None:
        super().__init__("5. The result", " ")
        self.files: dict[str, str] = {}
        self.form.addRow(self.status)
        self.steps = {}
        for name, (label, words) in _STEPS.items():
            self.steps[name] = side_by_side(text(words), button(label, partial(self._open, name)))
            self.form.addRow(self.steps[name])
        self.warnings, self.details = text(is_warning=True), QPlainTextEdit()
        self.details.setReadOnly(True)
        self.details.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.form.addRow(self.warnings)
        self.column.insertWidget(1, self.details, 1)

    def initializePage(self) -> None:
        self._values, self.files = self.wizard().values(), {}
        self._show("The release is being made and checked.")
        self.start("publish", self._values, self._published)

    def isComplete(self) -> bool:
        return bool(self.files) and not self.status.is_busy

    def _published(self, results: dict[str, Any] | None) -> None:
        if results is None:
            self._show("Nothing was published. Go back to change a setting.")
            return
        folder = Path(results["OUTPUT"])
        QgsSettings().setValue(LAST_RELEASE, str(folder))
        self.files = {name: results[name] for name in ("ATLAS", "ASSESSMENT")}
        self.files["PUBLIC"] = str(folder / "public")
        self.details.setPlainText(self.run.feedback.summary)
        self.warnings.setText("\n".join(self.run.feedback.warnings))
        self.wizard().setOption(QWizard.WizardOption.NoBackButtonOnLastPage)
        self.wizard().setOption(QWizard.WizardOption.NoCancelButtonOnLastPage)
        self._show(
            "The release has passed its checks. Next month, open this window again to repeat it."
        )
        if earlier := self._values.get("CELLS_FROM"):
            change = destinations.free_name(folder.parent, f"{folder.name} change")
            values = {"INPUT": earlier, "LATER": str(folder), "OUTPUT": str(change)}
            self.start("compare", values, self._compared)

    def _compared(self, results: dict[str, Any] | None) -> None:
        self.files |= {} if results is None else {"CHANGE": results["ATLAS"]}
        self._show(self.subTitle())

    def _show(self, state: str) -> None:
        self.setSubTitle(state)
        for name, row in self.steps.items():
            row.setVisible(name in self.files)
        self.details.setVisible(bool(self.files))
        self.completeChanged.emit()

    def _open(self, name: str) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self.files[name]))
