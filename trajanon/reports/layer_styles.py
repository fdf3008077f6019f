"""QGIS styles for the layers of a publication. They scale by expressions, and hold no data."""

from trajanon.reports.pages import render


def style_of(places: int, has_speed: bool = False, has_directions: bool = False) -> str:
    """For polygons if its rows name no place, for points if one, and for lines if two."""
    return render("layer.qml", places=places, has_speed=has_speed, has_directions=has_directions)
