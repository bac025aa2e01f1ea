"""Simulated harms: the paper's design, a look-alike of its example, and a safety database."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from pyitr._data.arguments import number, whole_number
from pyitr._errors import InputError


def marker_counts(
    per_cell: int = 200,
    *,
    odds_ratios: Sequence[float] = (1.0, 1.5, 1.5, 2.0),
    control_risk: float = 0.05,
    seed: int = 0,
) -> pd.DataFrame:
    """Simulated counts of an adverse event, with a row for each arm and pair of markers.

    The columns are `x1`, `x2`, `treated`, `events`, `patients` and the true `odds_ratio`.

    Parameters
    ----------
    per_cell : int, default 200
        Patients in each arm of each of the four subgroups.
    odds_ratios : list of float, default (1, 1.5, 1.5, 2)
        Of harm with neither marker, `x1` alone, `x2` alone, and both.
    control_risk : float, default 0.05
        The risk under control, the same in every subgroup.
    seed : int, default 0
        Fixes the data.
    """
    per_cell = whole_number("per_cell", per_cell, 1)
    ratios = [number("odds_ratios", ratio, 1e-6) for ratio in odds_ratios]
    if len(ratios) != 4:
        raise InputError(f"odds_ratios has {len(ratios)} values. Give one for each of 4 subgroups.")
    table = pd.DataFrame({"x1": [0, 1] * 4, "x2": [0, 0, 1, 1] * 2, "treated": [0] * 4 + [1] * 4})
    baseline = logit(number("control_risk", control_risk, 0, 1))
    risk = expit(baseline + np.append(np.zeros(4), np.log(ratios)))
    events = np.random.default_rng(whole_number("seed", seed)).binomial(per_cell, risk)
    return table.assign(events=events, patients=per_cell, odds_ratio=ratios * 2)


def contrast_media_trial(n: int = 2727, *, seed: int = 0) -> pd.DataFrame:
    """A simulated trial of two contrast media, with a row per patient.

    `nephropathy` is more likely under `medium` "LOCM" than under "IOCM" in patients with kidney
    disease (`ckd`), and more so if they have `diabetes` too; `odds_ratio` is the true one. `age`,
    `weight`, `creatinine`, `volume` and `pressure` are continuous. The paper's counts are not used.

    Parameters
    ----------
    n : int, default 2727
        The number of patients.
    seed : int, default 0
        Fixes the data.
    """
    n, rng = whole_number("n", n, 1), np.random.default_rng(whole_number("seed", seed))
    creatinine = np.round(rng.lognormal(0.1, 0.35, n), 2)
    ckd, diabetes, low_osmolar = creatinine >= 1.4, rng.random(n) < 0.25, rng.random(n) < 0.5
    odds_ratio = np.where(ckd, np.where(diabetes, 5.0, 3.0), 1.0)
    risk = expit(logit(0.015) + 0.7 * ckd + 0.3 * diabetes + low_osmolar * np.log(odds_ratio))
    return pd.DataFrame(
        {
            "medium": np.where(low_osmolar, "LOCM", "IOCM"),
            "ckd": ckd.astype(int),
            "diabetes": diabetes.astype(int),
            "age": np.round(rng.normal(64, 10, n)),
            "weight": np.round(rng.normal(78, 12, n), 1),
            "creatinine": creatinine,
            "volume": np.round(rng.lognormal(5, 0.35, n)),
            "pressure": np.round(rng.normal(135, 18, n)),
            "nephropathy": rng.binomial(1, risk),
            "odds_ratio": odds_ratio,
        }
    )


class _SafetyDatabase(NamedTuple):
    patients: pd.DataFrame
    events: pd.DataFrame


def safety_database(
    n: int = 1200, *, terms: int = 200, harmful: bool = True, seed: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Two simulated tables for `screen_harms`: `patients`, and `events` with a row per event.

    Patients have `patient`, `arm`, `sex`, `age` and `days` at risk. Events have `patient`, `term`
    and `organ_class`. Most terms are rare, and frail patients have more of all of them.

    Parameters
    ----------
    n : int, default 1200
        The number of patients.
    terms : int, default 200
        The number of terms that can occur.
    harmful : bool, default True
        Whether the drug causes Rash in everyone, and Dizziness in women.
    seed : int, default 0
        Fixes the data.
    """
    n, terms = whole_number("n", n, 2), whole_number("terms", terms, 2)
    rng = np.random.default_rng(whole_number("seed", seed))
    drug, woman = rng.permutation(n) % 2 == 1, rng.random(n) < 0.5
    days = rng.integers(90, 366, n)
    burden = rng.gamma(2, 0.5, n) * days / days.mean()
    rates = np.append([0.03, 0.03], 0.3 * np.arange(1, terms - 1) ** -0.8)
    who = rng.choice(n, rng.poisson(rates.sum() * n), p=burden / burden.sum())
    what = rng.choice(terms, len(who), p=rates / rates.sum())
    for term, harmed, risk in ((0, drug, 0.09), (1, drug & woman, 0.13)):
        extra = np.flatnonzero(harmful & harmed & (rng.random(n) < risk))
        who, what = np.append(who, extra), np.append(what, np.full(len(extra), term))
    names = np.array(["Rash", "Dizziness", *(f"Term {at}" for at in range(3, terms + 1))], object)
    classes = np.array(["Skin", "Nervous system", *(f"Class {at}" for at in range(3, 21))], object)
    patients = pd.DataFrame(
        {
            "patient": np.arange(1, n + 1),
            "arm": np.where(drug, "Drug", "Placebo"),
            "sex": np.where(woman, "F", "M"),
            "age": np.round(rng.normal(62, 11, n)),
            "days": days,
        }
    )
    events = {"patient": who + 1, "term": names[what], "organ_class": classes[what % len(classes)]}
    in_order = pd.DataFrame(events).sort_values("patient", kind="stable", ignore_index=True)
    return _SafetyDatabase(patients, in_order)
