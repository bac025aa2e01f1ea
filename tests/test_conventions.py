"""The methods agree on the arguments and fields that they share."""

import contextlib
import dataclasses
import doctest
import inspect
from collections.abc import Mapping
from functools import cache

import numpy as np
import pandas as pd
import pytest

import pyitr
from pyitr._interface.entries import PUBLIC
from pyitr._output.loading import from_text, to_text
from tests.kinds import KINDS, analysis

TRIAL = pyitr.simulate.randomized_trial(240, theta=2).assign(
    good=lambda trial: trial["outcome"] > trial["outcome"].median(),
    old=lambda trial: trial["x2"] > 0.5,
    patient=range(240),
)
# Each analysis takes those of these that it has.
ARGUMENTS = {
    "outcome": "good",
    "response": "good",
    "treatment": "treatment",
    "control": 0,
    "better": "higher",
    "covariates": ["x1", "old"],
    "by": ["old"],
    "rule": "if x1 > 0.5 then 1 else 0",
    "threshold": 1.5,
    "scale": "odds_ratio",
    "schemes": "kfold_5",
    "resamples": 100,
    "threads": 1,
}
FUNCTIONS = {e.name: e.resolve() for e in PUBLIC if inspect.isfunction(e.resolve())}
ANALYSES = [entry.name for entry in PUBLIC if entry.formula and "." not in entry.name]


def taking(*names):
    chosen = [it for it in ANALYSES if set(names) <= set(parameters(it))]
    assert len(chosen) > 1
    return pytest.mark.parametrize("name", chosen)


def parameters(name):
    return inspect.signature(FUNCTIONS[name]).parameters


def run(name, data=TRIAL, **changes):
    own = {key: value for key, value in ARGUMENTS.items() if key in parameters(name)}
    return FUNCTIONS[name](data, **own | changes)


@cache
def plain(name):
    return run(name)


@taking("covariates", "adjust")
def test_a_covariate_may_also_be_adjusted_for(name):
    assert run(name, adjust="x1").n == len(TRIAL)


@taking("seed")
def test_a_large_seed_is_taken_and_gives_the_same_again(name):
    assert to_text(run(name, seed=2**32)) == to_text(run(name, seed=2**32))


@taking("seed")
@pytest.mark.parametrize("seed", [-1, 0.5, "one"])
def test_a_bad_seed_is_refused_in_the_same_words(name, seed):
    with pytest.raises(pyitr.InputError, match=f"^seed={seed!r} is not valid"):
        run(name, seed=seed)


@taking("covariates")
def test_the_outcome_is_no_covariate(name):
    with pytest.raises(pyitr.InputError, match="'good' is named in both"):
        run(name, covariates=["x1", "good"])


@taking("id")
def test_a_repeated_patient_is_refused(name):
    with pytest.raises(pyitr.InputError, match="'patient'"):
        run(name, TRIAL.assign(patient=TRIAL["patient"] // 2), id="patient")


@taking("threads")
def test_every_patient_is_analysed_or_counted_and_the_table_is_not_changed(name):
    data = TRIAL.assign(good=TRIAL["good"].astype("boolean").mask(TRIAL.index < 7))
    before = data.copy()
    result = run(name, data, **{"missing": "drop"} if "missing" in parameters(name) else {})
    assert (result.n, result.excluded["n"].sum()) == (len(data) - 7, 7)
    pd.testing.assert_frame_equal(data, before)


@pytest.mark.parametrize("name", ANALYSES)
def test_every_result_has_a_finding_and_opens_with_its_verdict(name):
    for result in (plain(name), from_text(to_text(plain(name)))):
        assert result.finding in ("supported", "varies", "none", "undetermined")
        assert result.verdict and " ".join(result.summary().split()).startswith(result.verdict)
        assert getattr(pyitr, type(result).__name__) is type(result)
        assert isinstance(result, pyitr.Result)


def scribble(value):
    """Overwrites all that it can reach. To be refused is as good as to be given a copy."""
    with contextlib.suppress(TypeError, ValueError):
        if isinstance(value, pd.DataFrame | pd.Series):
            value.drop(value.index, inplace=True)
        elif isinstance(value, np.ndarray):
            value[...] = 9
        elif dataclasses.is_dataclass(value):
            for name in dir(value):
                if name[0] != "_":
                    scribble(getattr(value, name))
        elif isinstance(value, Mapping | list | tuple):
            for item in value.values() if isinstance(value, Mapping) else value:
                scribble(item)
            getattr(value, "clear", list)()


@pytest.mark.parametrize("kind", [*KINDS, *ANALYSES])
def test_nothing_that_a_result_hands_out_can_change_it(kind):
    result = from_text(to_text(analysis(kind)[1])) if kind in KINDS else run(kind)
    before = to_text(result), result.summary()
    scribble(result)
    assert (to_text(result), result.summary()) == before


def public_callables():
    classes = [getattr(pyitr, name) for name in pyitr.__all__ if name != "InputError"]
    methods = (
        method
        for cls in filter(inspect.isclass, classes)
        for name, method in inspect.getmembers(cls, inspect.isroutine)
        if name[0] != "_"
    )
    simulators = filter(callable, (getattr(pyitr.simulate, it) for it in pyitr.simulate.__all__))
    found = [*FUNCTIONS.values(), *filter(inspect.isclass, classes), *methods, *simulators]
    return dict(sorted({it.__qualname__: it for it in found}.items()))


@pytest.mark.parametrize(
    "name", [name for name, it in public_callables().items() if ">>>" in (it.__doc__ or "")]
)
def test_the_example_in_a_docstring_runs_and_prints_what_it_says(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(public_callables()[name])
    example = doctest.DocTestParser().get_doctest(text, {"pyitr": pyitr}, name, None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    failed, attempted = runner.run(example)
    assert attempted and not failed


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_public_function_has_an_example(name):
    assert ">>>" in FUNCTIONS[name].__doc__
