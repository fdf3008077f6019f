"""The models and the search, from their definitions."""

import itertools
import math
from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np
from scipy.optimize import linprog


def diversity(values, kind, c):
    counts = sorted(Counter(value for value in values if value).values(), reverse=True)
    if kind == "distinct" or not counts:
        return len(counts)
    if kind == "entropy":
        return math.exp(-sum(n / sum(counts) * math.log(n / sum(counts)) for n in counts))
    return sum(counts[0] < c * sum(counts[at:]) for at in range(len(counts)))


def transport(own, whole, ground):
    """The earth mover's distance, as a linear program."""
    values = sorted({*own, *whole})
    size = len(values)
    shares = [side.count(value) / len(side) for side in (own, whole) for value in values]
    sums = np.vstack([np.kron(np.eye(size), np.ones(size)), np.kron(np.ones(size), np.eye(size))])
    costs = [ground(one, other) for one in values for other in values]
    return linprog(costs, A_eq=sums, b_eq=shares).fun


def distance(own, whole, kind, parents=None):
    if kind == "equal":
        gaps = (own.count(v) / len(own) - whole.count(v) / len(whole) for v in set(whole))
        return sum(map(abs, gaps)) / 2
    if kind == "hierarchical":
        up = {**parents, "": ""}
        return transport(own, whole, lambda a, b: 0 if a == b else 0.5 if up[a] == up[b] else 1)
    gap = abs(own.count("") / len(own) - whole.count("") / len(whole))
    own, whole = ([float(value) for value in side if value] for side in (own, whole))
    scale = sorted(set(whole))
    if not own or len(scale) < 2:
        return gap
    steps = [np.mean(np.array(own) <= top) - np.mean(np.array(whole) <= top) for top in scale]
    return max(gap, sum(map(abs, steps)) / (len(scale) - 1))


def is_safe(rows, whole, options):
    """A row is (labels, sensitive value, person)."""
    values = [value for _, value, _ in rows]
    least, t = options.get("l_diversity") or 0, options.get("t_closeness")
    return (
        len({person for *_, person in rows}) >= options["k"]
        and diversity(values, options.get("l_kind", "distinct"), 3) >= least - 1e-9
        and (t is None or distance(values, whole, options["t_distance"]) <= t + 1e-9)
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
        whole, count = [value for _, value, _ in rows], None
        while count != len(whole):
            count = len(whole)
            classes = {key: own for key, own in classes.items() if is_safe(own, whole, options)}
            whole = [value for own in classes.values() for _, value, _ in own]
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
