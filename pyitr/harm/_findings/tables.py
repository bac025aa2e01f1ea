"""The result's tables."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from pyitr._data.columns import Floats, Label
from pyitr._data.covariates import Covariates
from pyitr._stats.scales import Sample
from pyitr.harm._findings.false_flags import NullTrials
from pyitr.harm._findings.groups import RiskGroups
from pyitr.harm._measures import Measure
from pyitr.harm._measures.measure import whole
from pyitr.harm._model.basis import Cells, LinearTerms
from pyitr.harm._model.estimate import Estimate
from pyitr.harm._model.evidence import LARGEST_ETA
from pyitr.harm._model.fitting import Fitter
from pyitr.harm._model.model import AT_RISK, NOT_AT_RISK, NOT_FLAGGED, STATUSES, TOO_FEW, HarmModel
from pyitr.harm._model.patterns import Patterns

TEST_LEVEL = 0.1
"""Of the paper's comparator: a two-sided test within each subgroup."""
_OFTEN_SELECTED = 0.1
SHARED_NAMES = {
    "estimate": "effect",
    "p": "p_value",
    "n_control": "control_n",
    "events_control": "control_events",
}
"""Columns that the table also has under the names that every other result uses."""


@dataclass(frozen=True)
class TestedGroups:
    """The groups that the table shows. Arrays are arms compared by groups."""

    groups: RiskGroups
    z: Floats
    p_adjusted: Floats


@dataclass(frozen=True)
class Observed:
    """The groups' own data, with no model."""

    patterns: Patterns
    """Of all who have an outcome, whether or not the model can use them."""
    sample: Sample
    """The trial's crude sample."""
    may_be_confounded: bool


def group_table(
    fitter: Fitter,
    found: Estimate,
    tested: TestedGroups,
    observed: Observed,
    harmless: NullTrials | None,
) -> tuple[pd.DataFrame, float | None]:
    """A row for each arm and group, and the chance that a harmless drug has any row flagged."""
    patterns, model, measure, groups = fitter.patterns, found.model, fitter.measure, tested.groups
    estimate = np.zeros((1, model.layout.size))
    estimate[0, model.chosen] = model.beta
    sample = replace(observed.sample, outcome=measure.as_harm(observed.sample.outcome))
    crude = _crude(measure, sample, groups)
    rival = None
    if patterns.competing is not None:
        rival = _crude(measure, sample.for_competing_event(), groups)
    parts, false_flags = [], []
    for position, arm in enumerate(fitter.layout.compared()):
        columns: dict[str, Any] = {"group": groups.codes, "arm": sample.arms.labels[arm]}
        columns |= _counts(measure, observed.patterns, groups, arm)
        average = _representatives(fitter, model, groups, arm)
        answers = model.assess(average, arm, found.intervals)
        status, (score, _, upper) = answers["status"].to_numpy(copy=True), crude[position]
        if not observed.may_be_confounded:
            # A model that spreads its penalty or a straight line over a group must not clear it.
            status[(status == NOT_AT_RISK) & (upper >= measure.cut)] = NOT_FLAGGED
        status[groups.too_few(measure, patterns, arm, patterns.y)[0]] = TOO_FEW
        columns |= dict(answers.items()) | {"status": status}
        ends = measure.effect(crude[position])
        columns |= dict(zip(("crude", "crude_lower", "crude_upper"), ends, strict=True))
        if patterns.robust:  # the usual tests do not allow for the design
            p, worse = 2 * ndtr(-np.abs(tested.z[position])), tested.z[position] > 0
        else:
            p = _usual_tests(fitter, groups, arm, found.fitted.dispersion)
            worse = score > measure.harmless
        columns |= {
            "point_flag": (model.share_flagged(average, arm, estimate) > 0) & (status != TOO_FEW),
            "p_value": p,
            "test_flag": (p < TEST_LEVEL) & worse,
            "p_adjusted": tested.p_adjusted[position],
        }
        if harmless is not None:
            flags = np.vstack(list(model.flags(average, arm, harmless.coefficients)))
            false_flags.append(flags & ~harmless.too_few[position])
            columns["false_flag"] = false_flags[-1].mean(axis=1)
        if rival is not None:
            columns["competing_crude"] = measure.effect(rival[position, 0])
        columns |= {shared: columns[own] for shared, own in SHARED_NAMES.items() if own in columns}
        parts.append(pd.DataFrame(columns))
    table = pd.concat(parts, ignore_index=True)
    for covariate, levels in reversed(groups.levels.items()):
        if covariate not in table.columns:
            table.insert(1, covariate, levels * len(parts))
    return table, float(np.vstack(false_flags).any(axis=0).mean()) if false_flags else None


def _counts(
    measure: Measure, patterns: Patterns, groups: RiskGroups, arm: int
) -> dict[str, np.ndarray]:
    sums = np.array(
        [patterns.patients, patterns.count * patterns.y, patterns.count * patterns.exposure]
    )
    columns: dict[str, np.ndarray] = {}
    for prefix, side in {"": arm, **({} if measure.single_arm else {"control_": 0})}.items():
        own = measure.describe(*groups.total(patterns, patterns.arm == side, sums))
        if patterns.competing is not None:
            own["competing"] = whole(
                groups.total(patterns, patterns.arm == side, patterns.competing)
            )
        columns |= {prefix + name: values for name, values in own.items()}
    return columns


def _crude(measure: Measure, sample: Sample, groups: RiskGroups) -> Floats:
    """Arms compared, by the score and its two limits, by groups."""
    parts = (sample.take(members & sample.outcome.seen) for members in groups.patients)
    return np.array([measure.crude(part) for part in parts]).transpose(1, 2, 0)


