"""The page of the places, their names, the streets and the times of day."""

import re
from typing import Any

from qgis.core import Qgis
from qgis.PyQt.QtWidgets import QCheckBox, QLineEdit, QSpinBox

from .page import LayerPicker, Page, choice, side_by_side, text

_Filter = Qgis.LayerFilter
_HOURS = r"\s*([01]?\d|2[0-4])(:[0-5]\d)?\s*"


class PlacesPage(Page):
    def __init__(self, data: Any) -> None:
        super().__init__(
            "2. Places and streets",
            "Exact positions are replaced by small areas, called places. Layers that you choose "
            "here are published, so they must be public.",
        )
        self._data = data
        kinds = {
            "Fitted to the trips (usual)": "",
            "Squares": "GRID",
            "My own zones, for figures by district": "ZONES",
        }
        self.kind = self.add("Places are", choice(kinds))
        self.side = self.add("Side of a square", QSpinBox())
        self.side.setRange(10, 200_000)
        self.side.setSingleStep(100)
        self.side.setValue(500)
        self.side.setSuffix(" m")
        self.zones = self.add("Zones", LayerPicker(_Filter.PolygonLayer, "Choose…"))
        self.zone_name = self.add("Their names are in", self.zones.fields())
        self.names = self.add(
            "Districts or landmarks",
            LayerPicker(_Filter.PolygonLayer | _Filter.PointLayer, "None"),
            "Places are named after them. Without any, a place may be called “1.2 km north of” "
            "a town.",
        )
        self.name_column = self.add("Their names are in", self.names.fields())
        self.streets = self.add(
            "Streets",
            LayerPicker(_Filter.LineLayer, "None"),
            "With a street network, the atlas also shows how busy and how fast each street is.",
        )
        self.backdrop = self.add(
            "Backdrop",
            LayerPicker(_Filter.HasGeometry, "None"),
            "Such as rivers or the coast, to be drawn under the maps.",
        )
        self.hours, self.weekend = QLineEdit(), QCheckBox("Weekends apart")
        self.hours.setPlaceholderText("The whole day. To split it, type hours such as 7,10,16,20")
        self.add("Times of day", side_by_side(self.hours, self.weekend))
        self.by = self.add(
            "Split by the column",
            data.source.fields(),
            "Such as the mode of travel. Each split leaves fewer people to a figure, so more is "
            "withheld.",
        )
        self.problem = self.add("", text(is_warning=True))
        for picker, column in ((self.zones, self.zone_name), (self.names, self.name_column)):
            picker.box.layerChanged.connect(lambda layer, column=column: _guess_name(layer, column))
        for signal in (
            self.kind.currentIndexChanged,
            self.hours.textChanged,
            self.name_column.fieldChanged,
            *(picker.changed for picker in (self.zones, self.names, self.streets, self.backdrop)),
        ):
            signal.connect(lambda *_: self._changed())

    def initializePage(self) -> None:
        own = self._data.source.layer()
        for picker in (self.zones, self.names, self.streets, self.backdrop):
            others = [layer for layer in picker.box.exceptedLayerList() if layer is not own]
            chosen = picker.layer()
            picker.box.setExceptedLayerList([*others, own])
            picker.box.setLayer(None if chosen is own else chosen)
        self.streets.setEnabled(bool(self._data.found["has_paths"]))
        self._changed()

    def values(self) -> dict[str, Any]:
        kind, has_names = self.kind.currentData(), self.names.layer() is not None
        cells: dict[str, Any] = {"GRID": self.side.value()} if kind == "GRID" else {}
        if kind == "ZONES":
            cells = {"ZONES": self.zones.value(), "ZONE_NAME": self.zone_name.currentField()}
        return cells | {
            "NAMES": self.names.value(),
            "NAME_COLUMN": self.name_column.currentField() * has_names,
            "STREETS": self.streets.value() if self.streets.isEnabled() else None,
            "BACKDROP": self.backdrop.value(),
            "TIME_SLOTS": self.hours.text().strip(),
            "SPLIT_WEEKEND": self.weekend.isChecked(),
            "BY": self.by.currentField(),
        }

    def isComplete(self) -> bool:
        return not self._problem()

    def _problem(self) -> str:
        if self.kind.currentData() == "ZONES" and self.zones.layer() is None:
            return "Choose the layer of your zones."
        if self.names.layer() is not None and not self.name_column.currentField():
            return "Choose the column that has the names."
        hours = self.hours.text().strip()
        if hours and not re.fullmatch(f"{_HOURS}(,{_HOURS})+", hours):
            return "Type two hours or more, with commas between, such as 7,10,16,20 or 6:30,18."
        return ""

    def _changed(self) -> None:
        kind = self.kind.currentData()
        self.show_row(self.side, kind == "GRID")
        self.show_row(self.zones, kind == "ZONES")
        self.show_row(self.zone_name, kind == "ZONES")
        self.show_row(self.name_column, self.names.layer() is not None)
        self.problem.setText(self._problem())
        self.completeChanged.emit()


def _guess_name(layer: Any, picker: Any) -> None:
    fields = [] if layer is None else layer.fields().names()
    picker.setField(next((name for name in fields if re.match("nam|nom|naam", name, re.I)), ""))
