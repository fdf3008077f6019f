"""Loading a classifier from a skops file, which may have come from anyone."""

import os
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from trajanon.core.errors import InputError
from trajanon.core.kernels import Flags, Ints
from trajanon.model_audit.trusted import TRUSTED


def load_classifier(path: str | os.PathLike[str]) -> Any:
    import skops.io

    if not os.access(path, os.R_OK):
        raise InputError(f"`model` must be tree, forest or a file, and {path} cannot be read.")
    try:
        foreign = sorted(set(skops.io.get_untrusted_types(file=path)) - TRUSTED)
        if not foreign:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                found = skops.io.load(path, trusted=sorted(TRUSTED))
            if not all(_trees_are_sound(found, None, set())):
                raise ValueError("a tree points outside itself")
            return found
    except Exception:
        # A damaged file fails anywhere in skops, with any kind of error.
        raise InputError(
            f"{path} is damaged, or is no skops file. A pickle runs code when it is loaded, so it "
            "is refused. Save the classifier with skops.io.dump."
        ) from None
    raise InputError(
        f"{path} would run code of {', '.join(foreign[:5])}. If you trust it, load it in Python "
        "and pass it to trajanon.model_audit."
    )


def _trees_are_sound(part: Any, width: int | None, seen: set[int]) -> Iterator[bool]:
    """scikit-learn follows a tree's links unchecked. `width` is its owner's number of inputs."""
    if id(part) in seen:
        return
    kind, parts = type(part).__name__, []
    if kind == "Tree":
        left, right = part.children_left, part.children_right
        yield _links_hold(left != -1, left, right, part.feature, width or part.n_features)
    elif kind == "TreePredictor":
        nodes = part.nodes
        left, right, feature = (nodes[name] for name in ("left", "right", "feature_idx"))
        yield _links_hold(nodes["is_leaf"] == 0, left, right, feature, width or 0)
    elif isinstance(part, dict):
        parts = list(part.values())
    elif isinstance(part, list | tuple):
        parts = list(part)
    elif isinstance(part, np.ndarray):
        parts = list(part.flat) if part.dtype == object else []
    elif hasattr(part, "__dict__") and not callable(part):
        width, parts = vars(part).get("n_features_in_"), list(vars(part).values())
    if parts:
        seen.add(id(part))
    for each in parts:
        yield from _trees_are_sound(each, width, seen)


def _links_hold(is_split: Flags, left: Ints, right: Ints, feature: Ints, width: int) -> bool:
    """Children come after their parent, so every path ends."""
    at = np.flatnonzero(is_split)
    children, feature = np.array([left[at], right[at]]), feature[at]
    are_inside = ((children > at) & (children < len(is_split))).all()
    return bool(len(is_split) and are_inside and ((feature >= 0) & (feature < width)).all())
