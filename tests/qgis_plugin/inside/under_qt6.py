"""The plugin's own Qt code under the real PyQt6. There is no QGIS 4 to try, so QGIS is a mock."""

import ast
import importlib
import json
import sys
from pathlib import Path
from types import ModuleType
from unittest.mock import MagicMock

from PyQt6 import QtCore, QtGui, QtNetwork, QtWidgets


class Picker(QtWidgets.QComboBox):
    layerChanged, fieldChanged = QtCore.pyqtSignal(object), QtCore.pyqtSignal(str)
    setFilters = setExceptedLayerList = setAllowEmptyLayer = setAllowEmptyFieldName = MagicMock()
    layer, field = None, ""

    def exceptedLayerList(self):
        return []

    def setLayer(self, layer):
        self.layer = layer

    def currentLayer(self):
        return self.layer

    def setField(self, field):
        self.field = field

    def currentField(self):
        return self.field


def stand_in_for_qgis():
    # QGIS 4 offers these from QtWidgets too.
    widgets = ModuleType("QtWidgets")
    vars(widgets).update({name: getattr(QtWidgets, name) for name in dir(QtWidgets)})
    widgets.QAction = QtGui.QAction
    qt = {"QtCore": QtCore, "QtGui": QtGui, "QtNetwork": QtNetwork, "QtWidgets": widgets}
    sys.modules.update({f"qgis.PyQt.{name}": module for name, module in qt.items()})
    for name in ("qgis", "qgis.PyQt", "qgis.core", "qgis.gui", "qgis.utils", "processing"):
        sys.modules[name] = MagicMock()
    for name in ("core", "core.ProcessingConfig", "core.ProcessingResults"):
        sys.modules[f"processing.{name}"] = MagicMock()
    core, gui = sys.modules["qgis.core"], sys.modules["qgis.gui"]
    core.QgsProcessingAlgorithm = core.QgsProcessingProvider = object
    core.QgsProcessingFeedback = QtCore.QObject
    core.QgsProcessingUtils.tempFolder.return_value = "/nowhere"
    core.QgsProject.instance().absolutePath.return_value = ""
    core.QgsSettings().value.return_value = ""
    gui.QgsMapLayerComboBox = gui.QgsFieldComboBox = Picker


def look_up_every_qt_name(folder):
    """Such as Qt.TextFormat.PlainText, which Qt 6 has only in its long form."""
    found = 0
    for file in sorted({*folder.glob("*.py"), *folder.glob("guide/*.py")}):
        parts = file.relative_to(folder.parent).with_suffix("").parts
        names = vars(importlib.import_module(".".join(parts)))
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            first, *rest = ast.unparse(node).split(".") if isinstance(node, ast.Attribute) else [""]
            owner = names.get(first)
            if isinstance(owner, type) and owner.__module__.startswith("PyQt6"):
                for name in rest if all(map(str.isidentifier, rest)) else ():
                    owner, found = getattr(owner, name), found + 1
    return found


def walk_through_the_guide(output):
    from trajanon_qgis.guide import page, runs, window

    answers = {
        "setup": {},
        "inspect": {
            "understood": [{"columns": {"person": "id"}}], "has_paths": True, "people": 9,
            "rows": 99, "trips": 9, "start": None, "dropped": {},
        },
        "survey": {
            "choices": [{"k": 7, "cells": 3, "blur": 50, "kept": {}, "suggested": True}]
        },
        "publish": {"OUTPUT": output, "ATLAS": "a", "ASSESSMENT": "b"},
    }  # fmt: skip

    def answer_at_once(algorithm, _values, status, then):
        def start():
            status.begin()
            status.show_share(50)
            status.end("")
            then(answers[algorithm])

        return MagicMock(start=start, feedback=runs.Feedback())

    page.Run, runs.Question.like = answer_at_once, lambda _name, words: words
    guide = window.Guide(None, MagicMock())
    guide.show()
    _, _, data, _, protection, title, _ = guide.pages
    data.unit.setCurrentIndex(1)
    title.folder.line.setText(output)
    title.folder.line.setModified(True)
    titles = []
    for _ in range(5):
        loop = QtCore.QEventLoop()
        QtCore.QTimer.singleShot(400, loop.quit)
        loop.exec()
        protection.table.selectRow(0)
        assert guide.currentPage().isComplete()
        assert not guide.grab().isNull()
        titles.append(guide.currentPage().title())
        guide.next()
    values = guide.values()
    guide.begin_again(True)
    return [*titles, guide.currentPage().title()], values["K"]


application, plugins = QtWidgets.QApplication([]), Path(sys.argv[1])
stand_in_for_qgis()
sys.path.insert(0, str(plugins))
names = look_up_every_qt_name(plugins / "trajanon_qgis")
print(json.dumps([names, *walk_through_the_guide(str(plugins / "atlas"))]))
