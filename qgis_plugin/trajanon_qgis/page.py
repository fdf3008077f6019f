"""The items on a landscape A4 page of a layout. Sizes are in millimetres."""

from typing import Any

from qgis.core import (
    Qgis,
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutItemPage,
    QgsLayoutItemScaleBar,
    QgsLayoutMeasurement,
    QgsLayoutPoint,
    QgsLayoutSize,
    QgsLegendStyle,
    QgsTextFormat,
)
from qgis.PyQt.QtCore import QRectF, Qt
from qgis.PyQt.QtGui import QColor, QFont, QFontInfo, QFontMetricsF

MAP = (12, 29, 205, 166)
SIDE, SIDE_WIDTH = 223, 63
INK, SOFT, ALARM = "#1c2730", "#55626d", "#a3200f"


def _font() -> Any:
    """By the name of what stands in for Arial, so that a saved layout keeps its line breaks."""
    return QFont(QFontInfo(QFont("Arial")).family())


def _format(size: float, colour: str = INK, bold: bool = False) -> Any:
    style, font = QgsTextFormat(), _font()
    font.setBold(bold)
    style.setFont(font)
    style.setSize(size)
    style.setColor(QColor(colour))
    return style


def _as_text(text: str) -> str:
    """A label would run what stands between [% and %]."""
    return text.replace("[%", "[\N{WORD JOINER}%")


class Page:
    def __init__(self, layout: Any, number: int) -> None:
        self.layout, self.number = layout, number
        page = QgsLayoutItemPage(layout)
        page.setPageSize("A4", QgsLayoutItemPage.Orientation.Landscape)
        layout.pageCollection().addPage(page)

    def _place(self, item: Any, x: float, y: float, *size: float) -> Any:
        self.layout.addLayoutItem(item)
        if size:
            item.attemptResize(QgsLayoutSize(*size))
        item.attemptMove(QgsLayoutPoint(x, y), page=self.number)
        return item

    def text(
        self, text: str, box: tuple[float, ...], size: float, colour: str = INK, bold: bool = False
    ) -> Any:
        label = QgsLayoutItemLabel(self.layout)
        label.setText(_as_text(text))
        label.setTextFormat(_format(size, colour, bold))
        label.setHAlign(Qt.AlignmentFlag.AlignLeft)
        return self._place(label, *box)

    def paragraph(self, text: str, top: float, size: float, colour: str) -> float:
        """Returns its height."""
        font = _font()
        font.setPixelSize(100)
        millimetres = size * 25.4 / 72 / 100
        room = QRectF(0, 0, 0.97 * SIDE_WIDTH / millimetres, 1e6)
        wrapped = QFontMetricsF(font).boundingRect(room, Qt.TextFlag.TextWordWrap, text)
        height = float(wrapped.height() * millimetres)
        self.text(text, (SIDE, top, SIDE_WIDTH, height + 3), size, colour)
        return height

    def map(self, layers: list[Any], crs: Any, extent: Any) -> Any:
        frame = self._place(QgsLayoutItemMap(self.layout), *MAP)
        frame.setCrs(crs)
        frame.setLayers(layers)
        frame.setKeepLayerSet(True)
        frame.zoomToExtent(extent)
        frame.setDrawAnnotations(False)
        frame.setFrameEnabled(True)
        frame.setFrameStrokeColor(QColor("#b9c1c8"))
        frame.setFrameStrokeWidth(QgsLayoutMeasurement(0.2))
        return frame

    def scale_bar(self, frame: Any) -> None:
        bar = QgsLayoutItemScaleBar(self.layout)
        bar.setLinkedMap(frame)
        bar.setStyle("Line Ticks Up")
        is_large = frame.extent().width() > 6_000
        bar.setUnits(Qgis.DistanceUnit.Kilometers if is_large else Qgis.DistanceUnit.Meters)
        bar.setUnitLabel("km" if is_large else "m")
        bar.setNumberOfSegments(2)
        bar.setNumberOfSegmentsLeft(0)
        bar.setSegmentSizeMode(Qgis.ScaleBarSegmentSizeMode.FitWidth)
        bar.setMinimumBarWidth(20)
        bar.setMaximumBarWidth(50)
        bar.setHeight(1.5)
        bar.setLabelBarSpace(1)
        bar.setTextFormat(_format(8))
        bar.setBackgroundEnabled(True)
        bar.setBackgroundColor(QColor(255, 255, 255, 210))
        bar.refresh()
        self._place(bar, MAP[0] + 3, MAP[1] + MAP[3] - 11.5).resizeToMinimumWidth()
        bar.attemptResize(QgsLayoutSize(bar.sizeWithUnits().width(), 8))

    def legend(self, frame: Any, layers: dict[Any, str]) -> float:
        """Returns where it ends on the page."""
        legend = QgsLayoutItemLegend(self.layout)
        legend.setLinkedMap(frame)
        legend.setAutoUpdateModel(False)
        root = legend.model().rootGroup()
        root.clear()
        for layer, name in layers.items():
            root.addLayer(layer).setCustomProperty("legend/title-label", name)
        parts = Qgis.LegendComponent
        for part, is_bold in ((parts.Subgroup, True), (parts.SymbolLabel, False)):
            legend.rstyle(part).setTextFormat(_format(8.5 if is_bold else 7.5, bold=is_bold))
        legend.rstyle(parts.Symbol).setMargin(QgsLegendStyle.Side.Top, 0.8)
        legend.setSymbolHeight(3.5)
        legend.setSymbolWidth(7)
        legend.rstyle(parts.Subgroup).setMargin(QgsLegendStyle.Side.Top, 0)
        legend.rstyle(parts.Subgroup).setMargin(QgsLegendStyle.Side.Bottom, 0.6)
        legend.setBoxSpace(0)
        legend.setColumnSpace(4)
        legend.setColumnCount(2)
        legend.setBackgroundEnabled(False)
        self._place(legend, SIDE, MAP[1])
        rows = max(len(layer.renderer().ranges()) for layer in layers)
        return MAP[1] + 6 + 4.4 * rows
