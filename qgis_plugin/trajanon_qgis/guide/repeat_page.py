"""The page that makes next month's release by an earlier one's recipe."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from qgis.core import QgsSettings
from qgis.PyQt.QtWidgets import QFileDialog, QLineEdit, QWizard

from .. import destinations
from ..dialogs import FITTING
from ..release import period_of
from .page import FolderPicker, LayerPicker, Page, button, side_by_side, text
from .title_page import PERIOD_HINT

LAST_RELEASE = "trajanon/last_release"
_RECIPE = Path("private", "recipe.toml")


def last_release() -> str:
    folder = str(QgsSettings().value(LAST_RELEASE) or "")
    return folder if folder and _manifest_in(folder) else ""


def _manifest_in(folder: str) -> dict[str, Any] | None:
    """None unless it is a release with a recipe."""
    try:
        manifest = json.loads(Path(folder, "public", "release.json").read_bytes())
        return manifest if Path(folder, _RECIPE).is_file() else None
    except (OSError, ValueError):
        return None


class RepeatPage(Page):
    def __init__(self, layer: Any) -> None:
        super().__init__(
            "The next release",
            "It gets the settings and the places of the earlier one, and the two are compared.",
        )
        self.earlier = QLineEdit(last_release())
        self.add("Earlier release", side_by_side(self.earlier, button("Choose…", self._browse)))
        self.about = self.add("", text())
        self.source = self.add(
            "New data",
            LayerPicker(FITTING["movement"], "Choose…"),
            "Only new trips: two releases of the same trips can be subtracted from each other.",
        )
        self.period = self.add("Its period", QLineEdit())
        self.period.setPlaceholderText(PERIOD_HINT)
        self.folder = self.add("Save in the new folder", FolderPicker())
        self.problem = self.add("", text(is_warning=True))
        self.form.addRow(
            side_by_side(
                text(),
                button("Start a new atlas instead…", lambda: self.wizard().begin_again(False)),
            )
        )
        self.source.box.setLayer(layer)
        for signal in (
            self.earlier.textChanged,
            self.period.textChanged,
            self.source.changed,
            self.folder.line.textChanged,
        ):
            signal.connect(lambda *_: self.initializePage())
        self.setButtonText(QWizard.WizardButton.NextButton, "Publish")

    def initializePage(self) -> None:
        earlier = self.earlier.text().strip()
        if manifest := _manifest_in(earlier):
            title, period = manifest["title"] or "Atlas", self.period.text().strip()
            details = title, period_of(manifest), f"k = {manifest['parameters']['k']}"
            self.about.setText(", ".join(filter(None, details)))
            name = f"{title} {period}" if period else destinations.dated(title)
            self.folder.suggest(destinations.free_name(Path(earlier).parent, name))
        else:
            self.about.setText("")
        self.problem.setText(self._problem())
        self.completeChanged.emit()

    def values(self) -> dict[str, Any]:
        earlier = self.earlier.text().strip()
        return {
            "INPUT": self.source.value(),
            "RECIPE": str(Path(earlier, _RECIPE)),
            "CELLS_FROM": earlier,
            "PERIOD": self.period.text().strip(),
            "OUTPUT": self.folder.value(),
        }

    def isComplete(self) -> bool:
        return not self._problem()

    def _problem(self) -> str:
        if not _manifest_in(self.earlier.text().strip()):
            return "Choose the earlier release: the folder that holds both “public” and “private”."
        return (
            "Choose the layer of the new trips."
            if self.source.layer() is None
            else str(self.folder.problem())
        )

    def _browse(self) -> None:
        if folder := QFileDialog.getExistingDirectory(
            self, "The earlier release", self.earlier.text()
        ):
            self.earlier.setText(folder)
