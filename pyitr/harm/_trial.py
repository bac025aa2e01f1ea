"""Reads patient rows or published counts into one form: distinct rows, each with a count."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import as_list
from pyitr._data.arms import Arms, Exclusions
from pyitr._data.columns import Floats, Integers, Mask, column, fold, labels, numbers, plain
from pyitr._data.covariates import Covariates
from pyitr._data.outcomes import read_binary, read_outcome, read_survival
from pyitr._errors import InputError
from pyitr._output.events import events_in_words
from pyitr.harm._scales import Scale

_MAX_COUNT = 10**9


@dataclass(frozen=True)
class Trial:
    """Each array has an entry for each row."""

    covariates: Covariates
    confounders: Covariates
    arm: Integers
    y: Floats
    exposure: Floats
    """The time observed, on the scales of rates and hazards. Otherwise 1."""
    count: Floats
    """How many times the row occurs."""
    patients: Floats
    """How many patients it stands for: `count`, unless it sums up a group's person-time."""
    weight: Floats

    def take(self, rows: Mask | Integers) -> "Trial":
        covariates, confounders, *arrays = vars(self).values()
        return Trial(covariates.take(rows), confounders.take(rows), *(a[rows] for a in arrays))

    def split_counts(self) -> "Trial":
        """From `y` events among `count` patients to rows of events and rows of none."""
        both = self.take(np.tile(np.arange(len(self.y)), 2))
        count = np.concatenate([self.y, self.count - self.y])
        y = np.repeat([1.0, 0.0], len(self.y))
        return replace(both, y=y, count=count, patients=count).take(count > 0)

    def merge_alike(self, survival: bool) -> "Trial":
        """Sorts and merges the rows, so that neither their order nor their grouping matters."""
        described = (*self.covariates.columns, *self.confounders.columns)
        keys = [-self.exposure] if survival else []
        keys += [self.arm.astype(float), *(np.nan_to_num(v, nan=np.inf) for v in described)]
        table = np.array([*keys, self.y, self.exposure, self.weight])
        order = np.lexsort(table[::-1])
        table = table[:, order]
        differs = np.append(True, (table[:, 1:] != table[:, :-1]).any(axis=0))
        # Efron's method counts the tied rows, so each event keeps its own.
        starts = np.flatnonzero(differs | (survival & (self.y[order] == 1)))
        return replace(
            self.take(order[starts]),
            count=np.add.reduceat(self.count[order], starts),
            patients=np.add.reduceat(self.patients[order], starts),
        )


@dataclass(frozen=True)
class OutcomeColumns:
    """The arguments that say where the outcome is."""

    outcome: Hashable
    totals: Hashable | None
    exposure: Hashable | None
    event: Hashable | None
    censored: Hashable | None
    positive: Any

    def check(self, scale: Scale) -> None:
        countable = scale.family == "binomial" or scale.name == "rate_ratio"
        for argument, fits, scales in (
            ("totals", countable, '"odds_ratio", "risk_difference", "risk" or "rate_ratio"'),
            ("exposure", scale.name == "rate_ratio", '"rate_ratio"'),
            ("event", scale.family == "cox", '"hazard_ratio"'),
            ("censored", scale.family == "cox", '"hazard_ratio"'),
        ):
            if getattr(self, argument) is not None and not fits:
                raise InputError(
                    f"{argument}= does not go with scale={scale.name!r}. "
                    f"Leave it out, or use scale={scales}."
                )
        if self.totals is not None and self.positive is not None:
            raise InputError(
                "With totals= the outcome is a number of events, so positive= has no meaning. "
                "Leave one of them out."
            )

    def in_words(self, data: pd.DataFrame, kept: Mask, scale: Scale, trial: Trial) -> str:
        """How events were read and how many there are, for `trial` as `read_rows` gives it."""
        if scale.of_means and self.positive is None:
            return ""
        one_each = scale.family in ("cox", "binomial") and self.totals is None
        if one_each or self.positive is not None:
            flag = next(n for n in (self.event, self.censored, self.outcome) if n is not None)
            return events_in_words(data[flag][kept], trial.y == 1)
        among = "" if self.totals is None else f" among {trial.patients.sum():,.0f} patients"
        return f"By the counts in {self.outcome}, there are {trial.y.sum():,.0f} events{among}."


