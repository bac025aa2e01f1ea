"""A call of each method, on real data and on a table with every kind of column."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import pyitr
from tests.rbridge.session import assert_same, r_arguments

METHODS = ("find_subgroup", "find_harm", "find_beneficiaries", "segment_responders")
ROLES = ("arm", "y", "good", "later")
# What every result must give, as R code about `fit`.
TABLES = """
tidied <- tidy(fit); limits <- confint(fit); row <- glance(fit); main <- as.data.frame(fit)
lower <- unname(limits[seq_len(nrow(main)), 1])
has_limits <- is.null(tidied$conf.low) || identical(lower, tidied$conf.low)
stopifnot(
  nrow(main) > 0, nrow(tidied) == nrow(main), names(tidied)[1] == "term", has_limits,
  identical(colnames(limits), c("2.5 %", "97.5 %")), !anyDuplicated(rownames(limits)),
  !is.null(rownames(limits)), nrow(row) == 1, row$nobs == nobs(fit), nzchar(row$finding),
  all(vapply(figure_data(fit), is.data.frame, NA)), length(figure_data(fit)) > 0
)
"""


def gbsg2():
    data = pyitr.read_trial("example:gbsg2")
    data.attrs = {}  # The tests' own way into R carries no labels.
    data["tgrade"] = pd.Categorical(data["tgrade"], ["I", "II", "III"], ordered=True)
    data["patient"] = [f"P-{row}" for row in data.index]
    return data.assign(good=data["time"] > 730, horTh=pd.Categorical(data["horTh"], ["yes", "no"]))


def gbsg2_arguments(method):
    common = {"covariates": ["age", "menostat", "tgrade", "pnodes", "progrec"]}
    compared = common | {"treatment": "horTh", "control": "no", "better": "higher"}
    survival = compared | {"outcome": "time", "event": "cens", "resamples": 100}
    return {
        "find_subgroup": survival | {"horizon": 1825},
        "find_harm": survival | {"scale": "hazard_ratio", "threshold": 1.1},
        "find_beneficiaries": compared | {"outcome": "good", "relapse": "cens", "select": True},
        "segment_responders": common | {"response": "good", "schemes": ["kfold_5", "holdout"]},
    }[method]


def mixed_trial(names=("count", "flag", "région", "dose level", "stage", "体重"), seed=0, gaps=0.1):
    """An integer, logical, text, factor, ordered factor and double column, each with gaps."""
    rng, n = np.random.default_rng(seed), 120
    columns = [
        pd.Series(rng.integers(-3, 9, n), dtype="Int64"),
        pd.Series(rng.random(n) < 0.5, dtype="boolean"),
        pd.Series(rng.choice(["NA", "Zürich", "東京", "NA_character_"], n), dtype=object),
        pd.Series(
            pd.Categorical(rng.choice(["b", "a", 'c "q"'], n), ['c "q"', "b", "unused", "a"])
        ),
        pd.Series(pd.Categorical(rng.choice(["low", "high"], n), ["low", "mid", "high"], True)),
        pd.Series(rng.normal(70, 10, n)),
    ]
    data = pd.DataFrame(
        {name: it.mask(rng.random(n) < gaps) for name, it in zip(names, columns, strict=True)}
    )
    data["arm"] = pd.Series(rng.choice(["placébo", "drug A"], n)).mask(rng.random(n) < gaps / 4)
    data["y"] = pd.Series(rng.normal(size=n)).mask(rng.random(n) < gaps / 4)
    data["good"] = pd.Series(rng.random(n) < 0.6, dtype="boolean").mask(rng.random(n) < gaps / 4)
    data["later"] = pd.Series(rng.integers(0, 2, n), dtype="Int64").mask(rng.random(n) < gaps)
    return data


def mixed_arguments(method, data):
    common = {"covariates": [name for name in data if name not in ROLES]}
    common["as_is"] = common["covariates"][2]  # its level NA is North America
    compared = common | {"treatment": "arm", "control": "placébo", "better": "higher"}
    measured = compared | {"outcome": "y", "resamples": 100}
    return {
        "find_subgroup": measured,
        "find_harm": measured | {"scale": "mean_difference", "threshold": 0.25},
        "find_beneficiaries": compared | {"outcome": "good", "relapse": "later"},
        "segment_responders": common | {"response": "good", "schemes": "kfold_5"},
    }[method]


_NAMES = st.text("aZ9 ._-é漢`'\"\\$%{", min_size=1, max_size=5).filter(lambda it: it not in ROLES)
mixed_trials = st.builds(
    mixed_trial,
    st.lists(_NAMES, min_size=6, max_size=6, unique=True),
    st.integers(0, 1000),
    st.sampled_from([0.1, 0.3, 0]),
)


def as_in_r(data):
    return data.set_axis(pd.RangeIndex(1, len(data) + 1))


def assert_parity(r, method, data, arguments, prepare=""):
    """`prepare` is R code that may turn `d` into another form of the same table."""
    expected = getattr(pyitr, method)(as_in_r(data), **arguments)
    found = r(f"{prepare}\nfit <- {method}(d, {r_arguments(arguments)})", d=data)
    left_out = f"{expected.excluded['n'].sum():,} patient(s) were left out"
    assert [it.partition(" (")[0] for it in r.warnings] == [left_out] * (len(expected.excluded) > 0)
    assert_same(expected, found)
    assert_same(expected.predict(data), r("predict(fit, d)"), "predict")
    assert r("format(fit)").values == [expected.summary()]
    return expected
