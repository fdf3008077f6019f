"""Packages that only some features need."""

import warnings
from importlib import import_module
from typing import Any

from trajanon.core.errors import InputError


def import_extra(module: str, name: str) -> Any:
    """Import an optional module, or raise an error that says how to install the extra `name`."""
    try:
        with warnings.catch_warnings():
            # Users cannot fix what a package warns about its own dependencies on import.
            warnings.simplefilter("ignore")
            return import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        raise InputError(
            f'This needs {package}. In the checkout of trajanon, run: pip install ".[{name}]"'
        ) from None
