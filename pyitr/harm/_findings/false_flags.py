"""How often the same analysis would flag a drug that does no harm."""

from dataclasses import dataclass

import numpy as np

from pyitr._data.columns import Floats, Mask
from pyitr._run import Work
from pyitr.harm._findings.groups import RiskGroups
from pyitr.harm._model.bootstrap import in_batches
from pyitr.harm._model.estimate import Estimate
from pyitr.harm._model.fitting import Fitter

TRIALS = 400


@dataclass(frozen=True)
class NullTrials:
    """Simulated trials of the same patients, in which the arm makes no difference."""

    coefficients: Floats
    too_few: Mask
    """Arms compared by groups by trials."""


def simulate_harmless(
    fitter: Fitter, found: Estimate, groups: RiskGroups, seed: int, work: Work
) -> NullTrials | None:
    """A single arm is harmless if all have its overall risk. None if that itself is too high.

    Where rows are not independent, the trials are the bootstrap's, moved to no effect. That cannot
    be done after selection, which also gives None.
    """
    glm, layout, measure, patterns = fitter.as_glm(), fitter.layout, fitter.measure, fitter.patterns
    x = np.ones((len(glm.x), 1))
    if not measure.single_arm:
        x = layout.without_arms(glm.x, found.model.chosen)
    mean = glm.mean(x @ glm.solve(x, firth=False).coefficients[0])
    if measure.single_arm and measure.sign * mean[0] >= measure.threshold:
        return None
    start = None if glm.select else glm.refit(glm.weights[None], mean[None], Work())[0]

    def too_few(y: Floats) -> Mask:
        return np.array([groups.too_few(measure, patterns, arm, y).T for arm in layout.compared()])

    if patterns.unit is not None:
        if start is None:
            return None
        errors = found.model.draws.dense()[:TRIALS].copy()
        errors[:, found.model.chosen] -= found.model.beta
        return NullTrials(start + errors, too_few(patterns.y))

    refit = glm.refitter(start)

    def batch(size: int, rng: np.random.Generator, work: Work) -> tuple[Floats, Mask]:
        y = measure.simulate(patterns, mean, found.fitted, rng, size)
        return refit(glm.weights[None], y, work), too_few(y)

    trials = in_batches(batch, len(mean), seed, "harmless trials").draw(TRIALS, work)
    coefficients, thin = zip(*trials, strict=True)
    return NullTrials(np.vstack(coefficients), np.concatenate(thin, axis=2))
