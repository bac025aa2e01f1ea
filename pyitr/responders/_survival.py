"""Survival of predicted responders against the rest, from a landmark (Anderson et al., 1983)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr

from pyitr._data.columns import Floats, Mask
from pyitr._stats.levels import Z
from pyitr._stats.regression.cox import Cox
from pyitr._stats.regression.model import independent_columns, maximise
from pyitr._stats.survival import Curve, kaplan_meier
from pyitr.responders._aft import fit_aft

RESPONDER = "Predicted responder"
_DIVERGED_ERROR = 10.0
"""A standard error this large, of a log ratio per SD, means that the estimate ran off."""


@dataclass(frozen=True)
class AdjustedRatio:
    responders: dict[str, Any]
    """The ratio for predicted responders, with the model's AIC, or a note on why there is none."""
    terms: list[dict[str, Any]]


@dataclass(frozen=True)
class LandmarkCohort:
    """Patients at risk at the landmark, with times counted from it."""

    time: Floats
    event: Mask
    adjusters: Floats
    names: list[str]

    @classmethod
    def of(cls, time: Floats, event: Mask, adjusters: Floats, names: list[str]) -> "LandmarkCohort":
        """Without the adjusters that are constant, or that earlier ones determine."""
        kept = _independent(adjusters)
        return cls(time, event, adjusters[:, kept], [names[at] for at in kept])

    @property
    def terms(self) -> int:
        return len(self.names) + 1

    def describe(self, rows: Mask) -> tuple[dict[str, Any], Curve | None]:
        """A group's median with its 95% interval, infinite where not reached, and its curve."""
        counts = {"n": int(rows.sum()), "events": int(self.event[rows].sum())}
        ends = ("median", "lower", "upper")
        if not rows.any():
            return counts | dict.fromkeys(ends, np.nan), None
        curve = kaplan_meier(self.time[rows], self.event[rows])
        median = np.nan_to_num(curve.median(), nan=np.inf).tolist()
        return counts | dict(zip(ends, median, strict=True)), curve

    def compare(self, called: Mask, model: str) -> AdjustedRatio:
        """The adjusted ratios: of hazards if `model` is "cox", and else of survival times."""
        ratio = "hazard_ratio" if model == "cox" else "time_ratio"
        shown = (ratio, "lower", "upper", "p", "p_wald")
        if not (note := self._obstacle(called)):
            terms, aic = self._regress(called, model, ratio)
            if not np.isnan(terms[0]["p"]):
                return AdjustedRatio(
                    {it: terms[0][it] for it in shown} | {"aic": aic, "note": ""}, terms
                )
            note = "the model did not converge"
        return AdjustedRatio(dict.fromkeys((*shown, "aic"), np.nan) | {"note": note}, [])

    def _obstacle(self, called: Mask) -> str:
        for rows, who in ((called, "responder"), (~called, "non-responder")):
            if not rows.any():
                return f"no patient is called a {who}"
        for rows, who in ((called, "responder"), (~called, "non-responder")):
            if not self.event[rows].any():
                return f"no predicted {who} had an event"
        if len(_independent(np.column_stack([self.adjusters, called]))) < self.terms:
            return "the columns in adjust= determine the groups"
        if self.event.sum() <= self.terms:
            return "there are too few events for the columns in adjust="
        return ""

    def _regress(self, called: Mask, model: str, ratio: str) -> tuple[list[dict[str, Any]], float]:
        x = np.column_stack([called, self.adjusters])
        centre, spread = x.mean(axis=0), x.std(axis=0)
        standard, names = (x - centre) / spread, [RESPONDER, *self.names]
        if model == "cox":
            fit = maximise(Cox(standard, self.time, self.event, np.ones(len(x))))
            to_units = np.diag(1 / spread)
        else:
            fit = fit_aft(standard, self.time, self.event, model)
            names += ["Intercept", "Log scale"]
            to_units = np.diag(np.append(1 / spread, [1, 1]))
            to_units[-2, :-2] = -centre / spread
        own_variances = np.diag(fit.covariance)
        sound = (own_variances > 0) & (own_variances < _DIVERGED_ERROR**2)
        sound &= ~(to_units != 0)[:, ~sound].any(axis=1)
        estimates = np.where(sound, to_units @ fit.coefficients, np.nan)
        plain = np.sqrt(np.where(sound, np.diag(to_units @ fit.covariance @ to_units.T), np.nan))
        # Each term uses up an event. Without this, 7 terms and 30 events reject 9% of nulls.
        errors = plain / np.sqrt(1 - self.terms / self.event.sum())
        with np.errstate(over="ignore"):  # A term in tiny units has a huge ratio per unit.
            ratios = np.exp(estimates + Z * errors * np.array([[0], [-1], [1]]))
        ratios[:, self.terms :] = np.nan
        columns = {
            "term": names,
            "coefficient": estimates.tolist(),
            "se": errors.tolist(),
            **dict(zip((ratio, "lower", "upper"), ratios.tolist(), strict=True)),
            "p": (2 * ndtr(-np.abs(estimates / errors))).tolist(),
            "p_wald": (2 * ndtr(-np.abs(estimates / plain))).tolist(),
        }
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        return rows, 2 * len(fit.free) - 2 * fit.objective


def _independent(columns: Floats) -> list[int]:
    varying = np.flatnonzero(np.ptp(columns, axis=0) > 0)
    standard = (columns[:, varying] - columns[:, varying].mean(axis=0)) / columns[:, varying].std(0)
    return varying[independent_columns(standard.T @ standard)].tolist()
