"""`evaluate_rule`: a rule that was fixed in advance, on a confirming trial."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list
from pyitr._data.arms import Arms, read_arms
from pyitr._data.columns import Floats, Label, check_patients, find_level
from pyitr._data.covariates import Names
from pyitr._data.patients import read_patients
from pyitr._data.roles import DesignRoles, OutcomeRoles, Roles
from pyitr._errors import InputError
from pyitr._interface.arguments import documented
from pyitr._output.charts import Chart
from pyitr._output.document import Document, Section
from pyitr._output.settings import plain_settings
from pyitr._run import read_seed
from pyitr._stats.levels import LEVEL, critical_value
from pyitr.subgroup import report as wording
from pyitr.subgroup._figures import forest
from pyitr.subgroup._rule_result import RuleResult
from pyitr.subgroup._rules.rule import Branch, Rule
from pyitr.subgroup._scores import tables
from pyitr.subgroup._scores.gain import Gain, least_gain
from pyitr.subgroup._scores.scores import Margins, make_scores
from pyitr.subgroup._scores.trial import Estimation, prepare_trial

_FEWEST_IN_AN_ARM = 2


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Evaluation(RuleResult):
    """A rule that was fixed in advance, judged on a confirming trial."""

    gain: Gain
    """What the rule gains over the best single arm, with its 95% interval."""

    def _document(self) -> Document:
        rival = wording.rival(self)
        if self._endpoint.shortage:
            verdict = f"No verdict: there are {self._endpoint.shortage} to judge the rule."
        elif self.gain.lower > 0:
            verdict = f"The rule is confirmed: in this trial it did better than {rival}."
        else:
            verdict = f"The rule is not confirmed: it was not shown to do better than {rival}."
        gain = f"Gain over {rival}: {wording.interval(self.gain)}. Positive is good."
        effects = self.effects.drop(columns=["apparent", "validated", "lower_bound"])
        caution = (
            "The 95% intervals hold only if the rule was fixed before these data were seen. A "
            f"group with under {_FEWEST_IN_AN_ARM} outcomes in either arm has no estimate."
        )
        sections = (
            Section("Rule", (*wording.rule_blocks(self), gain)),
            Section(wording.EFFECTS_HEADING, (effects, caution)),
            wording.arms_section(self, "estimated"),
            wording.analysis_section(self),
        )
        methods = f"{wording.scores_sentence(self)} Intervals are from the scores' standard errors."
        return Document("A rule on a confirming trial", verdict, sections, methods)

    def _charts(self) -> list[Chart]:
        rows = [
            (f"{row.Index}: {row.arm} vs {row.versus}", row.estimate, row.lower, row.upper)
            for row in self.effects.itertuples()
        ]
        rows.append(("gain of the rule", self.gain.estimate, self.gain.lower, self.gain.upper))
        return [forest("Benefit, with 95% intervals", self._endpoint.name, rows)]


@documented
def evaluate_rule(
    data: pd.DataFrame,
    rule: Rule | str,
    *,
    outcome: Hashable,
    treatment: Hashable,
    better: str,
    covariates: Names = (),
    control: Label | None = None,
    event: Hashable | None = None,
    censored: Hashable | None = None,
    horizon: float | None = None,
    competing: Any = None,
    exposure: Hashable | None = None,
    scale: str | None = None,
    strata: Names = (),
    cluster: Hashable | None = None,
    weights: Hashable | None = None,
    propensity: Any = "estimate",
    estimator: str = "aipw",
    outcome_model: Any = None,
    adjust: Names = (),
    margin: Any = 0,
    missing: str = "weight",
    overlap: float = 0.01,
    positive: Any = None,
    id: Hashable | None = None,
    nominal: Names = (),
    labels: Mapping[Hashable, str] | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> Evaluation:
    """Judge a rule that was fixed before these data were seen, with ordinary intervals.

    Parameters
    ----------
    data
        A table with a row per patient.
    rule
        A Rule or its text. Conditions alone mean the treated arm inside and control outside.
    covariates
        Baseline columns for the models, beside those in the rule.
    outcome
        The column of a number, a yes/no outcome, or a time to an event.
    treatment
        The column of arms.
    better
        "higher" or "lower". In survival it applies to the time.
    control
        The control arm. Required unless the arms are 0/1 or boolean.
    event
        For survival, the column that is 1 for an event and 0 for censoring (or R's 2 and 1).
    censored
        For survival, in place of event: a column that is 0 for an event, as CDISC's CNSR is.
    horizon
        For survival, the time up to which the mean time without the event is taken.
    propensity
        "estimate", "randomized", a number or column for each arm as {arm: p}, or a scikit-learn
        classifier. With two arms also one number or column: the chance of the treated arm.
    estimator
        "aipw" (doubly robust), "residual" (the paper's) or "ipw" (raw weighting).
    outcome_model
        A scikit-learn estimator for "aipw", cross-fitted within each arm.
    adjust
        Confounders, or the study in pooled trials. They enter the models, censoring included, and
        not the rule.
    missing
        For missing outcomes: "weight" similar patients up, "drop" them, or raise an "error".
    overlap
        Patients whose chance of some arm is below this are left out and counted.
    margin
        The benefit over control that treatment must exceed: a number, {arm: number} or "average".
    positive
        The level or levels that count as 1 in a text outcome, or in the event column.
    id
        The column that names the patient. Repeated patients are refused.
    nominal
        Number columns that are really codes.
    seed
        Seeds any scikit-learn model.
    threads
        Has no effect, as there is no search.
    progress
        Has no effect, as there is no search.

    Returns
    -------
    Evaluation
        With `value`, `gain`, `effects`, `arms` and `balance`.
    """
    arguments = dict(locals())
    check_patients(data, id)
    rule = _in_trial(Rule.parse(rule), data, read_arms(data, treatment, control))
    names = as_list(covariates)
    names += [name for name in rule._covariates() if name not in names]
    by_level = [it.covariate for it in rule.conditions if it.op in ("in", "not in")]
    seed = read_seed(seed)
    roles = Roles(
        outcome=OutcomeRoles(outcome, event, censored, competing, exposure, positive),
        treatment=treatment,
        control=control,
        covariates=names,
        adjust=adjust,
        nominal=as_list(nominal) + by_level,
        design=DesignRoles(strata, cluster, weights),
        id=id,
        labels=labels,
    )
    estimation = Estimation(
        better=better,
        scale=scale,
        horizon=horizon,
        propensity=propensity,
        missing=missing,
        overlap=overlap,
        seed=seed,
    )
    trial = prepare_trial(data, read_patients(data, roles), estimation)
    made = make_scores(trial, estimator, outcome_model, seed)
    scores = made.robust if estimator == "aipw" else made.search
    margins = Margins.read(margin, trial, scores)

    leaf_of = rule._leaf_of(data)[trial.kept]
    groups = tables.find_groups(rule, leaf_of, trial, scores)
    assigned = np.array([group.arm for group in groups])[leaf_of]
    arms = np.arange(scores.shape[1])[:, None]
    comparators, policy = margins.comparators(range(len(arms))), 1.0 * (arms == assigned)
    squares = (made.residuals / trial.seen_chance) ** 2 / trial.chances.T

    def pooled_error(contrast: Floats) -> float:
        """Of a sum of scores, had the arms been drawn again. With few events, an arm's own
        variance is smallest just when its estimate is most wrong, so the larger error is used."""
        return float(np.sqrt(np.sum(contrast**2 * squares)))

    estimates, errors = comparators.compare((scores - margins.costs).T, policy)
    for at, arm in enumerate(comparators.single_arms):
        errors[at] = max(errors[at], pooled_error(policy - (arms == arm)) / trial.n)
    gain = least_gain(estimates, errors)

    effects = tables.effects_table(rule, groups, trial, scores, clipped=False)
    errors = np.full(len(groups), np.nan)
    for at, group in enumerate(groups):
        had = trial.arms.take(group.members & trial.seen).counts()[[group.arm, group.versus]]
        if had.min() >= _FEWEST_IN_AN_ARM:
            chosen = scores[group.members]
            contrast = group.members * (1.0 * (arms == group.arm) - (arms == group.versus))
            own = float(
                trial.averaging.take(group.members).standard_error(
                    chosen[:, group.arm] - chosen[:, group.versus]
                )
            )
            errors[at] = max(own, pooled_error(contrast) / len(chosen))
    estimate = effects["apparent"].where(~np.isnan(errors))
    reach = critical_value(LEVEL / 2) * errors
    effects = effects.assign(
        apparent=estimate,
        validated=estimate,
        lower_bound=estimate - critical_value(LEVEL) * errors,
        estimate=estimate,
        lower=estimate - reach,
        upper=estimate + reach,
    )
    return Evaluation(
        settings=plain_settings(arguments | {"rule": str(rule), "covariates": names}),
        rule=rule,
        value=trial.endpoint.sign * float(scores[np.arange(trial.n), assigned].mean()),
        gain=gain,
        effects=effects,
        _comparators=comparators,
        **tables.trial_fields(trial, scores, margins, tables.named_members(rule, groups)),
    )


def _in_trial(rule: Rule, data: pd.DataFrame, arms: Arms) -> Rule:
    """The rule with this trial's columns, levels and arms."""

    def branch(given: Branch, otherwise: int) -> Branch:
        if isinstance(given, Rule):
            return _in_trial(given, data, arms)
        if given is not None:
            return arms.labels[find_level(given, arms.labels, "rule", arms.name)]
        if len(arms.labels) > 2:
            raise InputError(
                f"rule: with {len(arms.labels)} arms, say which each side gets: "
                f"if {rule} then <arm> else <arm>."
            )
        return arms.labels[otherwise]

    box = tuple(condition.bind(data, strict=True) for condition in rule.box)
    return Rule(box, branch(rule.inside, 1), branch(rule.outside, int(not box)))
