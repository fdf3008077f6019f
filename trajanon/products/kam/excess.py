"""Finding another record for a trip that the Weight rule excludes from its first record.

Under that rule, a person may have no more copies of a record than its third most frequent
traveller. The trip joins a record that is already published, and in which its person is below that
limit. So no record loses a person, and nobody exceeds the limit.
"""

import numpy as np

from trajanon.core.kernels import Ints, lean_kernel, lean_part
from trajanon.core.ragged import Ragged
from trajanon.products.crowds import most_of_one_person
from trajanon.products.records import Records


def place_excess(
    trips: Ragged, person: Ints, kept: Records, free: Ints, shortest: Ints, in_pieces: bool
) -> tuple[Ints, Ints]:
    """Find runs of cells that equal a `kept` record. Returns their starts in `trips` and lengths.

    `free` has a row of (trip, start, end) for each stretch that lacks a record, in order. Each
    stretch gets its longest run of `shortest` cells or more. With `in_pieces`, it also gets the
    runs that fit before and after that one.
    """
    row = kept.cells.ranks()
    distinct = kept.cells.take(np.unique(row, return_index=True)[1])
    owner = person[kept.trip]
    length = np.zeros(len(trips.values), np.int32)
    sizes = free[:, 2] - free[:, 1]
    lists = (
        np.empty(len(row) + sizes.sum(), np.int64),
        np.empty((sizes.max(initial=0) + 2, 2), np.int64),
    )
    _place(
        trips.values, free, person[free[:, 0]], shortest[free[:, 0]], distinct.values,
        distinct.offsets, most_of_one_person(row, owner), row, owner, in_pieces, length, *lists,
    )  # fmt: skip
    starts = np.flatnonzero(length)
    return starts, length[starts]


@lean_part
def _first_from(values: Ints, offsets: Ints, low: int, high: int, depth: int, cell: int) -> int:
    """The first record in `low:high` whose cell at `depth` is `cell` or higher.

    The records must be sorted, and equal before `depth`.
    """
    while low < high:
        middle = (low + high) // 2
        at = offsets[middle] + depth
        if at < offsets[middle + 1] and values[at] >= cell:
            high = middle
        else:
            low = middle + 1
    return low


@lean_part
def _longest_run(
    cells: Ints, begin: int, end: int, shortest: int, values: Ints, offsets: Ints, room: Ints
) -> tuple[int, int]:
    """The start and the record of the longest run that equals a record with room left, or -1.

    Of equally long runs, the first is chosen.
    """
    best_start, best, length = -1, -1, shortest - 1
    for start in range(begin, end):
        if end - start <= length:
            break
        low, high = 0, len(room)
        for depth in range(end - start):
            low = _first_from(values, offsets, low, high, depth, cells[start + depth])
            high = _first_from(values, offsets, low, high, depth, cells[start + depth] + 1)
            if low == high:
                break
            if offsets[low + 1] - offsets[low] == depth + 1 > length and room[low] > 0:
                best_start, best, length = start, low, depth + 1
    return best_start, best


@lean_kernel
def _place(
    cells: Ints,
    free: Ints,
    person: Ints,
    shortest: Ints,
    values: Ints,
    offsets: Ints,
    room: Ints,
    kept_row: Ints,
    kept_person: Ints,
    in_pieces: bool,
    length: Ints,
    taken: Ints,
    waiting: Ints,
) -> None:
    kept = held = 0
    for stretch in range(len(free)):
        if not stretch or person[stretch] != person[stretch - 1]:
            while held:
                held -= 1
                room[taken[held]] += 1
            while kept < len(kept_row) and kept_person[kept] <= person[stretch]:
                if kept_person[kept] == person[stretch]:
                    taken[held], held = kept_row[kept], held + 1
                    room[kept_row[kept]] -= 1
                kept += 1
        waiting[0, 0], waiting[0, 1], top = free[stretch, 1], free[stretch, 2], 0
        while top >= 0:
            begin, end, top = waiting[top, 0], waiting[top, 1], top - 1
            start, record = _longest_run(
                cells, begin, end, shortest[stretch], values, offsets, room
            )
            if record < 0:
                continue
            length[start] = offsets[record + 1] - offsets[record]
            taken[held], held = record, held + 1
            room[record] -= 1
            if in_pieces:
                top += 2
                waiting[top - 1, 0], waiting[top - 1, 1] = start + length[start] - 1, end
                waiting[top, 0], waiting[top, 1] = begin, start + 1
