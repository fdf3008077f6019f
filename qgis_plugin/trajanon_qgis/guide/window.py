"""The window, and the order of its pages."""

from typing import Any

from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QWizard

from .. import about, environment
from .data_page import DataPage
from .places_page import PlacesPage
from .protection_page import ProtectionPage
from .repeat_page import RepeatPage, last_release
from .result_page import ResultPage
from .setup_page import SetupPage
from .title_page import TitlePage

SETUP, REPEAT, DATA, PLACES, PROTECTION, TITLE, RESULT = range(7)


class Guide(QWizard):
    def __init__(self, parent: Any, layer: Any) -> None:
        super().__init__(parent)
        self.setWindowTitle("Publish an atlas")
        self.setWindowIcon(QIcon(about.ICON))
        self.setWizardStyle(QWizard.WizardStyle.ModernStyle)
        self.setOption(QWizard.WizardOption.NoBackButtonOnStartPage)
        self._repeats, data = bool(last_release()), DataPage(layer)
        # Python must hold the pages, or Qt would be left with objects that have lost their methods.
        self.pages = (
            SetupPage(), RepeatPage(layer), data, PlacesPage(data), ProtectionPage(data),
            TitlePage(),
            ResultPage(),
        )  # fmt: skip
        for number, page in enumerate(self.pages):
            self.setPage(number, page)
        self.setStartId(SETUP if environment.needs_setup() else self._first)
        self.resize(820, 640)
        self.currentIdChanged.connect(self._returned)

    def _returned(self, number: int) -> None:
        """Back may have come too late to stop the release, whose folder is then in use."""
        if number in (TITLE, REPEAT):
            self.pages[number].initializePage()

    @property
    def _first(self) -> int:
        return REPEAT if self._repeats else DATA

    def nextId(self) -> int:
        following = {SETUP: self._first, REPEAT: RESULT, RESULT: -1}
        return int(following.get(self.currentId(), self.currentId() + 1))

    def begin_again(self, repeats: bool) -> None:
        self._repeats = repeats
        self.setStartId(self._first)
        self.restart()

    def values(self) -> dict[str, Any]:
        """The parameters of trajanon:publish, from the pages up to the present one."""
        numbers = [REPEAT] if self._repeats else range(DATA, RESULT)
        earlier = (self.pages[number] for number in numbers if self.hasVisitedPage(number))
        return {name: value for page in earlier for name, value in page.values().items()}

    def fits_places(self) -> bool:
        return not self.pages[PLACES].kind.currentData()

    def done(self, result: int) -> None:
        for page in self.pages:
            page.stop()
        super().done(result)
