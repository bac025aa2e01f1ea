"""Between a trial and the inference: what goes in, and the tables that come out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.columns import Floats, plain
from pyitr._stats.levels import Z
from pyitr._trial.contrasts import contrast_table
from pyitr._trial.scores import Scores
from pyitr._trial.trial import Trial
from pyitr.subgroup._inference.correction import corrected_interval
from pyitr.subgroup._inference.inference import Analysis, Inference
from pyitr.subgroup._inference.pairs import Allocation
from pyitr.subgroup._inference.profiles import Profile, effect_profile
from pyitr.subgroup._inference.validation import RefittedScores
from pyitr.subgroup._policy.margins import Margins
from pyitr.subgroup._policy.tables import Group, guarding_scores
from pyitr.subgroup._search.learning import Learner

CORRECTED = ["corrected", "corrected_lower", "corrected_upper"]
_MOST_SHOWN = 3
_LIKELY = 0.2  # the probability from which a covariate after the first gets a figure
_MOST_LEVELS_SHOWN = 12
_FEWEST_VALUES_FOR_A_CURVE = 6


def analysis_of(
    trial: Trial, scores: Scores, margins: Margins, learner: Learner, searched: Floats
) -> Analysis:
    sampling = trial.averaging.shares * trial.n * trial.compared
    allocation = Allocation(
        trial.arms.codes,
        trial.chances,
        weights=sampling * trial.seen / trial.endpoint.seen_chance,
        sampling=sampling,
        units=trial.units,
    )
    relative, means = None, trial.averaging.mean(scores.robust.T)
    if trial.scale.is_ratio:
        found = trial.scale.score_residuals(
            trial.sample, scores.terms, scores.penalties, trial.chances
        )
        relative = allocation.on_ratio_scale(found, trial.scale.benefit_sign(trial.endpoint.sign))
    return Analysis(
        patients=trial.patients,
        learner=learner,
        searched=searched,
        robust=scores.robust,
        training=RefittedScores(scores.model, np.ascontiguousarray(scores.weights.T)),
        margins=margins,
        averaging=trial.averaging,
        absolute=allocation.on_difference_scale(scores.residuals, means - means[0]),
        relative=relative,
        outcome=_pooled_outcome(trial, scores),
        guards=guarding_scores(trial, scores),
    )


def _pooled_outcome(trial: Trial, scores: Scores) -> Floats:
    """Net of its arm's mean and over its arm's variance, which leaves its sum over any group
    uncorrelated with that group's interaction, however unequal the arms."""
    codes, seen = trial.arms.codes, trial.seen
    counts = np.bincount(codes, seen)
    means = np.bincount(codes, scores.model.centred) / counts
    variances = np.bincount(codes, scores.residuals**2) / counts
    # An arm with next to no events must not get all the weight.
    variances = np.maximum(variances, variances.max() / 10) + 1e-300
    return seen * (scores.model.centred - means[codes]) * (variances.min() / variances)[codes]


