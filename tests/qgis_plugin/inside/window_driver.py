"""Driving the QGIS window by a generator, which yields whenever the window is to have its turn."""

import json
import os
import sys
import time
import traceback
from pathlib import Path

import pyplugin_installer
from qgis.core import QgsProject
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QDockWidget
from qgis.utils import iface, plugins

JOB = json.loads(os.environ["DESKTOP_JOB"])
FOLDER = Path(JOB["folder"])
report = {}


def finish(*error):
    if error:
        report["error"] = "".join(traceback.format_exception(*error))
        iface.mainWindow().screen().grabWindow(0).save(str(FOLDER / "error.png"))
    Path(JOB["report"]).write_text(json.dumps(report, default=str))
    os._exit(0)


def wait(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        yield


def until(holds, seconds=240):
    end = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < end, "It took too long."
        yield


def picture(widget, name):
    yield from wait(0.4)
    yield from until(lambda: not iface.mapCanvas().isDrawing())
    widget.grab().save(str(FOLDER / f"{name}.png"))


def install():
    window = iface.mainWindow()
    window.setGeometry(0, 0, 1400, 860)
    iface.newProject()
    window.findChild(QDockWidget, "Browser").hide()
    pyplugin_installer.instance().installFromZipFile(JOB["zip"])
    yield from wait(1)


def from_the_menu(title):
    plugin = plugins["trajanon_qgis"]
    (action,) = (each for each in plugin.actions if title in each.text())
    action.trigger()
    return plugin


def layers():
    nodes = QgsProject.instance().layerTreeRoot().findLayers()
    return [(node.parent().name(), node.name(), node.isVisible()) for node in nodes]


def reports():
    from processing.core.ProcessingResults import resultsList

    return [result.name for result in resultsList.getResults()]


def _advance(script):
    # QGIS puts its own hook back when it installs a plugin, and that one waits for a click.
    sys.excepthook = finish
    if next(script, finish) is finish:
        finish()
    QTimer.singleShot(20, lambda: _advance(script))


def start(script):
    QTimer.singleShot(2_000, lambda: _advance(script))
