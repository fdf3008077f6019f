"""People on a common road, of whom a quarter also visit a place that is theirs alone."""

import numpy as np
import pandas as pd


def planted(people, seed, prefix="p"):
    generator, rows = np.random.default_rng(seed), []
    for person in range(people):
        start = generator.integers(3)
        route = [f"road{at}" for at in range(start, start + generator.integers(4, 7))]
        if person % 4 == 0:
            route[generator.integers(len(route))] = f"rare-{prefix}{person}"
        rows.append((f"{prefix}{person:03}", " ".join(route)))
    return pd.DataFrame(rows, columns=["user_id", "cells"])


def is_rare(table):
    return table["cells"].str.contains("rare").to_numpy()
