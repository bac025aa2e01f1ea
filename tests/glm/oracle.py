"""Firth's estimates the slow way: a general optimiser on the penalised likelihood as defined."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit


def penalised_glm(beta, x, y, family="binomial", weights=1.0, offset=0.0):
    eta = x @ beta + offset
    if family == "binomial":
        cumulant, variance = np.logaddexp(0, eta), expit(eta) * expit(-eta)
    else:
        cumulant = variance = np.exp(eta)
    information = (x.T * (weights * variance)) @ x
    return np.sum(weights * (y * eta - cumulant)) + np.linalg.slogdet(information)[1] / 2


def maximise(objective, size):
    found = minimize(
        lambda beta: -objective(beta), np.zeros(size), jac="3-point", options={"gtol": 1e-8}
    )
    return found.x, -found.fun


def penalised_cox(beta, x, time, event):
    """Efron's partial likelihood, one risk set at a time."""
    risk = np.exp(x @ beta)
    total, information = np.sum(event * (x @ beta)), 0.0
    for moment in np.unique(time[event == 1]):
        failing = (time == moment) & (event == 1)
        for gone in np.arange(failing.sum()) / failing.sum():
            weights = risk * ((time >= moment) - gone * failing)
            total -= np.log(weights.sum())
            information += np.cov(x.T, aweights=weights, ddof=0)
    return total + np.linalg.slogdet(information)[1] / 2


def profile(objective, size, last):
    """The largest objective with the last coefficient fixed."""
    return maximise(lambda beta: objective(np.append(beta, last)), size - 1)[1]
