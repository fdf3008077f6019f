"""From files or Dask DataFrames to partitions that each hold all fixes of a range of people."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.cluster import Cluster, Spread, is_dask_frame
from trajanon.core.ids import Ids, merge_twins, plain_ids
from trajanon.core.kernels import Ints
from trajanon.core.ragged import offsets_of, rows_by_value
from trajanon.core.times import Times
from trajanon.io import movement
from trajanon.io.detection.identities import Context, Identities, Naming, name_rows, settle
from trajanon.io.fixes import Fixes, InputLog, LabelledRows
from trajanon.io.on_workers import outlines
from trajanon.io.on_workers.chunks import (
    Chunk,
    ParsedStack,
    Rows,
    SpreadColumns,
    deal_by,
    parse_stack,
)
from trajanon.io.options import Reading
from trajanon.io.plan import Plan
from trajanon.io.positions import Positions
from trajanon.io.sheet import Sheet
from trajanon.io.sources import Origin, find_sources
from trajanon.io.stack import SHEETS_SAMPLED, alike, lay_out, sampled
from trajanon.io.usable import assemble_fixes
from trajanon.io.values.ids import NO_ID, concatenate_ids, named
from trajanon.io.values.timezones import find_zone, mixed_offsets

_SAMPLES_A_CHUNK = 200


@dataclass(frozen=True, eq=False)
class SpreadFixes:
    parts: Spread[Fixes]
    """In order of person."""
    log: InputLog
    with_notes: Callable[[InputLog, Ids], InputLog]
    """Adds the notes on the input, some of which need everyone's id."""


class _Portion(NamedTuple):
    ids: Identities
    group: Ids | None
    positions: Positions


class _Own(NamedTuple):
    """What a chunk needs to name its rows."""

    number: int
    naming: Naming
    rows_before: Ints


def read_on(
    cluster: Cluster, source: Any, reading: Reading, needs_people: bool
) -> SpreadFixes | Fixes | LabelledRows:
    """What is in memory already, or is no fixes, is read here."""
    paths, objects = movement.paths_and_objects(source)
    if not paths and not any(map(is_dask_frame, objects)):
        return movement.read_movement(source, reading, needs_people)
    with find_sources(paths) as (sources, passed_over):
        found = outlines.outline_files(cluster, sources, reading)
    found += [outlines.outline_object(cluster, each, reading) for each in objects]
    opened = [each.sheet for each in found]
    sheets, context, notes = movement.take_stock(opened, passed_over, reading, needs_people)
    found = [each for each in found if isinstance(each.sheet, Sheet)]
    if len(sources) >= SHEETS_SAMPLED:
        wanted = [at for numbers in alike(sheets) for at in sampled(numbers)]
        wanted = [at for at in wanted if isinstance(found[at].origin, Origin)]
        samples = outlines.samples_of(cluster, [found[at].origin for at in wanted], reading)
        for at, sheet in zip(wanted, samples, strict=True):
            sheets[at] = sheet
    layouts = lay_out(sheets, reading)
    if not all(layout.roles.has_positions for layout in layouts):
        frames = [cluster.computed(each) if is_dask_frame(each) else each for each in objects]
        return movement.read_movement([*paths, *frames], reading, needs_people)

    parsed = [stack for each in layouts if (stack := parse_stack(cluster, each, found, reading))]
    if not parsed:
        raise movement.no_rows(sheets[0])
    movement.require_one_kind([stack.layout for stack in parsed])
    return _by_person(cluster, parsed, reading, context, notes)


