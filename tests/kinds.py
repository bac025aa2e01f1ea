"""A small result of every kind, from simulated data.

Run as a script, it writes the files in tests/saved that are not there yet. Those that are there
stand for files that users keep: once released, never rewrite them.
"""

from functools import cache, partial
from pathlib import Path

import pyitr
from pyitr.simulate.beneficiaries import substance_use_trial
from pyitr.simulate.harm import contrast_media_trial
from pyitr.simulate.responders import lung_trials

SAVED = Path(__file__).parent / "saved"
AWKWARD = "=<img src=x>\"$^$'"


def _renamed(data, name):
    """Every column name and every text level."""
    text = [label for label, column in data.items() if column.dtype.kind == "O"]
    levels = {label: data[label].map(name, na_action="ignore") for label in text}
    return data.assign(**levels).rename(columns=name)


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
    "harm": _harm,
    "harm_additive": partial(_harm, interactions=False),
    "beneficiaries": _beneficiaries,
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
