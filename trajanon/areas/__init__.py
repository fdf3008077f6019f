"""Cells of three kinds, and the sequence of cells that each trip visits."""
