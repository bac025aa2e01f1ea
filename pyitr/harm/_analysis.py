"""The steps of `find_harm`: weigh, fit, resample, test and tabulate."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.columns import Floats, Label
from pyitr._data.matrix import ModelMatrix
from pyitr._errors import InputError
from pyitr._run import Work
from pyitr._stats.levels import LEVEL
from pyitr._stats.scales import Sample, arm_curves, contrast_table
from pyitr._stats.survival import Curve
from pyitr.harm._findings.false_flags import simulate_harmless
from pyitr.harm._findings.groups import RiskGroups, all_groups
from pyitr.harm._findings.harm_test import HarmTest, harm_test
from pyitr.harm._findings.tables import TestedGroups, coefficient_table, group_table, patient_table
from pyitr.harm._limits import design_obstacle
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
from pyitr.harm._model.rows import ModelRows
from pyitr.harm._reading import Rows
from pyitr.harm._scales import HarmScale
from pyitr.harm._weighting import balance_strata, overlap_weights, rescale
from pyitr.harm.result import HarmResult, StrongestSignal


@dataclass(frozen=True, kw_only=True)
class Options:
    propensity: Any
    interactions: Any
    select: bool
    resamples: int
    firth: bool
    seed: int


def analyse(
    data: pd.DataFrame,
    rows: Rows,
    scale: HarmScale,
    options: Options,
    settings: dict[str, Any],
    work: Work,
) -> HarmResult:
    patients, trial, seed = rows.patients, rows.trial(), options.seed
    arms = ("all",) if scale.single_arm else patients.arms.labels
    _refuse_early(trial, len(arms), options.select)
    overlap = weighting = None
    if not scale.single_arm:
        overlap, weighting = overlap_weights(options.propensity, data, rows, options.select, seed)
        trial = trial if overlap is None else replace(trial, weight=trial.weight * overlap)
    if rows.has_sites and patients.design.strata is not None:
        trial = balance_strata(trial, patients.design.strata)
    adjusted = bool(trial.confounders.specs) or overlap is not None
    trial = scale.arrange(trial, patients.outcome)

    basis = choose_basis(trial.covariates, trial.patients, options.interactions, options.select)
    confounders = LinearTerms.learn(trial.confounders, trial.patients)
    _check_size(scale, trial, len(arms), basis, confounders, options)
    cell = basis.locate(trial.covariates) if isinstance(basis, Cells) else 0
    cells = np.unique(cell * len(arms) + trial.arm, return_inverse=True)[1]
    # Sampling weights say how large each cell is, and so are not evened out between cells.
    trial = rescale(trial, cells if patients.design.weights is None else trial.arm)
    layout, x = Layout.learn(trial, len(arms), basis, confounders, shared=options.select)
    firth = options.firth and scale.is_likelihood
    fitter = fitter_class(scale)(scale, trial, layout, x, firth, options.select, work.threads)

    found = estimate(fitter, cells, options.resamples, seed, work.stage(0, 0.75))
    chosen, dispersion = found.model.chosen, found.fitted.dispersion
    groups = all_groups(basis, trial, patients.naming)
    test = harm_test(fitter, chosen, groups, dispersion, seed)
    shown = _shown(groups, basis, layout.terms_in(chosen), test)
    tested = TestedGroups(groups.take(shown), test.z[:, shown], test.p_adjusted[:, shown])
    harmless = simulate_harmless(fitter, found, tested.groups, seed, work.stage(0.75, 0.9))
    table, false_flag_rate = group_table(fitter, found, tested, arms, harmless, adjusted)
    competing = None
    if trial.competing is not None:
        rival = replace(fitter, trial=replace(trial, y=trial.competing))
        competing = _strongest(harm_test(rival, chosen, groups, 1, seed), groups, arms)

    obstacle = design_obstacle(patients) or (
        "" if test.tested.any() else "there are too few events"
    )
    overall, curves = _overall(rows, scale, overlap)
    arm_names = [f"{settings['treatment']}[{label}]" for label in arms]
    own_cells = table if isinstance(basis, Cells) else None
    return HarmResult(
        n=round(trial.patients.sum()),
        excluded=rows.excluded(),
        settings=settings,
        table=table,
        patients=patient_table(fitter, found.model, own_cells, arms, harmless),
        coefficients=coefficient_table(fitter, found, basis, confounders, arm_names),
        false_flag_rate=false_flag_rate,
        p_harm=None if obstacle else test.p,
        overall=overall,
        _study=rows.study(),
        _arms=arms,
        _basis=basis,
        _model=found.model,
        _weighting=weighting,
        _dispersion=dispersion,
        _labels=tuple(tested.groups.labels),
        _strongest=_strongest(test, groups, arms),
        _competing=competing,
        _obstacle=obstacle,
        _sandwich=trial.robust,
        _balanced_strata=rows.has_sites,
        _curves=curves,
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


def _overall(
    rows: Rows, scale: HarmScale, overlap: Floats | None
) -> tuple[pd.DataFrame | None, dict[str, Curve] | None]:
    """By the scale that every method shares, with the arms' curves for a time to event."""
    if rows.totals is not None or not scale.is_shared:
        return None, None
    sample = Sample.of(rows.patients, overlap)
    table = contrast_table(scale.units, sample, {"all": np.ones(sample.n, np.bool_)})
    return table, None if sample.outcome.event is None else arm_curves(sample)


def _refuse_early(trial: ModelRows, arms: int, select: bool) -> None:
    """On the least that the model can be, before any time is spent on a propensity."""
    terms = len(ModelMatrix.learn(trial.covariates).terms)
    check_candidates(terms)
    confounders = len(ModelMatrix.learn(trial.confounders).terms)
    _check_coefficients(arms * (1 if select else 1 + terms) + confounders, select)


def _check_size(
    scale: HarmScale,
    trial: ModelRows,
    arms: int,
    basis: Cells | LinearTerms,
    confounders: LinearTerms,
    options: Options,
) -> None:
    columns = arms * basis.size + confounders.size - 1
    fitted = arms + confounders.size - 1 if options.select else columns
    _check_coefficients(fitted, options.select)
    patients = round(trial.patients.sum())
    if fitted > patients and isinstance(basis, LinearTerms) and not scale.rows_may_be_groups:
        raise InputError(
            f"The model has {fitted:,} coefficients for {patients} patients. "
            f"{_remedy(options.select)}."
        )
    check_entries(len(trial.y), "rows", columns)
    check_entries(options.resamples, "resamples", columns)


def _check_coefficients(count: int, select: bool) -> None:
    if count > MAX_COEFFICIENTS:
        raise InputError(
            f"The model has {count:,} coefficients and the limit is {MAX_COEFFICIENTS}. "
            f"{_remedy(select)}."
        )


def _remedy(select: bool) -> str:
    return "Name fewer columns or group their levels" + ", or pass select=True" * (not select)
