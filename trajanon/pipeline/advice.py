"""What to change when a run keeps little or nothing."""

from collections.abc import Sequence

from trajanon.errors import InputError
from trajanon.kam.methods import Method
from trajanon.model.fixes import TRIP
from trajanon.model.sequences import CellSequences
from trajanon.model.trips import Trips
from trajanon.pipeline.publishing import SlotFigures
from trajanon.preprocessing.slots import Slots

_MOST_NAMED = 6


def too_few_people(data: Trips | CellSequences, k: int) -> InputError:
    intake, count = data.intake, data.people
    if intake.unit == TRIP:
        return InputError(f"k is {k}, but the data holds only {count:,} trips. Add data.")
    held = f"{count:,} {'person' if count == 1 else 'people'}"
    if (intake.people or 0) > count:
        held += f" with a trip, of {intake.people:,} (dropped: {intake.describe_dropped()})"
    return InputError(
        f"k is {k}, but the data holds only {held}, so nothing could be published. Add data, or "
        f"check that --user-column names the people ({intake.people_from} was used)."
    )


def nothing_to_publish(sequences: CellSequences, slots: Slots, method: Method) -> InputError:
    shared = {
        "kam-cut": "begin a trip with the same two cells",
        "kam-rec": f"share a route that covers {method.min_trip_share:.0%} of their trips",
        "kam-split": f"share {method.min_cells} cells in a row",
        "links": "share a move",
        "ends": "share both ends of a trip",
    }[method.name]
    shared += " in one slot" if len(slots.names) > 1 else ""
    return InputError(
        f"Nothing could be published: no {method.k} of the {sequences.people:,} people {shared}. "
        f"Add data, or {', or '.join([*_remedies(sequences, slots, method), 'lower k'])}."
    )


def on_thin_slots(
    sequences: CellSequences, slots: Slots, method: Method, figures: Sequence[SlotFigures]
) -> str:
    """A warning, if any slot keeps under half. It names only slots that the release names too."""
    what = "trips" if method.name == "ends" else "moves"
    shares = [
        (slot.trips_kept / slot.trips if what == "trips" else slot.moves_kept / slot.moves, slot)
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
    remedies = ", or ".join([*_remedies(sequences, slots, method), "add data"])
    return f"{finding} To keep more, {remedies}. trajanon tradeoff compares settings."


def _remedies(sequences: CellSequences, slots: Slots, method: Method) -> list[str]:
    settings = {**sequences.intake.settings, **slots.settings}
    has_zones = sequences.cell_map is not None and sequences.cell_map.kind() == "zones"
    other = {"kam-cut": "kam-rec", "kam-rec": "kam-split", "kam-split": "links"}.get(method.name)
    remedies = {
        "use fewer --time-slots": "time_slots" in settings,
        "leave out --split-weekend": "split_weekend" in settings,
        "merge small groups of --by": "grouped" in settings,
        f"raise --max-radius (now {settings.get('max_radius', 0):g} m)": "max_radius" in settings,
        f"raise --grid (now {settings.get('grid', 0):g} m)": "grid" in settings,
        "use larger zones": has_zones,
        f"use --method {other}": other,
        "lower --min-trip-share": method.name == "kam-rec" and method.min_trip_share,
        "raise --max-repeats": method.max_repeats,
    }
    return [remedy for remedy, applies in remedies.items() if applies]