def _by_person(
    cluster: Cluster,
    stacks: Sequence[ParsedStack],
    reading: Reading,
    context: Context,
    notes: list[str],
) -> SpreadFixes:
    chunks: Spread[Chunk] = cluster.parts([])
    whose: Spread[Rows] = cluster.parts([])
    namings, owns = [], list[_Own]()
    for layout, plan, parts, own_rows, facts in stacks:
        columns, are_trips = SpreadColumns(layout, own_rows, facts), plan.has_a_trip_a_row
        has_times = any(which == 0 for each in facts for which, _ in each.kinds_of_times)
        is_timed = movement.is_timed(layout, reading, plan, has_times)
        namings.append(settle(layout, columns, reading, context, are_trips, is_timed))
        chunks, whose = chunks.followed_by(parts), whose.followed_by(own_rows)
        owns += [_Own(at, namings[-1], rows) for at, rows in enumerate(columns.rows_before)]
    layouts = [stack.layout for stack in stacks]
    facts = [each for stack in stacks for each in stack.facts]
    fixes = sum(each.fixes for each in facts)
    log = movement.describe(layouts, namings, [stack.plan for stack in stacks], fixes, reading)
    kinds = set().union(*(each.kinds_of_times for each in facts))
    if reading.timezone is not None:
        find_zone(reading.timezone)
    elif len({which for which, _ in kinds}) < len(kinds):
        raise mixed_offsets()

    count = max(-(-fixes // outlines.fixes_at_once(cluster)), cluster.threads)
    samples = whose.map(_sample_people, context, each=owns).gather("Sampling people")
    firsts = _even_cuts(samples, count)
    twins = _find_twins(whose, context, owns)
    dealt = chunks.map(_deal, context, firsts, twins, each=owns).exchanged(len(firsts) + 1)
    nothing = _empty_portion(namings, [each.plan for each in stacks], reading)
    partitions = dealt.map(_assemble, nothing, reading.timezone, InputLog(0, ""))
    return SpreadFixes(
        partitions,
        log,
        lambda whole, person: movement.with_notes(whole, notes, person, layouts, reading),
    )


def _identities(chunk: Rows, own: _Own, context: Context) -> Identities:
    ids = chunk.ids.__getitem__
    return name_rows(own.naming, ids, context, chunk.sheets, chunk.sizes, own.rows_before)


def _sample_people(chunk: Rows, own: _Own, context: Context) -> tuple[list[str], float]:
    """The people of evenly spread fixes, and how many fixes each of these stands for."""
    person, lengths = _identities(chunk, own, context).person, chunk.lengths
    codes = person.codes if lengths is None else np.repeat(person.codes, lengths)
    ends = np.cumsum(np.bincount(codes[codes != NO_ID], minlength=1))
    spread = np.linspace(0, ends[-1], _SAMPLES_A_CHUNK if ends[-1] else 0, endpoint=False)
    chosen = person.names.take(ends.searchsorted(spread, "right"))
    return chosen.to_pylist(), ends[-1] / _SAMPLES_A_CHUNK


def _even_cuts(samples: Sequence[tuple[list[str], float]], count: int) -> list[str]:
    """The first id of each partition but the first."""
    ordered = sorted((name, weight) for names, weight in samples for name in names)
    if not ordered:
        return []
    ends = np.cumsum([weight for _, weight in ordered])
    return sorted(
        {ordered[at][0] for at in ends.searchsorted(ends[-1] * np.arange(1, count) / count)}
    )


def _find_twins(whose: Spread[Rows], context: Context, owns: Sequence[_Own]) -> pa.Table:
    """Each `id` that has twins, and the `first` of them."""
    count = len(whose)
    dealt = whose.map(_deal_ids, context, count, each=owns).exchanged(count)
    return pa.concat_tables(dealt.map(_twins_among).gather("Comparing ids"))


def _deal_ids(chunk: Rows, own: _Own, context: Context, count: int) -> dict[int, pa.Array]:
    names = _identities(chunk, own, context).person.names
    return deal_by(plain_ids(names), names, count)


def _twins_among(portions: list[pa.Array]) -> pa.Table:
    names = pa.chunked_array(portions, pa.string()).unique().sort()
    first = merge_twins(Ids(np.arange(len(names)), names)).as_text()
    return pa.table({"id": names, "first": first}).filter(pc.not_equal(names, first))


def _deal(
    chunk: Chunk, own: _Own, context: Context, firsts: list[str], twins: pa.Table
) -> dict[int, _Portion]:
    person, trip, naming = _identities(chunk, own, context)
    # Twins are one person, so they go where the first of them goes.
    names = pc.coalesce(twins["first"].take(pc.index_in(person.names, twins["id"])), person.names)
    # Python and Arrow sort text alike. Rows of nobody are only counted, anywhere.
    of_name = np.searchsorted(np.array(firsts, object), names.to_numpy(False), "right")
    receiver = np.append(of_name, own.number % (len(firsts) + 1))[person.codes]
    lengths = chunk.positions.lengths
    offsets = None if lengths is None else offsets_of(lengths)

    def portion(rows: Ints) -> _Portion:
        who = person.take(rows).without_unused()
        ids = Identities(who, trip and trip.take(rows).without_unused(), naming)
        group = chunk.group and chunk.group.take(rows).without_unused()
        return _Portion(ids, group, chunk.positions.of_rows(rows, offsets))

    return {at: portion(rows) for at, rows in rows_by_value(receiver)}


def _empty_portion(namings: Sequence[Naming], plans: Sequence[Plan], reading: Reading) -> _Portion:
    """With it, each partition has all the columns that any has."""
    none = np.empty(0, np.int32)
    nobody = named(none, pa.array([], pa.string()))
    has_trips = any(each.trip_column or each.row_digits or each.is_per_file for each in namings)
    unusable = {"no coordinates": np.empty(0, np.bool_)}
    lengths, nowhere = none if any(plan.are_lines for plan in plans) else None, np.empty(0)
    positions = Positions(nowhere, nowhere, Times.unknown(0), unusable, lengths)
    if plans[0].roles.ends:
        positions.end, positions.destination = Times.unknown(0), (nowhere, nowhere)
    ids = Identities(nobody, nobody if has_trips else None, namings[0])
    return _Portion(ids, None if reading.by is None else nobody, positions)


def _assemble(
    portions: list[_Portion], nothing: _Portion, timezone: str | None, log: InputLog
) -> Fixes:
    portions = [*portions, nothing]
    found, groups = [each.ids for each in portions], [each.group for each in portions if each.group]
    return assemble_fixes(
        concatenate_ids([ids.person for ids in found]),
        movement.trips_of(found),
        concatenate_ids(groups) if groups else None,
        [each.positions for each in portions],
        timezone,
        log,
    )
