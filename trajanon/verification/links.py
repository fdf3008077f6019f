"""private/links.csv, held against the trips of the audit and the published records."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.verification.files import LINK_COLUMNS, Manifest
from trajanon.verification.parts import added_up
from trajanon.verification.report import TRUTH, Fault, fault_if_any

LINK = ["slot", "from_cell", "to_cell"]


def links_of(routes: pa.Table, manifest: Manifest) -> pa.Table:
    """The `count` of each link in some distinct routes of the audit."""
    if not manifest.joins_ends:
        return _moves(routes["slot"], routes["original"], routes["trips"])
    ends, route = (routes["from_cell"], routes["to_cell"]), routes["original"]
    stays = pc.and_(*(pc.equal(end, route) for end in ends))
    moving = routes.filter(pc.invert(stays)).select([*LINK, "trips"])
    return added_up([moving.rename_columns([*LINK, "count"])], LINK)


def check_links(stated: pa.Table, true: pa.Table, records: pa.Table) -> list[Fault]:
    """`true` are the links of the audit, and `records` is trajectories.csv."""
    shown = _moves(records["slot"], records["cells"], records["count"])
    sides = (
        true.add_column(4, "none", pa.array(np.zeros(len(true), np.int64))),
        shown.add_column(3, "none", pa.array(np.zeros(len(shown), np.int64))),
    )
    columns = list(LINK_COLUMNS)
    due = added_up((side.rename_columns(columns) for side in sides), LINK)
    stated = stated.append_column("row", pa.array(np.arange(1, len(stated) + 1)))
    sound = added_up([stated.join(due, columns, join_type="left semi")], columns)["row"]
    odd = stated["row"].filter(pc.invert(pc.is_in(stated["row"], sound)))
    wrong = [f"row {row}" for row in odd.to_pylist()]
    if not wrong and len(stated) < len(due):
        wrong = [f"{len(due) - len(stated):,} rows are missing"]
    return fault_if_any(TRUTH, "links.csv does not follow from the audit and the records", wrong)


def _moves(slot: pa.ChunkedArray, routes: pa.ChunkedArray, count: pa.ChunkedArray) -> pa.Table:
    cells = pc.split_pattern(routes.cast(pa.large_string()), " ").combine_chunks()
    route = cells.value_parent_indices().to_numpy()
    at = np.flatnonzero(route[1:] == route[:-1])
    slots, labels = slot.combine_chunks().dictionary_encode(), cells.flatten().dictionary_encode()
    cell, names = labels.indices.to_numpy(), labels.dictionary.cast(pa.string())
    codes = (slots.indices.to_numpy()[route[at]], cell[at], cell[at + 1], count.take(route[at]))
    found = added_up([pa.table(list(codes), [*LINK, "count"])], LINK)
    texts = (slots.dictionary, names, names)
    links = [text.take(found[name]) for text, name in zip(texts, LINK, strict=True)]
    return pa.table([*links, found["count"]], found.column_names)
