"""What the plugin adds to the window: the provider, a menu, and the offer to set it up."""

from functools import partial
from typing import Any

from qgis import processing
from qgis.core import Qgis, QgsApplication, QgsLayerTree, QgsProject
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction, QPushButton
from qgis.utils import iface

from . import about, environment, results
from .provider import Provider
from .setup import DOWNLOAD

_MENU = "&trajanon"


class Plugin:
    def __init__(self) -> None:
        self.provider: Provider | None = None
        self.actions: list[Any] = []
        self.dialog: Any = None

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()
        for name in ("inspect", "tradeoff", "anonymize", "verify", "atlas", "layout", "setup"):
            algorithm = QgsApplication.processingRegistry().algorithmById(f"trajanon:{name}")
            action = QAction(QIcon(about.ICON), f"{algorithm.displayName()}…")
            action.triggered.connect(partial(self._open, name, {}))
            iface.addPluginToVectorMenu(_MENU, action)
            self.actions.append(action)
        QgsProject.instance().layerTreeRoot().addedChildren.connect(self._fold)
        if environment.needs_setup():
            self._offer_setup()

    def unload(self) -> None:
        if self.actions:
            QgsProject.instance().layerTreeRoot().addedChildren.disconnect(self._fold)
        while self.actions:
            iface.removePluginVectorMenu(_MENU, self.actions.pop())
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider("trajanon")
            self.provider = None

    def _open(self, name: str, values: dict[str, Any], *_signal: Any) -> None:
        self.dialog = processing.createAlgorithmDialog(f"trajanon:{name}", values)
        self.dialog.show()

    def _offer_setup(self) -> None:
        bar = iface.messageBar()
        offer = bar.createMessage("trajanon", f"A one-time set-up is needed. {DOWNLOAD}")
        button = QPushButton("Download and set up")

        def set_up() -> None:
            self._open("setup", {"CONSENT": True})
            self.dialog.runButton().click()
            bar.popWidget(offer)

        button.clicked.connect(set_up)
        offer.layout().addWidget(button)
        bar.pushWidget(offer, Qgis.MessageLevel.Info, 0)

    def _fold(self, parent: Any, first: int, last: int) -> None:
        """Processing has no way to load a layer unchecked."""
        for node in parent.children()[first : last + 1]:
            layer = node.layer() if QgsLayerTree.isLayer(node) else None
            if layer is not None and layer.customProperty(results.STARTS_HIDDEN):
                layer.removeCustomProperty(results.STARTS_HIDDEN)
                node.setItemVisibilityChecked(False)
                node.setExpanded(False)
