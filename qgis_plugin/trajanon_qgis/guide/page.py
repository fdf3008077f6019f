"""What the pages share: a form, pickers, and a line for work in progress."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.core import QgsProject, QgsVectorLayer
from qgis.gui import QgsFieldComboBox, QgsMapLayerComboBox
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QProgressBar,
    QPushButton,
    QVBoxLayout,
    QWidget,
    QWizardPage,
)

from ..destinations import is_temporary
from ..dialogs import results_in_the_project
from .runs import Run

_ALARM = "color: #a3200f"


def text(words: str = "", is_warning: bool = False) -> Any:
    """Never markup, as it may quote the names of the user's layers."""
    label = QLabel(words)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    label.setStyleSheet(_ALARM * is_warning)
    return label


def side_by_side(*widgets: Any) -> Any:
    holder = QWidget()
    row = QHBoxLayout(holder)
    row.setContentsMargins(0, 0, 0, 0)
    for at, widget in enumerate(widgets):
        row.addWidget(widget, at == 0)
    return holder


def halves(*widgets: Any) -> Any:
    holder = side_by_side(*widgets)
    for at in range(len(widgets)):
        holder.layout().setStretch(at, 1)
    return holder


def choice(options: dict[str, Any]) -> Any:
    box = QComboBox()
    for label, value in options.items():
        box.addItem(label, value)
    return box


def button(label: str, act: Callable[[], object]) -> Any:
    made = QPushButton(label)
    made.setAutoDefault(False)
    made.clicked.connect(lambda: act())
    return made


class Status(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.words, self.problem, self._bar = text(), text(is_warning=True), QProgressBar()
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        for widget in (self.words, self._bar, self.problem):
            column.addWidget(widget)
        self.end("")

    def begin(self) -> None:
        self.end("")
        self.is_busy = True
        self._bar.setRange(0, 0)
        self._bar.show()
        self.show_stage("Starting")

    def show_stage(self, stage: str) -> None:
        self.words.setText(f"{stage}…")
        self.words.setVisible(self.is_busy)

    def show_share(self, percent: float) -> None:
        self._bar.setRange(0, 100 if percent else 0)
        self._bar.setValue(round(percent))

    def end(self, problem: str) -> None:
        self.is_busy = False
        self.words.hide()
        self._bar.hide()
        self.problem.setText(problem)
        self.problem.setVisible(bool(problem))


class LayerPicker(QWidget):
    """The project's layers that fit, and a button that adds one from a file."""

    changed = pyqtSignal()

    def __init__(self, fitting: Any, nothing: str) -> None:
        super().__init__()
        self.box = QgsMapLayerComboBox()
        self.box.setFilters(fitting)
        self.box.setExceptedLayerList(results_in_the_project())
        self.box.setAllowEmptyLayer(True, nothing)
        self.box.setLayer(None)
        self.box.layerChanged.connect(lambda _layer: self.changed.emit())
        self._problem = text(is_warning=True)
        self._problem.hide()
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(side_by_side(self.box, button("Open a file…", self._browse)))
        column.addWidget(self._problem)

    def layer(self) -> Any:
        return self.box.currentLayer()

    def value(self) -> str | None:
        return None if self.layer() is None else str(self.layer().id())

    def fields(self, nothing_is_allowed: bool = True) -> Any:
        """A picker of the columns of whichever layer is chosen."""
        picker = QgsFieldComboBox()
        picker.setAllowEmptyFieldName(nothing_is_allowed)
        self.box.layerChanged.connect(picker.setLayer)
        return picker

    def _browse(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Open a layer")[0]:
            self.open(path)

    def open(self, path: str) -> None:
        layer = QgsVectorLayer(path, Path(path).stem)
        if layer.isValid() and QgsProject.instance().addMapLayer(layer) is not None:
            self.box.setLayer(layer)
        fits = layer.isValid() and self.layer() is layer
        self._problem.setText("That file holds no layer of the kind that is needed here.")
        self._problem.setVisible(not fits)


class FolderPicker(QWidget):
    """For a folder that is yet to be made."""

    def __init__(self) -> None:
        super().__init__()
        self.line = QLineEdit()
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(side_by_side(self.line, button("Choose…", self._browse)))

    def value(self) -> str:
        return str(Path(self.line.text().strip()).expanduser())

    def suggest(self, path: Path) -> None:
        if not self.line.isModified():
            self.line.setText(str(path))

    def problem(self) -> str:
        path = Path(self.value())
        if not path.is_absolute():
            return f"Give the folder's whole path, such as {Path.home() / 'atlas'}."
        if is_temporary(path):
            return "QGIS deletes that folder when it closes. Choose another."
        if path.exists() and (path.is_file() or any(path.iterdir())):
            return "That folder is in use already. Give the new release a folder of its own."
        return ""

    def _browse(self) -> None:
        own = Path(self.value())
        if parent := QFileDialog.getExistingDirectory(self, "Make the folder in", str(own.parent)):
            self.line.setText(str(Path(parent, own.name)))
            self.line.setModified(True)


class Page(QWizardPage):
    def __init__(self, title: str, about: str) -> None:
        super().__init__()
        self.setTitle(title)
        self.setSubTitle(about)
        self.form, self.status = QFormLayout(), Status()
        self.column = QVBoxLayout(self)
        self.column.addLayout(self.form)
        self.column.addStretch()
        self.run: Any = None
        self.form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

    def values(self) -> dict[str, Any]:
        """Its part of the parameters of trajanon:publish."""
        return {}

    def add(self, label: str, widget: Any, hint: str = "") -> Any:
        self.form.addRow(label, widget)
        if hint:
            note = text(hint)
            note.setStyleSheet("font-style: italic; margin-bottom: 8px")
            self.form.addRow("", note)
        return widget

    def show_row(self, widget: Any, is_shown: bool) -> None:
        widget.setVisible(is_shown)
        self.form.labelForField(widget).setVisible(is_shown)

    def start(self, algorithm: Any, values: dict[str, Any], then: Callable[[Any], None]) -> None:
        self.stop()
        self.run = Run(algorithm, values, self.status, then)
        self.run.start()
        self.completeChanged.emit()

    def stop(self) -> None:
        if self.run is not None:
            self.run.cancel()

    def cleanupPage(self) -> None:
        """Back keeps what was entered."""
        self.stop()
