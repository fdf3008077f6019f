"""All the measures together. docs/utility.md defines them."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from trajanon.areas.sequences import CellSequences
from trajanon.core.kernels import Flags, Ints
from trajanon.products.records import Records, Rows, count_moves
from trajanon.publication.utility import clusters, patterns, volumes

_MEASURES = (
    "trips_kept", "visits_kept", "moves_kept", "false_moves", "mean_cells", "displacement_mean",
    "displacement_p95", "flow_error", "visit_error", "visit_tau", "range_query_error",
    "frequent_runs_f1", "od_divergence", "length_divergence", "clusters_before", "clusters_after",
    "cluster_precision", "cluster_recall", "cluster_f",
)  # fmt: skip
_OF_ENDS = ("trips_kept", "displacement_mean", "displacement_p95", "flow_error", "od_divergence")


class Original:
    """The trips' side of each measure, worked out once for any number of releases."""

    def __init__(self, sequences: CellSequences, slot: Ints, joins_ends: bool) -> None:
        self._sequences, self._trips = sequences, sequences.cells
        self._slot, self._joins_ends = slot, joins_ends

    def preparations(self) -> list[Callable[[], object]]:
        """The slow parts, which need no release."""
        of_paths = [lambda: self._runs, lambda: self._regions, lambda: self._clusters]
        return [lambda: self._moves, *([] if self._joins_ends else of_paths)]

    def links(self, rows: Rows) -> volumes.Links:
        return volumes.count_links(self._moves, rows)

    def kept(self, records: Records) -> dict[str, float]:
        trips, shown = self._trips, records.cells
        moves = count_moves(trips, records)
        follows = records.trip[1:] == records.trip[:-1]
        joints = shown.offsets[1:-1][follows]
        visits = len(shown.values) - int((shown.values[joints] == shown.values[joints - 1]).sum())
        return {
            "trips_kept": (len(records) - int(follows.sum())) / len(trips),
            "visits_kept": visits / max(len(trips.values), 1),
            "moves_kept": moves.kept / max(moves.original, 1),
            "false_moves": moves.false / max(moves.published, 1),
            "mean_cells": len(shown.values) / max(len(records), 1),
        }

    def measure(self, records: Records, links: volumes.Links) -> dict[str, Any]:
        """None stands for a measure that the data gives no meaning to."""
        trips, shown = self._trips, records.cells
        measures: dict[str, Any] = {
            **dict.fromkeys(_MEASURES),
            **self.kept(records),
            **self._displacement(),
            "flow_error": volumes.relative_error(links.true, links.published),
            "od_divergence": patterns.divergence(
                *(patterns.end_pairs(rows, len(self._sequences.labels)) for rows in (trips, shown))
            ),
        }
        if self._joins_ends:
            return {name: value if name in _OF_ENDS else None for name, value in measures.items()}
        visits = volumes.cell_visits(shown, len(self._visits))
        routes = clusters.longest_records(records, self._sample)
        return measures | {
            "visit_error": volumes.relative_error(self._visits, visits),
            "visit_tau": volumes.kendall_tau(self._visits, visits),
            "range_query_error": self._range_query_error(records),
            "frequent_runs_f1": patterns.f1(self._runs, patterns.frequent_runs(shown)),
            "length_divergence": patterns.divergence(
                trips.lengths[trips.lengths > 0], shown.lengths
            ),
            **clusters.compare(self._clusters, clusters.cluster(routes)),
        }

    def _displacement(self) -> dict[str, float | None]:
        metres, names = self._sequences.displacement, ("displacement_mean", "displacement_p95")
        if metres is None or not len(metres):
            return dict.fromkeys(names)
        return dict(zip(names, map(float, (metres.mean(), np.quantile(metres, 0.95))), strict=True))

    def _range_query_error(self, records: Records) -> float | None:
        if self._regions is None:
            return None
        return patterns.range_query_error(self._trips, records, self._regions)

    @cached_property
    def _moves(self) -> volumes.Moves:
        return volumes.true_moves(self._trips, self._slot, self._joins_ends)

    @cached_property
    def _regions(self) -> Flags | None:
        cell_map = self._sequences.cell_map
        if cell_map is None or not self._visits.any():
            return None
        return patterns.draw_regions(cell_map.seeds_in_metres(), np.flatnonzero(self._visits))

    @cached_property
    def _visits(self) -> Ints:
        return volumes.cell_visits(self._trips, len(self._sequences.labels))

    @cached_property
    def _runs(self) -> set[patterns.Run]:
        return patterns.frequent_runs(self._trips)

    @cached_property
    def _sample(self) -> Ints:
        return clusters.sample_trips(self._trips)

    @cached_property
    def _clusters(self) -> Ints:
        return clusters.cluster(self._trips.take(self._sample))
