"""Measures of what a release keeps of the trips."""
