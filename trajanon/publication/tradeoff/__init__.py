"""Comparing the risk and the utility of many settings."""
