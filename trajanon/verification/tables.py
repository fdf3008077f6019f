"""k, l and t of any table, from its text. This shares nothing with the anonymizer."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

_NOT_VALUES = {
    *("", "*", "na", "n/a", "n.a", "n.a.", "na.", "n/a.", "#n/a", "<na>", "none", "nan", "nat"),
    *("null", "#null", "null!", "#null!", "\\n", "missing", "unknown"),
}
_NO_PUNCTUATION = str.maketrans("", "", " .,;'`\u2019/_()[]<>-")
_ROUNDING = 1e-9
_MOST_LISTED = 100


class Whole(NamedTuple):
    """A whole table's sensitive column, and its ids if it has any. Both are categorical text."""

    values: pd.Series
    ids: pd.Series | None


class NoAnswers(NamedTuple):
    """The user's codes for "no answer", and the usual words without spaces or punctuation."""

    stated: Sequence[str]
    phrases: Sequence[str]
    short_forms: Sequence[str]

    def among(self, texts: set[str]) -> set[str]:
        phrase, stated = "|".join(self.phrases), set(map(_meaning, self.stated))
        usual = re.compile(f"(?:{phrase})(?:(?:or)?(?:{phrase}|na))*")
        words = {text: _bare_words(text) for text in texts}
        is_decided = not {"accepted", "approved", "granted"}.isdisjoint(words.values())
        decisions = ("refused", "declined") if is_decided else ()
        found = {
            text
            for text, bare in words.items()
            if (bare in self.short_forms or usual.fullmatch(bare)) and bare not in decisions
        }
        found |= {text for text in texts if text.lower() in _NOT_VALUES or not text.strip("-?.")}
        found |= {text for text in texts if re.fullmatch(r"\.[A-Za-z_]", text)}
        found -= {"-" if "+" in texts else None, "*" if "**" in texts else None}
        return found | {text for text in texts if stated and _meaning(text) in stated}


@dataclass(frozen=True)
class Sensitive:
    """A column of categorical text, and the whole tables' columns that it must be close to."""

    values: pd.Series
    references: Sequence[Whole]
    no_answers: NoAnswers
    numbers: Mapping[str, float] | None = None
    """For the ordered distance."""
    ancestors: Sequence[Mapping[str, str]] | None = None
    """For the hierarchical one: each value's label, at each level between it and the root."""

    @cached_property
    def missing(self) -> set[str]:
        columns = (self.values, *(whole.values for whole in self.references))
        return self.no_answers.among({text for each in columns for text in each.cat.categories})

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


class Required(NamedTuple):
    k: int | None
    l_diversity: int | None
    l_kind: str
    recursive_c: float
    t_closeness: float | None


def check_table(
    quasi: pd.DataFrame,
    ids: pd.Series | None,
    sensitive: Sequence[Sensitive],
    asked: Required,
    hidden: Sequence[str] = (),
) -> TableCheck:
    """The faults do not show the `hidden` columns."""
    is_starred = starred_rows(quasi)
    rows, people = quasi[~is_starred], _people(ids)
    # By codes, as a groupby of categories takes long to set up.
    codes = pd.DataFrame({at: rows[name].cat.codes for at, name in enumerate(rows)})
    own_class = codes.groupby(list(codes), sort=False).ngroup()
    first = own_class.index[~own_class.duplicated()]
    found = pd.DataFrame({"first_row": first + 1, "rows": np.bincount(own_class)})
    found["k"] = found["rows"] if people is None else people.groupby(own_class).nunique().to_numpy()
    if sensitive and len(rows):
        found["l"] = np.min([_diversity(own_class, people, s, asked) for s in sensitive], axis=0)
        weights = _weights(own_class, people)
        distances = [_distance(own_class, weights, s, w) for s in sensitive for w in s.references]
        found["t"] = np.max(distances, axis=0).clip(0, 1)

    misses = pd.DataFrame({"k": found["k"] < (asked.k or 0)})
    if "l" in found:
        limit = 1 if asked.t_closeness is None else asked.t_closeness
        misses["l"] = found["l"] < _least(asked) - _ROUNDING
        misses["t"] = found["t"] > limit + _ROUNDING
    is_faulty = misses.any(axis=1)
    shown = rows.loc[first[is_faulty]].drop(columns=list(hidden)).astype(str)
    faults = found[is_faulty].assign(
        fails=[",".join(misses.columns[row]) for row in misses[is_faulty].to_numpy()],
        values=shown.to_dict("records") or [{}] * len(shown),
    )
    if (exposed := _exposed(quasi, is_starred, people, sensitive, asked)) is not None:
        faults = pd.concat([faults, exposed]) if len(faults) else exposed
    return TableCheck(
        len(quasi), int(is_starred.sum()), len(found), int(found["k"].min()) if len(found) else 0,
        round(found["l"].min().item(), 9) if "l" in found else None,
        round(found["t"].max().item(), 9) if "t" in found else None,
        faults.sort_values(["k", "first_row"], ignore_index=True), found,
    )  # fmt: skip


