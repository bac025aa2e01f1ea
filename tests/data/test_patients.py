"""From a table to patients: each column gets the meaning that its owner intended, or is refused."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyitr import InputError
from pyitr._data.declared import declared
from pyitr._data.outcomes import read_endpoint
from pyitr._data.patients import read_patients
from pyitr._data.roles import DesignRoles, OutcomeRoles, Roles

NAN = np.nan


def endpoint(values, name="y", **roles):
    return read_endpoint(pd.DataFrame({name: values}), OutcomeRoles(name, **roles))


def survival(flags, role="event", name="status", **roles):
    table = pd.DataFrame({"t": np.arange(1.0, len(flags) + 1), name: flags})
    return read_endpoint(table, OutcomeRoles("t", **{role: name}, **roles))


def trial(n=200, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {"arm": rng.integers(0, 2, n), "age": rng.integers(30, 80, n), "y": rng.normal(size=n)}
    )


def patients(table, covariates=("age",), **roles):
    roles = {"outcome": OutcomeRoles("y"), "treatment": "arm"} | roles
    return read_patients(table, Roles(covariates=covariates, **roles))


@pytest.mark.parametrize(
    "word",
    [
        *["Unknown", "UNK", "U", "NE", "Not evaluable", "NOT_ASSESSED", "N/A", "Missing", "?"],
        *["Lost to follow-up", "LTFU", "Withdrew consent", "Don't know", "Indeterminate"],
    ],
)
def test_a_level_that_may_mean_unknown_is_refused_until_it_is_placed(word):
    values = ["Yes", "No", word, None]
    with pytest.raises(InputError, match=r"negative=\[.*, .*negative=\['No'\]"):
        endpoint(values, positive="yes")
    counted = endpoint(values, positive="yes", negative=["no", word])
    np.testing.assert_array_equal(counted.values, [1, 0, 0, NAN])
    assert endpoint(["Yes", word], positive="yes").values.tolist() == [1, 0]
    found = endpoint(values, positive="yes", negative="no")
    np.testing.assert_array_equal(found.values, [1, 0, NAN, NAN])
    assert found.coding == f"In y, Yes counts as 1 (yes), No as 0 (no), and {word} as missing."


@pytest.mark.parametrize("word", ["None", "Not detected", "Negative", "Non-CR/Non-PD", "Unchanged"])
def test_a_negative_answer_is_not_unknown(word):
    assert endpoint(["Severe", word], positive="Severe").values.tolist() == [1, 0]


def test_unknown_counts_as_one_if_the_user_says_so():
    assert endpoint(["Yes", "No", "Lost"], positive=["Yes", "Lost"]).values.tolist() == [1, 0, 1]


def test_an_adam_flag_is_y_or_blank():
    assert endpoint(["Y", "", None], "DTHFL", positive="Y").values.tolist() == [1, 0, 0]
    assert survival(["Y", ""], name="DTHFL", positive="Y").event.tolist() == [True, False]


@pytest.mark.parametrize(
    ("values", "roles", "message"),
    [
        (["Yes", "No", "C"], {"positive": "Yes"}, "'C', beside yes and no"),
        (["Y", "Y"], {"positive": "Yes"}, "does not occur"),
        (["Y", "N"], {"positive": []}, "is empty"),
        ([1, None, 1], {}, "1 or blank"),
        (["x", None], {"positive": "x"}, "'x' or blank"),
        ([0, 1] * 20 + [9], {}, "has 9 for 1 patient"),
        ([1, 2] * 20 + [8, 9], {"positive": 1}, "has 8 and 9 for 2"),
        (["mild", "moderate", "severe"], {}, "ordered category"),
        ([0, 1], {"competing": 2}, "event= or censored="),
    ],
)
def test_an_outcome_with_two_readings_is_refused(values, roles, message):
    with pytest.raises(InputError, match=message):
        endpoint(values, **roles)


@pytest.mark.parametrize(
    ("flags", "role", "roles"),
    [
        ([1, 2, 0, 0], "event", {"competing": 2}),
        ([2, 1, 0, 0], "event", {"competing": 1}),
        ([1, 3, 2, 2], "event", {"competing": 3, "positive": 1}),
        (["1", "2", "0", "0"], "event", {"competing": 2}),
        (
            ["relapse", "death", "censored", "lost"],
            "event",
            {"competing": "Death", "positive": "relapse"},
        ),
        (["rel", "TRM", "CR", "CR"], "event", {"competing": "TRM", "positive": "rel"}),
        (
            pd.Categorical(["pcm", "death", "censor", "censor"]),
            "event",
            {"competing": ["death"], "negative": "censor"},
        ),
        ([0, 2, 1, 3], "censored", {"competing": 2}),
        (["relapse", "death", "no", "no"], "censored", {"competing": "death", "positive": "no"}),
    ],
)
def test_competing_events_in_every_coding(flags, role, roles):
    found = survival(flags, role, **roles)
    assert found.event.tolist() == [True, False, False, False]
    assert found.competing.tolist() == [False, True, False, False]
    assert f"{flags[0]} counts as an event, {flags[1]} as a competing event" in found.coding


def test_an_unknown_status_is_refused_until_the_censoring_is_named():
    status = ["Dead", "Alive", "Lost to follow-up", "Unknown"]
    assert survival(status[:3], positive="Dead").event.tolist() == [True, False, False]
    with pytest.raises(InputError, match="status is not known"):
        survival(status, positive="Dead")
    found = survival(status, positive="Dead", negative=status[1:3])
    np.testing.assert_array_equal(found.values, [1, 2, 3, NAN])
    assert found.event.tolist() == [True, False, False, False]


@pytest.mark.parametrize(
    ("flags", "roles", "message"),
    [
        (["relapse", "death", "censored"], {"positive": "relapse"}, "'death'.*competing="),
        (["relapse", "death", "censored"], {"competing": "death"}, "positive="),
        (["dead", "alive", "lost"], {"role": "censored", "positive": "alive"}, "may be no events"),
        ([0, 1, 2], {"positive": 1}, "also has 2.*competing="),
        ([0, 1, 2], {}, "competing="),
        ([1, 2, 3], {"competing": 3}, "positive="),
        ([0, 1, 2], {"positive": 1, "competing": [1, 2]}, "in both"),
        ([0, 1, 2], {"competing": 3}, "does not occur"),
        ([1, None, 1], {}, "1 or blank"),
        ([1, None, 1], {"role": "censored"}, "1 or blank"),
        ([0, 1] * 20 + [9], {"role": "censored"}, "code for a missing value"),
        ([0, 1], {"name": "censored"}, "Pass censored='censored'"),
        ([0, 1], {"name": "is_censored"}, "Pass censored="),
        ([0, 1], {"name": "CNSR", "positive": 1}, "Pass censored="),
        ([0, 1], {"name": "died", "role": "censored"}, "Pass event="),
        (["dead", "censored"], {"positive": "censored"}, "censoring as the event"),
        ([0, 1], {"exposure": "t"}, "exposure= is for a count"),
    ],
)
def test_an_event_column_with_two_readings_is_refused(flags, roles, message):
    with pytest.raises(InputError, match=message):
        survival(flags, **roles)


def test_a_column_called_censor_may_be_declared_to_mark_events():
    assert survival([0, 1], name="censor", positive=1).event.tolist() == [False, True]


def test_an_ordered_outcome_keeps_its_order_without_what_is_declared_missing():
    scale = ["none", "mild", "severe", "Unknown"]
    table = pd.DataFrame({"y": pd.Categorical(["severe", "none", "Unknown", "mild"], scale, True)})
    with pytest.raises(InputError, match="no step of its scale"):
        read_endpoint(table, OutcomeRoles("y"))
    assert read_endpoint(declared(table, None, "y"), OutcomeRoles("y")).levels == tuple(scale)
    found = read_endpoint(declared(table, {"y": "Unknown"}, ()), OutcomeRoles("y"))
    assert (found.kind, found.levels) == ("ordered", ("none", "mild", "severe"))
    np.testing.assert_array_equal(found.values, [2, 0, NAN, 1])


def test_counts_need_whole_events_and_time_at_risk():
    def count(events, years):
        table = pd.DataFrame({"y": events, "years": years})
        return read_endpoint(table, OutcomeRoles("y", exposure="years"))

    np.testing.assert_array_equal(count([2, 0, 1], [1.5, 0, None]).values, [2, NAN, NAN])
    for events, years in ([0.5, 2], [1, 1]), ([-1, 2], [1, 1]):
        with pytest.raises(InputError, match="must count events"):
            count(events, years)
    for events, years in ([1, 2], [0, 1]), ([0, 2], [-0.3, 1]):
        with pytest.raises(InputError, match="time at risk itself"):
            count(events, years)


@pytest.mark.parametrize("column", ["age", "y"])
@pytest.mark.parametrize("codes", [[999], [-99], [9999], [888, 999], [-999], [999.9]])
def test_codes_for_missing_values_are_refused(column, codes):
    table = trial().astype(float)
    table.loc[:5, column] = np.resize(codes, 6)
    table.loc[6, column] = None
    with pytest.raises(InputError, match=f"'{column}' has {codes[0]}"):
        patients(table)


@pytest.mark.parametrize(
    "values",
    [
        [*range(18, 92), 99],
        [*range(0, 900, 7), 999],
        [1, 3, 9],
        [33, 66, 99],
        [-1, 0, 1],
        list(range(10)),
        list(range(-9, 30)),
    ],
)
def test_real_values_that_resemble_codes_are_kept(values):
    ages = np.resize(values, max(len(values), 60))
    found = patients(trial(len(ages)).assign(age=ages))
    assert found.covariates.columns[0].tolist() == ages.tolist()


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d", "%d/%m/%Y", "%d%b%Y", "%b %d, %Y", "%Y-%m-%dT%H:%M", None]
)
@pytest.mark.parametrize("role", ["covariates", "adjust"])
def test_dates_are_no_categories(spelling, role):
    table = trial()
    dates = pd.Timestamp("2021-01-01") + pd.to_timedelta(table.age, "D")
    table["z"] = dates.dt.strftime(spelling) if spelling else dates.dt.date
    with pytest.raises(InputError, match="dates or times"):
        patients(table, **{role: ["z"]})


@pytest.mark.parametrize("form", ["{}%", "{} kg", "{}mg/dL", "${}", "{},5", "1,2{}"])
def test_quantities_as_text_are_no_categories(form):
    table = trial()
    with pytest.raises(InputError, match="numbers written as text"):
        patients(table.assign(age=table.age.map(form.format)))


def test_numbered_sites_are_categories_and_text_numbers_are_not_strata():
    table = trial().assign(SITEID=np.arange(200) % 5 + 701, centre=np.arange(200) % 40)
    found = patients(
        table.assign(age=table.age.astype(str)),
        [],
        adjust=["SITEID", "centre", "age"],
        nominal="centre",
    )
    assert [spec.kind for spec in found.adjust.specs] == ["nominal", "numeric"]
    assert found.design.strata_names == ("centre",)


@pytest.mark.parametrize(
    "name", ["USUBJID", "SUBJID", "id", "ID", "patient", ".id", "Patient ID", "subject_id", "pid"]
)
def test_a_repeated_identifier_is_refused_without_id(name):
    one = trial().assign(**{name: range(200)})
    stacked = pd.concat([one.assign(PARAMCD="OS"), one.assign(PARAMCD="PFS")])
    assert patients(one).n == 200
    for table in (stacked, stacked.set_index(name)):
        with pytest.raises(InputError, match=r"repeats 200 patient.*PARAMCD: it has 'OS', 'PFS'"):
            patients(table)
    assert patients(stacked, design=DesignRoles(cluster=name)).n == 400


def test_a_subject_number_may_repeat_across_sites_and_studies():
    table = trial().assign(SUBJID=np.arange(200) % 50)
    for extra in ("SITEID", "STUDYID", "centre"):
        assert patients(table.assign(**{extra: np.arange(200) // 50})).n == 200
    assert patients(table.assign(USUBJID=range(200))).n == 200
    assert patients(table.assign(key=range(200)), id="key").n == 200
    assert patients(trial().assign(patient=["in", "out"] * 100)).n == 200
    with pytest.raises(InputError, match="'SUBJID' repeats"):
        patients(table.assign(SITEID=np.arange(200) // 100))


def test_stacked_imputations_are_refused_and_one_of_them_is_not():
    stacked = pd.concat([trial().assign(**{".imp": at}) for at in (1, 2, 3)])
    with pytest.raises(InputError, match="3 stacked imputations"):
        patients(stacked)
    assert patients(stacked[stacked[".imp"] == 1]).n == 200


@pytest.mark.parametrize("sites", [8, 30, 100])
def test_assignment_by_group_needs_its_cluster(sites):
    rng = np.random.default_rng(sites)
    ward = rng.integers(0, sites, 600)
    table = trial(600).assign(
        arm=rng.permutation(np.arange(sites) % 2)[ward],
        ward=[f"w{at}" for at in ward],
        beds=rng.normal(size=sites)[ward],
    )
    strata = {"design": DesignRoles(strata="ward")}
    for roles in ({"covariates": ["beds"]}, {"covariates": ["ward"]}, {"adjust": "ward"}, strata):
        with pytest.raises(InputError, match="cluster="):
            patients(table, **roles)
    assert patients(table, ["beds"], design=DesignRoles(cluster="ward")).n == 600


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(6, 300), st.integers(0, 10**6), st.sampled_from([0, 3, 1000]))
def test_no_cluster_is_seen_in_small_trials_or_with_poor_overlap(n, seed, confounding):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=n)
    arm = confounding * z + rng.logistic(size=n) > 0
    arm[:2] = False, True
    table = pd.DataFrame({"z": z, "rounded": z.round(1), "zeros": z.clip(0), "sign": z > 0})
    assert patients(table.assign(arm=arm, y=rng.normal(size=n)), list(table)).n == n


def test_screen_failures_are_no_arm():
    table = trial().assign(ARM=["Drug", "Placebo", "Screen Failure", "nan"] * 50)
    found = patients(table, treatment="ARM", control="Placebo")
    assert found.arms.labels == ("Placebo", "Drug")
    assert found.exclusions.table().values.tolist() == [["(missing)", "missing treatment", 100]]


def test_strata_of_one_patient_are_refused():
    with pytest.raises(InputError, match="alone in their stratum"):
        patients(trial().assign(z=np.arange(200) / 7), design=DesignRoles(strata="z"))


def test_labels_come_from_the_argument_then_param_then_the_file():
    table = trial().rename(columns={"y": "AVAL"}).assign(PARAM="Overall survival (days)")
    table.attrs["labels"] = {"AVAL": "Analysis Value", "age": "Age", "arm": "Planned Treatment"}
    naming = patients(table, outcome=OutcomeRoles("AVAL"), labels={"age": "Age (years)"}).naming
    assert list(map(naming, ["AVAL", "age", "arm"])) == [
        "Overall survival (days)",
        "Age (years)",
        "Planned Treatment",
    ]


@pytest.mark.parametrize(
    ("labels", "message"),
    [({"Age": "x"}, "Did you mean 'age'"), ({"age": 3}, "some text"), (["x"], "is a list")],
)
def test_labels_are_checked(labels, message):
    with pytest.raises(InputError, match=message):
        patients(trial(), labels=labels)
