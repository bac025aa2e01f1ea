"""The search done the slow and obvious way, in float64, sharing no code with the package."""

import itertools
import math
from functools import cache

import numpy as np
import pandas as pd


def conditions(column, cuts):
    """A mask for each condition on this column."""
    present = column.notna().to_numpy()
    ordered = isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered
    if not ordered and column.dtype.kind not in "fi":
        levels = sorted(set(column.dropna()))
        sizes = range(1, len(levels)) if len(levels) <= 8 else (1, len(levels) - 1)
        subsets = (it for size in sizes for it in itertools.combinations(levels, size))
        return [column.isin(subset).to_numpy() for subset in subsets]
    values = (column.cat.codes.where(present) if ordered else column).to_numpy(float)
    distinct = np.unique(values[present])
    if len(distinct) > cuts + 1:
        shares = np.arange(1, cuts + 1) / (cuts + 1)
        distinct = np.unique(np.quantile(values[present], shares, method="inverted_cdf"))
        seen, counts = np.unique(values[present], return_counts=True)
        ceiling, some_tie = seen[-1] in distinct, np.sum(distinct < seen[-1]) < cuts
        for before, tie, count in zip(seen, seen[1:], counts[1:], strict=False):
            if some_tie and ((ceiling and tie == seen[-1]) or count > present.sum() / 2):
                distinct = np.union1d(distinct, before)
    points = [cut for cut in distinct if (values > cut).any()]
    return [mask for cut in points for mask in (values <= cut, values > cut)]


def all_conditions(table, cuts):
    """(covariate, masks) for each column, and then for each new pattern of gaps."""
    found, patterns = [(name, conditions(table[name], cuts)) for name in table], set()
    for name in table:
        gaps = table[name].isna().to_numpy()
        if len(gaps) <= 2 * (cuts + 1) * gaps.sum() and not gaps.all():
            found += [(name, [gaps, ~gaps])] * (gaps.tobytes() not in patterns)
            patterns.add(gaps.tobytes())
    return found


def boxes(table, depth, cuts):
    """(covariates, members) for every box with at least one condition, the simplest first."""
    found = all_conditions(table, cuts)
    for size in range(1, depth + 1):
        for used in itertools.combinations(found, size):
            for chosen in itertools.product(*(masks for _, masks in used)):
                yield tuple(name for name, _ in used), np.all(chosen, axis=0)


def allowed(arms, sides, min_share=0, max_share=1, min_per_arm=0, received=None):
    n = len(arms)
    return (
        all(side.sum() >= max(1, min_share * n - 1e-9) for side in sides)
        and np.count_nonzero(arms) <= max_share * n + 1e-9
        and (not min_per_arm or all(np.sum((received == arms)[s]) >= min_per_arm for s in sides))
    )


def box_rules(table, scores, depth, cuts, inside=None, **limits):
    """(value, covariates, each patient's arm) for every allowed rule, single arms first."""
    n, count = scores.shape
    options = [((), np.full(n, arm), [np.ones(n, bool)]) for arm in range(count)]
    for names, members in boxes(table, depth, cuts):
        for arm, other in itertools.permutations(range(count), 2):
            if inside in (None, arm):
                options.append((names, np.where(members, arm, other), [members, ~members]))
    return [
        (math.fsum(scores[np.arange(n), arms]) / n, names, arms)
        for at, (names, arms, sides) in enumerate(options)
        if at == 0 or allowed(arms, sides, **limits)
    ]


def distinct_best(rules, top):
    """The best rules, keeping the simplest of those that treat everyone alike."""
    simplest = {}
    for rule in sorted(rules, key=lambda rule: -rule[0]):
        simplest.setdefault(rule[2].tobytes(), rule)
    return list(simplest.values())[:top]


def importance(rules, names, share):
    rules = [rule for rule in rules if rule[1]]
    if not rules:
        return dict.fromkeys(names, 0.0)
    wanted = math.ceil(share * len(rules) - 1e-9)
    values = np.array([rule[0] for rule in rules])
    edge = np.sort(values)[-wanted]
    weights = (values > edge) + (values == edge) * (wanted - np.sum(values > edge)) / np.sum(
        values == edge
    )
    return {
        name: min(1, weights @ [rule[1].count(name) for rule in rules] / wanted) for name in names
    }


def best_tree_value(table, scores, depth, cuts, min_share=0, min_per_arm=0, received=None):
    n = len(scores)
    masks = [mask for _, masks in all_conditions(table, cuts) for mask in masks]

    @cache
    def best(key, levels):
        rows = np.frombuffer(key, bool)
        options = [-np.inf]
        if rows.sum() >= max(1, min_share * n - 1e-9):
            for arm in range(scores.shape[1]):
                if not min_per_arm or np.sum(received[rows] == arm) >= min_per_arm:
                    options.append(math.fsum(scores[rows, arm]))
        for mask in masks if levels else ():
            sides = (rows & mask, rows & ~mask)
            options.append(sum(best(side.tobytes(), levels - 1) for side in sides))
        return max(options)

    return max(best(np.ones(n, bool).tobytes(), depth), math.fsum(scores[:, 0])) / n