def _usual_tests(fitter: Fitter, groups: RiskGroups, arm: int, dispersion: float) -> Floats:
    measure, patterns, p = fitter.measure, fitter.patterns, np.ones(len(groups.codes))
    sides = [patterns.arm == side for side in ((arm,) if measure.single_arm else (arm, 0))]
    for at, members in enumerate(groups.members(patterns)):
        own = [members & side for side in sides]
        if all(rows.any() for rows in own):
            p[at] = measure.test(patterns, own, dispersion)
    return p


def _representatives(fitter: Fitter, model: HarmModel, groups: RiskGroups, arm: int) -> Floats:
    """For each group, the mean of its rows of the basis at which the effect is the whole group's.

    The plain mean would understate harm, since events crowd among those at high risk.
    """
    basis = fitter.layout.split(fitter.x)[0]
    sides = fitter.layout.sides(basis, arm)
    eta = np.array([rows[:, model.chosen] @ model.evidence.beta for rows in sides])
    patterns = fitter.patterns
    shares = fitter.measure.averaging(
        groups.members(patterns) * (fitter.weights if patterns.robust else patterns.count),
        eta.clip(-LARGEST_ETA, LARGEST_ETA),
        fitter.as_glm().exposure,
    )
    return shares @ basis / shares.sum(axis=1, keepdims=True)


def patient_table(
    fitter: Fitter,
    model: HarmModel,
    cells: pd.DataFrame | None,
    arms: tuple[Label, ...],
    harmless: NullTrials | None,
    unmodelled: Callable[[int], Mapping[str, float]],
) -> pd.DataFrame:
    """For each arm, how many of all the patients analysed would have each status under it.

    `cells` is the table of groups, if those are cells. `unmodelled` counts the statuses under an
    arm of those whom the model was not fitted to, as for want of an outcome.
    """
    basis, patients = fitter.layout.split(fitter.x)[0], fitter.patterns.patients
    if cells is not None:
        patients = patients @ basis
    rows = []
    for arm in model.layout.compared():
        answers = model.assess(basis, arm) if cells is None else cells[cells["arm"] == arms[arm]]
        status = answers["status"].to_numpy()
        others = unmodelled(arm)
        row: dict[str, float] = {
            name: round(patients[status == name].sum() + others.get(name, 0)) for name in STATUSES
        }
        row["share"] = row[AT_RISK] / sum(row.values())
        if harmless is not None:
            chance = (
                model.share_flagged(basis, arm, harmless.coefficients) * (status != TOO_FEW)
                if cells is None
                else answers["false_flag"].to_numpy()
            )
            row["false_share"] = float(np.average(chance, weights=patients))
        rows.append(row)
    index = pd.Index([arms[arm] for arm in model.layout.compared()], name="arm", dtype=object)
    return pd.DataFrame(rows, index=index)


def coefficient_table(
    fitter: Fitter,
    found: Estimate,
    basis: Cells | LinearTerms,
    confounders: LinearTerms,
    arm_names: list[str],
) -> pd.DataFrame:
    """The terms under control, then what each arm adds to them, then the confounders.

    After selection it has the terms chosen in the data or in a tenth of the resamples.
    """
    model, layout = found.model, fitter.layout

    def named(terms: Cells | LinearTerms, columns: Covariates) -> tuple[list[str], Floats]:
        if isinstance(terms, Cells) or fitter.select:  # what was selected is the model's own term
            return terms.factorial()
        return terms.listed(columns, fitter.patterns.patients)

    terms, within = named(basis, fitter.patterns.covariates)
    none = np.zeros((len(within), confounders.size - 1))
    control = layout.rows(within, 0, none)
    names = [term or "intercept" for term in terms]
    blocks = [control]
    for arm in range(1, layout.arms):
        names += [f"{arm_names[arm]}:{term}" if term else arm_names[arm] for term in terms]
        blocks.append(layout.rows(within, arm, none) - control)
    terms, within = named(confounders, fitter.patterns.confounders)
    names += terms[1:]
    blocks.append(layout.rows(np.zeros((len(terms) - 1, layout.width)), 0, within[1:, 1:]))
    contrasts = np.vstack(blocks)

    shown = fitter.identified(np.ones(layout.size, np.bool_))
    extra: dict[str, Floats] = {}
    if fitter.select:
        selected = (model.draws.dense() != 0).mean(axis=0)
        shown &= np.isin(np.arange(layout.size), model.chosen) | (selected >= _OFTEN_SELECTED)
        extra["selected"] = selected[shown]
    rows = contrasts[shown][:, model.chosen]
    unit = rows / np.maximum(np.abs(rows).max(axis=1), 1e-300)[:, None]
    blank = model.evidence.unspanned(unit[None])
    lower, upper = found.intervals(rows * ~blank[:, None])
    if fitter.select:
        lower, upper = (np.where(rows.any(axis=1), end, 0) for end in (lower, upper))
        lower, upper = model.widen(lower, upper, [contrasts[shown] @ model.draws.dense().T])
    shift = fitter.shift * (np.flatnonzero(shown) == 0)
    return pd.DataFrame(
        {
            "estimate": np.where(blank, 0, rows @ model.beta + shift),
            "lower": np.where(blank, -np.inf, lower + shift),
            "upper": np.where(blank, np.inf, upper + shift),
            **extra,
        },
        index=pd.Index(np.array(names, dtype=object)[shown], name="term"),
    )
