"""Risk and coverage: how many people, and how much data, lie at or under each risk."""

import numpy as np
import pandas as pd

from trajanon.core.kernels import Floats, Ints


def curves_of(risk: Floats, visits: Ints) -> pd.DataFrame:
    """The risk and coverage curves, with a row at each risk that occurs, and at 0 and 1.

    The area columns hold the area under a curve from 0 to the row's risk.
    """
    levels, level = np.unique(np.append(risk, [0.0, 1.0]), return_inverse=True)
    curves = {"risk": levels}
    for name, weights in (("u", np.ones(len(risk))), ("d", visits)):
        below = np.cumsum(np.bincount(level[:-2], weights, len(levels)))
        curves[f"rac_{name}"] = below / below[-1]
    for name in "ud":
        steps = curves[f"rac_{name}"][:-1] * np.diff(levels)
        curves[f"rac_{name}_area"] = np.append(0.0, np.cumsum(steps))
    return pd.DataFrame(curves)


def summarize(risk: Floats, visits: Ints) -> dict[str, float]:
    last = curves_of(risk, visits).iloc[-1]
    return {
        "mean_risk": float(risk.mean()),
        "singled_out": float((risk == 1).mean()),
        "rac_u_area": float(last.rac_u_area),
        "rac_d_area": float(last.rac_d_area),
    }
