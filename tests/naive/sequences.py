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


def weighed_seats(pieces, people, k):
    """How often each person counts toward each record, once the excess is withheld."""
    return {record: weighed(who, k) for record, who in seats(pieces, people).items()}


def best_gain(trip, record, move, cost):
    """The most that any way of finding `record` in `trip` gains, or None if there is none."""
    gains = [
        sum(move if trip[b - 1] == trip[a] else -cost for a, b in pairwise(places))
        for places in combinations(range(len(trip)), len(record))
        if [trip[place] for place in places] == list(record)
    ]
    return max(gains, default=None)


def kam_split(trips, people, k, min_cells, small_counts):
    """Of runs of one length, the rarest picks first, and then that which occurs first."""
    free = [set(range(len(trip) - 1)) for trip in trips]
    pieces = [{} for _ in trips]

    def cut(is_allowed):
        for size in range(max(map(len, trips)), 1, -1):

            def is_free(number, at, size=size):
                return free[number] >= set(range(at, at + size - 1))

            places = defaultdict(list)
            for number, trip in enumerate(trips):
                for at in range(len(trip) - size + 1):
                    if size >= min(min_cells, len(trip)) and is_free(number, at):
                        places[tuple(trip[at : at + size])].append((number, at))
            for run, found in sorted(places.items(), key=lambda item: len(item[1])):
                if len({people[n] for n, at in found if is_free(n, at)}) >= k or is_allowed(run):
                    for number, at in found:
                        if is_free(number, at):
                            free[number] -= set(range(at, at + size - 1))
                            pieces[number][at] = list(run)

    cut(lambda run: False)
    if small_counts:
        anchors = [tuple(piece) for own in pieces for piece in own.values()]
        cut(lambda run: any(a[at:][: len(run)] == run for a in anchors for at in range(len(a))))
    return [[own[at] for at in sorted(own)] for own in pieces]


def weighed(people, k):
    """How often each person counts, given a name for each of their entries in a count."""
    repeats = Counter(people)
    most = sorted(repeats.values(), reverse=True)[: min(3, k)][-1]
    return Counter({person: min(count, most) for person, count in repeats.items()})


def seats(pieces, people):
    """For each record, a person for each time that it is published."""
    found = defaultdict(list)
    for own, person in zip(pieces, people, strict=True):
        for piece in own:
            found[tuple(piece)].append(person)
    return found


def place_excess(trips, people, kept, free, shortest, in_pieces):
    """`kept` has each trip's records, and `free` has (trip, start, end) within that trip."""
    taken = {record: Counter(who) for record, who in seats(kept, people).items()}
    most = {record: max(repeats.values()) for record, repeats in taken.items()}
    found = []

    def fill(trip, begin, end):
        for size in range(end - begin, shortest - 1, -1):
            for at in range(begin, end - size + 1):
                run = tuple(trips[trip][at : at + size])
                if run in taken and taken[run][people[trip]] < most[run]:
                    taken[run][people[trip]] += 1
                    found.append((trip, at, size))
                    for side in ((begin, at + 1), (at + size - 1, end)) if in_pieces else ():
                        fill(trip, *side)
                    return

    for stretch in free:
        fill(*stretch)
    return sorted(found)