def with_corrections(
    contrasts: pd.DataFrame, trial: Trial, groups: Sequence[Group], inference: Inference | None
) -> pd.DataFrame:
    """`contrasts` has the rows of all patients, and then those of each group if there are any."""
    limits = np.full((len(contrasts), len(CORRECTED)), np.nan)
    if inference is not None:
        scale, others = trial.scale, len(trial.arms.labels) - 1
        estimate, upper = (scale.link(contrasts[it].to_numpy()) for it in ("estimate", "upper"))
        kept = np.concatenate([np.ones(others), *(inference.kept[it.arm] for it in groups)])
        overall = np.tile(estimate[:others], len(contrasts) // others)
        found = corrected_interval(estimate, overall, kept[: len(overall)], upper - estimate)
        limits = scale.natural(np.column_stack(found))
        if not scale.is_ratio:
            limits = np.clip(limits, -_span(trial), _span(trial))
        limits[:others] = contrasts[["estimate", "lower", "upper"]].to_numpy()[:others]
    table = contrasts.copy()
    for at, name in enumerate(CORRECTED):
        table.insert(contrasts.columns.get_loc("p") + 1 + at, name, limits[:, at])
    return table


def _span(trial: Trial) -> float:
    """The largest that a difference between two arms can be."""
    low, high = trial.endpoint.bounds
    seen = trial.endpoint.benefit[trial.seen]
    return float(high - low if np.isfinite(high - low) else np.ptp(seen))


def with_bounds(
    effects: pd.DataFrame,
    trial: Trial,
    scores: Scores,
    groups: Sequence[Group],
    inference: Inference | None,
) -> pd.DataFrame:
    """Each group's benefit on the difference scale: in held-out patients, and its lower bound.

    The data chose which arm the group gets, so a one-sided 95% bound needs the two-sided limit.
    """
    if inference is None:
        return effects.assign(validated=np.nan, lower_bound=np.nan)
    validated, bounds = [], []
    for group in groups:
        benefit = scores.robust[:, group.arm] - scores.robust[:, group.versus]
        chosen = inference.validation.assigned[group.arm] * trial.averaging.shares
        validated.append(chosen @ benefit / chosen.sum() if chosen.any() else np.nan)
        at, pair = next(
            (at, it)
            for at, it in enumerate(inference.absolute.pairs)
            if {it.arm, it.other} == {group.arm, group.versus}
        )
        within = trial.averaging.take(group.members)
        # With few events a group's own variance is smallest just when its estimate is most wrong.
        error = np.maximum(within.standard_error(benefit[group.members]), pair.error(group.members))
        bounds.append(
            corrected_interval(
                within.mean(benefit[group.members]),
                trial.averaging.mean(benefit),
                inference.kept_absolute[group.arm, at],
                Z * within.widening * error,
            )[1]
        )
    lower_bound = np.minimum(np.maximum(bounds, -_span(trial)), effects["apparent"])
    return effects.assign(validated=validated, lower_bound=lower_bound)


def enriched_contrast(
    contrasts: pd.DataFrame, trial: Trial, groups: Sequence[Group], inference: Inference | None
) -> pd.DataFrame:
    """For one arm, its rows in "all" and in "enriched": those whom the rule gives that arm.

    It is the arm whose patients gain most in all, or else the most promising for everyone.
    """
    scale, others = trial.scale, len(trial.arms.labels) - 1
    believed = scale.link(contrasts["corrected"].fillna(contrasts["estimate"]).to_numpy())
    benefits = scale.benefit_sign(trial.endpoint.sign) * np.nan_to_num(believed).reshape(-1, others)
    totals: dict[int, float] = {}
    for group, row in zip(groups, benefits[-len(groups) :], strict=True):
        if group.arm:
            totals[group.arm] = totals.get(group.arm, 0) + group.members.sum() * row[group.arm - 1]
    arm = max(totals, key=totals.__getitem__, default=1 + int(np.argmax(benefits[0])))
    given = [at for at, group in enumerate(groups) if group.arm == arm]
    members, first = np.ones(trial.n, np.bool_), 0
    if len(groups) > 1 and given:
        members = np.any([groups[at].members for at in given], axis=0)
        first = (1 + given[0]) * others
    if len(given) > 1:
        both = contrast_table(scale, trial.sample, {"all": members | True, "leaves": members})
        contrasts = with_corrections(both, trial, [groups[given[0]]], inference)
        first = others
    rows = contrasts.iloc[[arm - 1, first + arm - 1]]
    index = pd.Index(["all", "enriched"], name="group")
    return rows.set_axis(index).assign(share=[1.0, float(trial.averaging.mean(members))])


def inferred_fields(trial: Trial, inference: Inference) -> dict[str, Any]:
    """The fields of a `SubgroupResult` that only a trial with resampling has."""
    profiles, by_level = _leading_covariates(trial, inference)
    return {
        "p_absolute": inference.p_absolute,
        "detectable": float(trial.scale.natural(inference.heterogeneity.detectable())),
        "_held_out": inference.validation.assigned[:, np.argsort(trial.patients.rows)],
        "_profiles": profiles,
        "_by_level": by_level,
    }


def _leading_covariates(
    trial: Trial, inference: Inference
) -> tuple[tuple[Profile, ...], dict[Any, pd.DataFrame]]:
    """The effect along those that are numbers, and in each level of the others."""
    likely = inference.ranking["probability"].to_numpy()[:_MOST_SHOWN] >= _LIKELY
    comparisons, arm = inference.heterogeneity.comparisons, inference.heterogeneity.leading_arm
    profiles, by_level, covariates = [], {}, trial.patients.covariates
    sign = trial.scale.benefit_sign(trial.endpoint.sign)
    for name in inference.ranking.index[: max(likely.sum(), 1)]:
        at = covariates.names.index(name)
        spec, values = covariates.specs[at], covariates.columns[at]
        found = np.unique(values[~np.isnan(values)])
        if spec.kind == "numeric" and len(found) >= _FEWEST_VALUES_FOR_A_CURVE:
            profiles.append(effect_profile(name, values, comparisons, arm, sign))
        elif 1 < len(found) <= _MOST_LEVELS_SHOWN:
            levels = {
                spec.levels[int(it)] if spec.levels else plain(it): values == it for it in found
            }
            by_level[name] = contrast_table(trial.scale, trial.sample, levels)
    return tuple(profiles), by_level
