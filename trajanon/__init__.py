"""Publish how people move without exposing anyone.

The names in `__all__` are the public API, with those of `tabular`, `masking`, `noise`,
`prediction` and `model_audit`. Every other module is internal.
"""

# In a venv of conda's Python, it cannot load once pyarrow has loaded an older libstdc++.
import sqlite3  # noqa: F401

import lazy_loader

# So that `trajanon --help` does not wait for numba and pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
