"""`segment_responders`: learn a score and its cutoff from one or more trials."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list, distinct_roles, listing, number, one_of, whole_number
from pyitr._data.arms import Exclusions
from pyitr._data.columns import Floats, Label, Mask, check_patients, check_spelling, column, labels
from pyitr._data.covariates import Covariates, Names, read_covariates
from pyitr._data.matrix import ModelMatrix
from pyitr._errors import InputError
from pyitr._output.settings import plain_settings
from pyitr._run import Progress, part_of, progress_bar, thread_count
from pyitr.responders._crossval import Trial
from pyitr.responders._cutoffs import Sweep, agreement
from pyitr.responders._response import Response
from pyitr.responders._schemes import Scheme, read_schemes
from pyitr.responders._scoring import Encoding, Scorecard, Terms, read_visits
from pyitr.responders.result import ResponderResult
from pyitr.responders.scans import read_sizes, sort_sizes

MAX_TRIALS = 100
MAX_TERMS = 200
MIN_OF_A_KIND = 3
"""Leaving a pair out must leave a responder and a non-responder to learn from."""


def segment_responders(
    data: pd.DataFrame,
    *,
    response: Hashable,
    covariates: Names,
    sizes: Names = (),
    changes: Names = (),
    trial: Hashable | None = None,
    schemes: str | Iterable[str] = "all",
    choose: str = "f1",
    components: int | None = None,
    penalty: float = 1.0,
    positive: Any = None,
    id: Hashable | None = None,
    nominal: Names = (),
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> ResponderResult:
    """Learn who will respond, from baseline covariates and early tumour sizes.

    Parameters
    ----------
    data : DataFrame
        The training trials, with a row per patient.
    response : str
        The column of best overall response: 0/1, or text with `positive`.
    covariates : list of str
        Baseline columns. May be empty if there are `sizes` or `changes`.
    sizes : list of str, optional
        Tumour size at baseline and then at each early visit, in order, as `tumor_sizes` gives
        them. The model takes the principal components of the percent changes. Visits with many
        negative values are read as percent changes already. A size that is not followed by
        another enters as a covariate.
    changes : list of str, optional
        In place of `sizes`, the percent change from baseline at each early visit, in order.
    trial : str, optional
        The column that tells training trials apart. Each gets its own model and cutoff, and
        these are averaged.
    schemes : str or list of str, default "all"
        Families of cross-validation ("leave_one_out", "leave_pair_out", "holdout", "kfold",
        "stratified_kfold", "repeated_kfold", "repeated_stratified_kfold") or single schemes, such
        as "kfold_5" or "repeated_kfold_10x2".
    choose : {"f1", "cutoff"}, default "f1"
        Take the scheme with the best F1, or the one with the largest cutoff. "holdout" is taken
        only if no other scheme ran.
    components : int, optional
        The most principal components to keep. By default, enough for 95% of the variance.
    penalty : float, default 1
        The ridge penalty on standardised terms (scikit-learn's 1/C). It keeps the score finite
        when the terms separate responders from the rest.
    positive : str or list of str, optional
        The levels of `response` that count as a response, such as ["CR", "PR"].
    id : str, optional
        The patient column. Repeated patients are refused.
    nominal : list of str, optional
        Covariates whose numbers are really codes.
    seed : int, default 0
        Fixes the folds and the permutation test.
    threads : int, optional
        By default, all that the process may use. The result does not depend on it.
    progress : bool, optional
        Show a progress bar. By default, only for long work in a terminal.

    Returns
    -------
    ResponderResult
        With `.cutoff`, `.schemes`, `.coefficients`, `.predict` and `.evaluate`.
    """
    arguments = dict(locals())
    check_patients(data, id)
    covariates, sizes, changes = as_list(covariates), as_list(sizes), as_list(changes)
    _check_roles(response, covariates, sizes, changes, trial, id)
    covariates, sizes, changes, reading = _place_sizes(data, covariates, sizes, changes)
    grid = read_schemes(schemes)
    one_of("choose", choose, ("f1", "cutoff"))
    components = None if components is None else whole_number("components", components, 1)
    penalty = number("penalty", penalty, 0.001, 1_000)
    seed, threads = whole_number("seed", seed, 0, 2**32 - 1), thread_count(threads)

    coding, responded = Response.learn(data, response, positive)
    exclusions = Exclusions(len(data))
    exclusions.drop(np.isnan(responded), "missing response")
    members = _read_trials(data, trial, exclusions)
    kept = exclusions.kept
    responded = responded[kept]
    for label, rows in members.items():
        _check_both_kinds(
            responded[rows], "The data have" if trial is None else f"Trial {label!r} has"
        )

    baseline = read_covariates(data, covariates, nominal)
    patients = (baseline + read_visits(data, sizes, changes)).take(kept)
    terms = Terms(baseline.specs, tuple(sizes), tuple(changes), _learn_design(patients))
    matrix = terms.matrix(patients)
    encoding = Encoding.learn(terms, matrix, components)
    columns = encoding.columns(matrix)

    learned: dict[Label, _Learned] = {}
    association: Any = 0
    rng = np.random.default_rng(seed)
    with progress_bar(progress, "Cross-validating") as advance:
        for at, (label, rows) in enumerate(members.items()):
            model = Trial(columns[rows], responded[rows], penalty, seed, threads)
            stage = part_of(advance, at / len(members), (at + 1) / len(members))
            learned[label] = _compare_schemes(model, grid, choose, stage)
            association = association + model.association(rng)

    points = {label: encoding.points(one.coefficients) for label, one in learned.items()}
    trials = pd.DataFrame([one.chosen for one in learned.values()], pd.Index(learned, name="trial"))
    card = Scorecard(
        terms, encoding, np.mean(list(points.values()), axis=0), float(trials["cutoff"].mean())
    )
    by_trial = {} if trial is None else {f"trial {label}": own for label, own in points.items()}
    tables = {label: one.table for label, one in learned.items()}
    as_read = {"covariates": covariates, "sizes": sizes, "changes": changes}
    as_read |= {"schemes": as_list(schemes), "nominal": as_list(nominal)}
    return ResponderResult(
        n=patients.n,
        excluded=exclusions.table(),
        settings=plain_settings(arguments | as_read | {"positive": coding.positive or None}),
        cutoff=card.cutoff,
        schemes=pd.concat(tables, names=["trial", None]).reset_index(0).reset_index(drop=True),
        coefficients=pd.DataFrame(
            {"coefficient": card.points, **by_trial},
            pd.Index(["intercept", *terms.design.names], name="term"),
        ),
        trials=trials,
        # Shuffles that equal the data count against it, whatever the rounding.
        p_value=float(np.mean(association >= association[0] * (1 - 1e-9))),
        _card=card,
        _response=coding,
        _curves=tuple(one.curve for one in learned.values()),
        _notes=reading + _data_notes(terms, patients, matrix, members),
    )


@dataclass(frozen=True)
class _Learned:
    coefficients: Floats
    table: pd.DataFrame
    chosen: dict[str, Any]
    curve: Floats


def _compare_schemes(model: Trial, grid: list[Scheme], choose: str, progress: Progress) -> _Learned:
    rows, curves = [], {}
    for at, scheme in enumerate(grid):
        held = model.out_of_fold(scheme, part_of(progress, at / len(grid), (at + 1) / len(grid)))
        row: dict[str, Any] = {"scheme": scheme.name, "family": scheme.family, "folds": held.folds}
        if held.folds:
            truth = model.responded[held.patients]
            sweep = Sweep.of(held.probability, truth)
            cutoff, f1 = sweep.best()
            row |= {"cutoff": cutoff, "f1": f1, "auc": sweep.auc}
            row |= agreement(held.probability > cutoff, truth)
            curves[at] = sweep.curve()
        rows.append(row | {"note": held.note})
    if not curves:
        raise InputError(
            f"No scheme can be used with so few patients ({rows[0]['scheme']} was "
            f"{rows[0]['note']}). Use schemes='all' or 'leave_one_out'."
        )
    # The holdout scores a quarter of the patients once, so its figures would often lead by luck.
    rivals = [at for at in curves if grid[at].family != "holdout"] or curves
    # Of tied schemes, the one that rests on the most folds.
    best = max(rivals, key=lambda at: (rows[at][choose], rows[at]["f1"], rows[at]["folds"]))
    table = pd.DataFrame(rows)
    table = table.assign(chosen=table.index == best, note=table.pop("note"))
    counts = {"n": len(model.responded), "responders": int(model.responded.sum())}
    chosen = counts | {name: rows[best][name] for name in ("scheme", "cutoff", "f1", "auc")}
    return _Learned(model.coefficients, table, chosen, curves[best])


def _check_roles(
    response: Hashable,
    covariates: list[Hashable],
    sizes: list[Hashable],
    changes: list[Hashable],
    trial: Hashable | None,
    id: Hashable | None,
) -> None:
    if sizes and changes:
        raise InputError("Name the early visits in either sizes= or changes=, and not both.")
    shared: dict[str, Any] = {"response": response, "trial": trial, "id": id, "changes": changes}
    distinct_roles(**shared, sizes=sizes)
    # The baseline size may be a covariate too.
    distinct_roles(**shared, covariates=covariates, sizes=sizes[1:])


def _place_sizes(
    data: pd.DataFrame, covariates: list[Hashable], sizes: list[Hashable], changes: list[Hashable]
) -> tuple[list[Hashable], list[Hashable], list[Hashable], tuple[str, ...]]:
    """The covariates, sizes and changes by what `sizes` holds, and notes of what was moved."""
    sizes, moved = sort_sizes(data, sizes)
    notes = []
    if moved:
        distinct_roles(covariates=covariates, sizes=moved)
        notes.append(
            f"Read as percent change from baseline, being often negative: {listing(moved)}."
        )
    if len(sizes) == 1:
        read_sizes(data, sizes[0], "sizes")
        notes.append(f"With no later size to compare it with, {sizes[0]!r} enters as a covariate.")
        covariates, sizes = list(dict.fromkeys(covariates + sizes)), []
    return covariates, sizes, changes + moved, tuple(notes)


def _read_trials(
    data: pd.DataFrame, trial: Hashable | None, exclusions: Exclusions
) -> dict[Label, Mask]:
    """Each trial's patients among those who are kept."""
    if trial is None:
        return {"all": np.ones(exclusions.kept.sum(), dtype=np.bool_)}
    codes, levels = labels(column(data, trial, "trial"))
    if not 0 < len(levels) <= MAX_TRIALS:
        raise InputError(
            f"Column {trial!r} has {len(levels):,} different values. In trial=, name a column "
            f"that tells 1 to {MAX_TRIALS} trials apart."
        )
    check_spelling(trial, levels)
    exclusions.drop(codes < 0, "missing trial")
    return {level: codes[exclusions.kept] == code for code, level in enumerate(levels)}


def _check_both_kinds(responded: Floats, subject: str) -> None:
    responders = int(responded.sum())
    if min(responders, len(responded) - responders) < MIN_OF_A_KIND:
        raise InputError(
            f"{subject} {responders:,} responder(s) among {len(responded):,} patients with a known "
            f"response. Cross-validation needs at least {MIN_OF_A_KIND} responders and "
            f"{MIN_OF_A_KIND} non-responders: check positive=, or pool small trials."
        )


def _learn_design(patients: Covariates) -> ModelMatrix:
    design = ModelMatrix.learn(patients)
    if not design.terms:
        raise InputError(
            "Nothing varies between patients to predict from. Name baseline columns in "
            "covariates=, or early tumour sizes in sizes=."
        )
    if len(design.terms) > MAX_TERMS:
        raise InputError(
            f"The model has {len(design.terms):,} terms and the limit is {MAX_TERMS}. "
            "Name fewer covariates, or group their levels."
        )
    return design


def _data_notes(
    terms: Terms, patients: Covariates, matrix: Floats, members: dict[Label, Mask]
) -> tuple[str, ...]:
    notes = [*terms.unscanned_note(patients)]
    used = {term.covariate for term in terms.design.terms}
    if idle := [name for at, name in enumerate(patients.names) if at not in used]:
        notes.append(f"Left out of the score for being constant or empty: {listing(idle)}.")
    for label, rows in members.items():
        flat = np.ptp(matrix[rows], axis=0) == 0
        absent = [name for name, gone in zip(terms.design.names, flat, strict=True) if gone]
        if absent:
            notes.append(
                f"Trial {label!r} has no variation in {listing(absent)}. It learns no effect of "
                "its own there, which draws the averaged points towards none."
            )
    return tuple(notes)
