"""The page of the data: how it was understood, and who the people are."""

from __future__ import annotations

import re
from typing import Any

from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QCompleter, QLineEdit

from ..dialogs import FITTING
from ..parameters import time_zones
from ..plain_words import CHOICES
from .page import LayerPicker, Page, button, choice, halves, side_by_side, text
from .runs import Question

_CHOOSE = "Choose…"
_COLUMNS = {
    "TIME_COLUMN": "Time column",
    "TRIP_COLUMN": "Trip column",
    "X_COLUMN": "X column",
    "Y_COLUMN": "Y column",
}
_OF_THE_DIALOG = {
    r"“Without a person column, a person is each”( \w+)?": "“No column says who travelled”",
    r"“Zones” (and|with) “Zone id column”": "“Stations”, which may be zones",
}


class DataPage(Page):
    def __init__(self, layer: Any) -> None:
        super().__init__(
            "1. The data",
            "Choose a layer of GPS points or tracks, or a table with a row for each trip.",
        )
        self.found: dict[str, Any] | None = None
        self._first = layer
        self._asked: dict[str, Any] = {}
        self.source = self.add("Layer", LayerPicker(FITTING["movement"], _CHOOSE))
        self.understood = self.add("Understood as", text())
        self.form.addRow("", self.status)
        self.person = self.add(
            "Person column",
            self.source.fields(),
            "The column that says who travelled. The protection depends on it: it is not the "
            "trip's id.",
        )
        units = {label: unit for unit, label in CHOICES["UNIT"].items()}
        self.unit = self.add("Each id stands for", choice({_CHOOSE: None, **units}))
        self.by_trip = self.add("", QCheckBox("No column says who travelled"))
        self.caution = self.add("", text(is_warning=True))
        self.zone = self.add(
            "Time zone",
            choice({"": None, **{name: name for name in time_zones()}}),
            "Type the capital or a large city that has the same clock, such as Lisbon or New_York.",
        )
        self.zone.setEditable(True)
        self.zone.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.zone.completer().setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
        self.zone.completer().setFilterMode(Qt.MatchFlag.MatchContains)
        self.more = self.add("", QCheckBox("The data was misunderstood: let me choose its columns"))
        self.columns = {
            name: self.add(label, self.source.fields()) for name, label in _COLUMNS.items()
        }
        self.ends = {
            name: (self.source.fields(), self.source.fields()) for name in ("ORIGIN", "DESTINATION")
        }
        self._details = [*self.columns.values()]
        for name, pickers in self.ends.items():
            self._details.append(self.add(f"{name.title()} columns: X, Y", halves(*pickers)))
        self.crs = self.add("Coordinate system", QLineEdit())
        self.crs.setPlaceholderText("Only for X and Y that are not degrees. Such as EPSG:25832")
        self.stations = self.add(
            "Stations", LayerPicker(FITTING["STATIONS"], "None: the trips have coordinates")
        )
        self.form.addRow(
            side_by_side(
                text(),
                button(
                    "Repeat an earlier release instead…", lambda: self.wizard().begin_again(True)
                ),
            )
        )

        # Several pickers change at once when the layer does.
        self._soon = QTimer(self)
        self._soon.setSingleShot(True)
        self._soon.timeout.connect(self._inspect)
        for signal in (
            self.source.changed,
            self.stations.changed,
            self.by_trip.toggled,
            self.more.toggled,
            self.unit.currentIndexChanged,
            self.zone.currentTextChanged,
            self.crs.editingFinished,
            *(picker.fieldChanged for picker in (self.person, *self.columns.values())),
            *(picker.fieldChanged for pair in self.ends.values() for picker in pair),
        ):
            signal.connect(lambda *_: self._changed())
        self._changed()

    def initializePage(self) -> None:
        if self.source.layer() is None and self._first is not None:
            self.source.box.setLayer(self._first)
        self._asked = {}
        self._changed()

    def _of_reading(self) -> dict[str, Any]:
        by_trip = self.by_trip.isChecked()
        return {
            "INPUT": self.source.value(),
            "USER_COLUMN": "" if by_trip else self.person.currentField(),
            "PERSON_FROM": "trip" * by_trip,
            **{name: picker.currentField() for name, picker in self.columns.items()},
            **{
                f"{name}_COLUMNS": [
                    picker.currentField() for picker in pair if picker.currentField()
                ]
                or None
                for name, pair in self.ends.items()
            },
            "CRS": self.crs.text().strip(),
            "STATIONS": self.stations.value(),
            "TIMEZONE": self.zone.currentText() * (self.zone.currentText() in time_zones()),
        }

    def values(self) -> dict[str, Any]:
        return self._of_reading() | {
            "UNIT": None if self.by_trip.isChecked() else self.unit.currentData()
        }

    def isComplete(self) -> bool:
        return self.found is not None and self._asked == self._of_reading() and not self._missing()

    def _missing(self) -> str:
        if self.found is None:
            return ""
        if not self.found["people"]:
            return "Choose the person column, or tick the box above."
        if not (self.by_trip.isChecked() or self.unit.currentData()):
            return "Say what each id stands for."
        is_in_utc = (self.found["start"] or "").endswith(("Z", "+00:00"))
        if (self.zone.currentText() or is_in_utc) and not self._of_reading()["TIMEZONE"]:
            return "Choose a time zone from the list, such as Europe/Lisbon."
        return ""

    def _changed(self) -> None:
        by_trip, unit = self.by_trip.isChecked(), self.unit.currentData()
        self.person.setEnabled(not by_trip)
        self.unit.setEnabled(not by_trip)
        for widget in (*self._details, self.crs, self.stations):
            self.show_row(widget, self.more.isChecked())
        weakness = ""
        if by_trip:
            weakness = (
                "Then trips are protected, and not people: one commuter's own route may show."
            )
        elif unit not in (None, "person"):
            weakness = (
                f"Then {unit}s are protected, and not people who use several, such as passengers. "
                "You may go on: the assessment says what its signer must then weigh."
            )
        self.caution.setText("\n".join(filter(None, (weakness, self._missing()))))
        self.completeChanged.emit()
        self._soon.start(300)

    def _inspect(self) -> None:
        if self._asked == self._of_reading() or not self.isVisible():
            return
        self._asked, self.found = self._of_reading(), None
        self.understood.setText("")
        self.stop()
        if self._asked["INPUT"]:
            self.start(Question.like("inspect", "inspect"), self._asked, self._inspected)

    def _inspected(self, found: dict[str, Any] | None) -> None:
        self.found = found
        if found is None:
            self.more.setChecked(True)
            for words, here in _OF_THE_DIALOG.items():
                self.status.end(re.sub(words, here, self.status.problem.text()))
        else:
            self.understood.setText(_in_words(found))
            person = found["understood"][0]["columns"].get("person")
            if (
                found["people"]
                and person
                and not (self.by_trip.isChecked() or self.person.currentField())
            ):
                self.person.setField(person)
                self._asked = self._of_reading()
        self._changed()


def _in_words(found: dict[str, Any]) -> str:
    columns = found["understood"][0]["columns"]
    kind = "GPS tracks" if found["has_paths"] else "A table of trips, with only their two ends"
    whose = f" by {found['people']:,} different ids" if found["people"] else ""
    lines = [f"{kind}: {found['rows']:,} rows, which make {found['trips'] or 0:,} trips{whose}."]
    if found["start"]:
        time = f", by the column “{columns['time']}”" if "time" in columns else ""
        lines.append(f"From {found['start'][:10]} to {found['end'][:10]}{time}.")
    if dropped := sum(found["dropped"].values()):
        lines.append(f"{dropped:,} rows are in no trip ({', '.join(found['dropped'])}).")
    return "\n".join(lines)
