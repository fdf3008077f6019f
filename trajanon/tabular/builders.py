"""Building hierarchies from a column's values. Bounds are round, never taken from a person."""

import math
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.errors import InputError
from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.io.detection import names
from trajanon.io.tables.table import Column, Table
from trajanon.io.tables.values import (
    LOOKS_LIKE_DATE,
    LOOKS_LIKE_NUMBER,
    dates_of,
    numbers_of,
    open_ends,
)
from trajanon.io.values.text import flags, is_unknown
from trajanon.tabular.hierarchy import BLANK, Hierarchy, level_of_bins, level_of_labels

KINDS = ("number", "date", "code", "category")
RARE = re.compile(r"\(under \d+% each\)")

_POSTAL = re.compile(r"zip|post(al|code|leitzahl|nr|nummer)|^(plz|cp|cep|cap|npa)$")
_RARE_SHARES = (0.01, 0.05, 0.2)
_MOST_MASKS = 8
_MOST_ODD = 0.01
# A column with a smaller share of fractions, such as one row of means, still counts as integers.
_MOST_FRACTIONS = 0.001
_LARGEST_BIN = 2.0**62


def build_hierarchy(
    table: Table, name: str, column: Column, kind: str | None, spare: int
) -> Hierarchy:
    """Build a hierarchy for a column of numbers, dates, codes or categories.

    Up to `spare` rows may be of another kind than the rest, such as a row of totals.
    """
    is_known = ~is_unknown(column.values)
    rows = np.bincount(column.codes, minlength=len(column.values))
    odd_rows = min(spare, math.ceil(_MOST_ODD * len(table)))
    kind = kind or _kind_of(name, column.values.filter(is_known), rows[is_known], odd_rows)
    if not is_known.any() or kind == "category":
        coarser = _categories(column.values, rows)
    elif kind == "number":
        numbers = numbers_of(table, name, column, odd_rows)
        coarser = _set_apart(
            _ranges(numbers, rows, column), column.values, is_known & np.isnan(numbers)
        )
    elif kind == "date":
        moments = dates_of(table, name, column, odd_rows)
        coarser = _set_apart(_periods(moments), column.values, is_known & np.isnat(moments))
    else:
        is_odd = is_known & ~flags(pc.match_substring_regex(column.values, r"\d"))
        is_odd &= rows[is_odd].sum() <= min(odd_rows, rows[is_known].sum() - 1)
        coarser = _set_apart(_masks(column.values, is_known & ~is_odd), column.values, is_odd)
    levels = [Column(np.arange(len(rows)), column.values)]
    for level in coarser:
        # A level that merges nothing would only make the search longer.
        if len(level.values) < len(levels[-1].values):
            levels.append(level)
    return Hierarchy.of(kind, levels)


def _set_apart(levels: Iterator[Column], values: pa.Array, is_odd: Flags) -> Iterator[Column]:
    """The levels, with each odd value as its own label: it fits no range and is not missing."""
    for level in levels:
        labels = pc.if_else(is_odd, values, level.values.take(level.codes))
        yield level_of_labels(labels) if is_odd.any() else level


def _kind_of(name: str, known: pa.Array, rows: Ints, odd_rows: int) -> str:
    def share(pattern: str) -> float:
        """The share of distinct values that match, or 1 if only a few odd rows do not."""
        matches = flags(pc.match_substring_regex(known, pattern))
        if rows[~matches].sum() <= min(odd_rows, rows[matches].sum() - 1):
            return 1
        return float(matches.sum() / max(len(matches), 1))

    if _POSTAL.search(names.plain(name)) and share(r"\d") > 0.5:
        return "code"
    if share(LOOKS_LIKE_DATE) > 0.9:
        return "date"
    if share(r"^\d+$") == 1 and share(r"^0\d") > 0:
        return "code"
    if share(LOOKS_LIKE_NUMBER) > 0.9:
        return "number"
    is_code = share(r"^([A-Z]{1,3}-?\d[A-Z\d .-]{0,10}|\d{4}-\d\d)$") > 0.9
    return "code" if is_code else "category"


