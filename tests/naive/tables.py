"""The models and the search, from their definitions."""

import itertools
import math
from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np
from scipy.optimize import linprog


def shares(rows):
    """A row is (labels, sensitive value, person). The rows of a person weigh 1 together."""
    owned, found = Counter(person for *_, person in rows), Counter()
    for _, value, person in rows:
        found[value] += Fraction(1, owned[person] * len(owned))
    return found


def diversity(rows, kind, c):
    rows = [row for row in rows if row[1]]
    parts = sorted(shares(rows).values(), reverse=True)
    if not parts:
        return 0
    having = Counter(value for value, _ in {row[1:] for row in rows})
    people = len({person for *_, person in rows})
    for_all = next(
        n for n in itertools.count(1) if sum(dict(having.most_common(n)).values()) >= people
    )
    if kind == "distinct":
        return for_all
    if kind == "entropy":
        return min(for_all, math.exp(-sum(part * math.log(part) for part in parts)))
    return min(for_all, sum(parts[0] < c * sum(parts[at:]) for at in range(len(parts))))


def transport(own, whole, ground):
    """The earth mover's distance, as a linear program."""
    values = sorted({*own, *whole})
    size = len(values)
    both = [float(side[value]) for side in (own, whole) for value in values]
    sums = np.vstack([np.kron(np.eye(size), np.ones(size)), np.kron(np.ones(size), np.eye(size))])
    costs = [ground(one, other) for one in values for other in values]
    return linprog(costs, A_eq=sums, b_eq=both).fun


def distance(own, whole, kind, parents=None):
    own, whole = shares(own), shares(whole)
    if kind == "equal":
        return float(sum(abs(own[value] - whole[value]) for value in whole) / 2)
    if kind == "hierarchical":
        up = {**parents, "": ""}
        return transport(own, whole, lambda a, b: 0 if a == b else 0.5 if up[a] == up[b] else 1)
    gap = float(abs(own[""] - whole[""]))
    scale = sorted((value for value in whole if value), key=float)
    if own[""] == 1 or len(scale) < 2:
        return gap
    steps = np.cumsum([own[v] / (1 - own[""]) - whole[v] / (1 - whole[""]) for v in scale])
    return max(gap, float(sum(map(abs, steps))) / (len(scale) - 1))


def is_safe(rows, whole, options):
    least, t = options.get("l_diversity", 2), options.get("t_closeness")
    return (
        len({person for *_, person in rows}) >= options["k"]
        and (least == 1 or diversity(rows, options.get("l_kind", "distinct"), 3) >= least - 1e-9)
        and (t is None or distance(rows, whole, options["t_distance"]) <= t + 1e-9)
    )


def best_cost(rows, hierarchies, options):
    """Of every choice of levels. A hierarchy maps a value to its labels, finest first."""
    best = None
    heights = [len(next(iter(tree.values()))) for tree in hierarchies]
    present = [{values[at] for values, *_ in rows} for at in range(len(hierarchies))]
    for levels in itertools.product(*map(range, heights)):
        classes = defaultdict(list)
        for row in rows:
            picks = zip(hierarchies, row[0], levels, strict=True)
            classes[tuple(tree[value][level] for tree, value, level in picks)].append(row)
        classes.pop(("*",) * len(levels), None)
        whole, count = rows, None
        while count != len(whole):
            count = len(whole)
            classes = {key: own for key, own in classes.items() if is_safe(own, whole, options)}
            whole = [row for own in classes.values() for row in own]
        lost = len(rows) - len(whole)
        if not classes or lost > options["max_suppressed"] * len(rows) + 1e-9:
            continue
        if options["metric"] == "discernibility":
            cost = sum(len(own) ** 2 for own in classes.values()) + lost * len(rows)
        else:
            cost = Fraction(lost, len(rows))
            for key, own in classes.items():
                for tree, values, level, label in zip(
                    hierarchies, present, levels, key, strict=True
                ):
                    covered = sum(tree[value][level] == label for value in values)
                    share = Fraction(covered - 1, max(len(values) - 1, 1))
                    cost += share * len(own) / len(rows) / len(levels)
        best = cost if best is None else min(best, cost)
    return best


def row_risks(rows, people, most):
    def crowd(row, subset):
        pairs = zip(rows, people, strict=True)
        return len({who for other, who in pairs if all(other[at] == row[at] for at in subset)})

    columns = range(len(rows[0]))
    subsets = [s for size in range(most) for s in itertools.combinations(columns, size + 1)]
    return [max(1 / crowd(row, subset) for subset in subsets) for row in rows]
