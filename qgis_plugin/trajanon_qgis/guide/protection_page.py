"""The page of k, with what each choice keeps."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QSpinBox,
    QTableWidget,
    QTableWidgetItem,
)

from .. import advice
from .page import Page, text
from .runs import Question

_HEADINGS = (
    "k",
    "Places",
    "Starts and\nends kept",
    "Moves\nkept",
    "Origins and\ndestinations off by",
    "",
)
_NOT_CHOSEN = 1
_ABOUT = (
    "A figure is published only if at least k different {} stand behind it. A larger k is safer, "
    "and keeps less."
)


class ProtectionPage(Page):
    def __init__(self, data: Any) -> None:
        super().__init__("3. The protection", " ")
        self._data = data
        self._asked: dict[str, Any] = {}
        self.choices: list[dict[str, Any]] = []
        self.table = QTableWidget(0, len(_HEADINGS))
        self.table.setHorizontalHeaderLabels(_HEADINGS)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.verticalHeader().hide()
        self.table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.itemSelectionChanged.connect(self._picked)
        self.form.addRow(
            text(
                "What each choice would keep of your data. Click a row to choose it. A move is a "
                "trip going from one place to the next. Rare origins and destinations are joined "
                "to larger areas, and so are off by some way."
            )
        )
        self.form.addRow(self.table)
        self.form.addRow(self.status)
        self.k = self.add(
            "Crowd size (k)",
            QSpinBox(),
            "Follow your organisation's rule. Statistical offices often ask for 5 to 20. The "
            "suggestion is only the largest k "
            "that still keeps about 90% of the data.",
        )
        self.k.setRange(_NOT_CHOSEN, 100_000)
        self.k.setSpecialValueText("Choose above, or type a number")
        self.k.valueChanged.connect(lambda _: self.completeChanged.emit())
        self.advised = self.add("", text())

    def initializePage(self) -> None:
        unit = self._data.values()["UNIT"] or "trip"
        self.setSubTitle(_ABOUT.format("people" if unit == "person" else f"{unit}s"))
        own = advice.for_layer(self._data.source.layer())
        self.advised.setText(
            f"“Compare settings” recommended k = {own['K']} for this layer." if own else ""
        )
        if own and self.k.value() == _NOT_CHOSEN:
            self.k.setValue(own["K"])
        asked = self.wizard().values() | self.values()
        asked = {
            name: value
            for name, value in asked.items()
            if name not in ("K", "STREETS", "NAMES", "NAME_COLUMN", "BACKDROP")
        }
        if asked != self._asked or not self.choices:
            self._asked = asked
            self._surveyed(None)
            self.start(Question.like("publish", "survey"), asked, self._surveyed)

    def values(self) -> dict[str, Any]:
        own, is_fitted = advice.for_layer(self._data.source.layer()), self.wizard().fits_places()
        return {"K": self.k.value(), "MAX_RADIUS": own.get("MAX_RADIUS") if is_fitted else None}

    def isComplete(self) -> bool:
        return bool(self.k.value() > _NOT_CHOSEN)

    def validatePage(self) -> bool:
        self.stop()
        return True

    def _surveyed(self, answer: dict[str, Any] | None) -> None:
        self.choices = [] if answer is None else answer["choices"]
        self.table.setRowCount(len(self.choices))
        for row, own in enumerate(self.choices):
            kept = (
                f"{own['kept'][name]:.0%}" if name in own["kept"] else "none"
                for name in ("places", "links")
            )
            blur = "none kept" if own["blur"] is None else f"{round(own['blur'], -1):,.0f} m"
            cells = str(own["k"]), f"{own['cells']:,}", *kept, blur, "suggested" * own["suggested"]
            for column, words in enumerate(cells):
                self.table.setItem(row, column, QTableWidgetItem(words))
        if self.choices and not any(own["suggested"] for own in self.choices):
            self.status.end(
                "Even the smallest k withholds over a tenth. To keep more, go back and choose "
                "larger places or fewer times of day."
            )
        self.table.setColumnHidden(3, not self._data.found["has_paths"])

    def _picked(self) -> None:
        for row in self.table.selectionModel().selectedRows():
            self.k.setValue(self.choices[row.row()]["k"])
