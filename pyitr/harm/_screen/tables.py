"""Runs the screen's tests and lays out its tables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from pyitr._data.columns import Floats, Integers, Label
from pyitr._data.patients import Patients
from pyitr._run import Work
from pyitr._stats.levels import LEVEL
from pyitr.harm._screen.estimates import Measure, contrasts
from pyitr.harm._screen.events import Incidence
from pyitr.harm._screen.pair import Pair
from pyitr.harm._screen.shuffle import Shuffle
from pyitr.harm._screen.stepdown import ArmTests, adjust
from pyitr.harm._screen.tests import ExactTest, ScoreTest
from pyitr.harm._subgroups import ALL_PATIENTS, Subgroup, subgroups_of

LEAST_EVENTS = 5
"""A term is tested in a subgroup if so many of its patients had it, in the two arms together."""
LEADING = 10
"""So many terms are shown by subgroup even if they are no signal."""
_WORKING_COLUMNS = ["row", "part", "evidence", "link", "variance"]


@dataclass(frozen=True)
class Screen:
    terms: pd.DataFrame
    groups: pd.DataFrame
    subgroups: pd.DataFrame
    tests: int


@dataclass(frozen=True)
class _ArmScreen:
    arm: Label
    pair: Pair
    patients: Integers
    family: ArmTests
    tested: list[tuple[int, Integers]]
    """For each of the family's tests, the subgroup (-1 for all patients) and the terms."""


def run_screen(
    patients: Patients,
    incidence: Incidence,
    exposure: Floats | None,
    measure: Measure,
    resamples: int,
    seed: int,
    work: Work,
) -> Screen:
    covariates, arms = patients.covariates, patients.arms
    by_covariate = (
        subgroups_of(spec, values, np.ones(patients.n))
        for spec, values in zip(covariates.specs, covariates.columns, strict=True)
    )
    parts = [part for found in by_covariate if len(found) > 1 for part in found]
    everyone = Pair(incidence.had, arms.codes > 0, patients.design, exposure)
    comparisons = [
        _compare(arms.labels[arm], everyone, np.flatnonzero(np.isin(arms.codes, (0, arm))), parts)
        for arm in range(1, len(arms.labels))
    ]
    tests = pd.concat(
        [
            pd.DataFrame({"comparison": at, "part": part, "row": rows, "p": test.p})
            for at, each in enumerate(comparisons)
            for (part, rows), test in zip(each.tested, each.family.tests, strict=True)
        ],
        ignore_index=True,
    )
    of_terms = ((tests["part"] < 0) & (tests["row"] < incidence.terms)).to_numpy()
    found = adjust([each.family for each in comparisons], of_terms, resamples, seed, work)
    # The one-sided mid-p of a lone term is below its two-sided p, and would look like a slip.
    tests = tests.assign(
        p_adjusted=np.maximum(found.p, tests["p"]),
        fdr=np.maximum(found.fdr, tests["p"]),
        evidence=found.evidence,
    )
    leading = tests.index.isin(tests[of_terms].nlargest(LEADING, "evidence").index)
    tests["shown"] = leading | (tests["p_adjusted"] <= LEVEL)

    overall, within = [], []
    for each, (_, own) in zip(comparisons, tests.groupby("comparison"), strict=True):
        within.append(_by_subgroup(each, own, parts, patients, incidence, measure))
        overall.append(_overall(each, own, within[-1], incidence, measure))
    return _rank(pd.concat(overall), pd.concat(within), incidence.terms, len(tests))


def _compare(arm: Label, everyone: Pair, patients: Integers, parts: list[Subgroup]) -> _ArmScreen:
    pair = everyone.take(patients) if len(patients) < everyone.n else everyone
    shuffle = Shuffle.of(pair)
    whole = np.ones(pair.n, np.bool_)
    overall = ExactTest.of(pair) if pair.is_plain else ScoreTest.of(pair, shuffle, whole)
    family = ArmTests(shuffle, overall, [])
    tested = [(-1, np.arange(pair.had.shape[0]))]
    for at, part in enumerate(parts):
        members = part.rows[patients]
        if len(rows := np.flatnonzero(pair.had @ members >= LEAST_EVENTS)):
            family.subgroups.append(ScoreTest.of(pair.terms(rows), shuffle, members))
            tested.append((at, rows))
    return _ArmScreen(arm, pair, patients, family, tested)


