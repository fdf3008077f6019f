"""Queries on a table: their exact whole numbers, and the answers made from noisy ones."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from trajanon.core import parameters as p
from trajanon.core.errors import InputError
from trajanon.core.kernels import Ints
from trajanon.noise.laplace import Laplace
from trajanon.noise.rows import Rows, as_labels

PARAMETERS = {
    "count": (p.WHERE,),
    "histogram": (p.COLUMN, p.CATEGORIES, p.BINS, p.WHERE),
    "sum": (p.COLUMN, p.BOUNDS, p.WHERE),
    "mean": (p.COLUMN, p.BOUNDS, p.WHERE),
}
# Sums are of whole steps, as rounding errors of floats can tell who is in a sum.
_STEPS = 2**20

Answer = tuple[str, float, float]
"""The group, the value and its 95% margin."""


@dataclass(frozen=True)
class Question:
    query: str
    where: Sequence[str] | None = None
    column: str = ""
    bounds: Sequence[float] | None = None
    categories: Sequence[Any] | None = None
    bins: Sequence[float] | None = None

    def to_dict(self) -> dict[str, Any]:
        """As an entry of a plan."""
        own = PARAMETERS[self.query]
        return {"query": self.query, **{each.name: getattr(self, each.name) for each in own}}


class Part(NamedTuple):
    """Whole numbers that one person changes by `sensitivity` at most."""

    exact: Ints
    sensitivity: int


class Query(NamedTuple):
    parts: list[Part]
    answer: Callable[[list[Ints], list[Laplace]], list[Answer]]
    private: dict[str, int]

    def noises(self, epsilon: Fraction) -> list[Laplace]:
        return [Laplace(part.sensitivity, epsilon / len(self.parts)) for part in self.parts]


def prepare(rows: Rows, asked: Question) -> Query:
    meets = rows.meeting(asked.where)
    if asked.query in ("sum", "mean"):
        return _of_numbers(rows, meets, asked)
    group, labels = np.zeros(len(meets), np.int64), [""]
    if asked.query == "histogram":
        group, labels = _groups(rows, asked)
    kept, private = rows.cut(meets & (group >= 0), group.astype(np.int64))

    def answer(noisy: list[Ints], noises: list[Laplace]) -> list[Answer]:
        pairs = zip(labels, noisy[0].tolist(), strict=True)
        return [(label, value, noises[0].margin()) for label, value in pairs]

    return Query([Part(np.bincount(kept, minlength=len(labels)), rows.most)], answer, private)


def _groups(rows: Rows, asked: Question) -> tuple[Ints, list[str]]:
    if (asked.categories is None) == (asked.bins is None):
        raise InputError(
            "A histogram needs either `categories` or `bins`. Those found in the data would give "
            "away who has a rare value."
        )
    if asked.categories is not None:
        labels = as_labels(asked.categories)
        return rows.category(asked.column, labels), labels
    edges, numbers = sorted(asked.bins or ()), rows.numbers(asked.column)
    if len(edges) < 2:
        raise InputError("`bins` needs two edges or more, such as 0,18,65,120.")
    group = np.searchsorted(edges, numbers, "right") - 1
    labels = [f"[{low:.12g}, {high:.12g})" for low, high in pairwise(edges)]
    return np.where(group < len(labels), group, -1), labels


def _of_numbers(rows: Rows, meets: Ints, asked: Question) -> Query:
    low, high = ordered_bounds(asked.bounds)
    # Around the middle, one person moves a mean's sum least.
    centre = (low + high) / 2 if asked.query == "mean" else 0.0
    step = max(abs(low - centre), abs(high - centre)) / _STEPS
    numbers = rows.numbers(asked.column)
    steps = np.rint((np.nan_to_num(numbers).clip(low, high) - centre) / step).clip(-_STEPS, _STEPS)
    kept, private = rows.cut(meets & ~np.isnan(numbers), steps.astype(np.int64))
    total = Part(np.array([kept.sum()]), rows.most * _STEPS)

    def as_sum(noisy: list[Ints], noises: list[Laplace]) -> list[Answer]:
        return [("", int(noisy[0][0]) * step, noises[0].margin() * step)]

    def as_mean(noisy: list[Ints], noises: list[Laplace]) -> list[Answer]:
        (total,), (count,) = noisy

        def mean(total: int, count: int) -> float:
            return min(max(centre + int(total) * step / max(int(count), 1), low), high)

        # Both lie within these margins at once, 19 times in 20.
        far, many = (noise.margin(1 - math.sqrt(0.95)) for noise in noises)
        ends = [mean(total + a, count + b) for a in (-far, far) for b in (-many, many)]
        return [("", mean(total, count), max(abs(end - mean(total, count)) for end in ends))]

    if asked.query == "sum":
        return Query([total], as_sum, private)
    return Query([total, Part(np.array([len(kept)]), rows.most)], as_mean, private)


def ordered_bounds(bounds: Any) -> tuple[float, float]:
    if len(bounds) != 2 or not 1e-100 < bounds[1] - bounds[0] < 1e100:
        raise InputError("`bounds` must be the lowest and then the highest value, such as 0,120.")
    return bounds[0], bounds[1]
