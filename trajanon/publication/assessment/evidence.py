"""What the assessment shows of the routes: their busiest links, and the maps."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from trajanon.areas.sequences import CellSequences
from trajanon.publication.assessment.step_maps import StepMaps
from trajanon.publication.utility.volumes import Links

_MOST_LINKS = 12
_QUICK_TO_DRAW = 1_000
"""So many cells."""


class Evidence:
    """Each map is drawn once, when it is first asked for."""

    def __init__(self, sequences: CellSequences, links: Links, joins_ends: bool) -> None:
        self._sequences, self._joins_ends = sequences, joins_ends
        pairs = pd.DataFrame(links._asdict()).drop(columns="slot")
        self._pairs = pairs.groupby(["origin", "target"], as_index=False).sum()

    def content(self) -> dict[str, Any]:
        busiest, labels = self._pairs.nlargest(_MOST_LINKS, "true"), self._sequences.labels
        ids = [labels.take(busiest[end].to_numpy()).to_pylist() for end in ("origin", "target")]
        rows = zip(*ids, busiest["true"].tolist(), busiest["published"].tolist(), strict=True)
        pictures = {name: drawn for draw in self._drawings() for name, drawn in draw().items()}
        return {"busiest": list(rows), "pictures": pictures}

    def preparations(self) -> Sequence[Callable[[], object]]:
        return self._drawings() if len(self._sequences.labels) <= _QUICK_TO_DRAW else []

    def _drawings(self) -> list[Callable[[], dict[str, Any]]]:
        steps = [
            lambda: self._flows,
            lambda: self._cells,
            lambda: self._groups,
            lambda: self._points,
        ]
        return [] if self._sequences.cell_map is None else steps

    @cached_property
    def _maps(self) -> StepMaps:
        return StepMaps(self._sequences, self._joins_ends)

    @cached_property
    def _flows(self) -> dict[str, Any]:
        return dict(
            zip(("true", "published", "widest"), self._maps.flows(self._pairs), strict=True)
        )

    @cached_property
    def _cells(self) -> dict[str, str]:
        return {"cells": self._maps.cells()}

    @cached_property
    def _groups(self) -> dict[str, str]:
        fitted = self._sequences.tessellation
        return {} if fitted is None else {"groups": self._maps.groups(fitted.steps)}

    @cached_property
    def _points(self) -> dict[str, str]:
        fitted = self._sequences.tessellation
        if fitted is None or not len(fitted.steps.points):
            return {}
        return {"points": self._maps.points(fitted.steps)}
