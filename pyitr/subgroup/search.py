"""`search_rules`: the search and its inference, for users who bring their own scores."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import call_arguments, whole_number
from pyitr._data.arms import Exclusions
from pyitr._data.columns import Floats, Label
from pyitr._data.covariates import Names, check_levels, read_covariates
from pyitr._data.declared import Missing, declared
from pyitr._data.identifiers import check_patients
from pyitr._data.patients import Patients
from pyitr._data.scores import as_table, read_scores
from pyitr._data.sites import with_site_codes
from pyitr._interface.arguments import documented
from pyitr._output.settings import plain_settings
from pyitr._output.study import Study
from pyitr._run import read_seed, start_work
from pyitr._trial.averaging import Averaging
from pyitr._trial.order import in_canonical_order
from pyitr.subgroup._inference.inference import (
    Analysis,
    comparators_of,
    infer,
    inference_cost,
    read_resamples,
)
from pyitr.subgroup._inference.pairs import from_scores
from pyitr.subgroup._inference.summary import search_fields
from pyitr.subgroup._inference.validation import FixedScores
from pyitr.subgroup._policy.margins import Margins
from pyitr.subgroup._search.cost import refuse_if_too_large
from pyitr.subgroup._search.engine import MOST_TOP, Engine
from pyitr.subgroup._search.grid import make_grid
from pyitr.subgroup._search.importance import COST_IN_SEARCHES, top_share, variable_importance
from pyitr.subgroup._search.learning import BestRule, Learner
from pyitr.subgroup.result import SearchResult

FEWEST_PATIENTS = 20
"""For a verdict: as many as two arms of `find_subgroup` need."""
_NO_ONE_EXCLUDED = Exclusions(0).table()


@documented
def search_rules(
    X: pd.DataFrame,
    scores: pd.DataFrame,
    *,
    depth: int = 2,
    shape: str = "box",
    inside: Label = "any",
    cuts: Any = 9,
    min_share: float = 0,
    max_share: float = 1,
    top: int = 10,
    importance: float | None = None,
    resamples: int = 0,
    id: Hashable | None = None,
    nominal: Names = (),
    na: Missing = None,
    as_is: Names = (),
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> SearchResult:
    """Find the rule with the highest mean score, exactly, and if asked say whether it is real.

    Parameters
    ----------
    X
        The covariates, a row per patient. A matrix's columns are called x1, x2, ...
    scores
        A table or matrix of patients by arms, in which higher is better. The arms are the
        columns' labels, and the first is the control.
    depth
        The most conditions in a subgroup, or levels in a tree: 0 to 3.
    importance
        The top share of all subgroups in which to count each covariate, such as 0.01.
    resamples
        Above 0, such as 1000: the test, ranking, gain and verdict. They need each patient's own
        cross-fitted doubly robust scores, as grf and econml give them, and not predicted effects.
    id
        The column of X that names the patient. It is no covariate, and repeats are refused.

    Returns
    -------
    SearchResult
        With `rule`, `value` and `top`; with `resamples` also `p_heterogeneity`, `ranking`, `gain`
        and `recommended`.

    Examples
    --------
    >>> X = pyitr.simulate.randomized_trial(500)[["x1", "x2"]]
    >>> scores = X.assign(control=0.0, drug=0.5 - X["x1"])[["control", "drug"]]
    >>> pyitr.search_rules(X, scores, depth=1, cuts=[0.25, 0.5, 0.75]).rule
    if x1 <= 0.5 then "drug" else "control"
    """
    arguments = call_arguments(locals())
    table = declared(as_table(X, "X"), na, as_is)
    check_patients(table, id)
    matrix, arms = read_scores(scores, table.index)
    # By name, so that their order in the table decides no tie between rules.
    names = sorted((name for name in table.columns.tolist() if id is None or name != id), key=str)
    codes = with_site_codes(table, names, arguments["nominal"], "X")
    covariates = read_covariates(table, names, codes, "X")
    check_levels(table, covariates)
    listed, share = whole_number("top", top, 1, MOST_TOP), top_share(importance)
    resamples, seed = read_resamples(resamples), read_seed(seed)
    patients = None
    if resamples and len(table) >= FEWEST_PATIENTS:
        patients = in_canonical_order(Patients.of(table, covariates), numbers=list(matrix.T))
        covariates, matrix = patients.covariates.by_rank(), matrix[patients.rows]
    engine = Engine.from_arguments(make_grid(covariates, cuts), arms, arguments)
    with start_work("Searching", threads, progress) as work:
        counted = 1 + COST_IN_SEARCHES * bool(share)
        searches = counted + inference_cost(engine, resamples)
        refuse_if_too_large(engine, searches, work)
        ranking = engine.search(matrix, listed, work.stage(0, 1 / searches))
        counting = work.stage(1 / searches, counted / searches)
        shares = variable_importance(engine, matrix, share, counting) if share else None
        inference, margins = None, Margins(np.zeros(len(arms)))
        if patients is not None:
            found = BestRule(ranking.rules[0], engine.assign(ranking.codes[0]), engine, ranking)
            analysis = _analysis(patients, matrix, engine, margins)
            inference = infer(analysis, found, resamples, seed, work.stage(counted / searches, 1))
    return SearchResult(
        n=len(table),
        excluded=_NO_ONE_EXCLUDED,
        settings=plain_settings(arguments),
        value=float(ranking.values[0]),
        importance=shares,
        _study=Study(sizes=(len(table),)),
        _comparators=comparators_of(engine, margins) if inference else None,
        _rules=ranking.rules,
        _values=ranking.values,
        _sizes=ranking.sizes,
        **search_fields(
            ranking.rules[0], engine, inference, resamples, "shuffling the patients' scores"
        ),
    )


def _analysis(patients: Patients, scores: Floats, engine: Engine, margins: Margins) -> Analysis:
    return Analysis(
        patients=patients,
        learner=Learner(engine),
        searched=scores,
        robust=scores,
        training=FixedScores(np.ascontiguousarray(scores.T)),
        margins=margins,
        averaging=Averaging(len(scores)),
        absolute=from_scores(scores),
    )
