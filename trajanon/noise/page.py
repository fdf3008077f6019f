"""The atlas of noisy counts. Those that noise alone could have made are left off."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import pyarrow as pa

from trajanon.core.words import Words
from trajanon.ground.describing import Ground
from trajanon.io.fixes import PERSON
from trajanon.io.values.formulas import as_spreadsheet_text
from trajanon.noise.contributions import Keys
from trajanon.reports.atlas import Page, slot_parts
from trajanon.reports.places import Places


def noisy_page(
    about: Mapping[str, Any], keys: Keys, table: pd.DataFrame, ground: Ground, words: Words
) -> Page:
    shown = pa.Table.from_pandas(table[table["count"] >= about["threshold"]], preserve_index=False)
    for at, name in enumerate(keys.product.columns, 1):
        shown = shown.set_column(at, name, as_spreadsheet_text(shown[name].cast(pa.string())))
    ids = as_spreadsheet_text(keys.zones.codes).to_pylist()
    values = {
        "unit": words(f"unit.{about['unit']}"), "units": words(f"units.{about['unit']}"),
        "most": f"{about['max_per_person']:,}", "margin": f"{about['margin']:,}",
        "threshold": f"{about['threshold']:,}", "epsilon": f"{about['epsilon']:g}",
        "zone": f" ({about['timezone']})" if about["timezone"] else "",
    }  # fmt: skip

    def say(*texts: str) -> list[str]:
        return [words(key, **values) for key in texts]

    has = bool(keys.groups), keys.chosen.split_weekend, bool(keys.chosen.hours)
    return Page(
        "noise",
        about["software"],
        about["title"] or words(f"noise.{keys.product.name}"),
        words,
        Places.on_map(keys.zones, ground, ids=ids),
        [slot_parts(s, *has) | {"kept": None} for s in keys.slots],
        {keys.product.view: (f"{keys.product.name}-standing-out.csv", shown)},
        [{"period": about["period"]}],
        say("noise.margin", "noise.limit", *["noise.sums"] * any(has)),
        say(*["noise.weakness"] * (about["unit"] != PERSON)),
        say("noise.margin", *["about.slots"] * any(has[1:])),
        promises={"": say("noise.guarantee")[0]},
        not_covered=say("noise.not_covered"),
        more={"noise": {"shown": len(shown), "total": len(table)}},
    )
