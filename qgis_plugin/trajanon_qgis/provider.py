"""The provider in the Processing toolbox."""

from processing.core.ProcessingConfig import ProcessingConfig, Setting
from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from . import about, environment
from .algorithm import CommandAlgorithm
from .commands import COMMANDS
from .layout_algorithm import LayoutAlgorithm
from .setup import SetupAlgorithm


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "trajanon"

    def name(self) -> str:
        return "trajanon"

    def versionInfo(self) -> str:
        return about.VERSION

    def icon(self) -> QIcon:
        return QIcon(about.ICON)

    def svgIconPath(self) -> str:
        return about.ICON

    def load(self) -> bool:
        label = "A Python that has trajanon (empty: use the set-up's)"
        ProcessingConfig.settingIcons[self.name()] = self.icon()
        ProcessingConfig.addSetting(
            Setting(self.name(), environment.SETTING, label, "", valuetype=Setting.FILE)
        )
        ProcessingConfig.readSettings()
        self.refreshAlgorithms()
        return True

    def unload(self) -> None:
        ProcessingConfig.removeSetting(environment.SETTING)

    def loadAlgorithms(self) -> None:
        for command in COMMANDS:
            self.addAlgorithm(CommandAlgorithm(command))
        self.addAlgorithm(LayoutAlgorithm())
        self.addAlgorithm(SetupAlgorithm())

    def supportsNonFileBasedOutput(self) -> bool:
        return False

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return ["gpkg", "geojson", "csv", "parquet"]

    def supportedOutputTableExtensions(self) -> list[str]:
        return ["gpkg", "csv", "parquet"]

    def defaultVectorFileExtension(self, hasGeometry: bool = True) -> str:
        return "gpkg"
