"""One attacker's question: who passed these places, and where else did they go?"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

_SHOWN = 20

Route = Sequence[str]


def passes(route: Route, places: Route) -> bool:
    onward = iter(route)
    return all(place in onward for place in places)


def what_is_learned(routes: Iterable[tuple[Route, int]], places: Route) -> dict[str, Any]:
    """`routes` are the matching records with their counts. A share is of the trips behind them."""
    trips: Counter[tuple[str, ...]] = Counter()
    elsewhere: Counter[str] = Counter()
    for route, count in routes:
        trips[tuple(route)] += count
        elsewhere.update({cell: count for cell in route if cell not in places})
    total = trips.total()
    return {
        "records": len(trips),
        "trips": total,
        "certain_cells": [cell for cell, count in elsewhere.items() if count == total],
        "likely_cells": [
            {"cell": cell, "share": count / total}
            for cell, count in elsewhere.most_common()
            if count < total
        ][:_SHOWN],
        "likely_routes": [
            {"cells": " ".join(route), "share": count / total}
            for route, count in trips.most_common(_SHOWN)
        ],
    }
