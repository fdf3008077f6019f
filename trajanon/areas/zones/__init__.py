"""The user's own polygons as cells."""