def _least(asked: Required) -> int:
    """An l of 1 asks for nothing, not even for one answer."""
    return 0 if asked.l_diversity == 1 else asked.l_diversity or 0


def _exposed(
    quasi: pd.DataFrame,
    is_starred: Any,
    people: pd.Series | None,
    sensitive: Sequence[Sensitive],
    asked: Required,
) -> pd.DataFrame | None:
    """The fault of starred rows that still show a secret: whoever fits no class is among them."""
    telling = [s for s in sensitive if is_starred[s.known(s.values).index].any()]
    if not telling:
        return None
    one_class = pd.Series(0, quasi.index[is_starred])
    k = len(one_class) if people is None else people[is_starred].nunique()
    diversity = min(_diversity(one_class, people, s, asked)[0] for s in telling)
    misses = {"k": k < (asked.k or 0), "l": diversity < _least(asked) - _ROUNDING}
    if not any(misses.values()):
        return None
    fault = {"first_row": one_class.index[0] + 1, "rows": len(one_class), "k": k, "l": diversity}
    fails = ",".join(name for name, is_missed in misses.items() if is_missed)
    return pd.DataFrame([{**fault, "t": None, "fails": fails, "values": dict.fromkeys(quasi, "*")}])


def _people(ids: pd.Series | None) -> Any:
    """A number for each row's person, or None if nobody has two rows."""
    people = None if ids is None else _numbered(ids, _one_spelling, {})
    return None if people is None or people.is_unique else people


def _one_spelling(text: str) -> str:
    """Of ids that differ only in case, in a trailing .0, or in the zeros before their number."""
    text = re.sub(r"(?<=[0-9])[.,]0+\Z", "", text.casefold())
    text = text.lstrip("0") or "0"
    letters = re.split(r"[0-9.,]", text, maxsplit=1)[0]
    return letters + re.sub(r"\A0+(?=[0-9])", "", text[len(letters) :])


def _bare_words(text: str) -> str:
    """Without the number that may stand before a label."""
    label = re.sub(r"\A[(\[]?-?[0-9]+[ .:=)\]-]+", "", text.lower())
    return label.translate(_NO_PUNCTUATION)


def _weights(own_class: pd.Series, people: pd.Series | None) -> pd.Series:
    """The rows of a person within a class weigh 1 together."""
    if people is None:
        return pd.Series(1.0, own_class.index)
    return 1 / own_class.groupby([own_class, people[own_class.index]]).transform("size")


def _matches(values: pd.Series, pattern: str) -> Any:
    return np.asarray(values.cat.categories.str.fullmatch(f"(?:{pattern})"))[values.cat.codes]


def _meaning(text: str) -> str:
    is_number = re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text, re.ASCII)
    return f"={float(text) + 0.0}" if is_number else f":{text.casefold()}"


def _counts(own_class: pd.Series, values: pd.Series, weights: pd.Series) -> pd.DataFrame:
    """In order of class and value."""
    pairs = pd.concat({"own": own_class, "value": values, "rows": weights}, axis=1, join="inner")
    counts = pairs.groupby(["own", "value"], observed=True)["rows"].sum().reset_index()
    return counts.assign(share=counts["rows"] / counts.groupby("own")["rows"].transform("sum"))


def _by_class(amounts: pd.Series, own_class: pd.Series) -> Any:
    return amounts.reindex(range(own_class.max() + 1), fill_value=0).to_numpy()


