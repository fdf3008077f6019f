"""Map matching by full tables of distances, with no index and no beam."""

import itertools
import math

import numpy as np
import shapely
from scipy.sparse.csgraph import csgraph_from_dense, shortest_path


def misfit(distance, model):
    if distance < model.usual_error:
        return model.per_metre_off * distance**2 / (2 * model.usual_error)
    return model.per_metre_off * (distance - model.usual_error / 2)


def arcs_of(lines):
    return [each for line in lines for each in (line, line.reverse())]


def turning(arc, onward, model):
    if arc.coords[-1] != onward.coords[0]:
        return math.inf
    back, out = (np.diff(pair, axis=0)[0] for pair in (arc.coords[::-1][:2], onward.coords[:2]))
    cosine = back @ out / np.linalg.norm(back) / np.linalg.norm(out)
    return model.turn * (1 + cosine) + model.u_turn * max(cosine, 0) ** 4


def most_likely(lines, weight, fixes, model):
    """For one trip: each fix that is on a street, with its arc."""
    arcs = arcs_of(lines)
    whole = weight * shapely.length(arcs)
    turns = np.array([[turning(a, b, model) for b in arcs] for a in arcs])
    end_to_end = shortest_path(csgraph_from_dense(turns + whole, null_value=np.inf))
    end_to_start = (end_to_end[:, :, None] + turns).min(axis=1)

    states, off = {}, (0.0, [])
    for fix, point in enumerate(shapely.points(fixes.xy)):
        best = min(((cost, way) for cost, _, way in states.values()), default=(math.inf, []))
        anew = min(
            (off[0] + fixes.astray[fix] + model.joining * (fix > 0), off[1]),
            (best[0] + fixes.jump[fix], best[1]),
        )
        off = min(off, (best[0] + model.joining, best[1]))
        off, trust, new = (off[0] + fixes.astray[fix], off[1]), fixes.trust[fix], {}
        for b, arc in enumerate(arcs):
            distance, now = arc.distance(point), arc.project(point)
            if distance > model.reach or weight[b] == math.inf:
                continue
            error = trust * misfit(distance, model)
            offers = [(anew[0] + error, now, anew[1])]
            for a, (cost, was, way) in states.items():
                route = whole[a] - weight[a] * was + end_to_start[a, b] + weight[b] * now
                offers.append((cost + route + error, now, way))
                if a == b:
                    held = trust * misfit(math.hypot(distance, max(was - now, 0)), model)
                    offers.append((cost + held + weight[b] * max(now - was, 0), max(was, now), way))
            cost, metres, way = min(offers, key=lambda offer, b=b: offer[0] - weight[b] * offer[1])
            new[b] = cost, metres, [*way, (fix, b)]
        states = new
    return min([off, *((cost, way) for cost, _, way in states.values())])[1]


def thinned(xy, seconds):
    kept = [0]
    for fix in range(1, len(xy) - 1):
        if math.dist(xy[fix], xy[kept[-1]]) >= 20 or seconds[fix] - seconds[kept[-1]] >= 10:
            kept.append(fix)
    return [*kept, len(xy) - 1]


def pace(xy, seconds):
    kept = [0]
    for fix in range(1, len(xy)):
        kept += [fix] * int(seconds[fix] - seconds[kept[-1]] >= 30)
    steps = [
        (math.dist(xy[a], xy[b]), seconds[b] - seconds[a]) for a, b in itertools.pairwise(kept)
    ]
    return np.average([3.6 * m / s for m, s in steps], weights=[m for m, _ in steps])


def speeds_along(junctions, metres, seconds):
    """On a straight street with junctions at so many metres: the km/h between each two."""
    steps = list(zip(itertools.pairwise(metres), np.diff(seconds), strict=True))[1:-1]
    shared = np.array(
        [
            [max(min(b, high) - max(a, low), 0) for low, high in itertools.pairwise(junctions)]
            for (a, b), _ in steps
        ]
    )
    pace, timed = np.ones(len(junctions) - 1), shared.sum(axis=0)
    speeds = [(b - a) / time for (a, b), time in steps]
    near = [max(speeds[max(at - 1, 0) : at + 2]) for at in range(len(steps))]
    top = np.array([max(1.15 * np.where(own > 0, near, 0).max(), 1) for own in shared.T])
    for _ in range(6):
        taken = [
            time * row * pace / (row @ pace) for row, (_, time) in zip(shared, steps, strict=True)
        ]
        pace = np.where(timed > 0, sum(taken) / np.maximum(timed, 1e-9), 1)
        pace = np.maximum(pace, 1 / top)
    driven = np.diff(np.clip(junctions, metres[0], metres[-1]))
    return np.where(timed >= driven / 4, 3.6 / pace, -0.1)
