"""What to change when a run keeps little or nothing."""

from collections.abc import Sequence

from trajanon.areas.sequences import CellSequences
from trajanon.core.errors import InputError
from trajanon.core.progress import quietly
from trajanon.io.fixes import TRIP
from trajanon.products.method import Method
from trajanon.products.protection import protect
from trajanon.products.records import count_moves
from trajanon.products.registry import METHODS
from trajanon.publication.coverage import SlotFigures
from trajanon.publication.recipe import Recipe
from trajanon.trips.slots import Slots
from trajanon.trips.table import Trips

_MOST_NAMED = 6


def too_few_people(data: Trips | CellSequences, k: int) -> InputError:
    log, count = data.log, data.people
    if log.unit == TRIP:
        return InputError(f"k is {k}, but the data holds only {count:,} trips. Add data.")
    held = f"{count:,} {'person' if count == 1 else 'people'}"
    if (log.people or 0) > count:
        held += f" with a trip, of {log.people:,} (dropped: {log.describe_dropped()})"
    return InputError(
        f"k is {k}, but the data holds only {held}, so nothing could be published. Add data, or "
        f"check that `user_column` names the people ({log.people_from} was used)."
    )


def nothing_to_publish(
    sequences: CellSequences, slots: Slots, recipe: Recipe, method: Method
) -> InputError:
    """Also where only one-cell records would be left, which say nothing of how people move."""
    if 2 * (sequences.cells.lengths == 1).sum() > (sequences.cells.lengths > 0).sum():
        return _cells_too_large(sequences)
    shared = method.what_is_shared()
    shared += " in one slot" if len(slots.names) > 1 else ""
    remedies = ", or ".join([*_remedies(sequences, slots, recipe, method), "lower k", "add data"])
    tried = _method_that_works(sequences, slots, recipe, method)
    return InputError(
        f"Nothing could be published: no {recipe.k} of the {sequences.people:,} people {shared}. "
        + (f"{tried} Or else {remedies}." if tried else f"To publish some, {remedies}.")
    )


def _cells_too_large(sequences: CellSequences) -> InputError:
    settings = sequences.log.settings
    sizes = [name for name in ("max_radius", "grid") if name in settings]
    smaller = [f"Lower `{name}` (now {settings[name]:g} m)" for name in sizes]
    return InputError(
        f"Nothing could be published: most trips stay within one cell, and no move is left to "
        f"show. {smaller[0] if smaller else 'Use smaller cells'}, or lower k, or add data."
    )


def _method_that_works(
    sequences: CellSequences, slots: Slots, recipe: Recipe, method: Method
) -> str:
    """Advice that was tried: the first method that keeps half of the moves, or else the best."""
    shares = {"": 0.0}
    for name in method.keeping_more:
        other = METHODS[name](method.min_trip_share, method.min_cells, method.allow_small_counts)
        with quietly():
            records = protect(other, sequences, slots.of_trip, recipe.protection).records
        moves = count_moves(sequences.cells, records)
        shares[name] = moves.kept / max(moves.original, 1)
        if shares[name] >= 0.5:
            break
    best = max(shares, key=shares.__getitem__)
    return best and f'Use `method="{best}"`, which keeps {shares[best]:.0%} of the moves.'


def on_thin_slots(
    sequences: CellSequences,
    slots: Slots,
    recipe: Recipe,
    method: Method,
    figures: Sequence[SlotFigures],
) -> str:
    """A warning, if any slot keeps under half. It names only slots that the release names too."""
    what = method.counted
    shares = [
        (
            slot.trips_kept / slot.trips if what == "trips" else slot.moves_kept / slot.all_moves,
            slot,
        )
        for slot in figures
        if slot.moves or what == "trips"
    ]
    thin = sorted((share, slot.name, slot.is_named) for share, slot in shares if share < 0.5)
    if not thin:
        return ""
    finding = f"The release keeps only {min(thin[0][0], 0.49):.0%} of the {what}."
    if len(figures) > 1:
        shown = [f"{name} ({min(share, 0.49):.0%})" for share, name, is_named in thin if is_named]
        shown = shown[:_MOST_NAMED]
        shown += [
            f"{len(thin) - len(shown):,} more" if shown else "none that the release names"
        ] * (len(thin) > len(shown))
        finding = (
            f"{len(thin):,} of {len(figures):,} slots keep under half of their {what}, so they "
            f"look quieter than they are: {', '.join(shown)}."
        )
    if recipe.tables:
        # The other tables keep far more, and every remedy would coarsen them too.
        return f"In the routes, {finding[0].lower()}{finding[1:]} Take volumes from the links."
    trips = sum(slot.trips for slot in figures)
    remedies = _remedies(sequences, slots, recipe, method)
    without_gaps = (name for name in method.keeping_more if not METHODS[name].may_skip_cells)
    other = [f'use `method="{name}"`' for name in without_gaps][:1]
    if 4 * (nowhere := trips - sum(slot.trips_in_cells for slot in figures)) > trips:
        finding += f" {nowhere:,} of the {trips:,} trips lie in no cell."
        other = []
    if 2 * sum(slot.trips_weighed for slot in figures) < trips:
        finding += " One or two people made most of the trips, and count only as often as a third."
        return f"{finding} No setting changes that; only more people's trips do."
    advice = ", or ".join([*other, *remedies, "add data"])
    return f"{finding} To keep more, {advice}. trajanon tradeoff compares settings."


def _remedies(sequences: CellSequences, slots: Slots, recipe: Recipe, method: Method) -> list[str]:
    settings = {**sequences.log.settings, **slots.settings}
    has_zones = sequences.cell_map is not None and sequences.cell_map.kind() == "zones"
    remedies = {
        "use fewer `time_slots`": "time_slots" in settings,
        "leave out `split_weekend`": "split_weekend" in settings,
        "merge small groups of `by`": "grouped" in settings,
        f"raise `max_radius` (now {settings.get('max_radius', 0):g} m)": "max_radius" in settings,
        f"raise `grid` (now {settings.get('grid', 0):g} m)": "grid" in settings,
        "use larger zones": has_zones,
        **dict.fromkeys(method.remedies(), True),
        "raise `max_repeats`": recipe.protection.max_repeats,
    }
    return [remedy for remedy, applies in remedies.items() if applies]
