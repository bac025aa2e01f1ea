"""Runs the screen's tests and lays out its tables."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from pyitr._data.columns import Integers, Mask, commonest_first
from pyitr._data.patients import Patients
from pyitr._run import Work
from pyitr._stats.levels import LEVEL
from pyitr._stats.scales import Sample, Scale
from pyitr._stats.scales.many import effects_on_many
from pyitr._stats.tests import cochran_q
from pyitr._trial.subgroups import ALL_PATIENTS, THIRDS, divide
from pyitr._trial.trial import Trial
from pyitr.harm._screen.events import Incidence
from pyitr.harm._screen.pair import Pair
from pyitr.harm._screen.shuffle import Shuffle
from pyitr.harm._screen.stepdown import ArmTests, adjust
from pyitr.harm._screen.tests import ExactTest, ScoreTest

LEAST_EVENTS = 5
"""A term is tested in a subgroup if so many of its patients had it, in the two arms together."""
LEADING = 10
"""So many terms are shown by subgroup even if they are no signal."""
_WORKING_COLUMNS = ["row", "part", "evidence", "link", "se"]

Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class Screen:
    terms: pd.DataFrame
    groups: pd.DataFrame
    subgroups: pd.DataFrame
    tests: int


@dataclass(frozen=True)
class _Subgroup:
    covariate: Hashable
    words: str
    patients: Mask


@dataclass(frozen=True)
class _ArmScreen:
    arm: int
    family: ArmTests
    tested: list[tuple[int, Integers]]
    """For each of the family's tests, the subgroup (-1 for all patients) and the terms."""


def run_screen(trial: Trial, incidence: Incidence, resamples: int, seed: int, work: Work) -> Screen:
    arms, parts = trial.arms, _subgroups(trial.patients)
    everyone = Pair(
        incidence.had, arms.codes > 0, trial.patients.design, trial.endpoint.outcome.exposure
    )
    # The arms draw their permutations in turn, so they go in an order that ignores their names.
    comparisons = [
        _compare(arm, everyone, np.flatnonzero(np.isin(arms.codes, (0, arm))), parts)
        for arm in commonest_first(arms.codes)[1].tolist()
        if arm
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

    shown = np.unique(tests.loc[tests["shown"], "row"])
    in_all = _estimates(trial.scale, trial.sample, incidence.had)
    in_parts = [
        _estimates(
            trial.scale, trial.sample.take(part.patients), incidence.had[shown][:, part.patients]
        )
        for part in parts
    ]
    overall, within = [], []
    for at, each in sorted(enumerate(comparisons), key=lambda it: it[1].arm):
        own = tests[tests["comparison"] == at]
        named = incidence.names.assign(arm=arms.labels[each.arm])
        levels = [it[each.arm - 1] for it in in_parts]
        within.append(_by_subgroup(named, own, parts, levels, shown, in_all[each.arm - 1]))
        overall.append(_overall(named, own, in_all[each.arm - 1], within[-1]))
    return _rank(pd.concat(overall), pd.concat(within), incidence.terms, len(tests))


def _subgroups(patients: Patients) -> list[_Subgroup]:
    parts, covariates = [], patients.covariates
    for spec, values in zip(covariates.specs, covariates.columns, strict=True):
        division = divide(spec, patients.naming(spec.name), values, THIRDS)
        factor = division.factor
        for at, level in enumerate(factor.levels if len(factor.levels) > 1 else ()):
            parts.append(
                _Subgroup(spec.name, factor.condition(level, in_words=True), division.codes == at)
            )
    return parts


def _estimates(scale: Scale, sample: Sample, had: sparse.csr_array) -> list[Columns]:
    """For each arm but control, the counts and effects of every term."""
    found, received = effects_on_many(scale, sample, had), sample.arms.indicators()
    counts = {
        "n": np.tile(sample.arms.counts(), (had.shape[0], 1)),
        "events": (had @ received).astype(np.int64),
    }
    if (exposure := sample.outcome.exposure) is not None:
        counts["exposure"] = np.tile(exposure @ received, (had.shape[0], 1))
    by_arm = []
    for arm in range(1, received.shape[1]):
        columns = {
            name + end: it[:, side]
            for name, it in counts.items()
            for end, side in (("", arm), ("_control", 0))
        }
        # A ratio of no events to no events says nothing.
        blank = scale.is_ratio & (columns["events"] + columns["events_control"] == 0)
        for name in ("estimate", "lower", "upper", "link", "se"):
            columns[name] = np.where(blank, np.nan, getattr(found, name)[:, arm - 1])
        by_arm.append(columns | {"sparse": found.sparse[:, arm - 1] & ~blank})
    return by_arm


def _compare(arm: int, everyone: Pair, patients: Integers, parts: list[_Subgroup]) -> _ArmScreen:
    pair = everyone.take(patients) if len(patients) < everyone.n else everyone
    shuffle = Shuffle.of(pair)
    whole = np.ones(pair.n, np.bool_)
    overall = ExactTest.of(pair) if pair.is_plain else ScoreTest.of(pair, shuffle, whole)
    family = ArmTests(shuffle, overall, [])
    tested = [(-1, np.arange(pair.had.shape[0]))]
    for at, part in enumerate(parts):
        members = part.patients[patients]
        if len(rows := np.flatnonzero(pair.had @ members >= LEAST_EVENTS)):
            family.subgroups.append(ScoreTest.of(pair.terms(rows), shuffle, members))
            tested.append((at, rows))
    return _ArmScreen(arm, family, tested)


def _overall(
    named: pd.DataFrame, tests: pd.DataFrame, estimates: Columns, within: pd.DataFrame
) -> pd.DataFrame:
    own = tests.loc[tests["part"] < 0, ["p", "p_adjusted", "fdr", "evidence", "row"]]
    table = pd.concat([named, pd.DataFrame(estimates), own.reset_index(drop=True)], axis=1)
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
    named: pd.DataFrame,
    tests: pd.DataFrame,
    parts: list[_Subgroup],
    estimates: list[Columns],
    estimated: Integers,
    in_all: Columns,
) -> pd.DataFrame:
    """`estimates` are by part, for the terms in `estimated`. `in_all` gives the columns' types."""
    rows = np.unique(tests.loc[tests["shown"], "row"])
    places = np.searchsorted(estimated, rows)
    # Each is parts by rows.
    columns = {
        name: np.reshape(
            np.array([it[name][places] for it in estimates], like.dtype), (len(parts), len(rows))
        )
        for name, like in in_all.items()
    }
    covariates = np.fromiter((part.covariate for part in parts), object)
    p_interaction = np.empty((len(parts), len(rows)))
    for own in (pd.factorize(covariates)[0] == it for it in range(len(set(covariates)))):
        p_interaction[own] = cochran_q(columns["link"][own].T, columns["se"][own].T ** 2)
    table = named.iloc[np.tile(rows, len(parts))].reset_index(drop=True)
    labels = {
        "covariate": covariates,
        "subgroup": np.array([it.words for it in parts], object),
        "part": np.arange(len(parts)),
    }
    added = {name: it.repeat(len(rows)) for name, it in labels.items()}
    added |= {name: it.ravel() for name, it in columns.items()}
    table = table.join(pd.DataFrame(added | {"row": np.tile(rows, len(parts))}))
    table = table.merge(
        tests[["row", "part", "p", "p_adjusted", "evidence"]], how="left", on=["row", "part"]
    )
    table["p_interaction"] = p_interaction.ravel()
    return table[table["n"] + table["n_control"] > 0]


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
