"""The steps of `find_harm`: weigh, fit, resample, test and tabulate."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.columns import Label
from pyitr._data.matrix import ModelMatrix
from pyitr._data.patients import Patients
from pyitr._errors import InputError
from pyitr._output.trial_result import trial_fields
from pyitr._run import Work
from pyitr._stats.levels import LEVEL
from pyitr._stats.scales.shortage import cluster_shortage
from pyitr._trial.contrasts import arm_curves, contrast_table, with_e_values
from pyitr._trial.trial import Trial
from pyitr.harm._findings.false_flags import simulate_harmless
from pyitr.harm._findings.groups import RiskGroups, all_groups
from pyitr.harm._findings.harm_test import HarmTest, harm_test
from pyitr.harm._findings.tables import (
    Observed,
    TestedGroups,
    coefficient_table,
    group_table,
    patient_table,
)
from pyitr.harm._measures import Measure
from pyitr.harm._model.basis import (
    MAX_COEFFICIENTS,
    Cells,
    LinearTerms,
    check_candidates,
    check_entries,
    choose_basis,
)
from pyitr.harm._model.estimate import estimate
from pyitr.harm._model.fitting import fitter_class
from pyitr.harm._model.layout import Layout
from pyitr.harm._model.patterns import Patterns
from pyitr.harm._model.prediction import answers_under
from pyitr.harm._weighting import (
    confounding_weights,
    has_sites,
    modelled_patients,
    observed_patterns,
    rescale,
)
from pyitr.harm.result import HarmResult, HarmSummary, StrongestSignal


@dataclass(frozen=True, kw_only=True)
class Options:
    interactions: Any
    select: bool
    resamples: int
    firth: bool
    seed: int
    grouped: bool
    """Whether the patients come from published counts."""


def analyse(
    trial: Trial, measure: Measure, options: Options, settings: dict[str, Any], work: Work
) -> HarmResult:
    patients, arms, seed = trial.patients, trial.arms.labels, options.seed
    overlap = confounding_weights(trial, options.select)
    counted = observed_patterns(trial, measure, overlap, options.grouped)
    patterns = counted if counted.weight.all() else counted.take(counted.weight > 0)
    observed = Observed(
        counted, trial.weighting.crude, bool(patients.adjust.specs) or overlap is not None
    )

    basis = choose_basis(
        patterns.covariates, patterns.patients, options.interactions, options.select
    )
    confounders = LinearTerms.learn(patterns.confounders, patterns.patients)
    _check_size(measure, patterns, len(arms), basis, confounders, options)
    cell = basis.locate(patterns.covariates) if isinstance(basis, Cells) else 0
    cells = np.unique(cell * len(arms) + patterns.arm, return_inverse=True)[1]
    # Sampling weights say how large each cell is, and so are not evened out between cells.
    patterns = rescale(patterns, cells if patients.design.weights is None else patterns.arm)
    layout, x = Layout.learn(patterns, len(arms), basis, confounders, shared=options.select)
    firth = options.firth and measure.is_likelihood
    fitter = fitter_class(measure)(
        measure, patterns, layout, x, firth, options.select, work.threads
    )

    found = estimate(fitter, cells, options.resamples, seed, work.stage(0, 0.75))
    chosen, dispersion = found.model.chosen, found.fitted.dispersion
    groups = all_groups(basis, patients, patterns)
    test = harm_test(fitter, chosen, groups, dispersion, seed)
    shown = _shown(groups, basis, layout.terms_in(chosen), test)
    tested = TestedGroups(groups.take(shown), test.z[:, shown], test.p_adjusted[:, shown])
    harmless = simulate_harmless(fitter, found, tested.groups, seed, work.stage(0.75, 0.9))
    table, false_flag_rate = group_table(fitter, found, tested, observed, harmless)
    competing = None
    if patterns.competing is not None:
        rival = replace(fitter, patterns=replace(patterns, y=patterns.competing))
        competing = _strongest(harm_test(rival, chosen, groups, 1, seed), groups, arms)

    few_events = "" if test.tested.any() else "too few events"
    shortage = cluster_shortage(trial.sample.take(trial.seen)) or few_events
    left = ~modelled_patients(trial)

    def unmodelled(arm: int) -> dict[str, float]:
        if not left.any():
            return {}
        known, cells = patients.covariates.take(left), table[table["arm"] == arms[arm]]
        answers = answers_under(
            arm, found.model, basis, cells, known, lambda at: ~np.isnan(known.columns[at])
        )
        return (
            pd.Series(trial.sample.copies[left])
            .groupby(answers["status"].to_numpy())
            .sum()
            .to_dict()
        )

    arm_names = [f"{trial.arms.name}[{label}]" for label in arms]
    own_cells = table if isinstance(basis, Cells) else None
    return HarmResult(
        settings=settings,
        table=table,
        patients=patient_table(fitter, found.model, own_cells, arms, harmless, unmodelled),
        coefficients=coefficient_table(fitter, found, basis, confounders, arm_names),
        false_flag_rate=false_flag_rate,
        p_harm=None if shortage else test.p,
        overall=None if measure.single_arm else _overall(trial),
        _basis=basis,
        _model=found.model,
        _summary=HarmSummary(
            labels=tuple(tested.groups.labels),
            strongest=_strongest(test, groups, arms),
            competing=competing,
            obstacle=shortage and f"there are {shortage}",
            dispersion=dispersion,
            overlap_weights=overlap is not None,
            balanced_strata=has_sites(trial),
            sandwich=patterns.robust,
        ),
        _curves=None if patients.outcome.event is None else arm_curves(trial.sample),
        **trial_fields(trial),
    )


def _shown(
    groups: RiskGroups, basis: Cells | LinearTerms, terms: np.ndarray, test: HarmTest
) -> list[int]:
    """The cells; or everyone, and the groups of the model's covariates and of the strongest."""
    if isinstance(basis, Cells):
        return list(range(1, len(groups.codes))) or [0]
    wanted = {-1, *basis.covariates_in(terms)}
    if test.p <= LEVEL:
        wanted.add(groups.covariate[test.strongest[1]])
    return [at for at, covariate in enumerate(groups.covariate) if covariate in wanted]