def _overall(
    each: _ArmScreen,
    tests: pd.DataFrame,
    within: pd.DataFrame,
    incidence: Incidence,
    measure: Measure,
) -> pd.DataFrame:
    own = tests.loc[tests["part"] < 0, ["p", "p_adjusted", "fdr", "evidence", "row"]]
    named = incidence.names.assign(arm=each.arm)
    table = pd.concat([named, contrasts(each.pair, measure), own.reset_index(drop=True)], axis=1)
    table["signal"] = table["row"].isin(tests.loc[tests["p_adjusted"] <= LEVEL, "row"])
    table["in_whom"] = np.where(table["signal"], ALL_PATIENTS, "")
    for row, levels in within[within["row"].isin(table.index[table["signal"]])].groupby("row"):
        if (best := _stands_out(levels, table.loc[row, "p_adjusted"] <= LEVEL)) is not None:
            table.loc[row, "in_whom"] = best
    table["strongest"] = tests.groupby("row")["evidence"].max().where(table["signal"], -np.inf)
    return table


def _stands_out(levels: pd.DataFrame, in_all: bool) -> str | None:
    """The subgroup that a signal is in, if it is only there, or if the effect differs.

    That is judged by the test of interaction, with Bonferroni's correction for the covariates.
    """
    if not in_all:
        return str(levels.loc[levels["evidence"].idxmax(), "subgroup"])
    differs = levels[levels["p_interaction"] * levels["covariate"].nunique() <= LEVEL]
    differs = differs[differs["p_interaction"] == differs["p_interaction"].min()].dropna()
    return str(differs.loc[differs["evidence"].idxmax(), "subgroup"]) if len(differs) else None


def _by_subgroup(
    each: _ArmScreen,
    tests: pd.DataFrame,
    parts: list[Subgroup],
    patients: Patients,
    incidence: Incidence,
    measure: Measure,
) -> pd.DataFrame:
    rows = np.unique(tests.loc[tests["shown"], "row"])
    pair, named = each.pair.terms(rows), incidence.names.iloc[rows].reset_index(drop=True)

    def one(at: int, covariate: object, words: str, members: Integers) -> pd.DataFrame:
        labelled = named.assign(arm=each.arm, covariate=[covariate] * len(rows), subgroup=words)
        return labelled.join(contrasts(pair.take(members), measure)).assign(row=rows, part=at)

    tables = [
        one(at, part.covariate, part.words(patients.naming), members)
        for at, part in enumerate(parts)
        if len(members := np.flatnonzero(part.rows[each.patients]))
    ]
    table = pd.concat(tables or [one(0, "", "", np.arange(pair.n)).iloc[:0]])
    columns = ["row", "part", "p", "p_adjusted", "evidence"]
    table = table.merge(tests[columns], how="left", on=["row", "part"])
    return table.assign(p_interaction=_heterogeneity(table))


def _heterogeneity(table: pd.DataFrame) -> pd.Series:
    """Cochran's Q = Σ w (θ - θ̄)², with w = 1 / variance, among each covariate's subgroups."""
    weight, link = (1 / table["variance"]).fillna(0), table["link"].fillna(0)
    terms = pd.DataFrame(
        {"levels": weight > 0, "w": weight, "first": weight * link, "second": weight * link**2}
    )
    sums = terms.groupby([table["row"], pd.factorize(table["covariate"])[0]]).transform("sum")
    q = (sums["second"] - sums["first"] ** 2 / sums["w"]).clip(lower=0)
    return chdtrc(sums["levels"].where(sums["levels"] > 1) - 1, q)


def _rank(overall: pd.DataFrame, within: pd.DataFrame, terms: int, tests: int) -> Screen:
    """Signals first, and then by the evidence in all patients."""
    keys, ascending = ["strongest", "p_adjusted", "evidence"], [False, True, False]
    overall = overall.sort_values(keys, ascending=ascending, kind="stable", ignore_index=True)
    place = overall[["arm", "row"]].reset_index(names="place")
    within = within.merge(place, on=["arm", "row"]).sort_values(["place", "part"])
    is_term = overall["row"] < terms
    overall = overall.drop(columns=["strongest", *_WORKING_COLUMNS], errors="ignore")
    return Screen(
        terms=overall[is_term].reset_index(drop=True),
        groups=overall[~is_term].drop(columns=["term", "fdr"]).reset_index(drop=True),
        subgroups=within.drop(columns=["place", *_WORKING_COLUMNS]).reset_index(drop=True),
        tests=tests,
    )
