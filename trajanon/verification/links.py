"""private/links.csv, held against the trips of the audit and the published records."""

from collections import Counter
from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.verification.files import Manifest
from trajanon.verification.records import Record
from trajanon.verification.report import TRUTH, Fault, fault_if_any

Link = tuple[str, str, str]


def true_links(audit: pa.Table, manifest: Manifest) -> dict[Link, int]:
    return _pairs_of_ends(audit) if manifest.method.joins_ends else _moves(audit)


def check_links(
    stated: pa.Table, true: Mapping[Link, int], published: Mapping[Record, int]
) -> list[Fault]:
    shown: Counter[Link] = Counter()
    for (slot, cells), count in published.items():
        for origin, target in pairwise(cells.split(" ")):
            shown[slot, origin, target] += count
    due = {(*link, true.get(link, 0), shown[link]) for link in {*true, *shown}}
    rows = list(zip(*(column.to_pylist() for column in stated.columns), strict=True))
    seen = Counter(rows)
    wrong = [f"row {at}" for at, row in enumerate(rows, 1) if row not in due or seen[row] > 1]
    if not wrong and len(rows) < len(due):
        wrong = [f"{len(due) - len(rows):,} rows are missing"]
    return fault_if_any(TRUTH, "links.csv does not follow from the audit and the records", wrong)


def _moves(audit: pa.Table) -> dict[Link, int]:
    routes = audit.group_by(["slot", "original"]).aggregate([([], "count_all")])
    cells = pc.split_pattern(routes["original"].cast(pa.large_string()), " ").combine_chunks()
    route = cells.value_parent_indices().to_numpy()
    at = np.flatnonzero(route[1:] == route[:-1])
    slots, labels = routes["slot"].combine_chunks(), cells.flatten()
    slots, labels = slots.dictionary_encode(), labels.dictionary_encode()
    cell, size = labels.indices.to_numpy(), len(labels.dictionary)
    link = (slots.indices.to_numpy().astype(np.int64)[route[at]] * size + cell[at]) * size
    moves = pa.table({"link": link + cell[at + 1], "n": routes["count_all"].take(route[at])})
    found = moves.group_by("link").aggregate([("n", "sum")])
    link = found["link"].to_numpy()
    names = (
        slots.dictionary.take(link // size**2),
        labels.dictionary.take(link // size % size),
        labels.dictionary.take(link % size),
    )
    links = zip(*(column.to_pylist() for column in names), strict=True)
    return dict(zip(links, found["n_sum"].to_pylist(), strict=True))


def _pairs_of_ends(audit: pa.Table) -> dict[Link, int]:
    """A trip that stays in one cell has none."""
    columns = (audit[name].to_pylist() for name in ("slot", "from_cell", "to_cell", "original"))
    trips = zip(*columns, strict=True)
    return Counter((slot, a, b) for slot, a, b, route in trips if not a == b == route)
