import math
from itertools import groupby


def one_fix_a_time(rows):
    """`rows` are one person's sorted (time, trip, lon, lat)."""
    moments = [list(group) for _, group in groupby(rows, key=lambda row: row[0])]
    kept = []
    for moment, after in zip(moments, [*moments[1:], []], strict=True):
        under_way = [row for row in moment if kept and row[1] == kept[-1][1]]
        kept.append((under_way or moment)[0])
        if after and all(row[1] != kept[-1][1] for row in after):
            kept += [row for row in moment if row[1] == after[0][1]][:1]
    return kept


def drop_jumps(xy, time, speed, longest):
    """One track's fix numbers, as the tracks that are left."""

    def reachable(a, b):
        return math.dist(xy[a], xy[b]) <= speed * (time[b] - time[a])

    tracks, waiting = [[]], list(range(len(xy)))
    while waiting:
        kept = tracks[-1]
        if not kept or reachable(kept[-1], waiting[0]):
            kept.append(waiting.pop(0))
            continue
        repairs = []
        for few in range(1, longest + 1):
            if few >= len(waiting) or reachable(kept[-1], waiting[few]):
                repairs.append((kept, waiting[few:]))
            if few < len(kept) and reachable(kept[-few - 1], waiting[0]):
                repairs.append((kept[:-few], waiting))
            if few == len(kept):
                repairs.append(([], waiting))
        if repairs:
            tracks[-1], waiting = repairs[0]
        else:
            tracks.append([])
    return tracks


def cut_at_stays(xy, time, radius, duration):
    """One track's fix numbers, as trips."""
    stays, fix = [], 0
    while fix < len(xy):
        last = fix
        while last + 1 < len(xy) and math.dist(xy[fix], xy[last + 1]) < radius:
            last += 1
        if time[last] - time[fix] >= duration:
            stays.append((fix, last))
            fix = last
        fix += 1
    if not stays:
        return [list(range(len(xy)))] if len(xy) > 1 else []
    firsts, lasts = [0, *(last for _, last in stays)], [*(first for first, _ in stays), len(xy) - 1]
    pieces = [list(range(first, last + 1)) for first, last in zip(firsts, lasts, strict=True)]
    return [p for p in pieces if any(math.dist(xy[p[0]], xy[fix]) >= 2 * radius for fix in p[1:])]
