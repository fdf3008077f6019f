"""Choosing among settings: one score for a goal, those that no other beats, and one to use."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from trajanon.core.kernels import Flags
from trajanon.products.method import Method

ENOUGH_KEPT = 0.5


def score(measures: Mapping[str, Any], goal: str, method: Method) -> float:
    """From 0 to 1, where 1 is what the original trips would give. NaN if it has no meaning."""
    flow_error = measures["flow_error"]
    # Other methods' records do not end where the trips did, however alike the totals look.
    scores = {
        "volumes": None if flow_error is None else max(1 - flow_error, 0),
        "corridors": measures["frequent_runs_f1"],
        "routes": measures["cluster_f"],
        "origins": 0.0,
    }
    if method.joins_ends:
        scores = {**dict.fromkeys(scores, 0.0), "origins": 1 - measures["od_divergence"]}
    known = [
        value for name, value in scores.items() if value is not None and goal in (name, "overall")
    ]
    return float(np.mean(known)) if known else np.nan


def pareto_optimal(table: pd.DataFrame) -> Flags:
    """A setting is beaten by one that is better in `k`, `size` or `utility`, and worse in none."""
    merits = np.nan_to_num(np.column_stack([table["k"], -table["size"], table["utility"]]))
    ahead = merits[None] - merits[:, None]
    is_beaten = ((ahead >= 0).all(axis=2) & (ahead > 0).any(axis=2)).any(axis=1)
    found: Flags = ~is_beaten & ((table["kept"] > 0) & (table["utility"] > 0)).to_numpy()
    return found


def recommend(table: pd.DataFrame) -> Any:
    """The label of the unbeaten setting with the largest k that keeps half, on the finest cells.
    If none keeps half, that of the most useful one."""
    rivals = table[table["unbeaten"]]
    if len(enough := rivals[rivals["kept"] >= ENOUGH_KEPT]):
        return enough.sort_values(["k", "size"], ascending=[False, True]).index[0]
    return rivals.sort_values(["utility", "k"], ascending=False).index[0]
