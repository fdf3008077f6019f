"""Mobility features, a person at a time. A route is a list of places."""

import math
from collections import Counter
from fractions import Fraction
from itertools import pairwise


def entropy(counts):
    return -sum(n / sum(counts) * math.log2(n / sum(counts)) for n in counts)


def ranked(route):
    return sorted(set(route), key=lambda place: (-route.count(place), place))


def features(route, others):
    everyone = [*others, route]

    def people(matches):
        return sum(bool(matches(each)) for each in everyone)

    def rarest(keys_of):
        return sorted(people(lambda r, key=key: key in keys_of(r)) for key in keys_of(route))

    found = {
        "visits": len(route),
        "places": len(set(route)),
        "places_share": len(set(route)) / len({place for each in everyone for place in each}),
        "entropy": entropy(Counter(route).values()),
    }
    top, second = [*ranked(route), None][:2]
    for which, place in (("top", top), ("second", second), ("least", ranked(route)[-1])):
        counts = [each.count(place) for each in everyone if place in each]
        found[f"{which}_visits"] = route.count(place)
        found[f"{which}_share_of_visits"] = route.count(place) / (sum(counts) or 1)
        found[f"{which}_visitors"] = len(counts)
        found[f"{which}_share_of_people"] = len(counts) / len(everyone)
        found[f"{which}_entropy"] = entropy(counts)
    found |= {
        "rarest_place_people": rarest(set)[0],
        "second_rarest_place_people": rarest(set)[:2][-1],
        "rarest_move_people": rarest(lambda r: set(pairwise(r)) or {(r[0], None)})[0],
        "rarest_count_people": rarest(lambda r: Counter(r).items())[0],
        "rarest_share_people": rarest(lambda r: {(p, Fraction(r.count(p), len(r))) for p in r})[0],
        "same_top_two_people": rarest(lambda r: [set(ranked(r)[:2])])[0],
    }
    steps = sorted(range(len(route)), key=lambda at: people(lambda r: route[at] in r))
    last, in_order = len(route) - 1, []
    for name, pair in (
        ("two_rarest_people", (steps[0], steps[:2][-1])),
        ("both_ends_people", (0, last)),
        ("rarest_and_start_people", (0, steps[0])),
        ("rarest_and_end_people", (steps[0], last)),
    ):
        a, b = (route[at] for at in sorted(pair))
        found[name] = people(lambda r, a=a, b=b: a in r and b in r)
        follows = people(lambda r, a=a, b=b: a in r and b in r[r.index(a) + 1 :])
        in_order.append(found[name] if pair[0] == pair[1] else follows)
    return found | {"rarest_order_people": min(in_order)}
