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
    # Centring keeps a column such as the calendar year well conditioned, but would lose zeros.
    centre = np.where(design.all(axis=0), design.mean(axis=0), 0.0) if intercept else 0.0
    centred = np.ones((n, p))
    centred[:, intercept:] = design - centre
    to_user, from_user = np.eye(p), np.eye(p)
    to_user[0, 1:] -= centre
    from_user[0, 1:] += centre
    penalty = np.zeros(p)
    penalty[intercept:] = ridge

    outcome = _rows(y)
    counts = _rows(np.ones(n) if weights is None else weights)
    chosen = np.atleast_2d(np.ones(p) if columns is None else columns).astype(np.uint8, order="C")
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
