"""What the plugin adds to the window: the provider, a menu, a button, and a first hint."""

from functools import partial
from typing import Any

from qgis import processing
from qgis.core import Qgis, QgsApplication, QgsProject
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction, QPushButton
from qgis.utils import iface

from . import about, environment, showing
from .provider import Provider

_MENU = "&trajanon"


class Plugin:
    def __init__(self) -> None:
        self.provider: Provider | None = None
        self.actions: list[Any] = []
        self.dialog: Any = None
        self.guide: Any = None

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()
        self._add("Publish an atlas", self._open_guide)
        iface.addVectorToolBarIcon(self.actions[0])
        for name in ("compare", "layout", "verify", "risk", "demo", "setup"):
            algorithm = QgsApplication.processingRegistry().algorithmById(f"trajanon:{name}")
            self._add(algorithm.displayName(), partial(self._open, name))
        QgsProject.instance().layerTreeRoot().addedChildren.connect(showing.on_added)
        if environment.needs_setup():
            self._invite()

    def unload(self) -> None:
        if self.guide is not None:
            self.guide.reject()
        if self.actions:
            QgsProject.instance().layerTreeRoot().addedChildren.disconnect(showing.on_added)
            iface.removeVectorToolBarIcon(self.actions[0])
        while self.actions:
            iface.removePluginVectorMenu(_MENU, self.actions.pop())
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider("trajanon")
            self.provider = None

    def _add(self, title: str, act: Any) -> None:
        self.actions.append(QAction(QIcon(about.ICON), f"{title.rstrip('?')}…"))
        self.actions[-1].triggered.connect(act)
        iface.addPluginToVectorMenu(_MENU, self.actions[-1])

    def _open(self, name: str, *_signal: Any) -> None:
        self.dialog = processing.createAlgorithmDialog(f"trajanon:{name}", {})
        self.dialog.show()

    def _open_guide(self, *_signal: Any) -> None:
        from .guide.window import Guide

        if self.guide is None or not self.guide.isVisible():
            self.guide = Guide(iface.mainWindow(), iface.activeLayer())
        self.guide.show()
        self.guide.raise_()

    def _invite(self) -> None:
        bar = iface.messageBar()
        message = bar.createMessage("trajanon", "It is under Vector ▸ trajanon, or start here:")
        button = QPushButton("Publish an atlas")
        button.clicked.connect(self._open_guide)
        message.layout().addWidget(button)
        bar.pushWidget(message, Qgis.MessageLevel.Info, 0)
