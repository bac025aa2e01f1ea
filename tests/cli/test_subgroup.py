import json
import sqlite3

import numpy as np
import pandas as pd

import pyitr
from pyitr._interface.entries import COMMANDS
from tests.kinds import AWKWARD, analysis

ROLES = "--outcome outcome --treatment treatment --control control --better higher"


def test_the_example_in_the_help_runs_on_a_real_trial(run):
    example = COMMANDS["subgroup"][1].example.replace("\\\n", "").splitlines()[0]
    assert "686 analysed" in run(example.removeprefix("pyitr") + " --resamples 100")


def test_a_rule_is_found_saved_and_confirmed(run):
    data, result = analysis("subgroup")
    data.to_excel("trial.xlsx", index=False)
    options = "--covariates x1,stage,x3 --resamples 100 --save rule.json --json"
    shown = json.loads(run(f"subgroup trial.xlsx {ROLES} {options}"))
    assert shown["rule"] == shown["top"][0]["rule"] == str(result.rule)
    assert shown["p_heterogeneity"] == result.p_heterogeneity
    assert abs(shown["gain"]["lower"] - result.gain.lower) < 1e-9

    expected = analysis("evaluation")[1].summary() + "\n"
    command = ["evaluate-rule", "trial.xlsx", *ROLES.split(), "--rule"]
    assert run([*command, shown["rule"]]) == expected
    assert "the very data that the rule was found in" in run([*command, "rule.json"], status=2)

    second = data.assign(outcome=data["outcome"] + np.random.default_rng(0).normal(size=len(data)))
    second.to_excel("trial.xlsx", index=False)
    confirmed = json.loads(run([*command, "rule.json", "--json"]))
    assert (confirmed["rule"], confirmed["finding"]) == (shown["rule"], "supported")


def test_the_itr_layout_needs_no_column_named(run):
    random = np.random.default_rng(0)
    data = pd.DataFrame({"id": range(200), "CONT1": random.random(200)})
    data["Nom1"], data["A"] = random.integers(0, 3, 200), (random.random(200) < 0.7).astype(int)
    data["Y"] = random.normal(size=200) + 3 * (data["A"] == (data["Nom1"] == 1))
    data.assign(**{"P(A=1|X)": np.where(data["A"], 0.7, 0.3)}).to_csv("itr.csv", index=False)

    command = "subgroup itr.csv --itr-layout --resamples 0 --estimator ipw --depth 1 --json"
    shown = json.loads(run(command))
    followed = data["A"] == (data["Nom1"] == 1)
    value = (followed * data["Y"] / np.where(data["A"], 0.7, 0.3)).mean()
    assert abs(shown["value"] - value) < 1e-9
    assert pyitr.Rule.parse(shown["rule"]).assign(data).tolist() == (data["Nom1"] == 1).tolist()

    data.to_csv("itr.csv", index=False)
    assert "--itr-layout expects" in run(command, status=2)


def test_awkward_names_stay_text_in_exported_sql():
    data, result = analysis("subgroup", AWKWARD)
    connection = sqlite3.connect(":memory:")
    data.to_sql("trial", connection)
    query = f'SELECT "index" FROM trial WHERE {result.rule.to_sql()}'
    inside = [row[0] for row in connection.execute(query)]
    connection.close()
    assert AWKWARD in str(result.rule).replace('\\"', '"').replace("\\'", "'")
    assert inside == data.index[result.rule.contains(data)].tolist() != []
