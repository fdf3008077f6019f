"""k, l and t of any table, from its text. This shares nothing with the anonymizer."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

_NOT_VALUES = {
    *("", "*", "na", "n/a", "n.a", "n.a.", "na.", "n/a.", "#n/a", "<na>", "none", "nan", "nat"),
    *("null", "#null", "null!", "#null!", "\\n", "missing", "unknown"),
}
_ROUNDING = 1e-9
_MOST_LISTED = 100


@dataclass(frozen=True)
class Sensitive:
    """A column of categorical text, and the whole tables' columns that it must be close to."""

    values: pd.Series
    references: Sequence[pd.Series]
    numbers: Mapping[str, float] | None = None
    """For the ordered distance."""
    ancestors: Sequence[Mapping[str, str]] | None = None
    """For the hierarchical one: each value's label, at each level between it and the root."""

    @cached_property
    def missing(self) -> set[str]:
        texts = {text for each in (self.values, *self.references) for text in each.cat.categories}
        found = {text for text in texts if text.lower() in _NOT_VALUES or not text.strip("-?.")}
        return found - {"-" if "+" in texts else None, "*" if "**" in texts else None}

    def known(self, values: pd.Series) -> pd.Series:
        return values[~values.isin(self.missing)]


@dataclass(frozen=True, eq=False)
class TableCheck:
    """What a table reaches, and the classes that miss what was asked for."""

    rows: int
    suppressed_rows: int
    classes: int
    k: int
    l_diversity: float | None
    t_closeness: float | None
    faults: pd.DataFrame
    by_class: pd.DataFrame = field(repr=False)

    @property
    def passed(self) -> bool:
        return self.classes > 0 and self.faults.empty

    def to_dict(self) -> dict[str, Any]:
        return {
            "passed": self.passed,
            **{name: getattr(self, name) for name in ("rows", "suppressed_rows", "classes", "k")},
            "l": self.l_diversity,
            "t": self.t_closeness,
            "classes_at_fault": len(self.faults),
            "rows_at_fault": int(self.faults["rows"].sum()),
            "faults": self.faults.head(_MOST_LISTED).to_dict("records"),
        }


def starred_rows(quasi: pd.DataFrame) -> Any:
    """Rows of nothing but stars, which is how tools mark a suppressed one."""
    return np.all([_matches(quasi[name], r"\*+") for name in quasi], axis=0)


def check_table(
    quasi: pd.DataFrame,
    people: pd.Series | None,
    sensitive: Sequence[Sensitive],
    asked: Mapping[str, Any],
    hidden: Sequence[str] = (),
) -> TableCheck:
    """`asked` has the models' parameters. The faults do not show the `hidden` columns."""
    is_starred = starred_rows(quasi)
    rows = quasi[~is_starred]
    # By codes, as a groupby of categories takes long to set up.
    codes = pd.DataFrame({at: rows[name].cat.codes for at, name in enumerate(rows)})
    own_class = codes.groupby(list(codes), sort=False).ngroup()
    first = own_class.index[~own_class.duplicated()]
    found = pd.DataFrame({"first_row": first + 1, "rows": np.bincount(own_class)})
    found["k"] = found["rows"] if people is None else people.groupby(own_class).nunique().to_numpy()
    if sensitive and len(rows):
        found["l"] = np.min([_diversity(own_class, s, asked) for s in sensitive], axis=0)
        distances = [_distance(own_class, s, whole) for s in sensitive for whole in s.references]
        found["t"] = np.max(distances, axis=0).clip(0, 1)

    misses = pd.DataFrame({"k": found["k"] < (asked["k"] or 0)})
    if "l" in found:
        limit = 1 if asked["t_closeness"] is None else asked["t_closeness"]
        misses["l"] = found["l"] < (asked["l_diversity"] or 0) - _ROUNDING
        misses["t"] = found["t"] > limit + _ROUNDING
    is_faulty = misses.any(axis=1)
    shown = rows.loc[first[is_faulty]].drop(columns=list(hidden)).astype(str)
    faults = found[is_faulty].assign(
        fails=[",".join(misses.columns[row]) for row in misses[is_faulty].to_numpy()],
        values=shown.to_dict("records") or [{}] * len(shown),
    )
    return TableCheck(
        len(quasi), int(is_starred.sum()), len(found), int(found["k"].min()) if len(found) else 0,
        round(found["l"].min().item(), 9) if "l" in found else None,
        round(found["t"].max().item(), 9) if "t" in found else None,
        faults.sort_values(["k", "first_row"], ignore_index=True), found,
    )  # fmt: skip


