"""Packages that only some features need."""

import warnings
from importlib import import_module
from typing import Any

from trajanon.core.errors import InputError


def import_extra(module: str, name: str) -> Any:
    """The module, or one line that says how to get it."""
    try:
        with warnings.catch_warnings():
            # What a package says of its own dependencies on import is nothing that a user can mend.
            warnings.simplefilter("ignore")
            return import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        raise InputError(
            f'This needs {package}. In the checkout of trajanon, run: pip install ".[{name}]"'
        ) from None
