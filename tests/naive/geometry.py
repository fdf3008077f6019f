import math
from itertools import pairwise

import numpy as np
import shapely


def characteristic_points(xy, seconds, min_angle, min_stop, min_distance, max_distance):
    """Kinds by fix number, for one trip on a plane."""
    last = len(xy) - 1
    kinds, i, j = {0: "start", last: "end"}, 0, 1
    while j < last:
        if math.dist(xy[i], xy[j]) >= max_distance:
            kinds[j], i, j = "straight", j, j + 1
            continue
        later = [n for n in range(j + 1, last + 1) if math.dist(xy[j], xy[n]) >= min_distance]
        if not later:
            break
        n = later[0]
        if n > j + 1:
            if seconds[n - 1] - seconds[j] >= min_stop:
                kinds[j], i, j = "stop", j, n
                continue
            mean = xy[j:n].mean(axis=0)
            j = min(range(j, n), key=lambda fix: round(math.dist(xy[fix], mean), 6))
        before, after = xy[j] - xy[i], xy[n] - xy[j]
        turn = abs(math.degrees(math.atan2(*before) - math.atan2(*after)))
        if min(turn, 360 - turn) >= min_angle:
            kinds[j], i, j = "turn", j, n
        else:
            j += 1
    return kinds


def insert(points, radius, seeds=()):
    """Groups as lists of point numbers, and their centroids. One point at a time, no index."""
    groups, centroids = [[] for _ in seeds], [np.array(seed) for seed in seeds]
    for number, point in enumerate(points):
        distances = [((point - centroid) ** 2).sum() for centroid in centroids]
        if distances and min(distances) <= radius**2:
            nearest = int(np.argmin(distances))
        else:
            nearest = len(groups)
            groups.append([])
            centroids.append(None)
        groups[nearest].append(number)
        centroids[nearest] = points[groups[nearest]].mean(axis=0)
    return groups, centroids


def regroup(points, radius):
    groups, _ = insert(points, radius)
    described = []
    for members in groups:
        median = np.sort(points[members], axis=0)[(len(members) - 1) // 2]
        distances = np.sqrt(((points[members] - median) ** 2).sum(axis=1))
        density = len(members) / max(distances.mean(), 0.5) ** 2
        described.append((density, points[members[distances.argmin()]], members))
    described.sort(key=lambda group: -group[0])
    middle = np.median([density for density, _, _ in described])
    seeds = [medoid for density, medoid, _ in described if density >= middle]
    order = [number for _, _, members in described for number in members]
    return insert(points[order], radius, seeds)[1]


def dissolve(xy, people, group, centroids, least, reach):
    group = list(group)
    while True:
        crowds = {
            number: set().union(*(p for p, g in zip(people, group, strict=True) if g == number))
            for number in sorted(set(group) - {-1})
        }
        weak = [number for number, crowd in crowds.items() if len(crowd) < least]
        if not weak:
            return group
        weakest = min(weak, key=lambda number: len(crowds[number]))
        for square in [at for at, number in enumerate(group) if number == weakest]:
            distance = {n: math.dist(xy[square], centroids[n]) for n in crowds if n != weakest}
            near = [number for number in distance if distance[number] <= reach]
            group[square] = min(near, key=distance.get, default=-1)


def cell_at(point, seeds, reach):
    distances = np.linalg.norm(seeds - point, axis=1)
    return int(distances.argmin()) if distances.min() <= reach else None


def cells_visited(xy, seeds, reach, interpolate):
    """Looks between every two places where a step could change cell, against all seeds."""
    points = [xy[0]]
    for start, end in pairwise(xy):
        step = end - start
        if interpolate and step.any():
            cuts = {0.0, 1.0}
            for seed in seeds:
                away = start - seed
                roots = np.roots([step @ step, 2 * away @ step, away @ away - reach**2])
                cuts.update(roots[np.isreal(roots)].real)
                for other in seeds:
                    if approach := (other - seed) @ step:
                        cuts.add(((seed + other) / 2 - start) @ (other - seed) / approach)
            inside = sorted(cut for cut in cuts if 0 <= cut <= 1)
            points += [start + step * (a + b) / 2 for a, b in pairwise(inside) if b - a > 1e-9]
        points.append(end)
    cells = [cell for point in points if (cell := cell_at(point, seeds, reach)) is not None]
    return [cell for at, cell in enumerate(cells) if at == 0 or cell != cells[at - 1]]


def roundness(polygon):
    """1 for a circle."""
    return 4 * math.pi * shapely.area(polygon) / shapely.length(polygon) ** 2
