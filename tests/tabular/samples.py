"""Small tables that the tests share."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from tests.support import shared

ADULT_QUASI = [
    *("sex", "age", "race", "marital-status", "education", "native-country", "workclass"),
    "occupation",
]
TREES = {
    "a": {v: [v, f"a{int(v) // 2}", f"A{int(v) // 4}", "*"] for v in "0123456"},
    "b": {v: [v, "low" if v < "2" else "*", "*"] for v in "0123"},
    "c": {v: [v, "*"] for v in "012"},
}
HIERARCHIES = {name: pd.DataFrame(tree.values()) for name, tree in TREES.items()}


def patients():
    """The governor was born in 1950, and lives in 300111."""
    return pd.DataFrame(
        {
            "name": ["p1", "p2", "governor", "p4", "p5", "p6"],
            "sex": list("FFMMFM"),
            "born": [1962, 1960, 1950, 1955, 1965, 1953],
            "zip": ["300122", "300133", "300111", "300112", "300200", "300115"],
            "illness": ["cancer", "gastritis", "heart attack", "headache", "sprain", "fracture"],
        }
    )


def register(rows=600, seed=0):
    random = np.random.default_rng(seed)
    days = pd.Timestamp("1940-01-01") + pd.to_timedelta(random.integers(0, 22_000, rows), "D")
    return pd.DataFrame(
        {
            "name": [f"person {number}" for number in range(rows)],
            "sex": random.choice(["F", "M"], rows),
            "born": days.strftime("%Y-%m-%d"),
            "zip": [f"{code:05d}" for code in random.integers(1_000, 1_400, rows)],
            "income": random.integers(10_000, 90_000, rows),
            "job": random.choice(list("abcdefgh"), rows, p=[0.4, 0.3, 0.2, *[0.02] * 5]),
            "illness": random.choice(["flu", "asthma", "gout"], rows),
        }
    )


def adult():
    return shared("data/tables/adult.csv"), shared("data/tables/adult_hierarchies")


@st.composite
def small_tables(draw):
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows = draw(st.integers(6, 50))

    def skewed(values):
        return random.choice(list(values), rows, p=random.dirichlet(np.ones(len(values)) * 2))

    columns = {name: skewed(tree) for name, tree in TREES.items()}
    who = random.integers(0, rows, rows)
    if draw(st.booleans()):
        # The rows of a person have the same quasi-identifiers.
        columns = {name: values[who] for name, values in columns.items()}
    return pd.DataFrame({**columns, "s": skewed(["", "1", "2", "5", "9"]), "who": who})


def models():
    diversity = {
        "l_diversity": st.sampled_from([2, 2, 3]),
        "l_kind": st.sampled_from(["distinct", "entropy", "recursive"]),
    }
    closeness = {
        "t_closeness": st.sampled_from([0.15, 0.3, 0.5]),
        "t_distance": st.sampled_from(["equal", "ordered"]),
    }
    common = {
        "k": st.integers(2, 4),
        "metric": st.sampled_from(["loss", "discernibility"]),
        "max_suppressed": st.sampled_from([0, 0.1, 0.3, 1]),
        "user_column": st.sampled_from([None, "who"]),
    }
    plain = {"l_diversity": st.just(1)}
    kinds = (plain, {}, diversity, plain | closeness, diversity | closeness)
    return st.one_of(*(st.fixed_dictionaries(common | kind) for kind in kinds))


def as_rows(table, quasi, by_person):
    people = table["who"] if by_person else range(len(table))
    labels = table[list(quasi)].itertuples(index=False)
    return list(zip(map(tuple, labels), table["s"].fillna(""), people, strict=True))
