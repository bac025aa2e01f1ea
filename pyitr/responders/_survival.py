"""Survival of predicted responders against the rest, by lifelines."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from pyitr._data.columns import Floats, Mask
from pyitr._stats.levels import critical_value

AFT_FITTERS = {
    "weibull": "WeibullAFTFitter",
    "lognormal": "LogNormalAFTFitter",
    "loglogistic": "LogLogisticAFTFitter",
}
_Z = critical_value(0.025)
_RESCUE_PENALTY = 1e-3
_DIVERGED_ERROR = 10.0
"""A standard error of a log ratio this large means that the estimate ran off to infinity."""


@dataclass(frozen=True)
class Curve:
    times: Floats
    survival: Floats
    at_risk: tuple[int, ...]


@dataclass(frozen=True)
class Cohort:
    """Patients at risk at the landmark, with times counted from it."""

    time: Floats
    event: Floats
    adjusters: Floats

    @classmethod
    def of(cls, time: Floats, event: Floats, adjusters: Floats) -> "Cohort":
        """Standardises the adjusters, and drops those that earlier ones determine."""
        varying = adjusters[:, np.ptp(adjusters, axis=0) > 0]
        standard = (varying - varying.mean(axis=0)) / varying.std(axis=0)
        kept: list[int] = []
        for at in range(standard.shape[1]):
            if _adds_to(standard[:, kept], standard[:, at]):
                kept.append(at)
        return cls(time, event, standard[:, kept])

    @property
    def terms(self) -> int:
        return self.adjusters.shape[1] + 1

    def kaplan_meier(self, rows: Mask, risk_times: Floats) -> tuple[dict[str, Any], Curve | None]:
        """A group's median with its 95% interval, infinite where not reached, and its curve."""
        from lifelines import KaplanMeierFitter
        from lifelines.utils import median_survival_times

        counts = {"n": int(rows.sum()), "events": int(self.event[rows].sum())}
        if not rows.any():
            return counts | dict.fromkeys(("median", "lower", "upper"), np.nan), None
        fit = KaplanMeierFitter().fit(self.time[rows], self.event[rows])
        lower, upper = median_survival_times(fit.confidence_interval_).iloc[0]
        at_risk = tuple(int(np.sum(self.time[rows] >= time)) for time in risk_times)
        curve = Curve(fit.timeline, fit.survival_function_.iloc[:, 0].to_numpy(), at_risk)
        return counts | {"median": fit.median_survival_time_, "lower": lower, "upper": upper}, curve

    def log_rank(self, called: Mask) -> float:
        from lifelines.statistics import logrank_test

        if called.all() or not called.any() or not self.event.any():
            return np.nan
        time, event = self.time, self.event
        # lifelines calls pandas in a way that pandas 3 deprecates.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            test = logrank_test(time[called], time[~called], event[called], event[~called])
        return float(test.p_value)

    def compare(self, called: Mask, model: str) -> dict[str, Any]:
        """The adjusted ratio for responders: of hazards if `model` is "cox", else of times."""
        log_ratio = plain_error = error = aic = np.nan
        note = self._obstacle(called)
        if not note:
            log_ratio, plain_error, aic, note = self._regress(called, model)
            # Each term uses up an event. Without this, 7 terms and 30 events reject 9% of nulls.
            error = plain_error / np.sqrt(1 - self.terms / self.event.sum())
        return {
            "hazard_ratio" if model == "cox" else "time_ratio": float(np.exp(log_ratio)),
            "lower": float(np.exp(log_ratio - _Z * error)),
            "upper": float(np.exp(log_ratio + _Z * error)),
            "p": float(2 * ndtr(-abs(log_ratio / error))),
            "p_wald": float(2 * ndtr(-abs(log_ratio / plain_error))),
            "aic": aic,
            "note": note,
        }

    def _obstacle(self, called: Mask) -> str:
        for rows, who in ((called, "responder"), (~called, "non-responder")):
            if not rows.any():
                return f"no patient is called a {who}"
        for rows, who in ((called, "responder"), (~called, "non-responder")):
            if not self.event[rows].any():
                return f"no predicted {who} had an event"
        if not _adds_to(self.adjusters, called - called.mean()):
            return "the columns in adjust= determine the groups"
        if self.event.sum() <= self.terms:
            return "too few events for the columns in adjust="
        return ""

    def _regress(self, called: Mask, model: str) -> tuple[float, float, float, str]:
        import lifelines
        from lifelines.exceptions import ConvergenceError

        table = pd.DataFrame(self.adjusters).add_prefix("x")
        table = table.assign(responder=called.astype(float), time=self.time, event=self.event)
        fitter = lifelines.CoxPHFitter if model == "cox" else getattr(lifelines, AFT_FITTERS[model])
        for penalty in (0.0, _RESCUE_PENALTY):
            try:
                # A level with no events sends its own coefficient off, which lifelines warns of.
                # Whether the responders' coefficient is sound is checked below.
                with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                    fit = fitter(penalizer=penalty).fit(table, "time", "event")
            except (ConvergenceError, np.linalg.LinAlgError):
                continue
            at = fit.params_.index.get_level_values(-1).get_loc("responder")
            log_ratio, error = fit.params_.iloc[at], fit.standard_errors_.iloc[at]
            if error >= _DIVERGED_ERROR:
                break
            if error > 0:
                aic = fit.AIC_partial_ if model == "cox" else fit.AIC_
                return log_ratio, error, aic, "needed a small ridge penalty" if penalty else ""
        return np.nan, np.nan, np.nan, "the model did not converge"


def _adds_to(centred: Floats, values: Floats) -> bool:
    """Whether the centred `values` are more than a combination of the columns."""
    residual = values - centred @ np.linalg.lstsq(centred, values, rcond=None)[0]
    return bool(np.linalg.norm(residual) > 1e-6 * np.linalg.norm(values))
