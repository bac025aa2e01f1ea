"""How often the same analysis would flag a drug that does no harm."""

from dataclasses import dataclass

import numpy as np

from pyitr._data.columns import Floats, Mask
from pyitr._run import Work
from pyitr.harm._estimate import Estimate
from pyitr.harm._evidence import too_few
from pyitr.harm._fitting import Fitter
from pyitr.harm._groups import Groups
from pyitr.harm._resampling import Replicates, draw_events

TRIALS = 400


@dataclass(frozen=True)
class Harmless:
    """Simulated trials of the same patients, in which the arm makes no difference."""

    coefficients: Floats
    too_few: Mask
    """Arms compared by groups by trials."""


def observed_too_few(fitter: Fitter, groups: Groups, arm: int, y: Floats) -> Mask:
    """Outcomes by groups: judged on the group's own counts. `y` has a row for each outcome."""
    trial = fitter.trial
    sides = (arm,) if fitter.scale.single_arm else (arm, 0)
    events = np.abs(y) if fitter.scale.of_means else y
    patients, counted, size = np.broadcast_arrays(
        *(
            np.array([groups.total(trial, side, np.atleast_2d(values)) for side in sides])
            for values in (trial.patients, trial.count * events, trial.count * trial.exposure)
        )
    )
    return too_few(fitter.scale, patients, counted, size)


def simulate_harmless(
    fitter: Fitter, found: Estimate, groups: Groups, trials: Replicates
) -> Harmless | None:
    """A single arm is harmless if all have its overall risk. None if that itself is too high."""
    glm, layout, scale = fitter.as_glm(), fitter.layout, fitter.scale
    mean = _mean_without_arms(glm, found)
    if scale.single_arm and scale.sign * mean[0] >= scale.threshold:
        return None
    start = None if glm.select else glm.refit(glm.weights[None], mean[None], None, 1)[0]

    def batch(size: int, rng: np.random.Generator, work: Work) -> tuple[Floats, Mask]:
        y = _outcomes(glm, found, mean, rng, size)
        thin = [observed_too_few(fitter, groups, arm, y).T for arm in layout.compared()]
        return glm.refit(glm.weights[None], y, start, work.threads), np.array(thin)

    coefficients, thin = zip(*trials.run(batch, len(mean)), strict=True)
    return Harmless(np.vstack(coefficients), np.concatenate(thin, axis=2))


def _mean_without_arms(glm: Fitter, found: Estimate) -> Floats:
    layout, chosen = glm.layout, found.model.chosen
    first = layout.arms * layout.width
    if glm.scale.single_arm:
        x = np.ones((len(glm.x), 1))
    elif layout.shared:
        x = glm.x[:, chosen[(chosen < layout.width) | (chosen >= first)]]
    else:
        x = np.hstack(layout.split(glm.x))
    return glm.mean(x @ glm.solve(x, firth=False).coefficients[0])


def _outcomes(
    glm: Fitter, found: Estimate, mean: Floats, rng: np.random.Generator, size: int
) -> Floats:
    """Trials by rows, each the average over the row's copies."""
    trial, shape = glm.trial, (size, len(mean))
    if glm.family == "binomial":
        if trial.count.max() == 1:
            return (rng.random(shape) < mean).astype(np.float64)
        return rng.binomial(trial.count.astype(np.int64), mean, shape) / trial.count
    if not glm.scale.of_means:
        return draw_events(rng, mean, trial.count, found.dispersion, size)
    freedom = max(trial.count.sum() - len(found.model.chosen), 1)
    squares = (trial.y - found.fitted) ** 2 * trial.count.sum() / freedom
    if glm.family == "gaussian":  # each row keeps its own variance
        return rng.normal(mean, np.sqrt(squares / trial.count), shape)
    relative = trial.count @ squares / max(trial.count @ found.fitted**2, 1e-300) + 1e-12
    return mean * rng.gamma(trial.count / relative, relative / trial.count, shape)
