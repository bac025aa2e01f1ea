"""The rule to act on, when the best rule found has not been shown to gain."""

import numpy as np

from pyitr._data.columns import Floats
from pyitr._data.rule import Rule
from pyitr._run import Work
from pyitr.subgroup._search.learning import BestRule, Learner

_PRICE_WITH_EVIDENCE, _PRICE_WITHOUT = 0.02, 0.1
"""What each condition must be expected to gain, in standard errors of the overall effect, if the
effect was shown to vary and if it was not. A rule costs something to follow."""


def recommend(
    learner: Learner, expected: Floats, best: BestRule, error: float, varies: bool, work: Work
) -> Rule:
    """The rule of highest posterior mean value. It is usually one arm for all.

    `expected` is patients by arms: the posterior mean outcome, in which noise has been shrunk
    away. Searching the raw scores instead picks a subgroup even when there is none.
    """
    price = error * (_PRICE_WITH_EVIDENCE if varies else _PRICE_WITHOUT)
    depths = range(learner.engine.depth + 1)
    # The best rule found comes first, so that one that differs from it by a hair does not win.
    options = [
        best,
        *(learner.at_depth(it).find(expected, 1, work.share(it, len(depths))) for it in depths),
    ]
    patients = np.arange(len(expected))
    values = [
        expected[patients, it.assigned].mean() - price * len(it.rule.conditions) for it in options
    ]
    values[0] += error * _PRICE_WITH_EVIDENCE / 2
    return options[int(np.argmax(values))].rule