def _ranges(numbers: Floats, rows: Ints, column: Column) -> Iterator[Column]:
    is_known = ~np.isnan(numbers)
    side = open_ends(column) * is_known
    if not len(known := numbers[is_known]):
        return
    low, high = np.quantile(known, [0.01, 0.99], weights=rows[is_known], method="inverted_cdf")
    spread = float(high - low) or float(np.ptp(known))
    if not spread:
        return
    exponent = math.floor(math.log10(spread / 30))
    if np.average(known % 1 != 0, weights=rows[is_known]) < _MOST_FRACTIONS:
        exponent = max(exponent, 0)
    unit = Decimal(10) ** exponent
    # Rounded first, since 0.3 / 0.1 is just under 3.
    scaled = np.round(np.nan_to_num(numbers) / float(unit), 6)
    if np.abs(scaled).max() >= _LARGEST_BIN:
        raise InputError("A column of numbers has values far beyond the rest. Remove or cap them.")
    # Under 20 is in the range that ends at 20.
    scaled -= 1e-6 * flags(
        pc.match_substring_regex(column.values, r"(?i)^(<[^=]|under|below|unter)")
    )
    finest, units = np.floor(scaled).astype(np.int64), spread / float(unit)
    # Each width is a multiple of the one before, so that the ranges nest.
    widths = (1, 2, 4, 8) if units < 12 else (1, 5, 10, 20, 40, 80)
    for width in widths if units < 100 else (1, 5, 10, 50, 100, 200):
        step = unit * width

        # The range of a top code such as 90+ has no end, and so takes in all above it.
        bins = finest // width
        top, bottom = bins[side > 0].min(initial=2**62), bins[side < 0].max(initial=-(2**62))

        def label(at: int, step: Decimal = step, top: int = top, bottom: int = bottom) -> str:
            low, high = (f"{(bound * step).normalize():f}" for bound in (at, at + 1))
            if at in (top, bottom):
                return BLANK if top <= bottom else f">={low}" if at == top else f"<{high}"
            return f"[{low}, {high})"

        level = level_of_bins(bins.clip(bottom, top), is_known, label)
        # A range that holds nearly everyone says no more than "*", so skip that level.
        if width == 1 or np.bincount(level.codes, rows).max() < 0.98 * rows.sum():
            yield level


def _periods(moments: Ints) -> Iterator[Column]:
    is_known = ~np.isnat(moments)
    for unit, ending in (("h", ":**"), ("D", ""), ("M", "-**"), ("Y", "")):

        def label(at: int, unit: str = unit, ending: str = ending) -> str:
            return f"{np.array(at).astype(f'M8[{unit}]')}{ending}".replace("T", " ")

        if unit != "h" or (moments != moments.astype("M8[D]"))[is_known].any():
            yield level_of_bins(moments.astype(f"M8[{unit}]").view(np.int64), is_known, label)
    years = moments.astype("M8[Y]").view(np.int64) + 1970
    for width in (5, 10, 20, 40):

        def span(at: int, width: int = width) -> str:
            return f"[{at * width}, {(at + 1) * width})"

        yield level_of_bins(years // width, is_known, span)


def _masks(codes: pa.Array, is_known: Flags) -> Iterator[Column]:
    lengths = pc.utf8_length(codes).to_numpy()
    longest = int(lengths[is_known].max())
    for shown in range(min(longest - 1, _MOST_MASKS), 0, -1):
        start = pc.utf8_slice_codeunits(codes, 0, shown)
        # Padded to one length, so that the stars do not reveal a code's length.
        masked = pc.utf8_rpad(start, min(longest, 2 * _MOST_MASKS), BLANK)
        yield level_of_labels(pc.if_else(is_known, masked, ""))


def _categories(values: pa.Array, rows: Ints) -> Iterator[Column]:
    """Levels that merge ever more of the rare values under one label.

    The label does not list the rare values, as that would reveal that someone has them.
    """
    for share in _RARE_SHARES:
        is_rare = (rows < share * rows.sum()) & flags(pc.not_equal(values, ""))
        if not is_rare.all():
            yield level_of_labels(pc.if_else(is_rare, f"(under {share:.0%} each)", values))


def parse_kinds(table: Table, given: Sequence[str] | None, quasi: list[str]) -> dict[str, str]:
    kinds = {}
    for item in given or ():
        name, _, kind = item.rpartition("=")
        if not name or kind.strip() not in KINDS:
            raise InputError(f'`kinds` has "{item}". Write COLUMN= and one of {", ".join(KINDS)}.')
        (column,) = table.find([name], "`kinds`")
        if column not in quasi:
            raise InputError(f'`kinds` names "{column}", which is not in `quasi`. Add it there.')
        kinds[column] = kind.strip()
    return kinds
