"""Voronoi cells that are fitted to the trips."""
