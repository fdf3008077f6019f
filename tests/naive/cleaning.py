import math
import statistics
from itertools import groupby, pairwise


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


def cut_at_stays(xy, time, radius, duration, is_given):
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
        leaves = any(is_given or math.dist(xy[0], other) >= radius for other in xy[1:])
        return [list(range(len(xy)))] if leaves else []
    firsts, lasts = [0, *(last for _, last in stays)], [*(first for first, _ in stays), len(xy) - 1]
    pieces = [list(range(first, last + 1)) for first, last in zip(firsts, lasts, strict=True)]
    return [p for p in pieces if any(math.dist(xy[p[0]], xy[fix]) >= 2 * radius for fix in p[1:])]


def sustained_speed(xy, time, slack):
    """Of one track, in metres a microsecond."""
    km_an_hour, last = 1 / 3.6e6, len(xy) - 1
    steps = [math.dist(xy[a], xy[a + 1]) for a in range(last)]
    speeds = [metres / (time[a + 1] - time[a] + slack) for a, metres in enumerate(steps)]
    size, found = min(3, last), [0]
    for a in range(last):
        beside = [(a - 1, a + 1)] * (a > 0) + [(a, a + 2)] * (a + 1 < last)
        comes_back = any(math.dist(xy[b], xy[c]) < steps[a] / 2 for b, c in beside)
        if time[a + 1] - time[a] >= 300e6 and not comes_back:
            found.append(speeds[a])
        elif a + size <= last and math.dist(xy[a], xy[a + size]) >= 0.8 * sum(steps[a : a + size]):
            found.append(min(speeds[a : a + size]))
    return max(v * (200 / 1.5 < v / km_an_hour <= 1_200) for v in found)


def slow_interval(minutes):
    steps = [step for step in minutes if step]
    median = statistics.median_low(steps or [0])
    near = [step for step in steps if median / 1.5 <= step <= median * 1.5]
    return median if 8 < median <= 360 and 2 * len(near) >= len(steps) else 0


def count_steps(rows):
    """`rows` are one person's (trip, time, place)."""
    steps = [(b[1] - a[1], a != b) for a, b in pairwise(rows) if a[0] == b[0]]
    times = [time for time, _ in steps]
    return [steps.count((0, True)), sum(t > 0 for t in times), sum(t < 0 for t in times)]
