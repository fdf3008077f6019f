"""Runs in the QGIS window: from the ZIP to an atlas, and to the next month's."""

from qgis.core import QgsProject
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QDockWidget, QPushButton, QWizard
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

NEXT, FINISH = QWizard.WizardButton.NextButton, QWizard.WizardButton.FinishButton
GROUND = "Backdrop", "Places"


def click(widget, *where):
    assert widget.isVisible()
    assert widget.isEnabled()
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier, *where)


def settled(page, seconds=240):
    yield from wait(0.6)
    yield from until(lambda: not page.status.is_busy, seconds)
    problem = page.status.problem.text()
    assert not problem or "withholds" in problem, problem


def go_on(guide, name, which=NEXT):
    yield from picture(guide, name)
    click(guide.button(which))
    return guide.currentPage()


def first_month():
    bar = iface.messageBar()
    offers = [b for i in bar.items() for b in i.findChildren(QPushButton) if "atlas" in b.text()]
    report["is_offered"] = bool(offers)
    yield from picture(iface.mainWindow(), "0-offer")
    click(offers[0]) if offers else from_the_menu("Publish an atlas")
    guide = plugins["trajanon_qgis"].guide
    if hasattr(page := guide.currentPage(), "consent"):
        yield from picture(guide, "0-setup")
        report["waits_for_consent"] = not guide.button(NEXT).isEnabled()
        click(page.consent)
        yield from settled(page, 800)
    page = guide.currentPage()
    page.source.open(JOB["may"])
    yield from settled(page)
    report["understood"], report["person"] = page.understood.text(), page.person.currentField()
    report["waits_for_the_unit"] = not guide.button(NEXT).isEnabled()
    page.unit.setCurrentIndex(page.unit.findData(JOB.get("unit", "person")))
    QTest.keyClicks(page.zone, JOB["zone"])
    page.zone.completer().popup().hide()
    yield from settled(page)

    page = yield from go_on(guide, "1-data")
    page.names.open(JOB["names"])
    page.streets.open(JOB["streets"])
    report["offered_as_streets"] = [
        page.streets.box.layer(at).name() for at in range(1, page.streets.box.count())
    ]
    QTest.keyClicks(page.hours, "7 to 10")
    report["refused_hours"] = page.problem.text()
    page.hours.clear()

    page = yield from go_on(guide, "2-places")
    yield from settled(page)
    report["choices"] = page.choices
    row = [own["k"] for own in page.choices].index(int(JOB["k"]))
    click(page.table.viewport(), page.table.visualItemRect(page.table.item(row, 0)).center())

    page = yield from go_on(guide, "3-protection")
    QTest.keyClicks(page.lines["TITLE"], "How we move")
    QTest.keyClicks(page.lines["PERIOD"], "May")

    page = yield from go_on(guide, "4-title")
    yield from settled(page)
    report["may"] = page.files
    yield from go_on(guide, "5-result", FINISH)
    yield from show_the_map("6-map")
    report["layers_of_may"] = layers()


def show_the_map(name):
    iface.messageBar().clearWidgets()
    for dock in iface.mainWindow().findChildren(QDockWidget):
        dock.setVisible(dock.objectName() == "Layers")
    yield from wait(1)
    yield from picture(iface.mainWindow(), name)


def every_layer(prefix):
    """A picture of each table alone, on its backdrop."""
    group = next(
        each for each in QgsProject.instance().layerTreeRoot().findGroups() if each.isVisible()
    )
    nodes = [node for node in group.findLayers() if node.name().split(":")[0] not in GROUND]
    for number, own in enumerate(nodes):
        for node in nodes:
            node.setItemVisibilityChecked(node is own)
            node.setExpanded(node is own)
        yield from show_the_map(f"{prefix}-{number}")


def next_month():
    iface.addVectorLayer(JOB["june"], "June", "ogr")
    guide = from_the_menu("Publish an atlas").guide
    QTest.keyClicks(guide.currentPage().period, "June")
    page = yield from go_on(guide, "7-repeat")
    yield from settled(page)
    report["june"] = page.files
    yield from go_on(guide, "8-result", FINISH)
    yield from show_the_map("9-change")
    report["layers"], report["reports"] = layers(), reports()


def steps():
    yield from install()
    yield from first_month()
    if JOB.get("every_layer"):
        yield from every_layer("may")
        import processing

        values = {"INPUT": report["may"]["PUBLIC"] + "/..", "OUTPUT": str(FOLDER / "map.pdf")}
        processing.run("trajanon:layout", values)
    yield from next_month()
    if JOB.get("every_layer"):
        yield from every_layer("change")


start(steps())
