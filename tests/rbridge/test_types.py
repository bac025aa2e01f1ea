"""R's types and terms mean what they do to lm, glm and coxph, or are refused."""

import pytest

import pyitr
from tests.rbridge.session import RError

SET_UP = """
library(survival); set.seed(1)
d <- transform(gbsg, CNSR = 1 - status, POOL = as.character(700 + pid %% 8), y = log(rfstime))
forest <- function(...) compare_subgroups(..., data = d, better = "higher", threads = 1)
first <- function(...) forest(...)$table$estimate[1]
cox <- function(formula) unname(coef(coxph(formula, d))[1])
"""


@pytest.fixture
def session(r, require_r_packages):
    require_r_packages("survival")
    return lambda code: r(SET_UP + code)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (
            "first(y ~ 1, treatment = hormon, adjust = ~ POOL)",
            "coef(lm(y ~ hormon + POOL, d))[[2]]",
        ),
        (
            "first(y ~ 1, treatment = hormon, adjust = ~ factor(grade))",
            "coef(lm(y ~ hormon + factor(grade), d))[[2]]",
        ),
        (
            "{d$a <- factor(d$hormon, 1:0); first(y ~ 1, treatment = a)}",
            "coef(lm(y ~ a, d))[[2]]",
        ),
        (
            "{d$a <- factor(d$hormon, 0:1, c('Z', 'B')); first(y ~ 1, treatment = a)}",
            "coef(lm(y ~ a, d))[[2]]",
        ),
        (
            "log(first(Surv(rfstime, !CNSR) ~ 1, treatment = hormon))",
            "cox(Surv(rfstime, !CNSR) ~ hormon)",
        ),
        (
            "tidy(forest(Surv(rfstime, status) ~ 1, treatment = hormon),"
            " exponentiate = FALSE)$conf.low",
            "confint(coxph(Surv(rfstime, status) ~ hormon, d))[[1]]",
        ),
        (
            "{d$s <- factor(d$status, 0:1, c('Unknown', 'X'));"
            " log(first(Surv(rfstime, s) ~ 1, treatment = hormon))}",
            "cox(Surv(rfstime, status) ~ hormon)",
        ),
    ],
)
def test_as_r_reads_it(session, ours, theirs):
    found, expected = session(f"found <- {ours}; c(found, {theirs})").values
    assert found == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("forest(y ~ frailty(grade), treatment = hormon)", "frailty.grade. is not supported"),
        ("forest(y ~ survival::pspline(age), treatment = hormon)", "is not supported"),
        ("forest(y ~ 1, treatment = hormon, adjust = ~ age:meno)", "age:meno is not supported"),
        ("forest(y ~ 1, treatment = hormon, adjust = ~ offset(age))", "is not supported"),
        ("forest(y ~ 1, treatment = hormon, adjust = ~ (1 | grade))", "Random effects"),
        ("forest(factor(grade) ~ 1, treatment = hormon)", "holds categories"),
        ("forest(y ~ 1, treatment = factor(hormon, 1:0, c('Drug', 'Placebo')))", "control="),
        ("tidy(forest(y ~ 1, treatment = hormon), exponentiate = TRUE)", "no logarithms"),
        ("forest(Surv(rfstime, CNSR) ~ 1, treatment = hormon)", "usually 0 for an event"),
    ],
)
def test_what_is_not_supported_is_an_error(session, call, message):
    with pytest.raises(RError, match=message):
        session(call)


def test_a_refusal_is_answered_in_the_words_that_it_gives(session):
    code = """
    d$x <- c("A", "B", "Not done")[d$grade]
    said <- tryCatch(forest(y ~ x, treatment = hormon), error = conditionMessage)
    answer <- sub(".*give (na=list.*?[)][)]).*", "\\\\1", said)
    eval(str2lang(paste0("forest(y ~ x, treatment = hormon, ", answer, ")")))$table$level
    """
    assert session(code).values == ["all", "A", "B", "(missing)"]


def test_patients_left_out_raise_a_warning(session, r):
    session("d$hormon[1:7] <- NA; forest(y ~ 1, treatment = hormon)$n")
    assert r.warnings[0].startswith("7 patient(s) were left out (missing treatment: 7)")


def test_simulators_follow_set_seed(r):
    code = "s <- lapply(c(1, 1, 2), \\(i) {set.seed(i); simulate_randomized_trial(20)})"
    assert r(f"{code}; c(identical(s[[1]], s[[2]]), identical(s[[1]], s[[3]]))").values == [
        True,
        False,
    ]


def test_an_exported_rule_works_out_its_terms_and_runs_no_other_name(session):
    code = """
    d$y <- rnorm(686) + 4 * d$hormon * sign(d$age - 50)
    fit <- find_subgroup(y ~ log(age), d, treatment = hormon, better = "higher", resamples = 0)
    rule <- fit$rule
    inside <- function(rule) eval(str2lang(Rule.to_r(rule)), d)
    d[["stop(age)"]] <- d[["age - meno"]] <- d$size
    c(identical(inside(rule), unname(Rule.contains(rule, d))),
      identical(inside(Rule.parse("`stop(age)` > 20 and `age - meno` > 25")), d$size > 25))
    """
    assert session(code).values == [True, True]
    with pytest.raises(RError, match="only R can work out"):
        session("Rule.to_sql(rule)")


def test_a_workspace_gives_the_tables_that_r_has(session, r):
    session("""
    d$text <- c("é", NA, "", "b")[d$pid %% 4 + 1]; other <- d[1:3, 1:2]; k <- 3
    for (way in c("gzip", "bzip2", "xz")) save(d, k, file = paste0(way, ".rda"), compress = way)
    save(d, file = "plain.RData", ascii = TRUE); save(d, other, file = "two.rda")
    saveRDS(d, "d.rds")
    """)
    expected = pyitr.read_trial(r.folder / "d.rds")
    assert expected["text"].value_counts().to_dict().keys() == {"é", "b"}
    for name in ("gzip.rda", "bzip2.rda", "xz.rda", "plain.RData"):
        assert (
            pyitr.read_trial(r.folder / name).drop(columns="y").equals(expected.drop(columns="y"))
        )
    with pytest.raises(pyitr.InputError, match=r"'d', 'other'. Name one with sheet="):
        pyitr.read_trial(r.folder / "two.rda")
    assert (
        pyitr.read_trial(r.folder / "two.rda", sheet="other").attrs["source"] == "two.rda (other)"
    )


def test_the_label_of_a_code_survives_the_trip_into_r(session):
    code = """
    d$age <- structure(replace(d$age, 1:5, 79), labels = c(Unknown = 79), class = "haven_labelled")
    saveRDS(d, "labelled.rds"); d <- read_trial("labelled.rds"); forest(y ~ age, treatment = hormon)
    """
    with pytest.raises(RError, match="79, labelled 'Unknown'"):
        session(code)


def test_a_blank_flag_is_no_in_an_expression(session):
    code = """
    d$DTHFL <- ifelse(d$status == 1, "Y", NA)
    c(first(I(DTHFL == "Y" & age > 50) ~ 1, treatment = hormon),
      first(I(!is.na(DTHFL) & age > 50) ~ 1, treatment = hormon),
      first(I(status == 1 & age > 50) ~ 1, treatment = hormon))
    """
    assert len(set(session(code).values)) == 1
