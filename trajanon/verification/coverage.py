"""The coverage in release.json, held against the audit."""

from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

from trajanon.verification import counts
from trajanon.verification.audit import Audit, Slot
from trajanon.verification.files import Manifest
from trajanon.verification.report import NOTHING_ELSE, ROUNDING, Fault
from trajanon.verification.slots import SlotRules

_TWO_FIGURES = Context(prec=2, rounding=ROUND_HALF_UP)


def check_coverage(manifest: Manifest, audit: Audit) -> list[Fault]:
    rules, figures = SlotRules(manifest.parameters), _figures if manifest.is_weighed else _of_1
    moves_kept = audit.products[manifest.method].moves_kept if manifest.method else {}
    groups = {rules.group_of(slot) for each in audit.products.values() for slot, _ in each.counts}
    expected = [
        {"slot": name, **figures(slot, moves_kept.get(name, 0), manifest)}
        for name, slot in sorted(audit.slots.items())
        if sum(slot.people.values()) >= manifest.k and rules.group_of(name) in groups
    ]
    repeats = {table.name: audit.products[table].repeats for table in manifest.tables}
    if manifest.content.get("repeats", {}) != repeats:
        return [Fault(NOTHING_ELSE, "The repeats in release.json are not the audit's, rounded.")]
    if manifest.content["coverage"] == expected:
        return []
    return [Fault(NOTHING_ELSE, "The coverage in release.json is not the audit's, rounded.")]


def check_totals(manifest: Manifest) -> list[Fault]:
    """All that the public part alone can show: that each total could be a rounded one."""
    if not manifest.is_weighed:
        return []
    base = counts.base_of(manifest)
    totals = [slot["trips"] for slot in manifest.content["coverage"]]
    if all(
        isinstance(n, int) and n > 0 and n == _two_figures(n) and (n >= 100 or not n % base)
        for n in totals
    ):
        return []
    return [Fault(ROUNDING, "The coverage in release.json has a total that is not rounded.")]


def _figures(slot: Slot, moves_kept: int, manifest: Manifest) -> dict[str, Any]:
    def total(count: int) -> int:
        return counts.rounded(count, slot.key, counts.base_of(manifest))

    def share(kept: int, shown: int, of: int) -> float:
        return 0 if not kept else 1 if total(kept) == total(of) else _share(shown, total(of))

    trips, kept = slot.trips, slot.trips_kept
    figures: dict[str, Any] = {
        "trips": _two_figures(total(counts.weighed(slot.people, manifest.k)))
    }
    if manifest.method is None:
        return figures
    shown = kept if manifest.method.counts_kept_trips else total(kept)
    figures["trips_kept"] = share(kept, shown, trips)
    if not manifest.method.joins_ends:
        moves = slot.moves * trips // (slot.trips_in_cells or 1)
        figures["moves_kept"] = share(moves_kept, total(moves_kept), moves)
    return figures


def _of_1(slot: Slot, moves_kept: int, _manifest: Manifest) -> dict[str, Any]:
    """In format 1."""
    return {
        "trips": _two_figures(slot.trips),
        "moves_kept": _share(moves_kept, slot.moves),
    }


def _two_figures(count: int) -> int:
    return int(_TWO_FIGURES.create_decimal(count))


def _share(part: int, whole: int) -> float:
    return int((Decimal(20 * part) / max(whole, 1)).to_integral_value(ROUND_HALF_UP)) / 20