def _matches(values: pd.Series, pattern: str) -> Any:
    return np.asarray(values.cat.categories.str.fullmatch(f"(?:{pattern})"))[values.cat.codes]


def _meaning(text: str) -> str:
    is_number = re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text, re.ASCII)
    return f"={float(text) + 0.0}" if is_number else f":{text.casefold()}"


def _counts(own_class: pd.Series, values: pd.Series) -> pd.DataFrame:
    """In order of class and value."""
    pairs = pd.concat({"own": own_class, "value": values}, axis=1, join="inner")
    counts = pairs.groupby(["own", "value"], observed=True).size().reset_index(name="rows")
    return counts.assign(share=counts["rows"] / counts.groupby("own")["rows"].transform("sum"))


def _by_class(amounts: pd.Series, own_class: pd.Series) -> Any:
    return amounts.reindex(range(own_class.max() + 1), fill_value=0).to_numpy()


def _diversity(own_class: pd.Series, column: Sensitive, asked: Mapping[str, Any]) -> Any:
    counts = _counts(own_class, _numbered(column.known(column.values), _meaning, {}))
    if asked["l_kind"] == "distinct":
        return _by_class(counts.groupby("own").size(), own_class)
    if asked["l_kind"] == "entropy":
        entropy = (-counts["share"] * np.log(counts["share"])).groupby(counts["own"]).sum()
        return _by_class(np.exp(entropy), own_class)
    ascending = counts.sort_values("rows").groupby("own")["rows"]
    holds = ascending.transform("max") < asked["recursive_c"] * ascending.cumsum()
    return _by_class(holds.groupby(counts["own"]).sum(), own_class)


def _distance(own_class: pd.Series, column: Sensitive, whole: pd.Series) -> Any:
    if column.numbers is not None:
        own, everyone = (
            column.known(v).astype(str).map(column.numbers).astype(float)
            for v in (column.values, whole)
        )
        is_missing = pd.Series(~own_class.index.isin(own.index), own_class.index)
        gap = (is_missing.groupby(own_class).mean() - (1 - len(everyone) / len(whole))).abs()
        return np.maximum(gap.to_numpy(), _ordered_distance(own_class, own, everyone))
    distances = []
    missing = dict.fromkeys(() if column.ancestors is None else column.missing, "")
    for up in ({}, *(column.ancestors or ())):
        numbering: dict[str, int] = {}

        def label(text: str, up: Mapping[str, str] = up) -> str:
            return missing.get(text, up.get(text, text))

        labels, all_labels = (_numbered(each, label, numbering) for each in (column.values, whole))
        counts = _counts(own_class, labels)
        expected = np.bincount(all_labels, minlength=len(numbering))[counts["value"]] / len(whole)
        shared = np.minimum(counts["share"], expected).groupby(counts["own"]).sum()
        distances.append(1 - _by_class(shared, own_class))
    return np.mean(distances, axis=0)


def _numbered(values: pd.Series, label: Callable[[str], str], numbers: dict[str, int]) -> Any:
    """A number for the label of each row's value."""
    texts = values.cat.categories
    known = np.array([numbers.setdefault(label(text), len(numbers)) for text in texts])
    return pd.Series(known[values.cat.codes], values.index)


def _ordered_distance(own_class: pd.Series, own: pd.Series, everyone: pd.Series) -> Any:
    """The area between two quantile functions, whose values are ranks."""
    scale = np.union1d(own, everyone)
    if len(scale) < 2 or everyone.empty:
        return 0.0
    shares = np.bincount(scale.searchsorted(everyone), minlength=len(scale)) / len(everyone)
    edges = np.append(0, shares.cumsum())
    areas = np.append(0, (shares * np.arange(len(scale))).cumsum())
    counts = _counts(own_class, pd.Series(scale.searchsorted(own), own.index))
    rank, high = counts["value"], counts.groupby("own")["share"].cumsum()
    low = high - counts["share"]
    level = np.clip(edges[rank], low, high)
    at_low, at_level, at_high = (np.interp(share, edges, areas) for share in (low, level, high))
    between = (
        rank * (level - low) - (at_level - at_low) + at_high - at_level - rank * (high - level)
    )
    return _by_class(between.groupby(counts["own"]).sum(), own_class) / (len(scale) - 1)
