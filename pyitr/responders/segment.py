"""`segment_responders`: learn a score and its cutoff from one or more trials."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data import columns
from pyitr._data.arguments import as_list, call_arguments, distinct_roles, listing, whole_number
from pyitr._data.columns import (
    Floats,
    Integers,
    Label,
    check_spelling,
    commonest_first,
)
from pyitr._data.covariates import Covariates, Names
from pyitr._data.declared import Missing, column, declared
from pyitr._data.matrix import ModelMatrix
from pyitr._data.naming import read_naming
from pyitr._data.outcomes import read_binary
from pyitr._data.overlap import Roster
from pyitr._data.patients import Patients, read_patients
from pyitr._data.roles import Roles
from pyitr._errors import InputError
from pyitr._interface.arguments import documented
from pyitr._output.settings import plain_settings
from pyitr._output.study import Study
from pyitr._run import start_work
from pyitr._trial.order import Membership, in_canonical_order
from pyitr.responders._learning import (
    FEWEST_TO_LEARN,
    Learned,
    Recipe,
    association_p,
    learn,
    stability,
)
from pyitr.responders._response import Response
from pyitr.responders._scoring import Encoding, Predictors, Scorecard, read_visits
from pyitr.responders.result import ResponderResult
from pyitr.responders.scans import read_sizes, sort_sizes

MAX_TRIALS = 100
MAX_TERMS = 200
MAX_RESAMPLES = 10_000


@documented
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
    resamples: int = 100,
    positive: Any = None,
    negative: Any = None,
    id: Hashable | None = None,
    nominal: Names = (),
    na: Missing = None,
    as_is: Names = (),
    labels: Mapping[Hashable, str] | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> ResponderResult:
    """Learn who will respond, from baseline covariates and early tumour sizes.

    Parameters
    ----------
    data
        The training trials, with a row per patient.
    response
        The column of best overall response: 0/1, or text with `positive`.
    covariates
        Baseline columns. May be empty if there are `sizes` or `changes`.
    sizes
        Tumour size at baseline and then at each early visit, in order, as `tumor_sizes` gives
        them. The model takes the principal components of the percent changes. Visits with many
        negative values are read as percent changes already. A size that is not followed by
        another enters as a covariate.
    changes
        In place of `sizes`, the percent change from baseline at each early visit, in order.
    trial
        The column that tells training trials apart. Each gets its own model and cutoff, and
        these are averaged.
    schemes
        "all", or families of cross-validation ("leave_one_out", "leave_pair_out", "holdout",
        "kfold", "stratified_kfold", "repeated_kfold", "repeated_stratified_kfold") or single
        schemes, such as "kfold_5" or "repeated_kfold_10x2".
    choose
        Take the scheme with the best "f1", or the one with the largest "cutoff". "holdout" is
        taken only if no other scheme ran.
    components
        The most principal components to keep. By default, enough for 95% of the variance.
    penalty
        The ridge penalty on standardised terms (scikit-learn's 1/C). It keeps the score finite
        when the terms separate responders from the rest.
    resamples
        How many bootstrap resamples show how far the cutoff and the calls move; 0 for none.
    positive
        The levels of `response` that count as a response, such as ["CR", "PR"].

    Returns
    -------
    ResponderResult
        With `.cutoff`, `.schemes`, `.coefficients`, `.stability`, `.predict` and `.evaluate`.

    Examples
    --------
    >>> trials = pyitr.simulate.lung_trials(100, trials=2)
    >>> score = pyitr.segment_responders(
    ...     trials, response="response", positive=["CR", "PR"], covariates=["age", "smoking"],
    ...     sizes=["baseline", "size_1", "size_2"], trial="trial",
    ... )
    >>> score.finding
    'supported'
    >>> list(score.predict(trials))
    ['probability', 'responder']
    """
    arguments = call_arguments(locals())
    data = declared(data, na, as_is)
    covariates, sizes, changes = (arguments[it] for it in ("covariates", "sizes", "changes"))
    _check_roles(response, covariates, sizes, changes, trial, id)
    covariates, sizes, changes, reading = _place_sizes(data, covariates, sizes, changes)
    components = None if components is None else whole_number("components", components, 1)
    resamples = whole_number("resamples", resamples, 0, MAX_RESAMPLES)
    settings = arguments | {"covariates": covariates, "sizes": sizes, "changes": changes}
    settings |= {
        "schemes": as_list(schemes),
        "components": components,
        "positive": as_list(positive) or None,
    }
    recipe, roles = Recipe.read(settings), Roles.of(settings, "response")
    assert roles.outcome is not None
    patients, trials, names = _read_training(data, roles, trial, [*sizes, *changes])
    visits = read_visits(data, sizes, changes)
    patients = in_canonical_order(
        patients,
        numbers=visits.take(patients.rows).columns,
        memberships=[Membership(trials[patients.rows])],
    )
    measured = patients.covariates + visits.take(patients.rows)
    responded, trials = patients.outcome.values, trials[patients.rows]
    terms = Predictors(
        patients.covariates.specs, tuple(sizes), tuple(changes), _learn_design(measured)
    )
    matrix = terms.matrix(measured)
    encoding = Encoding.learn(terms, matrix, components)
    encoded = encoding.columns(matrix)
    with start_work("Cross-validating", threads, progress) as work:
        # Trials share streams of random numbers, so they go in an order that ignores their names.
        by_size, original = commonest_first(trials)
        learned = learn(encoded, responded, by_size, recipe, work.stage(0, 0.85))
        p_value = association_p(learned, recipe.seed)
        resampled = None
        if resamples:
            resampled = stability(learned, encoded, resamples, recipe.seed, work.stage(0.85, 1))

    learned = [learned[at] for at in np.argsort(original)]
    points = [encoding.points(it.model.coefficients) for it in learned]
    chosen = pd.DataFrame(map(_chosen, learned), pd.Index(names, name="trial"))
    card = Scorecard(terms, encoding, np.mean(points, axis=0), float(chosen["cutoff"].mean()))
    by_trial = {f"trial {name}": own for name, own in zip(names, points, strict=True)}
    return ResponderResult(
        n=patients.n,
        excluded=patients.exclusions.table(),
        settings=plain_settings(settings),
        cutoff=card.cutoff,
        schemes=_schemes(learned, names),
        coefficients=pd.DataFrame(
            {"coefficient": card.points, **({} if trial is None else by_trial)},
            pd.Index(["intercept", *terms.design.names], name="term"),
        ),
        trials=chosen,
        p_value=p_value,
        stability=resampled,
        _study=Study.of(patients),
        _roster=Roster.of(
            data,
            patients.rows,
            [*sizes, *changes, *patients.covariates.by_rank().names],
            id,
            [response],
        ),
        _card=card,
        _response=Response.learn(data, roles.outcome),
        _curves=tuple(it.sweep.curve() for it in learned),
        _notes=reading + _data_notes(terms, measured, matrix, trials, names),
    )


def _read_training(
    data: pd.DataFrame, roles: Roles, trial: Hashable | None, visits: list[Hashable]
) -> tuple[Patients, Integers, tuple[Label, ...]]:
    """The patients with a known response, each row's trial, and the trials' names."""
    assert roles.outcome is not None
    patients = read_patients(data, roles)
    outcome = patients.outcome
    if outcome.kind != "binary":
        read_binary(data, roles.outcome)  # Refuses the column.
    naming = read_naming(data, replace(roles, adjust=visits))
    patients = replace(patients, naming=naming).leave_out(~outcome.seen, "missing response")
    codes, names = _read_trials(data, trial)
    patients = patients.leave_out(codes[patients.rows] < 0, "missing trial")
    for code, name in enumerate(names):
        subject = "The data have" if trial is None else f"Trial {name!r} has"
        _check_both_kinds(patients.outcome.values[codes[patients.rows] == code], subject)
    return patients, codes, names


def _chosen(learned: Learned) -> dict[str, Any]:
    responded, scheme = learned.model.responded, learned.schemes[learned.chosen]
    counts = {"n": len(responded), "responders": int(responded.sum())}
    return counts | {name: scheme[name] for name in ("scheme", "cutoff", "f1", "auc")}


def _schemes(learned: list[Learned], names: tuple[Label, ...]) -> pd.DataFrame:
    table = pd.DataFrame(
        {"trial": name} | scheme | {"chosen": at == trial.chosen}
        for name, trial in zip(names, learned, strict=True)
        for at, scheme in enumerate(trial.schemes)
    )
    return table[[*table.columns.drop(["chosen", "note"]), "chosen", "note"]]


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


def _read_trials(data: pd.DataFrame, trial: Hashable | None) -> tuple[Integers, tuple[Label, ...]]:
    if trial is None:
        return np.zeros(len(data), np.intp), ("all",)
    codes, levels = columns.labels(column(data, trial, "trial"))
    if not 0 < len(levels) <= MAX_TRIALS:
        raise InputError(
            f"Column {trial!r} has {len(levels):,} different values. In trial=, name a column "
            f"that tells 1 to {MAX_TRIALS} trials apart."
        )
    check_spelling(trial, levels)
    return codes, levels


def _check_both_kinds(responded: Floats, subject: str) -> None:
    responders = int(responded.sum())
    if min(responders, len(responded) - responders) < FEWEST_TO_LEARN:
        raise InputError(
            f"{subject} {responders:,} responder(s) among {len(responded):,} patients with a known "
            f"response. Cross-validation needs at least {FEWEST_TO_LEARN} responders and "
            f"{FEWEST_TO_LEARN} non-responders: check positive=, or pool small trials."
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
    terms: Predictors,
    patients: Covariates,
    matrix: Floats,
    trials: Integers,
    names: tuple[Label, ...],
) -> tuple[str, ...]:
    notes = [*terms.unscanned_note(patients)]
    used = {term.covariate for term in terms.design.terms}
    if idle := [name for at, name in enumerate(patients.names) if at not in used]:
        notes.append(f"Left out of the score for being constant or empty: {listing(idle)}.")
    for code, label in enumerate(names):
        flat = np.ptp(matrix[trials == code], axis=0) == 0
        absent = [name for name, gone in zip(terms.design.names, flat, strict=True) if gone]
        if absent:
            notes.append(
                f"Trial {label!r} has no variation in {listing(absent)}. It learns no effect of "
                "its own there, which draws the averaged points towards none."
            )
    return tuple(notes)
