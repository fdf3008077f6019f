"""The names on a layer: those of the busiest at any scale, and more as the map comes closer."""

from typing import Any

from qgis.core import (
    Qgis,
    QgsPalLayerSettings,
    QgsProperty,
    QgsTextBufferSettings,
    QgsTextFormat,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtGui import QColor

# On the map, the district around a place need not be said again.
_SHORT = r"""regexp_replace("name", ' \\([^0-9()]+\\)', '')"""
_STREET_SCALE = 8_000
_MOST_NAMED = 12


def named(
    layer: Any, when: str, size: float = 8.5, colour: str = "#111111", priority: int = 9
) -> Any:
    """`when` is an expression."""
    settings, text, halo = QgsPalLayerSettings(), QgsTextFormat(), QgsTextBufferSettings()
    settings.fieldName, settings.isExpression = f"if({when}, {_SHORT}, NULL)", True
    settings.priority = priority
    settings.obstacleSettings().setIsObstacle(False)
    if layer.geometryType() == Qgis.GeometryType.Line:
        settings.placement = Qgis.LabelPlacement.Line
        settings.lineSettings().setMergeLines(True)
        settings.lineSettings().setOverrunDistance(25)
    else:
        settings.autoWrapLength, settings.multilineAlign = 20, Qgis.LabelMultiLineAlignment.Center
        settings.centroidInside = True
    if layer.fields().indexOf("count") >= 0:
        rank = QgsProperty.fromExpression('5 + 5 * "count" / maximum("count")')
        settings.dataDefinedProperties().setProperty(QgsPalLayerSettings.Property.Priority, rank)
    halo.setEnabled(True)
    halo.setSize(0.7)
    text.setSize(size)
    text.setColor(QColor(colour))
    text.setBuffer(halo)
    settings.setFormat(text)
    layer.setLabeling(QgsVectorLayerSimpleLabeling(settings))
    layer.setLabelsEnabled(True)
    return layer


def of_the_busiest(layer: Any, field: str = "count", most: int = _MOST_NAMED) -> Any:
    """One label for each of the names with the largest values."""
    best: dict[str, tuple[float, int]] = {}
    for feature in layer.getFeatures():
        own = (abs(feature[field] or 0), feature.id())
        best[feature["name"]] = max(best.get(feature["name"], own), own)
    ids = [str(number) for _, number in sorted(best.values(), reverse=True)[:most]]
    return named(layer, f"$id IN ({', '.join(ids) or 'NULL'}) OR @map_scale < {_STREET_SCALE}")


def has_room(layer: Any, millimetres: int) -> str:
    """An expression: whether a shape in degrees is about so large on the map."""
    is_line = layer.geometryType() == Qgis.GeometryType.Line
    size = "length(@geometry)" if is_line else "sqrt(area(@geometry))"
    return f"{size} * 1e8 / @map_scale > {millimetres}"


def when_close(layer: Any, millimetres: int = 70) -> Any:
    return named(layer, has_room(layer, millimetres), 7.5, priority=5)


def of_one_level(layer: Any) -> Any:
    """Of nested areas, only those of about one size are named."""
    return named(layer, f"{has_room(layer, 60)} AND NOT {has_room(layer, 85)}")


def of_backdrop(layer: Any) -> Any:
    if layer.geometryType() == Qgis.GeometryType.Line:
        return named(layer, f"@map_scale < {_STREET_SCALE}", 7, "#555555", 1)
    if layer.geometryType() == Qgis.GeometryType.Polygon:
        return named(layer, has_room(layer, 15), 9, "#62507a", 4)
    return named(layer, "TRUE", 8, "#555555", 3)
