"""What all the algorithms share."""

from typing import Any

from qgis.core import QgsProcessingAlgorithm
from qgis.PyQt.QtGui import QIcon

from . import about
from .help_page import help_page
from .help_texts import HELP


class Algorithm(QgsProcessingAlgorithm):
    def __init__(self, name: str, title: str, group: tuple[str, str]) -> None:
        super().__init__()
        self._name, self._title, self._group = name, title, group

    def name(self) -> str:
        return self._name

    def displayName(self) -> str:
        return self._title

    def groupId(self) -> str:
        return self._group[0]

    def group(self) -> str:
        return self._group[1]

    def shortHelpString(self) -> str:
        return HELP[self._name]

    def helpUrl(self) -> str:
        """A file, as QGIS would otherwise open its own manual on the web."""
        return help_page(self).as_uri()

    def tags(self) -> list[str]:
        return ["privacy", "anonymize", "anonymity", "gps", "trajectory"]

    def icon(self) -> QIcon:
        return QIcon(about.ICON)

    def svgIconPath(self) -> str:
        return about.ICON

    def createCustomParametersWidget(self, parent: Any = None) -> Any:
        from .dialogs import dialog_for

        return dialog_for(self, parent)
