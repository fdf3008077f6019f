"""Making a table: every row that k people fill, weighed and rounded, with its medians."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from trajanon.core.ids import in_natural_order
from trajanon.core.kernels import Floats, Ints
from trajanon.io.values.ids import encode_ids
from trajanon.products.counting import Counts, count
from trajanon.products.exposure import Exposure, exposure_of
from trajanon.products.population import Population
from trajanon.products.protection import base_of, draws, rounded
from trajanon.products.table import Drawn, Figure, Table


@dataclass(frozen=True, eq=False)
class Tabulated:
    """A table as it is published, and what is private of it."""

    public: pa.Table
    drawn: Drawn | None
    repeats: int
    """How often the person behind a counted entry is in its row, on average and rounded up."""
    summary: Mapping[str, Any]
    exposure: Exposure


class _Rows(NamedTuple):
    """Those that are published, and exact figures of them all."""

    keys: Ints
    counts: Ints
    medians: list[Floats]
    repeats: int
    kept: float
    largest_share: float


def tabulate(table: Table, population: Population, own: Mapping[str, Any]) -> Tabulated:
    """The last two are as the table has `prepared` them."""
    k, slots = population.k, population.slots.names
    counts = count(population, table.tallies).keep(len)[0]
    rules = table.figures, table.sizes(population), len(slots), k, population.max_repeats
    rows = counts.map(_published, *rules).only()

    row, slot = np.divmod(rows.keys, len(slots))
    texts = [each.cast(pa.string()) for each in (slots.take(slot), *table.spelled(row, population))]
    public = pa.table([*texts, rows.counts], ["slot", *table.columns, "count"])
    for figure, values in zip(table.figures, rows.medians, strict=True):
        kind = pa.float64() if figure.decimals else pa.int64()
        public = public.append_column(figure.name, pa.array(values, from_pandas=True).cast(kind))
    first = in_natural_order(encode_ids(public[table.columns[0]], as_given=True))
    public = public.take(np.lexsort((first.codes, slot))).combine_chunks()

    summary = {"rows": len(public), "kept": own.get("trips_kept", rows.kept)}
    summary |= {"largest_share": rows.largest_share}
    summary |= {name: value for name, value in own.items() if name != "trips_kept"}
    exposure = exposure_of(population, table.tallies, counts, table.unjoined)
    drawn = table.drawn(population, public)
    return Tabulated(public, drawn, rows.repeats, summary, exposure)


def _published(
    counts: Counts, figures: Sequence[Figure], sizes: Floats | None, slots: int, k: int,
    max_repeats: int | None,
) -> _Rows:  # fmt: skip
    most, shown = counts.most_that_count(k, max_repeats), np.flatnonzero(counts.people >= k)
    exact, squares = (counts.weighed(most, power)[shown] for power in (1, 2))
    medians = []
    for figure in figures:
        own = counts.figures[figure]
        people = own.sums(1, len(counts.keys))
        middles = own.ranked((people - 1) // 2) + own.ranked(people // 2)
        digits = (middles + 2 * figure.step) // (4 * figure.step)
        medians.append(np.where(people >= k, digits / 10**figure.decimals, np.nan)[shown])
    size = np.ones(len(counts.keys)) if sizes is None else sizes[counts.keys // slots]
    return _Rows(
        counts.keys[shown],
        rounded(exact, draws(counts.trip_keys[shown], base_of(k)), base_of(k)),
        medians,
        -(-int(squares.sum()) // max(int(exact.sum()), 1)),
        float((exact * size[shown]).sum()) / max(float((counts.entries * size).sum()), 1),
        float((most[shown] / exact).max(initial=0)),
    )
