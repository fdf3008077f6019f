"""How results look. The colours can be told apart by colour-blind readers, and in grey."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from qgis.core import (
    QgsArrowSymbolLayer,
    QgsCategorizedSymbolRenderer,
    QgsFeatureRequest,
    QgsFillSymbol,
    QgsGraduatedSymbolRenderer,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsProperty,
    QgsRendererCategory,
    QgsRendererRange,
    QgsSingleSymbolRenderer,
    QgsSymbolLayer,
)

_BLUES = ("#eaf1f7", "#d3e3f0", "#b5d0e6", "#93bada", "#6fa2cb")
_ARROWS = (
    ("#e69556", 0.25),
    ("#dd7431", 0.5),
    ("#c9530f", 0.85),
    ("#a33a07", 1.3),
    ("#732604", 1.9),
)
_JUMP = "#7d8790"
_RISKS = (
    (0.1, "up to 0.1", "#2c7bb6"),
    (0.2, "over 0.1 to 0.2", "#abd9e9"),
    (0.3, "over 0.2 to 0.3", "#ffe08a"),
    (0.5, "over 0.3 to 0.5", "#f98e52"),
    (1.0, "1: singled out", "#b2182b"),
)
_SHAP = (
    (-1, -0.1, "lowers the risk much", "#2166ac", 3),
    (-0.1, -0.02, "lowers it", "#92c5de", 2.2),
    (-0.02, 0.02, "hardly matters", "#bbbbbb", 1.4),
    (0.02, 0.1, "raises it", "#f4a582", 2.2),
    (0.1, 1, "raises the risk much", "#b2182b", 3),
)
_KINDS = {
    "start": "#009e73",
    "end": "#d55e00",
    "stop": "#000000",
    "turn": "#0072b2",
    "straight": "#999999",
}


def styled(layer: Any, style: str) -> Any:
    if not style or not layer.isSpatial():
        return layer
    if style == "people":
        return shade(layer, "people")
    if style == "noisy":
        return _noisy(layer)
    if style == "risk":
        lows = [0.0, *(high for high, _, _ in _RISKS)]
        ranges = [
            QgsRendererRange(low, high, _dot(colour, 2.4), label)
            for low, (high, label, colour) in zip(lows, _RISKS, strict=False)
        ]
        return _graduate(layer, "risk", ranges)
    if style == "shap":
        ranges = [
            QgsRendererRange(low, high, _dot(colour, size), label)
            for low, high, label, colour, size in _SHAP
        ]
        return _graduate(layer, "shap", ranges)
    if style == "kinds":
        kinds = [QgsRendererCategory(kind, _dot(c, 1.4), kind) for kind, c in _KINDS.items()]
        layer.setRenderer(QgsCategorizedSymbolRenderer("kind", kinds))
        return layer
    symbols = {
        "routes": lambda: QgsLineSymbol.createSimple({"color": "90,50,140,70", "width": "0.3"}),
        "areas": lambda: QgsFillSymbol.createSimple({"style": "no", "outline_color": "#0067a5"}),
        "masked": lambda: _dot("#0072b2", 1.8),
        "fixes": lambda: _dot("#55626d", 0.6),
    }
    layer.setRenderer(QgsSingleSymbolRenderer(symbols[style]()))
    return layer


def _noisy(layer: Any) -> Any:
    """Counts within the noise fall into no class, and so are not drawn."""
    clear = QgsFeatureRequest().setFilterExpression('"stands_out"')
    counts = [feature["count"] for feature in layer.getFeatures(clear)]
    if layer.fields().indexOf("cell") >= 0:
        return shade(layer, "count", counts)
    return arrows(layer, counts, marks_jumps=False)


def shade(layer: Any, field: str, values: list[int] | None = None) -> Any:
    if values is None:
        values = [value for value in layer.uniqueValues(layer.fields().indexOf(field)) if value]
    classes = _classes(values)
    ranges = [
        QgsRendererRange(low, high, _fill(colour, "#ffffff"), label)
        for (low, high, label), colour in zip(classes, _spread(_BLUES, len(classes)), strict=True)
    ]
    if field == "visits":
        ranges.insert(0, QgsRendererRange(0, 0, _fill("#fafafa", "#dcdfe2"), "none published"))
    return _graduate(layer, field, ranges)


def arrows(layer: Any, counts: Sequence[int], marks_jumps: bool) -> Any:
    classes = _classes(counts)
    ranges = [
        QgsRendererRange(low, high, _arrow(look, marks_jumps), label)
        for (low, high, label), look in zip(classes, _spread(_ARROWS, len(classes)), strict=True)
    ]
    return _graduate(layer, "count", ranges)


def _classes(values: Sequence[int]) -> list[tuple[int, int, str]]:
    """Up to five, between round numbers that grow by about the same factor."""
    if not values:
        return []
    low, high = min(values), max(values)
    rounds = [digit * 10**power for power in range(12) for digit in (1, 2, 3, 5)]
    # Steps from the lowest count would spend the classes on the many thin flows.
    start = max(low, high / 60)
    aims = [start * (high / start) ** (step / 5) for step in range(1, 5)]
    cuts = {min(rounds, key=lambda number: abs(math.log(number / aim))) for aim in aims}
    bounds = [low, *sorted(cut for cut in cuts if low < cut < high), high + 1]
    return [
        (first, end - 1, f"{first:,}" if first == end - 1 else f"{first:,} to {end - 1:,}")
        for first, end in pairwise(bounds)
    ]


def _spread(looks: Sequence[Any], count: int) -> list[Any]:
    if count == 1:
        return [looks[len(looks) // 2]]
    return [looks[round(at * (len(looks) - 1) / (count - 1))] for at in range(count)]


def _graduate(layer: Any, field: str, ranges: list[Any]) -> Any:
    renderer = QgsGraduatedSymbolRenderer(field, ranges)
    renderer.setOrderBy(QgsFeatureRequest.OrderBy([QgsFeatureRequest.OrderByClause(f'"{field}"')]))
    renderer.setOrderByEnabled(True)
    layer.setRenderer(renderer)
    return layer


def _dot(colour: str, size: float) -> Any:
    outline = {"outline_color": "#ffffff", "outline_width": "0.15"}
    rim = outline if size > 1 else {"outline_style": "no"}
    return QgsMarkerSymbol.createSimple({"color": colour, "size": str(size), **rim})


def _fill(colour: str, outline: str) -> Any:
    return QgsFillSymbol.createSimple(
        {"color": colour, "outline_color": outline, "outline_width": "0.2"}
    )


def _arrow(look: tuple[str, float], marks_jumps: bool) -> Any:
    """Half an arrow, on the right of its line, so that the two directions lie side by side."""
    (colour, width), arrow = look, QgsArrowSymbolLayer()
    arrow.setIsCurved(False)
    arrow.setArrowType(QgsArrowSymbolLayer.ArrowType.ArrowRightHalf)
    # QGIS's widths are those of the whole arrow.
    arrow.setArrowWidth(2 * width)
    arrow.setArrowStartWidth(2 * width)
    arrow.setHeadThickness(1.6 * width + 0.35)
    arrow.setHeadLength(1.1 * width + 0.9)
    arrow.setOffset(0.1)
    # A rim parts a wide arrow from the next, and would swallow a thin one.
    rim = {"outline_color": "#ffffff", "outline_width": "0.1", "joinstyle": "round"}
    rim |= {"outline_style": "solid" if width > 0.8 else "no"}
    fill = QgsFillSymbol.createSimple({"color": colour, **rim})
    if marks_jumps:
        grey = QgsProperty.fromExpression(f"if(\"jump\", '{_JUMP}', @value)")
        fill.symbolLayer(0).setDataDefinedProperty(QgsSymbolLayer.Property.FillColor, grey)
    arrow.setSubSymbol(fill)
    return QgsLineSymbol([arrow])