def _strongest(test: HarmTest, groups: RiskGroups, arms: tuple[Label, ...]) -> StrongestSignal:
    position, group = test.strongest
    compared = arms[len(arms) > 1 :]
    return StrongestSignal(compared[position], groups.labels[group], test.p, int(test.tested.sum()))


def _overall(trial: Trial) -> pd.DataFrame:
    everyone = {"all": np.ones(trial.n, np.bool_)}
    return with_e_values(contrast_table(trial.scale, trial.sample, everyone), trial)


def refuse_early(patients: Patients, select: bool) -> None:
    """On the least that the model can be, before any time is spent on a propensity."""
    terms, confounders = (
        len(ModelMatrix.learn(it).terms) for it in (patients.covariates, patients.adjust)
    )
    check_candidates(terms)
    _check_coefficients(
        len(patients.arms.labels) * (1 if select else 1 + terms) + confounders, select
    )


def _check_size(
    measure: Measure,
    patterns: Patterns,
    arms: int,
    basis: Cells | LinearTerms,
    confounders: LinearTerms,
    options: Options,
) -> None:
    columns = arms * basis.size + confounders.size - 1
    fitted = arms + confounders.size - 1 if options.select else columns
    _check_coefficients(fitted, options.select)
    patients = round(patterns.patients.sum())
    if fitted > patients and isinstance(basis, LinearTerms) and not measure.rows_may_be_groups:
        raise InputError(
            f"The model has {fitted:,} coefficients for {patients} patients. "
            f"{_remedy(options.select)}."
        )
    check_entries(len(patterns.y), "rows", columns)
    check_entries(options.resamples, "resamples", columns)


def _check_coefficients(count: int, select: bool) -> None:
    if count > MAX_COEFFICIENTS:
        raise InputError(
            f"The model has {count:,} coefficients and the limit is {MAX_COEFFICIENTS}. "
            f"{_remedy(select)}."
        )


def _remedy(select: bool) -> str:
    return "Name fewer columns or group their levels" + ", or pass select=True" * (not select)
