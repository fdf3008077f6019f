"""How results look. The colours can be told apart by colour-blind readers, and in grey."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from qgis.core import (
    Qgis,
    QgsArrowSymbolLayer,
    QgsCategorizedSymbolRenderer,
    QgsExpression,
    QgsFeatureRequest,
    QgsFillSymbol,
    QgsGraduatedSymbolRenderer,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsNullSymbolRenderer,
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
_STREETS = (
    ("#9cc3e0", 0.25),
    ("#5a9bcb", 0.4),
    ("#2468a6", 0.65),
    ("#17548c", 1.0),
    ("#0a2f63", 1.5),
)
_SPEEDS = ("#8e0f2e", "#ea8a2f", "#62b4de", "#1f3f94")
_CHANGES = {"clearly more": "#c4540a", "clearly fewer": "#17548c", "not clear": "#8d959c"}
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
    if style == "areas":
        return _by_rows(layer)
    if style == "risk":
        lows = [0.0, *(high for high, _, _ in _RISKS)]
        ranges = [
            QgsRendererRange(low, high, _dot(colour, 2.4), label)
            for low, (high, label, colour) in zip(lows, _RISKS)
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
        "borders": lambda: QgsFillSymbol.createSimple({"style": "no", "outline_color": "#7a5a2e"}),
        "outlines": lambda: _fill("#fcfbf8", "#e0d9c8"),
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


def _by_rows(layer: Any) -> Any:
    """Each row has its area's polygon. Small areas lie over the large ones that hold them."""
    area = layer.fields().names()[-1]
    rows = Counter(feature[area] for feature in layer.getFeatures())
    shade(layer, f"count(1, group_by:={QgsExpression.quotedColumnRef(area)})", list(rows.values()))
    large_first = QgsFeatureRequest.OrderByClause("area(@geometry)", False)
    layer.renderer().setOrderBy(QgsFeatureRequest.OrderBy([large_first]))
    return layer


def volumes(layer: Any, counts: Sequence[int]) -> Any:
    classes = _classes(counts)
    ranges = [
        QgsRendererRange(low, high, _line(*look), label)
        for (low, high, label), look in zip(classes, _spread(_STREETS, len(classes)))
    ]
    return _graduate(layer, "count", ranges)


def circles(layer: Any, counts: Sequence[int], is_blue: bool) -> Any:
    classes, colour = _classes(counts), "23,84,140,170" if is_blue else "196,84,10,170"
    ranges = [
        QgsRendererRange(low, high, _dot(colour, 1.2 + 7 * math.sqrt(low / classes[-1][0])), label)
        for low, high, label in classes
    ]
    return _graduate(layer, "count", ranges)


