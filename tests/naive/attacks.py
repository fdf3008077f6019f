"""The attacks as they are defined: every instance, against every history."""

from collections import Counter
from fractions import Fraction
from itertools import combinations, pairwise

from tests.naive.sequences import lies_in

ATTACKS = (
    "location",
    "location-sequence",
    "visit",
    "frequent-location",
    "frequent-location-sequence",
    "frequency",
    "probability",
    "proportion",
    "home-work",
)
WITH_TOLERANCE = ("frequency", "probability", "proportion")


def elements(attack, history):
    """`history` is (place, period) pairs in order of time."""
    places = [place for place, _ in history]
    counts = Counter(places)
    ranked = sorted(counts, key=lambda place: (-counts[place], place))
    return {
        "location": places,
        "location-sequence": places,
        "visit": history,
        "frequent-location": ranked,
        "frequent-location-sequence": ranked,
        "frequency": list(counts.items()),
        "probability": [(place, Fraction(n, len(places))) for place, n in counts.items()],
        "proportion": list(counts.items()),
        "home-work": ranked[:2],
    }[attack]


def matches(attack, instance, theirs, tolerance):
    if attack.endswith("sequence"):
        return lies_in(instance, theirs)
    if attack not in WITH_TOLERANCE:
        return not Counter(instance) - Counter(theirs)
    known, found = dict(instance), dict(theirs)
    if not known.keys() <= found.keys():
        return False
    found = {place: found[place] for place in known}
    if attack == "proportion":
        known, found = (
            {place: Fraction(n, max(counts.values())) for place, n in counts.items()}
            for counts in (known, found)
        )
    slack = Fraction(str(tolerance))
    return all(n * (1 - slack) <= known[place] <= n * (1 + slack) for place, n in found.items())


def crowds(attack, people, person, knowledge, tolerance=0):
    """The crowd of each instance of one person. `people` maps each to a list of histories."""
    everyone = [[elements(attack, history) for history in own] for own in people.values()]
    for history in people[person]:
        own = elements(attack, history)
        size = 2 if attack == "home-work" else knowledge
        for instance in combinations(own, min(size, len(own))):
            yield instance, crowd(attack, everyone, instance, tolerance)


def crowd(attack, everyone, instance, tolerance):
    return sum(any(matches(attack, instance, one, tolerance) for one in own) for own in everyone)


def smallest_crowd(attack, people, person, knowledge, tolerance=0):
    return min(size for _, size in crowds(attack, people, person, knowledge, tolerance))


def skipped_cell(trips, target):
    _, slot, original, records = target
    moves = {move for record in records for move in pairwise(record)} - set(pairwise(original))
    crowds = [
        {
            who
            for who, when, _, own in trips
            if when == slot and any(move in pairwise(r) for r in own)
        }
        for move in moves
    ]
    return max((1 / len(crowd) for crowd in crowds), default=0)


def linking(trips, trip, known, published):
    """Each trip is (person, slot, original, records)."""

    def holds(other, instance):
        return any(lies_in(instance, part) for part in (other[3] if published else [other[2]]))

    return max(
        1 / len({other[0] for other in trips if other[1] == trip[1] and holds(other, instance)})
        if instance and holds(trip, instance)
        else 0
        for instance in combinations(trip[2], min(known, len(trip[2])))
    )
