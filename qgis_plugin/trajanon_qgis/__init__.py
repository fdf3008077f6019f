"""trajanon in QGIS. This needs only QGIS; the library runs in a Python of its own."""

from typing import Any


def classFactory(iface: Any) -> Any:
    from .plugin import Plugin

    return Plugin()
