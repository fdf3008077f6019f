"""The page of the one-time set-up."""

from typing import Any

from .. import environment
from ..setup import DOWNLOAD
from .page import Page, button, side_by_side, text


class SetupPage(Page):
    def __init__(self) -> None:
        super().__init__(
            "A one-time set-up", "trajanon needs a Python of its own. QGIS's is left as it is."
        )
        self.consent = button("I agree: download and set up", self._set_up)
        self.form.addRow(
            text(
                f"{DOWNLOAD} That takes a few minutes, and ends with a trial on made-up trips. It "
                f"goes into {environment.folder().parent}."
            )
        )
        self.form.addRow(
            text(
                "Your data never leaves this computer, and after the set-up nothing uses the "
                "network."
            )
        )
        self.form.addRow(
            text("If this computer has no network, use Vector ▸ trajanon ▸ Set up trajanon.")
        )
        self.form.addRow(side_by_side(text(), self.consent))
        self.form.addRow(self.status)

    def isComplete(self) -> bool:
        return not environment.needs_setup()

    def _set_up(self) -> None:
        self.consent.setEnabled(False)
        self.start("setup", {"CONSENT": True}, self._ended)

    def _ended(self, results: Any) -> None:
        self.consent.setEnabled(results is None)
        self.completeChanged.emit()
        if results is not None:
            self.wizard().next()
