"""Effects, intervals, tests and curves equal R's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pyitr._stats.survival import aalen_johansen, kaplan_meier, log_rank
from pyitr._trial.contrasts import contrast_table
from tests.scales.trials import ask_r, prepare, simulate

DATA = simulate(9000)  # enough that robust tests of interaction are Wald's
PAIR = simulate(arms=2, seed=2)
PREAMBLE = """
suppressMessages({library(survival); library(survey); library(sandwich)})
d$arm <- factor(d$arm); d$group <- factor(d$group); d$region <- factor(d$region)
arms <- c("arm1", "arm2")
effect <- function(fit, v = vcov(fit)) c(coef(fit)[arms], sqrt(diag(v))[arms])
lr <- function(fit) {
  full <- logLik(update(fit, . ~ . + arm * group)); reduced <- logLik(update(fit, . ~ . + group))
  c(effect(fit), pchisq(2 * (full - reduced), 4, lower.tail = FALSE))
}
wald <- function(fit, v = vcov) {
  full <- update(fit, . ~ . + arm * group); at <- grep(":", names(coef(full))); b <- coef(full)[at]
  c(effect(fit, v(fit)), pchisq(b %*% solve(v(full)[at, at], b), 4, lower.tail = FALSE))
}
f <- function(fit) {
  c(effect(fit), anova(update(fit, . ~ . + group), update(fit, . ~ . + arm * group))[2, 6])
}
sampled <- svydesign(~1, weights = ~weight, data = d)
exact <- list(epsilon = 1e-13); close <- list(reltol = 1e-14)
"""
ADJUSTED = {"adjust": ["x"], "strata": ["region"]}
WEIGHTED = {"adjust": ["x"], "weights": "weight"}
MODELS = {
    "cox": ("time", {}, "lr(coxph(Surv(time, dead) ~ arm, d))"),
    "cox strata": ("time", ADJUSTED, "lr(coxph(Surv(time, dead) ~ arm + x + strata(region), d))"),
    "cox sites": (
        "time",
        {"strata": "site"},
        "lr(coxph(Surv(time, dead) ~ arm + strata(site), d))",
    ),
    "cox weights": ("time", WEIGHTED, "wald(svycoxph(Surv(time, dead) ~ arm + x, sampled))"),
    "cause-specific": ("competing", {}, "lr(coxph(Surv(time, cause == 1) ~ arm, d))"),
    "logistic": ("binary", {}, "lr(glm(binary ~ arm, binomial, d, control = exact))"),
    "logistic strata": (
        "binary",
        ADJUSTED,
        "lr(glm(binary ~ arm + x + region, binomial, d, control = exact))",
    ),
    "logistic weights": (
        "binary",
        WEIGHTED,
        "wald(svyglm(binary ~ arm + x, sampled, family = quasibinomial, control = exact))",
    ),
    "risk ratio": (
        "binary",
        {"scale": "risk_ratio"},
        "wald(glm(binary ~ arm, poisson, d, control = exact), sandwich)",
    ),
    "risk difference": (
        "binary",
        {"scale": "risk_difference", **ADJUSTED},
        "wald(lm(binary ~ arm + x + region, d), sandwich)",
    ),
    "rates": (
        "count",
        ADJUSTED,
        "wald(glm(count ~ arm + x + region + offset(log(years)), poisson, d, control = exact),"
        " sandwich)",
    ),
    "ordered": (
        "grade",
        {"scale": "odds_ratio", **ADJUSTED},
        "lr(MASS::polr(factor(grade) ~ arm + x + region, d, Hess = TRUE, control = close))",
    ),
    "means": ("score", ADJUSTED, "f(lm(score ~ arm + x + region, d))"),
    "means weights": ("score", WEIGHTED, "wald(svyglm(score ~ arm + x, sampled))"),
}
OTHERS = {
    "lm limits": "confint(lm(score ~ arm, d))[arms, ]",
    "cox limits": "summary(coxph(Surv(time, dead) ~ arm, d))$conf.int[, 3:4]",
    "medians": "summary(survfit(Surv(time, dead) ~ arm, d))$table[, 7:9]",
    "restricted": "summary(survfit(Surv(time, dead) ~ arm, d), rmean = 30)$table[, 5:6]",
    "time lost": "summary(survfit(Surv(time, factor(cause)) ~ arm, d), rmean = 30)$table[4:6, 3]",
    "greenwood": "with(summary(survfit(Surv(time, dead) ~ 1, d), c(5, 30)), c(surv, std.err))",
    "weighted curve": "with(summary(survfit(Surv(time, dead) ~ 1, d, weights = weight,"
    " robust = TRUE), c(5, 30)), c(surv, std.err))",
    "incidence": "cmprsk::timepoints(cmprsk::cuminc(d$time, d$cause), c(5, 30))$est[1, ]",
    "incidence errors": "summary(survfit(Surv(time, factor(cause)) ~ 1, d), c(5, 30))$std.err[, 2]",
    "log-rank": "survdiff(Surv(time, dead) ~ arm + strata(region), d)$chisq",
    "clusters": "effect(coxph(Surv(time, dead) ~ arm + strata(region), d, cluster = site))",
    "mantel-haenszel": "with(mantelhaen.test(pair$arm, pair$binary, pair$site),"
    " c(estimate, conf.int))",
}


@pytest.fixture(scope="module")
def r(tmp_path_factory):
    asked = {name: case[2] for name, case in MODELS.items()} | OTHERS
    return ask_r(tmp_path_factory.mktemp("r"), {"d": DATA, "pair": PAIR}, PREAMBLE, asked)


def everyone(data, outcome, **options):
    scale, sample = prepare(data, outcome, **options)
    return contrast_table(scale, sample, {"all": np.ones(len(data), bool)})


@pytest.mark.parametrize("name", MODELS)
def test_effects_errors_and_interaction_tests(name, r):
    outcome, options, _ = MODELS[name]
    scale, sample = prepare(DATA, outcome, **options)
    first, second = scale.effects(sample)
    p = scale.interaction(sample, DATA["group"].to_numpy())
    assert_allclose([first.link, second.link, first.se, second.se, p], r[name], rtol=2e-5)


def test_intervals(r):
    for outcome, name in (("score", "lm limits"), ("time", "cox limits")):
        table = everyone(DATA, outcome)
        assert_allclose([*table["lower"], *table["upper"]], r[name], rtol=1e-6)


def test_medians_and_their_limits(r):
    table = everyone(DATA, "time")
    names = ("median", "median_lower", "median_upper")
    found = [[table[f"{name}_control"].iloc[0], *table[name]] for name in names]
    assert_allclose(np.ravel(found), r["medians"])


def test_restricted_means(r):
    options = {"scale": "restricted_mean_difference", "horizon": 30}
    table, (means, errors) = everyone(DATA, "time", **options), r["restricted"].reshape(2, 3)
    assert_allclose(table["estimate"], means[1:] - means[0])
    assert_allclose(table["se"], np.hypot(errors[1:], errors[0]))
    lost = r["time lost"]
    assert_allclose(everyone(DATA, "competing", **options)["estimate"], lost[0] - lost[1:])


def test_curves(r):
    time, cause, weights = (DATA[name].to_numpy() for name in ("time", "cause", "weight"))
    at = np.searchsorted(np.unique(time), [5, 30])
    for name, used in (("greenwood", None), ("weighted curve", weights)):
        curve = kaplan_meier(time, cause == 1, used)
        assert_allclose([*curve.at([5, 30]), *curve.errors[at]], r[name])
    curve = aalen_johansen(time, cause == 1, cause == 2)
    assert_allclose(curve.at([5, 30]), r["incidence"])
    assert_allclose(curve.errors[at], r["incidence errors"])


def test_stratified_log_rank(r):
    time, dead, arm, region = (DATA[name].to_numpy() for name in ("time", "dead", "arm", "region"))
    assert_allclose(log_rank(time, dead == 1, arm, region)[:2], [*r["log-rank"], 2])


def test_cluster_errors_are_a_little_above_the_plain_sandwich(r):
    table = everyone(DATA, "time", strata="region", cluster="site")
    assert_allclose(np.log(table["estimate"]), r["clusters"][:2], rtol=1e-6)
    assert (table["se"] / r["clusters"][2:]).between(1, 1.02).all()


def test_small_strata_give_the_mantel_haenszel_odds_ratio(r):
    row = everyone(PAIR, "binary", strata="site").iloc[0]
    assert row["estimate"] == pytest.approx(r["mantel-haenszel"][0])
    assert_allclose([row["lower"], row["upper"]], r["mantel-haenszel"][1:], rtol=0.08)
