"""What a publication would keep at each of some crowd sizes. The figures are exact, and private."""

import warnings
from collections.abc import Callable
from typing import Any

from trajanon.core.errors import DataWarning, InputError
from trajanon.core.progress import quietly, report
from trajanon.products.links import Links
from trajanon.products.od.table import OriginsAndDestinations
from trajanon.products.places import Places
from trajanon.publication.result import Result

CROWDS = (5, 10, 16, 25, 50)
ENOUGH_KEPT = 0.9


def quick_tables(has_paths: bool) -> list[str]:
    return [Places.name, OriginsAndDestinations.name, *[Links.name] * has_paths]


def survey(publish: Callable[[int], Result]) -> list[dict[str, Any]]:
    """A row for each k that gives a release. The largest that keeps enough is `suggested`."""
    rows: list[dict[str, Any]] = []
    for at, k in enumerate(CROWDS):
        report("Trying crowd sizes", at / len(CROWDS))
        try:
            with quietly(), warnings.catch_warnings():
                warnings.simplefilter("ignore", DataWarning)
                summary = publish(k).summary
        except InputError:
            if not rows:
                raise
            break
        tables = summary["tables"]
        kept = {name: table["kept"] for name, table in tables.items()}
        about = {"cells": summary["read"]["cells"], "blur": tables.get("od", {}).get("blur")}
        rows.append(
            {"k": k, **about, "max_radius": summary["parameters"].get("max_radius"), "kept": kept}
        )
    enough = [row for row in rows if min(row["kept"].values()) >= ENOUGH_KEPT]
    return [row | {"suggested": [row] == enough[-1:]} for row in rows]
