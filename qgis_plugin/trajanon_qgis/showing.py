"""What happens in the window when a result arrives. Processing has no way to ask for it."""

import json
from functools import partial
from typing import Any

from qgis.core import QgsCoordinateTransform, QgsGeometry, QgsLayerTree, QgsProject
from qgis.PyQt.QtCore import QTimer
from qgis.utils import iface

from .layers import STARTS_HIDDEN
from .loading import IS_PUBLISHED, TAKES_THE_MAP


def on_added(parent: Any, first: int, last: int) -> None:
    for node in parent.children()[first : last + 1]:
        if (layer := node.layer() if QgsLayerTree.isLayer(node) else None) is None:
            continue
        if layer.customProperty(STARTS_HIDDEN):
            node.setItemVisibilityChecked(False)
        if layer.customProperty(STARTS_HIDDEN) or layer.name().startswith("Backdrop: "):
            node.setExpanded(False)
        layer.removeCustomProperty(STARTS_HIDDEN)
        if wish := layer.customProperty(TAKES_THE_MAP):
            layer.removeCustomProperty(TAKES_THE_MAP)
            QTimer.singleShot(0, partial(_take_the_map, layer.id(), *json.loads(wish)))


def _take_the_map(layer_id: str, inputs: list[str], area: str) -> None:
    """Private tracks would show around the result, and be exported with it."""
    project, canvas = QgsProject.instance(), iface.mapCanvas()
    root = project.layerTreeRoot()
    if (own := root.findLayer(layer_id)) is None:
        return
    for node in root.findLayers():
        layer, group = node.layer(), node.parent()
        if layer is None or group == own.parent():
            continue
        if layer.id() in inputs or layer.name().endswith("(private)"):
            node.setItemVisibilityChecked(False)
        elif layer.customProperty(IS_PUBLISHED) and group != root:
            group.setItemVisibilityChecked(False)
            group.setExpanded(False)
    own.parent().setItemVisibilityCheckedParentRecursive(True)
    to_canvas = QgsCoordinateTransform(
        own.layer().crs(), canvas.mapSettings().destinationCrs(), project
    )
    box = QgsGeometry.fromWkt(area).boundingBox()
    if not box.isEmpty():
        canvas.setExtent(to_canvas.transformBoundingBox(box))
        canvas.refresh()
