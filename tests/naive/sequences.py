from collections import Counter, defaultdict
from itertools import combinations, pairwise


def lies_in(part, whole):
    return any(tuple(part) == chosen for chosen in combinations(whole, len(part)))


def subsequences(trip):
    return {chosen for size in range(2, len(trip) + 1) for chosen in combinations(trip, size)}


def moves_kept(trip, record):
    return (Counter(pairwise(trip)) & Counter(pairwise(record))).total()


def people_behind(record, records, people, small_counts=False):
    return len(
        {
            person
            for other, person in zip(records, people, strict=True)
            if other == record or (small_counts and lies_in(record, other))
        }
    )


def people_with_run(run, trips, people, starts):
    return len(
        {
            person
            for trip, person, count in zip(trips, people, starts, strict=True)
            if any(trip[at : at + len(run)] == run for at in range(count))
        }
    )


def kam_cut(trips, people, k, small_counts):
    records = [[] for _ in trips]
    for length in range(max(map(len, trips)), 0, -1):
        sharing = defaultdict(list)
        for number, trip in enumerate(trips):
            long_enough = len(trip) >= length and (length > 1 or len(trip) == 1)
            counts_as_crowd = small_counts and len(records[number]) >= length
            if counts_as_crowd or (long_enough and not records[number]):
                sharing[tuple(trip[:length])].append(number)
        for prefix, numbers in sharing.items():
            if len({people[number] for number in numbers}) >= k:
                for number in numbers:
                    records[number] = records[number] or list(prefix)
    return records


def best_gain(trip, record, move, cost):
    """The most that any way of finding `record` in `trip` gains, or None if there is none."""
    gains = [
        sum(move if trip[b - 1] == trip[a] else -cost for a, b in pairwise(places))
        for places in combinations(range(len(trip)), len(record))
        if [trip[place] for place in places] == list(record)
    ]
    return max(gains, default=None)
