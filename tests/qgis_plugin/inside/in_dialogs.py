"""Runs in the QGIS window: Processing's dialogs, a batch, and a printed map."""

import processing
from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
from qgis.core import QgsApplication, QgsProject, QgsVectorLayer
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox
from qgis.utils import iface, plugins
from window_driver import (
    FOLDER,
    JOB,
    from_the_menu,
    install,
    layers,
    picture,
    report,
    reports,
    start,
    until,
    wait,
)


def opened(name):
    dialog = processing.createAlgorithmDialog(f"trajanon:{name}")
    dialog.resize(980, 760)
    dialog.show()
    return dialog


def fill(dialog, **values):
    for name, value in values.items():
        dialog.mainWidget().wrappers[name].setParameterValue(value, dialog.processingContext())


def value_of(dialog, name):
    return dialog.mainWidget().wrappers[name].parameterValue()


def tasks_ended():
    """QGIS handles events while it ends a task, and closing the dialog then would delete it."""
    yield from until(lambda: not QgsApplication.taskManager().count())


def run(dialog, name):
    dialog.runButton().click()
    yield from until(dialog.runButton().isEnabled)
    report[name] = dialog.findChild(object, "txtLog").toPlainText()
    yield from picture(dialog, f"{name}-log")
    yield from tasks_ended()
    dialog.close()


def anonymize(layer):
    dialog = opened("tradeoff")
    fill(dialog, K="5,7", MAX_RADIUS="900", METHOD=["kam-rec"])
    yield from run(dialog, "tradeoff")
    dialog = opened("anonymize")
    names = "USER_COLUMN", "TIME_COLUMN", "K", "MAX_RADIUS"
    report["guesses"] = {name: value_of(dialog, name) for name in names}
    picker = dialog.mainWidget().wrappers["INPUT"].wrappedWidget().findChild(QComboBox)
    report["offered"] = [picker.itemText(at) for at in range(picker.count())]
    fill(dialog, USER_COLUMN="trip_id")
    layer.selectByIds([1])
    next(box for box in dialog.findChildren(QCheckBox) if "Selected" in box.text()).click()
    report["choice_after_selecting"] = value_of(dialog, "USER_COLUMN")
    layer.removeSelection()
    fill(dialog, INPUT=layer.id(), USER_COLUMN="user_id", K=5, MAX_RADIUS=500)
    yield from picture(dialog, "anonymize")
    yield from run(dialog, "anonymize")
    yield from wait(0.5)
    report["layers"], report["extent"] = layers(), iface.mapCanvas().extent().asWktPolygon()


def batch(layer):
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("trajanon:anonymize")
    dialog = BatchAlgorithmDialog(algorithm, iface.mainWindow())
    dialog.show()
    rows = [{"INPUT": layer.id(), "K": 5, "OUTPUT": str(FOLDER / name)} for name in "ab"]
    dialog.execute(rows)
    yield from until(lambda: "Batch execution completed" in log_of(dialog))
    yield from tasks_ended()
    report["batch"] = log_of(dialog)
    dialog.close()


def log_of(dialog):
    return dialog.findChild(object, "txtLog").toPlainText()


def steps():
    yield from install()
    QgsProject.instance().addMapLayer(QgsVectorLayer("Polygon?crs=EPSG:4326", "Parks", "memory"))
    layer = iface.addVectorLayer(JOB["layer"], "GPS", "ogr")
    yield from anonymize(layer)
    dialog = from_the_menu("print layout").dialog
    report["release_guess"] = value_of(dialog, "INPUT")
    fill(dialog, OUTPUT=str(FOLDER / "map.pdf"))
    yield from run(dialog, "layout")
    yield from batch(layer)
    report["reports"] = reports()

    for algorithm in QgsApplication.processingRegistry().providerById("trajanon").algorithms():
        batched = BatchAlgorithmDialog(algorithm.create(), iface.mainWindow())
        for dialog in (opened(algorithm.name()), batched):
            dialog.show()
            yield
            if algorithm.name() == "publish" and dialog is not batched:
                yield from picture(dialog, "publish")
            dialog.close()
    plugins["trajanon_qgis"].unload()
    report["unloaded"] = QgsApplication.processingRegistry().providerById("trajanon") is None


start(steps())