def speeds(layer: Any, most: int, is_directed: bool) -> Any:
    """Colour for the speed, and width for the count. None if there are no speeds."""
    found = sorted(filter(None, (feature["speed_kmh"] or 0 for feature in layer.getFeatures())))
    if not found:
        return None
    step = 5 if found[len(found) // 2] > 12 else 1
    cuts = {step * round(found[int(share * len(found))] / step) for share in (0.2, 0.45, 0.7)}
    bounds = [0, *sorted(cut for cut in cuts if 0 < cut <= found[-1]), found[-1] + 1]
    ranges, width = [], f'0.3 + 1.5 * "count" / {most}'
    for (low, end), colour in zip(zip(bounds, bounds[1:]), _spread(_SPEEDS, len(bounds) - 1)):
        line = _line(colour, 0.8)
        _define(line, QgsSymbolLayer.Property.StrokeWidth, width)
        _define(line, QgsSymbolLayer.Property.Offset, f"({width}) * {0.6 * is_directed}")
        ranges.append(QgsRendererRange(low, end - 1, line, f"{low:g} to {end - 1:g}"))
    return _graduate(layer, "speed_kmh", ranges, '"count"')


def changes(layer: Any) -> Any:
    """Size stands for the change. What is not clear starts unchecked, unless nothing is clear."""
    rows = [(feature["change"], feature["clear"]) for feature in layer.getFeatures()]
    share = f'abs("change") / {max((abs(change) for change, _ in rows), default=0) or 1}'
    is_point, kinds = layer.geometryType() == Qgis.GeometryType.Point, []
    for name, colour in _CHANGES.items():
        symbol = _dot(colour, 3) if is_point else _line(colour, 0.8)
        if is_point:
            _define(symbol, QgsSymbolLayer.Property.Size, f"1.5 + 7 * sqrt({share})")
        else:
            _define(symbol, QgsSymbolLayer.Property.StrokeWidth, f"0.3 + 1.8 * {share}")
        is_shown = name != "not clear" or not any(is_clear for _, is_clear in rows)
        kinds.append(QgsRendererCategory(name, symbol, name, is_shown))
    which = """if(NOT "clear", 'not clear', if("change" > 0, 'clearly more', 'clearly fewer'))"""
    layer.setRenderer(QgsCategorizedSymbolRenderer(which, kinds))
    return layer


def backdrop(layer: Any) -> Any:
    if layer.geometryType() == Qgis.GeometryType.Point:
        layer.setRenderer(QgsNullSymbolRenderer())
        return layer
    if layer.geometryType() == Qgis.GeometryType.Line:
        looks = {"water": _line("#a5cbe4", 0.8), "main street": _line("#b4b8bb", 0.35)}
        looks |= {"street": _line("#d3d6d8", 0.15), "other": _line("#bcc1c4", 0.2)}
    else:
        border = {"style": "no", "outline_color": "#8d7f9b", "outline_style": "dash"}
        looks = {"water": _fill("#cde2f0", "#cde2f0"), "other": _fill("122,147,122,28", "#aab5a8")}
        looks["district"] = QgsFillSymbol.createSimple(border)
    present = layer.uniqueValues(layer.fields().indexOf("kind"))
    kinds = [
        QgsRendererCategory(kind, look, kind) for kind, look in looks.items() if kind in present
    ]
    layer.setRenderer(QgsCategorizedSymbolRenderer("kind", kinds))
    return layer


def _define(symbol: Any, what: Any, expression: str) -> None:
    symbol.symbolLayer(0).setDataDefinedProperty(what, QgsProperty.fromExpression(expression))


def _line(colour: str, width: float) -> Any:
    return QgsLineSymbol.createSimple({"color": colour, "width": str(width), "capstyle": "round"})


def shade(layer: Any, field: str, values: list[int] | None = None) -> Any:
    if values is None:
        values = [value for value in layer.uniqueValues(layer.fields().indexOf(field)) if value]
    classes = _classes(values)
    ranges = [
        QgsRendererRange(low, high, _fill(colour, "#ffffff"), label)
        for (low, high, label), colour in zip(classes, _spread(_BLUES, len(classes)))
    ]
    if field == "visits":
        ranges.insert(0, QgsRendererRange(0, 0, _fill("#fafafa", "#dcdfe2"), "none published"))
    return _graduate(layer, field, ranges)


def arrows(layer: Any, counts: Sequence[int], marks_jumps: bool, least: int = 0) -> Any:
    """Classes under `least` start unchecked."""
    classes = _classes([count for count in counts if count >= least])
    ranges = [
        QgsRendererRange(low, high, _arrow(look, marks_jumps), label)
        for (low, high, label), look in zip(classes, _spread(_ARROWS, len(classes)))
    ]
    if counts and min(counts) < least:
        thin = _arrow(_ARROWS[0], marks_jumps)
        ranges.insert(0, QgsRendererRange(0, least - 1, thin, f"under {least:,}", False))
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
        for first, end in zip(bounds, bounds[1:])
    ]


def _spread(looks: Sequence[Any], count: int) -> list[Any]:
    if count == 1:
        return [looks[len(looks) // 2]]
    return [looks[round(at * (len(looks) - 1) / (count - 1))] for at in range(count)]


def _graduate(layer: Any, field: str, ranges: list[Any], order: str = "") -> Any:
    renderer = QgsGraduatedSymbolRenderer(field, ranges)
    renderer.setOrderBy(
        QgsFeatureRequest.OrderBy([QgsFeatureRequest.OrderByClause(order or f'"{field}"')])
    )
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