def read_rows(
    data: pd.DataFrame,
    scale: Scale,
    where: OutcomeColumns,
    arms: Arms | None,
    covariates: Covariates,
    confounders: Covariates,
) -> tuple[Trial, Mask, pd.DataFrame]:
    """The usable rows as they stand in `data`, which those are, and who was left out."""
    where.check(scale)
    ones = np.ones(len(data))
    totals = ones if where.totals is None else _counts(data, where.totals, "totals")
    y, exposure = _outcome(data, scale, where, totals)
    reasons = {
        "missing total": np.isnan(totals),
        "missing outcome": np.isnan(y),
        "missing time": np.isnan(exposure),
        "no time observed": (exposure == 0) & (scale.family != "cox"),
    }
    arm = np.zeros(len(data), dtype=np.intp) if arms is None else arms.codes
    exclusions = Exclusions(len(data), arms)
    lost = [arm < 0]
    for reason, rows in reasons.items():
        lost.append(rows & exclusions.kept)
        exclusions.drop(rows, reason)
    # Patients are counted, and not rows. A row without a total counts once.
    sizes = pd.Series(np.nan_to_num(totals, nan=1))
    left_out = [n for rows in lost for n in sizes[rows].groupby(arm[rows]).sum()]
    kept = exclusions.kept & (totals > 0)
    if not kept.any():
        raise InputError(
            f"No patient is left to analyse: each row lacks {where.outcome!r}, its arm or its "
            "time, or has a total of 0. Fill in what is missing."
        )
    count = totals if scale.family == "binomial" else ones
    trial = Trial(covariates, confounders, arm, y, exposure, count, totals, ones).take(kept)
    _check_means(scale, where.outcome, trial.y)
    return trial, kept, exclusions.table().assign(n=np.array(left_out, dtype=np.int64))


def _outcome(
    data: pd.DataFrame, scale: Scale, where: OutcomeColumns, totals: Floats
) -> tuple[Floats, Floats]:
    """The outcome and the time observed."""
    name, ones = where.outcome, np.ones(len(data))
    if scale.family == "cox":
        survival = read_survival(data, name, where.event, where.censored, where.positive)
        return survival.event, survival.time
    if scale.of_means:
        return read_outcome(data, name, where.positive), ones
    if scale.family == "binomial":
        if where.totals is None:
            events = _yes_or_no(data, name, where.positive)
        else:
            events = _counts(data, name, "outcome")
            _refuse(events > totals, name, f"more events than patients in {where.totals!r}")
        return totals - events if scale.turned else events, ones
    events = _counts(data, name, "outcome", where.positive)
    _refuse((events > 0) & (totals == 0), name, f"events but no patients in {where.totals!r}")
    if where.exposure is None:
        return events, totals
    exposure = numbers(column(data, where.exposure, "exposure"))
    _refuse(exposure < 0, where.exposure, "a negative time")
    _refuse((exposure == 0) & (events > 0), where.exposure, "events but a time of 0")
    return events, exposure


def _yes_or_no(data: pd.DataFrame, name: Hashable, positive: Any) -> Floats:
    if positive is not None:
        codes, levels = labels(column(data, name, "outcome"))
        if len(levels) == 1 and fold(levels[0]) not in map(fold, map(plain, as_list(positive))):
            return np.where(codes < 0, np.nan, 0.0)  # no one had the event, which is no fault
    return read_binary(data, name, positive)


def _counts(data: pd.DataFrame, name: Hashable, argument: str, positive: Any = None) -> Floats:
    values = read_outcome(data, name, positive, argument)
    wrong = (values < 0) | (values % 1 > 0) | (values > _MAX_COUNT)
    _refuse(wrong, name, f"no count (a whole number from 0 to {_MAX_COUNT:,})")
    return values


def _refuse(rows: Mask, name: Hashable, fault: str) -> None:
    if rows.any():
        raise InputError(
            f"Column {name!r} has {rows.sum():,} row(s) with {fault}, first in row "
            f"{rows.argmax() + 1:,}. Correct them, or set them to missing."
        )


def _check_means(scale: Scale, name: Hashable, y: Floats) -> None:
    if scale.name == "mean_ratio" and y.min() < 0:
        raise InputError(
            f"Column {name!r} has negative values, down to {y.min():g}, so a ratio of its means "
            'has no meaning. Use scale="mean_difference".'
        )
    wrong_side = y.min() * scale.threshold >= 0 and y.max() * scale.threshold > 0
    if scale.name == "mean" and scale.turned and wrong_side:
        raise InputError(
            f'With better="higher" the effect is minus the mean of {name!r}, so that larger is '
            f"worse. To flag a mean of {scale.threshold:g} or less, pass "
            f"threshold={-scale.threshold:g}."
        )
