"""Limits on input, far above real use. docs/input.md lists them."""

MOST_FILES = 1_000_000
MOST_COLUMNS = 10_000
MOST_ROWS = 1 << 20
"""Of a spreadsheet."""
MOST_CELLS = 100_000_000
"""Of a spreadsheet, or of a file of SPSS, Stata or SAS."""
LONGEST_LINE = 16 << 20
DEEPEST_NESTING = 64
LARGEST_DOCUMENT = 2 << 30
"""For JSON, XML and Excel, which take many times their size in memory."""

MOST_EXPANSION = 200
"""Real tables shrink 3 to 30 times, and a zip bomb a thousand times."""
FREE_EXPANSION = 32 << 20
"""Up to this size, any archive may expand."""

MOST_UNREADABLE = 0.01
"""A larger share of unreadable values is no accident, but a format that was not understood."""


def expands_too_much(packed: int, unpacked: int) -> bool:
    return unpacked > max(FREE_EXPANSION, MOST_EXPANSION * packed)
