"""A small result of every kind, from simulated data.

Run as a script, it writes the files in tests/saved that are not there yet. Those that are there
stand for files that users keep: once released, never rewrite them.
"""

from functools import cache, partial
from pathlib import Path

import pandas as pd

import pyitr
from pyitr.simulate.beneficiaries import substance_use_trial
from pyitr.simulate.harm import contrast_media_trial
from pyitr.simulate.responders import lung_trials
from pyitr.simulate.subgroup import randomized_trial

SAVED = Path(__file__).parent / "saved"
AWKWARD = "=<img src=x>\"$^$'"


def _renamed(data, name):
    """Every column name and every text level."""
    text = [label for label, column in data.items() if column.dtype.kind == "O"]
    levels = {label: data[label].map(name, na_action="ignore") for label in text}
    return data.assign(**levels).rename(columns=name)


def _named_trial(name):
    data = randomized_trial(310, theta=2)
    data["treatment"] = data["treatment"].map({0: "control", 1: "drug"})
    data["stage"] = pd.cut(data.pop("x2"), 3, labels=["I", "II", "III"]).astype(object)
    roles = {"outcome": "outcome", "treatment": "treatment", "control": "control"}
    return _renamed(data, name), {role: name(column) for role, column in roles.items()}


def _subgroup(name):
    data, roles = _named_trial(name)
    covariates = [name("x1"), name("stage"), name("x3")]
    return data, pyitr.find_subgroup(
        data, **roles, covariates=covariates, better="higher", resamples=100
    )


def _evaluation(name):
    data, roles = _named_trial(name)
    return data, pyitr.evaluate_rule(data, _subgroup(name)[1].rule, **roles, better="higher")


def _survival_tree(name):
    data = _renamed(lung_trials(), name)
    return data, pyitr.find_subgroup(
        data,
        outcome=name("weeks"),
        event=name("died"),
        horizon=52,
        treatment=name("trial"),
        control=1,
        covariates=[name("age"), name("smoking"), name("size_1")],
        better="higher",
        shape="tree",
        resamples=100,
    )


def _poor_overlap(name):
    data = randomized_trial(610, theta=2)
    data.loc[data["x3"] < 0.3, "treatment"] = 0
    data = _renamed(data.assign(eligible=data["x3"] >= 0.3), name)
    return data, pyitr.find_subgroup(
        data,
        outcome=name("outcome"),
        treatment=name("treatment"),
        covariates=[name("x1"), name("x2"), name("eligible")],
        better="higher",
        resamples=0,
    )


def _search(name):
    data = _named_trial(name)[0]
    scores = pd.DataFrame({name("control"): 0.0, name("drug"): data[name("effect")]})
    return data, pyitr.search_rules(data[[name("x1"), name("stage")]], scores)


def _harm(name, **options):
    data = _renamed(contrast_media_trial(), name)
    return data, pyitr.find_harm(
        data,
        outcome=name("nephropathy"),
        covariates=[name("ckd"), name("diabetes")],
        better="lower",
        threshold=2,
        scale="odds_ratio",
        treatment=name("medium"),
        control=name("IOCM"),
        resamples=100,
        **options,
    )


def _beneficiaries(name):
    data = _renamed(substance_use_trial(), name)
    return data, pyitr.find_beneficiaries(
        data,
        outcome=name("abstinent"),
        covariates=[name("age"), name("drug"), name("female")],
        better="higher",
        treatment=name("arm"),
        control=name("CAU"),
        relapse=name("relapse"),
        select=True,
        resamples=100,
        id=name("patient"),
    )


def _beneficiaries_evaluation(name):
    second = _renamed(substance_use_trial(seed=1), name)
    return second, _beneficiaries(name)[1].evaluate(second)


def _responders(name):
    data = _renamed(lung_trials(), name)
    return data, pyitr.segment_responders(
        data[data[name("trial")] < 3],
        response=name("response"),
        positive=[name("CR"), name("PR")],
        covariates=[name("age"), name("smoking")],
        sizes=[name("baseline"), name("size_1"), name("size_2")],
        trial=name("trial"),
        schemes=["kfold_5", "stratified_kfold_3"],
        id=name("patient"),
    )


def _responder_evaluation(name):
    data, score = _responders(name)
    test = data[data[name("trial")] == 3]
    return test, score.evaluate(test, time=name("weeks"), event=name("died"), landmark=24)


KINDS = {
    "subgroup": _subgroup,
    "subgroup_survival_tree": _survival_tree,
    "subgroup_poor_overlap": _poor_overlap,
    "evaluation": _evaluation,
    "search": _search,
    "harm": _harm,
    "harm_additive": partial(_harm, interactions=False),
    "beneficiaries": _beneficiaries,
    "beneficiaries_evaluation": _beneficiaries_evaluation,
    "responders": _responders,
    "responder_evaluation": _responder_evaluation,
}


@cache
def analysis(kind, prefix=""):
    """The data and the result, with `prefix` before every name and level."""
    return KINDS[kind](lambda text: prefix + text)


def write_saved():
    SAVED.mkdir(exist_ok=True)
    for kind in KINDS:
        if not (SAVED / f"{kind}.json").exists():
            data, result = analysis(kind)
            patients = data.sample(12, random_state=0)
            result.save(SAVED / f"{kind}.json")
            patients.to_csv(SAVED / f"{kind}.patients.csv", index=False)
            result.predict(patients).to_csv(SAVED / f"{kind}.predictions.csv", index=False)


if __name__ == "__main__":
    write_saved()
