"""Squares as cells."""
