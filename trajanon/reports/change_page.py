"""The atlas of a comparison."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from trajanon._version import __version__
from trajanon.core.words import Words
from trajanon.reports.atlas import Page, slot_parts
from trajanon.reports.places import Places
from trajanon.reports.published import period_of
from trajanon.reports.statements import Statements

_PARTS = ("grouped", "split_weekend", "time_slots")


def change_page(
    tables: Mapping[str, pa.Table], manifests: Sequence[Mapping[str, Any]], places: Places,
    streets: pd.DataFrame | None, words: Words,
) -> Page:  # fmt: skip
    both = [Statements(each, words) for each in manifests]
    before, after = ({slot["slot"]: slot["trips"] for slot in m["coverage"]} for m in manifests)
    # A slot that they have in common shows that both name their slots alike.
    has = [part in both[1].settings for part in _PARTS]
    slots = [
        slot_parts(name, *has) | {"before": before.get(name, 0), "after": after.get(name, 0)}
        for name in sorted({*before, *after})
    ]
    title, source = manifests[1]["title"], manifests[1]["source"]
    weakest = min(both, key=lambda says: says.k)
    return Page(
        "change",
        f"trajanon {__version__}",
        words("change.titled", title=title) if title else words("change.title"),
        words,
        places,
        slots,
        {name: (f"{name}.csv", table) for name, table in tables.items()},
        list(map(period_of, manifests)),
        [words("change.totals"), weakest.say("page.protection"), *weakest.under_k],
        list(dict.fromkeys(text for says in both for text in says.weaknesses)),
        [words("change.about"), words("change.totals")],
        [words("page.source", text=source)] if source else [],
        streets=streets,
    )