def _diversity(
    own_class: pd.Series, people: pd.Series | None, column: Sensitive, asked: Required
) -> Any:
    values = _numbered(column.known(column.values), _meaning, {})
    answered = own_class[own_class.index.isin(values.index)]
    counts = _counts(answered, values, _weights(answered, people))
    if asked.l_kind == "distinct":
        found = counts.groupby("own").size()
    elif asked.l_kind == "entropy":
        found = np.exp((-counts["share"] * np.log(counts["share"])).groupby(counts["own"]).sum())
    else:
        ascending = counts.sort_values("rows").groupby("own")["rows"]
        holds = ascending.transform("max") < asked.recursive_c * ascending.cumsum() - _ROUNDING
        found = holds.groupby(counts["own"]).sum()
    if people is not None:
        found = np.minimum(found, _values_for_all(answered, people, values))
    return _by_class(found, own_class)


def _values_for_all(own_class: pd.Series, people: pd.Series, values: pd.Series) -> pd.Series:
    """The fewest values whose people add up to those of the class. It is 1 if all share one."""
    rows = pd.concat({"own": own_class, "who": people, "value": values}, axis=1, join="inner")
    having = rows.groupby(["own", "value"])["who"].nunique().sort_values(ascending=False)
    before = (having.groupby("own").cumsum() - having).droplevel("value")
    everyone = rows.groupby("own")["who"].nunique()
    return (before < everyone[before.index].to_numpy()).groupby("own").sum()


def _distance(own_class: pd.Series, weights: pd.Series, column: Sensitive, table: Whole) -> Any:
    whole = table.values
    in_whole = _weights(pd.Series(0, whole.index), _people(table.ids))
    in_whole /= in_whole.sum()
    if column.numbers is not None:
        own, everyone = (
            column.known(v).astype(str).map(column.numbers).astype(float)
            for v in (column.values, whole)
        )
        answered = (weights * own_class.index.isin(own.index)).groupby(own_class).sum()
        in_whole = in_whole[everyone.index]
        gap = (answered / weights.groupby(own_class).sum() - in_whole.sum()).abs()
        by_rank = _ordered_distance(own_class, own, weights, everyone, in_whole)
        return np.maximum(gap.to_numpy(), by_rank)
    distances = []
    missing = dict.fromkeys(() if column.ancestors is None else column.missing, "")
    for up in ({}, *(column.ancestors or ())):
        numbering: dict[str, int] = {}

        def label(text: str, up: Mapping[str, str] = up) -> str:
            return missing.get(text, up.get(text, text))

        labels, all_labels = (_numbered(each, label, numbering) for each in (column.values, whole))
        counts = _counts(own_class, labels, weights)
        expected = np.bincount(all_labels, in_whole, len(numbering))[counts["value"]]
        shared = np.minimum(counts["share"], expected).groupby(counts["own"]).sum()
        distances.append(1 - _by_class(shared, own_class))
    return np.mean(distances, axis=0)


def _numbered(values: pd.Series, label: Callable[[str], str], numbers: dict[str, int]) -> Any:
    """A number for the label of each row's value."""
    texts = values.cat.categories
    known = np.array([numbers.setdefault(label(text), len(numbers)) for text in texts])
    return pd.Series(known[values.cat.codes], values.index)


def _ordered_distance(
    own_class: pd.Series,
    own: pd.Series,
    weights: pd.Series,
    everyone: pd.Series,
    in_whole: pd.Series,
) -> Any:
    """The area between two quantile functions, whose values are ranks."""
    scale = np.union1d(own, everyone)
    if len(scale) < 2 or everyone.empty:
        return 0.0
    shares = np.bincount(scale.searchsorted(everyone), in_whole, len(scale)) / in_whole.sum()
    edges = np.append(0, shares.cumsum())
    areas = np.append(0, (shares * np.arange(len(scale))).cumsum())
    counts = _counts(own_class, pd.Series(scale.searchsorted(own), own.index), weights)
    rank, high = counts["value"], counts.groupby("own")["share"].cumsum()
    low = high - counts["share"]
    level = np.clip(edges[rank], low, high)
    at_low, at_level, at_high = (np.interp(share, edges, areas) for share in (low, level, high))
    between = (
        rank * (level - low) - (at_level - at_low) + at_high - at_level - rank * (high - level)
    )
    return _by_class(between.groupby(counts["own"]).sum(), own_class) / (len(scale) - 1)
