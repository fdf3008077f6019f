"""Truth for the five methods: each record must be the part of its trip that the method takes."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import ClassVar

from trajanon.verification.products.rules import Rules


class MethodRules(Rules, ABC):
    columns = ("cells",)
    file = "trajectories.csv"
    is_rounded = False
    joins_ends: ClassVar[bool] = False
    counts_kept_trips: ClassVar[bool] = False
    """Whether the public counts add up to the trips that are kept."""

    def moves_shown(self, original: str, rows: str) -> int | None:
        """How many of the trip's moves its records show, or None if they are not true."""
        if " " not in original:
            return 0 if rows == original else None
        return self.of_moving_trip(original, rows)

    @abstractmethod
    def of_moving_trip(self, original: str, published: str) -> int | None: ...


class AnyPart(MethodRules):
    name = "kam-rec"
    counts_kept_trips = True

    def of_moving_trip(self, original: str, published: str) -> int | None:
        if " " in published and f" {published} " in f" {original} ":
            return published.count(" ")
        trip, record = original.split(" "), published.split(" ")
        if len(record) < 2 or not lies_in(record, trip):
            return None
        if len(moves := set(pairwise(record))) == len(record) - 1:
            return len(moves.intersection(pairwise(trip)))
        return (Counter(pairwise(trip)) & Counter(pairwise(record))).total()


class Beginning(MethodRules):
    name = "kam-cut"
    counts_kept_trips = True

    def of_moving_trip(self, original: str, published: str) -> int | None:
        is_true = " " in published and f"{original} ".startswith(f"{published} ")
        return published.count(" ") if is_true else None


class Pieces(MethodRules):
    name = "kam-split"

    def of_moving_trip(self, original: str, published: str) -> int | None:
        """They must be gap-free, in order, and share no more than their joints."""
        trip, at, shortest = f" {original} ", 0, max(self.parameters["min_cells"], 2)
        for piece in published.split("|"):
            at = trip.find(f" {piece} ", at)
            if at < 0 or (piece.count(" ") + 1 < shortest and piece != original):
                return None
            at += piece.rindex(" ") + 1
        return published.count(" ")


class SingleMoves(MethodRules):
    name = "links"
    is_rounded = True

    def of_moving_trip(self, original: str, published: str) -> int | None:
        shown, real = published.split("|"), map(" ".join, pairwise(original.split(" ")))
        return len(shown) if all(move in real for move in shown) else None


class TwoEnds(MethodRules):
    name = "ends"
    is_rounded = joins_ends = True

    def of_moving_trip(self, original: str, published: str) -> int | None:
        trip = original.split(" ")
        if published != f"{trip[0]} {trip[-1]}":
            return None
        return int((trip[0], trip[-1]) in pairwise(trip))


def lies_in(part: Sequence[str], whole: Sequence[str]) -> bool:
    remaining = iter(whole)
    return all(cell in remaining for cell in part)
