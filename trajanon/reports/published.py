"""The public tables of a release, as the atlas and the printed map show them."""

from collections.abc import Mapping
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.ragged import Ragged, owners_of
from trajanon.core.words import Words
from trajanon.products.links import Links
from trajanon.products.registry import ROUTES
from trajanon.reports.atlas import Page, slot_parts
from trajanon.reports.places import Places
from trajanon.reports.route_clusters import cluster_routes
from trajanon.reports.statements import Statements

_WITH_A_VIEW = (Links.name, "places", "od", "profiles", "streets")


def labels_in(tables: Mapping[str, pa.Table]) -> list[str]:
    """Those of ready sequences, which have no layer that lists them."""
    found = set[str]()
    for table in tables.values():
        for name in {"cells", "cell", "from_cell", "to_cell"}.intersection(table.column_names):
            words = pc.split_pattern(table[name].cast(pa.large_string()), " ")
            found.update(pc.unique(pc.list_flatten(words)).to_pylist())
    return sorted(found)


class Published:
    """`tables` are by their names in release.json. `flows` and `streets` are those layers."""

    def __init__(
        self, manifest: Mapping[str, Any], tables: Mapping[str, pa.Table], places: Places,
        words: Words, flows: Any = None, streets: Any = None,
    ) -> None:  # fmt: skip
        self.manifest, self.places, self.words = manifest, places, words
        self._tables, self._flows, self._streets = tables, flows, streets
        self.says = Statements(manifest, words)
        self.slots: list[str] = [entry["slot"] for entry in manifest["coverage"]]

    @property
    def title(self) -> str:
        return str(self.manifest["title"] or self.words("page.title"))

    @property
    def cited(self) -> list[str]:
        keys = (key for key in ("source", "licence") if self.manifest[key])
        return [self.words(f"page.{key}", text=self.manifest[key]) for key in keys]

    def parts_of(self, slot: str) -> dict[str, Any]:
        has = self.says.settings.__contains__
        return slot_parts(slot, has("grouped"), has("split_weekend"), has("time_slots"))

    def slots_named(self, name: str | None) -> list[str]:
        """The slots whose name, or parts of it, equal `name`. None means all."""

        def names_of(slot: str) -> set[str | None]:
            parts = list(filter(None, self.parts_of(slot).values()))[1:]
            return {None, slot, *(" ".join(s) for n in (1, 2) for s in combinations(parts, n))}

        return [slot for slot in self.slots if name in names_of(slot)]

    @cached_property
    def tables(self) -> dict[str, tuple[str, pa.Table]]:
        """With their files. If it has only routes, the tables that follow from those are added."""
        says = self.says
        found = {table.name: (table.file, self._tables[table.name]) for table in says.tables}
        if not says.has_routes:
            return found
        found[ROUTES if says.method.counts_what else "records"] = (
            says.method.file,
            self._tables[ROUTES],
        )
        own = {} if says.tables else self._of_ends() if says.joins_ends else self._of_moves()
        return found | {name: (file, self._with_ids(frame)) for name, (file, frame) in own.items()}

    @cached_property
    def _records(self) -> Ragged:
        words = pc.split_pattern(self._tables[ROUTES]["cells"].cast(pa.large_string()), " ")
        cells = self.places.find(pc.list_flatten(words).to_pandas())
        return Ragged.from_lengths(cells, pc.list_value_length(words).to_numpy())

    def _entries(self, rows: Any, **columns: Any) -> pd.DataFrame:
        own = self._tables[ROUTES].take(rows)
        return pd.DataFrame(
            {"slot": own["slot"].to_pandas(), **columns, "count": own["count"].to_numpy()}
        )

    def _with_ids(self, frame: pd.DataFrame) -> pa.Table:
        ids = np.array(self.places.ids, object)
        columns = {name: ids[frame[name]] for name in frame if name.endswith("cell")}
        return pa.Table.from_pandas(frame.assign(**columns), preserve_index=False)

    def _of_ends(self) -> dict[str, tuple[str, pd.DataFrame]]:
        first, last = self._records.ends(1)
        trips = self._entries(np.arange(len(first)), from_cell=first, to_cell=last)
        ends = [
            self._entries(np.arange(len(first)), cell=cell, kind=kind)
            for kind, cell in (("start", first), ("end", last))
        ]
        return {"places": ("ends.csv", _added_up(*ends)), "od": ("pairs.csv", _added_up(trips))}

    def _of_moves(self) -> dict[str, tuple[str, pd.DataFrame]]:
        records, says = self._records, self.says
        at, single = np.flatnonzero(records.has_successor()), np.flatnonzero(records.lengths == 1)
        row, cells = owners_of(records.offsets)[at], records.values
        moves = _added_up(self._entries(row, from_cell=cells[at], to_cell=cells[at + 1]))
        flows = moves[(moves["count"] >= says.k) | says.is_rounded].reset_index(drop=True)
        if self._flows is not None:
            # Both are sorted by slot and cells.
            flows["jump"] = self._flows["jump"].to_numpy(bool)
        parts = [
            moves.rename(columns={"to_cell": "cell", "count": "arriving"}),
            moves.rename(columns={"from_cell": "cell", "count": "leaving"}),
            self._entries(single, cell=cells[records.offsets[single]]).rename(
                columns={"count": "staying"}
            ),
        ]
        columns = ["slot", "cell", "arriving", "leaving", "staying"]
        visits = pd.concat([part.reindex(columns=columns, fill_value=0) for part in parts])
        visits = visits.groupby(["slot", "cell"], as_index=False).sum()
        return {"visits": ("visits.csv", visits), Links.name: ("flows.csv", flows)}

    def _clusters(self) -> dict[str, Any]:
        table = self._tables[ROUTES]
        _, first, route = np.unique(self._records.ranks(), return_index=True, return_inverse=True)
        counts = np.bincount(route, table["count"].to_numpy())
        cluster, middles = cluster_routes(self._records.take(first), counts)
        members, texts = np.flatnonzero(cluster >= 0), table["cells"].take(first)
        return {
            "middles": [texts[at].as_py() for at in middles],
            "members": dict(
                zip(texts.take(members).to_pylist(), cluster[members].tolist(), strict=True)
            ),
        }

    @cached_property
    def coverage(self) -> list[dict[str, Any]]:
        """For each slot, the rounded number of `trips`, and about what share the records `kept`.

        The share is of trips if the method joins their ends, and otherwise of moves.
        """
        found = []
        for entry in self.manifest["coverage"]:
            kept = entry.get("trips_kept" if self.says.joins_ends else "moves_kept")
            if self.says.joins_ends and kept is None:
                # Format 1 does not state it, but has exact counts.
                table = self._tables[ROUTES]
                records = pc.sum(table.filter(pc.equal(table["slot"], entry["slot"]))["count"])
                kept = min(int(20 * (records.as_py() or 0) / entry["trips"] + 0.5) / 20, 1)
            found.append({"name": entry["slot"], "trips": entry["trips"], "kept": kept})
        return found

    def page(self) -> Page:
        says, manifest = self.says, self.manifest
        is_lower = says.has_routes and not says.tables
        lead = [says.say("page.protection_of_routes" if is_lower else "page.protection")]
        lead = [] if says.settings["allow_small_counts"] else lead + says.under_k
        reading = [*says.about, *[says.say("slots.unnamed")] * says.has_slots, *says.cannot_tell]
        # A whole mode may be missing, and nothing else on the page would show that.
        lead += [says.say("slots.unnamed_groups")] * ("grouped" in says.settings)
        more: dict[str, Any] = {"linksAreOfRoutes": not says.tables}
        if ROUTES in self.tables:
            more |= {"routesCount": says.method.counts_what, "clusters": self._clusters()}
        return Page(
            "release", manifest["software"], self.title, self.words, self.places,
            [slot | self.parts_of(slot["name"]) for slot in self.coverage], self.tables,
            [period_of(manifest)], lead, says.weaknesses, reading,
            self.cited, says.promises, says.not_covered, streets_in(self._streets),
            {table.name: table.title for table in says.tables if table.name not in _WITH_A_VIEW},
            more,
        )  # fmt: skip


def period_of(manifest: Mapping[str, Any]) -> dict[str, Any]:
    return {"period": manifest["period"], "months": manifest.get("facts", {}).get("months")}


def streets_in(layer: Any) -> pd.DataFrame | None:
    return None if layer is None else layer.drop_duplicates("street_id").set_index("street_id")


def _added_up(*parts: pd.DataFrame) -> pd.DataFrame:
    table = pd.concat(parts)
    return table.groupby(list(table.columns[:-1]), as_index=False).sum()
