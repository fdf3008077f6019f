"""Runs in the QGIS window, and does what a new user does: install, set up, anonymize, print."""

import json
import os
import sys
import time
import traceback
from pathlib import Path

import processing
import pyplugin_installer
from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransform, QgsProject
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QCheckBox, QDockWidget, QLineEdit, QPushButton
from qgis.utils import iface, plugins

JOB = json.loads(os.environ["DESKTOP_JOB"])
FOLDER = Path(JOB["folder"])
report = {"longest_pause": {}}


def finish(*error):
    if error:
        report["error"] = "".join(traceback.format_exception(*error))
    Path(JOB["report"]).write_text(json.dumps(report))
    os._exit(0)


def wait(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        yield


def until_done(dialog, name):
    """Also notes the longest time for which the window did not get its turn."""
    last, longest = time.monotonic(), 0
    while not dialog.runButton().isEnabled():
        yield
        longest, last = max(longest, time.monotonic() - last), time.monotonic()
    report["longest_pause"][name] = round(longest, 2)
    report[name] = dialog.findChild(object, "txtLog").toPlainText()


def picture(widget, name):
    yield from wait(1.5)
    widget.grab().save(str(FOLDER / f"{name}.png"))


def open_from_the_menu(title):
    (action,) = (a for a in plugins["trajanon_qgis"].actions if title in a.text())
    action.trigger()
    dialog = plugins["trajanon_qgis"].dialog
    dialog.resize(980, 760)
    return dialog


def fill(dialog, **values):
    for name, value in values.items():
        dialog.mainWidget().wrappers[name].setParameterValue(value, dialog.processingContext())


def steps():
    window, project = iface.mainWindow(), QgsProject.instance()
    window.setGeometry(0, 0, 1400, 860)
    iface.newProject()
    window.findChild(QDockWidget, "Browser").hide()
    pyplugin_installer.instance().installFromZipFile(JOB["zip"])
    yield from wait(1)
    bar = iface.messageBar()
    if "TRAJANON_PYTHON" not in os.environ:
        (button,) = (
            b for i in bar.items() for b in i.findChildren(QPushButton) if "set up" in b.text()
        )
        report["offer_is_shown"] = button.isVisible()
        yield from picture(window, "offer")
        button.click()
        yield from until_done(plugins["trajanon_qgis"].dialog, "setup")
        yield from picture(plugins["trajanon_qgis"].dialog, "setup")
        plugins["trajanon_qgis"].dialog.close()
    bar.clearWidgets()

    layer = iface.addVectorLayer(JOB["layer"], "GPS", "ogr")
    dialog = open_from_the_menu("Anonymize")
    wrappers = dialog.mainWidget().wrappers
    report["guesses"] = {
        n: wrappers[n].parameterValue() for n in ("USER_COLUMN", "TIME_COLUMN", "K")
    }
    fill(dialog, USER_COLUMN="trip_id")
    layer.selectByIds([1])
    next(b for b in dialog.findChildren(QCheckBox) if "Selected" in b.text()).click()
    report["choice_after_selecting"] = wrappers["USER_COLUMN"].parameterValue()
    layer.removeSelection()
    fill(dialog, INPUT=layer.id(), USER_COLUMN="user_id")
    fill(dialog, K=int(JOB["k"]), MAX_RADIUS=500)
    fill(dialog, **json.loads(JOB.get("more", "{}")))
    yield from picture(dialog, "dialog")
    fill(dialog, OUTPUT=str(FOLDER / "release"))
    dialog.runButton().click()
    yield from until_done(dialog, "anonymize")
    yield from picture(dialog, "log")
    dialog.close()

    nodes = project.layerTreeRoot().findLayers()
    report["layers"] = [(n.parent().name(), n.name(), n.itemVisibilityChecked()) for n in nodes]
    from processing.core.ProcessingResults import resultsList

    report["reports"] = [result.filename for result in resultsList.getResults()]
    project.layerTreeRoot().findLayer(layer).setItemVisibilityChecked(False)
    project.setCrs(QgsCoordinateReferenceSystem("EPSG:3857"))
    flows = next(n.layer() for n in nodes if n.name().startswith("Moves") and n.isVisible())
    yield from wait(0.5)
    to_canvas = QgsCoordinateTransform(flows.crs(), project.crs(), project)
    iface.mapCanvas().setExtent(to_canvas.transformBoundingBox(flows.extent()))
    iface.mapCanvas().refresh()
    toolbox = window.findChild(QDockWidget, "ProcessingToolbox")
    next(d for d in window.findChildren(QDockWidget) if "Results V" in d.windowTitle()).hide()
    toolbox.show()
    toolbox.findChild(QLineEdit, "searchBox").setText("trajanon")
    yield from wait(2)
    yield from picture(window, "window")

    dialog = open_from_the_menu("print layout")
    report["release_guess"] = dialog.mainWidget().wrappers["INPUT"].parameterValue()
    fill(dialog, OUTPUT=str(FOLDER / "map.pdf"))
    dialog.runButton().click()
    yield from until_done(dialog, "layout")
    dialog.close()

    from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
    from qgis.core import QgsApplication

    for algorithm in QgsApplication.processingRegistry().providerById("trajanon").algorithms():
        for dialog in (
            processing.createAlgorithmDialog(algorithm.id()),
            BatchAlgorithmDialog(algorithm.create(), window),
        ):
            dialog.show()
            yield
            dialog.close()
    plugins["trajanon_qgis"].unload()
    report["unloaded"] = QgsApplication.processingRegistry().providerById("trajanon") is None
    finish()


def advance(script):
    # QGIS puts its own hook back when it installs a plugin, and that one waits for a click.
    sys.excepthook = finish
    next(script)
    QTimer.singleShot(20, lambda: advance(script))


QTimer.singleShot(2_000, lambda: advance(steps()))
