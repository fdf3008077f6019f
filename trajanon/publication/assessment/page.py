"""The confidential report: a page to sign, and then the evidence."""

import datetime
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from trajanon.areas.cell_map import OUTSIDE
from trajanon.core import parameters as p
from trajanon.ground import features as kinds
from trajanon.io.fixes import InputLog
from trajanon.publication.assessment.advice import IN_SHORT, Advice
from trajanon.publication.assessment.inference import TELLING
from trajanon.publication.fingerprint import fingerprint_of, hashes_of
from trajanon.publication.folder import manifest_of
from trajanon.publication.overview import Overview
from trajanon.publication.release import Release
from trajanon.reports.pages import render
from trajanon.reports.statements import Statements
from trajanon.verification.report import Verification

_SHARE, _SCORE, _METRES = "{:.1%}", "{:.2f}", "{:,.0f} m"
_MEASURES = {
    "trips_kept": ("Trips with a record", _SHARE, "100%"),
    "visits_kept": ("Visits kept", _SHARE, "100%"),
    "moves_kept": ("Moves kept", _SHARE, "100%"),
    "false_moves": ("Published moves that skip a cell", _SHARE, "0%"),
    "mean_cells": ("Cells a record", "{:.1f}", ""),
    "displacement_mean": ("From a fix to its seed, on average", _METRES, "0"),
    "displacement_p95": ("From a fix to its seed, 95th percentile", _METRES, "0"),
    "flow_error": ("Error of flows", _SHARE, "0%"),
    "visit_error": ("Error of cell visits", _SHARE, "0%"),
    "visit_tau": ("Ranking of cells by visits (Kendall's τ)", _SCORE, "1"),
    "range_query_error": ("Error of range queries", _SHARE, "0%"),
    "frequent_runs_f1": ("The 100 most frequent runs (F1)", _SCORE, "1"),
    "od_divergence": ("Divergence of first and last cells", _SCORE, "0"),
    "length_divergence": ("Divergence of lengths", _SCORE, "0"),
    "clusters_before": ("Route clusters in the trips", "{:,}", ""),
    "clusters_after": ("Route clusters in the release", "{:,}", ""),
    "cluster_precision": ("Precision of route clusters", _SCORE, "1"),
    "cluster_recall": ("Recall of route clusters", _SCORE, "1"),
    "cluster_f": ("F of route clusters", _SCORE, "1"),
}
_UNITS = {each.name: each.unit for each in (*p.ANONYMIZING, *p.CLEANING, *p.POINTS)}


def write_assessment(
    folder: Path, release: Release, log: InputLog, overview: Overview, of_routes: Mapping[str, Any],
    summary: Mapping[str, Any], verification: Verification, is_unit_stated: bool,
) -> str:  # fmt: skip
    """Returns its result, in words."""
    public, path = folder / "public", folder / "private" / "assessment.html"
    hashes = hashes_of(public)
    manifest, utility, names = manifest_of(release), summary["utility"], _names(release)
    says = Statements(manifest)
    advice = Advice(says, summary, verification, is_unit_stated, overview.daily_trips)
    page = render(
        "assessment.html",
        manifest=manifest,
        says=says,
        summary=summary,
        risk=summary.get("risk"),
        advice=advice,
        verification=verification,
        hashes=hashes,
        fingerprint=fingerprint_of(hashes),
        names=names,
        maps=_maps(release),
        telling=TELLING,
        period=overview.period,
        grouped_by=log.by,
        today=datetime.date.today().isoformat(),
        parameters=[_in_words(name, value) for name, value in says.settings.items() if name != "k"],
        measures=[
            (label, form.format(utility[name]), best)
            for name, (label, form, best) in _MEASURES.items()
            if utility.get(name) is not None
        ],
        **of_routes,
    )
    path.touch(0o600)
    path.write_bytes(page.encode())
    return IN_SHORT[advice.result]


def _names(release: Release) -> dict[str, str]:
    if release.cell_map is None or release.ground is None:
        return {}
    ids = [*release.cell_map.labels().to_pylist(), OUTSIDE]
    ids = ids if release.tree is None else release.tree.labels.to_pylist()
    return dict(zip(ids, release.ground.names.to_pylist(), strict=False))


def _maps(release: Release) -> list[str]:
    """What the user's own layers add to the public files."""
    if release.ground is None:
        return []
    given = release.ground.backdrop["kind"].replace({kinds.MAIN_STREET: kinds.STREET})
    counts = given[given != kinds.TOWN].value_counts()
    return [f"{count:,} shapes of the kind “{kind}”" for kind, count in counts.items() if count]


def _in_words(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return f"{name} {'yes' if value else 'no'}"
    if isinstance(value, int | float):
        return f"{name} {value:,g} {_UNITS.get(name, '')}".strip()
    return f"{name} {value if isinstance(value, str) else ', '.join(value)}"
