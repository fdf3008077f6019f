"""The page of the title and the folder."""

from typing import Any

from qgis.PyQt.QtWidgets import QLineEdit, QWizard

from .. import destinations
from .page import FolderPicker, Page, text

PERIOD_HINT = "Such as May 2026. Left empty, the months of the data are stated."


class TitlePage(Page):
    def __init__(self) -> None:
        super().__init__(
            "4. The title",
            "These words stand at the top of the atlas, and are published. Nothing is uploaded.",
        )
        hints = {
            "TITLE": "Such as How our city moves", "PERIOD": PERIOD_HINT,
            "SOURCE": "Who the data and the map layers come from", "LICENCE": "Such as CC BY 4.0",
        }  # fmt: skip
        self.lines = {name: self.add(name.title(), QLineEdit()) for name in hints}
        for name, line in self.lines.items():
            line.setPlaceholderText(hints[name])
            line.textChanged.connect(lambda _: self.initializePage())
        self.folder = self.add(
            "Save in the new folder",
            FolderPicker(),
            "It will hold “public”, to hand out, and “private”, which is personal data. Choose a "
            "place that others cannot open.",
        )
        self.problem = self.add("", text(is_warning=True))
        self.folder.line.textChanged.connect(lambda _: self._changed())
        self.setButtonText(QWizard.WizardButton.NextButton, "Publish")

    def initializePage(self) -> None:
        title, period = (self.lines[name].text().strip() for name in ("TITLE", "PERIOD"))
        name = f"{title or 'Atlas'} {period}" if period else destinations.dated(title or "Atlas")
        self.folder.suggest(destinations.free_name(destinations.usual_folder(), name))
        self._changed()

    def values(self) -> dict[str, Any]:
        return {name: line.text().strip() for name, line in self.lines.items()} | {
            "OUTPUT": self.folder.value()
        }

    def isComplete(self) -> bool:
        return not self.folder.problem()

    def _changed(self) -> None:
        self.problem.setText(self.folder.problem())
        self.completeChanged.emit()
