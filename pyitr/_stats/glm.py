"""Fits one generalised linear or Cox model to one design under many sets of weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyitr._data.columns import Floats, Integers, Mask
from pyitr._native import _glm
from pyitr._run import Progress

Family = Literal["gaussian", "binomial", "poisson", "cox"]

_SAMPLED_ROWS = 256  # enough to find a column's usual value
_FEW_COLUMNS = 16  # up to here, making zeros would cost more time than it saves


@dataclass(frozen=True)
class Fits:
    """Every array has a row for each fit. The intercept, if there is one, is column 0."""

    coefficients: Floats
    objective: Floats
    """The penalised log likelihood, up to a constant. Gaussian: minus half the residual squares."""
    converged: Mask
    separated: Mask
    """The likelihood has no maximum. The coefficients are finite, and fit some rows as 0 or 1."""
    aliased: Mask
    """Columns that earlier ones explain among this fit's rows. Their coefficient is 0."""
    covariance: Floats
    """The inverse of the information. Empty unless it was asked for."""


def fit_glm(
    x: ArrayLike,
    y: ArrayLike,
    family: Family = "binomial",
    *,
    intercept: bool = True,
    weights: ArrayLike | None = None,
    left_out: Integers | Sequence[Integers] | None = None,
    offset: Floats | None = None,
    time: Floats | None = None,
    strata: ArrayLike | None = None,
    ridge: ArrayLike = 0.0,
    firth: bool = False,
    columns: Mask | None = None,
    start: Floats | None = None,
    held: Floats | None = None,
    tolerance: float = 1e-8,
    covariance: bool = False,
    threads: int = 1,
    progress: Progress | None = None,
) -> Fits:
    """Fits by Newton's method, several fits to a vector. All inputs must be finite.

    `y`, `weights`, `columns`, `start` and `held` are each a vector that all fits share or a matrix
    with a row for each fit. The last three count the intercept as column 0.

    Parameters
    ----------
    x : the n by p design, without a column for the intercept.
    y : the outcome. For "binomial", 0, 1 or a proportion.
    family : each has its canonical link.
    intercept : whether to add one. It is never penalised by `ridge`.
    weights : how many times each row counts.
    left_out : the rows that each fit ignores, as a matrix of indices or a list of arrays.
    offset : added to the linear predictor. Not for "cox".
    time : for "cox" only, in descending order. `y` then marks the events, alike in all fits.
        Ties are handled by Efron's method. An intercept is aliased.
    strata : for "cox" only, a code for each row, in ascending order. Each stratum has its own
        baseline hazard, and `time` need only descend within it.
    ridge : the penalty is ridge / 2 times the squared coefficient, so it is scikit-learn's 1 / C.
        One number, or one for each column of `x`.
    firth : penalise by Jeffreys' prior, which keeps every estimate finite.
    columns : which columns are in the model. The others get 0.
    start : by default the fit to all rows. Aliased and separated fits begin again from 0, so that
        rows left out never influence a result.
    held : a contrast of the coefficients that stays as it is in `start`, for a profile likelihood.
    tolerance : stop when a step moves the linear predictor by less, in root mean square.
    covariance : whether to return it.
    """
    design = np.asarray(x, dtype=np.float64)
    n, p = len(design), design.shape[1] + intercept
    penalty = np.zeros(p)
    penalty[intercept:] = ridge
    chosen = np.atleast_2d(np.ones(p) if columns is None else columns).astype(np.uint8, order="C")
    centred = np.ones((n, p))
    centred[:, intercept:] = design
    intercepts = chosen.all(axis=0) & (penalty == 0)
    intercepts[intercept:] &= p > _FEW_COLUMNS and family != "cox"
    to_user = shift_to_medians(centred, intercepts) if intercepts.any() else np.eye(p)
    from_user = 2 * np.eye(p) - to_user

    outcome = _rows(y)
    counts = _rows(np.ones(n) if weights is None else weights)
    begin = np.zeros((1, p)) if start is None else _rows(start) @ from_user.T
    contrast = None if held is None else _rows(held) @ to_user
    starts, rows = (None, None) if left_out is None else _compress(left_out)
    sizes = [len(part) for part in (outcome, counts, chosen, begin, contrast) if part is not None]
    fits = max(sizes) if starts is None else len(starts) - 1

    solve = partial(
        _glm.fit,
        _glm.Family[family],
        x=centred,
        ridge=penalty,
        offset=offset,
        time=time,
        strata=None if strata is None else np.asarray(strata, dtype=np.float64),
        firth=firth and family != "gaussian",
        tolerance=tolerance,
    )
    if start is None and fits > 1:
        typical = [part.mean(axis=0, keepdims=True) for part in (outcome, counts)]
        every = chosen.max(axis=0, keepdims=True)
        whole = solve(fits=1, y=typical[0], weights=typical[1], columns=every, start=begin)
        begin = whole[0] if whole[2][0] == 0 else begin
    coefficients, objective, status, aliased, inverse = solve(
        fits=fits,
        y=outcome,
        weights=counts,
        columns=chosen,
        start=begin,
        left_out_starts=starts,
        left_out=rows,
        cold_start=np.zeros(p) if held is None and begin.any() else None,
        held=contrast,
        covariance=covariance,
        threads=threads,
        progress=progress,
    )
    return Fits(
        coefficients @ to_user.T,
        objective,
        status == 0,
        status == 1,
        aliased.view(np.bool_),
        to_user @ inverse @ to_user.T,
    )


def shift_to_medians(design: Floats, intercepts: Mask) -> Floats:
    """Shifts columns in place, and returns the matrix that turns coefficients back.

    This keeps a column such as the calendar year well conditioned, and makes a category's column
    mostly zeros, which the solver skips. The model stays the same, since what is taken from a
    column is a multiple of an earlier one: a column among `intercepts` that is 1 on the same rows
    (all, or one arm's) and 0 elsewhere.
    """
    sample = design[:: -(-len(design) // _SAMPLED_ROWS)].T.copy()
    filled, to_user = sample != 0, np.eye(len(sample))
    shifted = np.zeros(len(sample), dtype=np.bool_)
    for intercept in np.flatnonzero(intercepts & (sample == filled).all(axis=1)):
        rows = filled[intercept]
        if shifted[intercept] or not rows.any():
            continue
        alike = (filled == rows).all(axis=1) & ~shifted & (np.arange(len(sample)) > intercept)
        if alike.any():
            values = np.sort(sample[alike][:, rows])
            to_user[intercept, alike] = -values[:, values.shape[1] // 2]
            design += design[:, [intercept]] * (to_user[intercept] * alike)
            shifted |= alike
    return to_user


def _rows(values: ArrayLike) -> Floats:
    return np.atleast_2d(np.ascontiguousarray(values, dtype=np.float64))


def _compress(
    left_out: Integers | Sequence[Integers],
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Where each fit's rows begin, and all the rows."""
    if isinstance(left_out, np.ndarray):
        sizes, rows = np.full(len(left_out), left_out.shape[1]), left_out.ravel()
    else:
        sizes, rows = np.array([len(part) for part in left_out]), np.concatenate(left_out)
    return np.append(0, np.cumsum(sizes)).astype(np.int64), rows.astype(np.int64)
