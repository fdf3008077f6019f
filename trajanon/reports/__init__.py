"""Plots, maps and HTML reports."""
