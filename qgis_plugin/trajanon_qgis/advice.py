"""The settings that "Compare settings" last recommended for each layer, while QGIS is open."""

from typing import Any

_by_source: dict[str, dict[str, Any]] = {}


def keep(source: str, results: dict[str, Any]) -> None:
    best = (name for name in results if name.startswith("BEST_"))
    _by_source[source] = {name.removeprefix("BEST_"): results[name] for name in best}


def for_layer(layer: Any) -> dict[str, Any]:
    """By the names of the parameters."""
    return {} if layer is None else _by_source.get(layer.source(), {})
