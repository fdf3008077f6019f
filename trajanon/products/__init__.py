"""The tables that can be published."""
