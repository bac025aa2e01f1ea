"""The stability of a split, and its evaluation on a second trial."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pyitr import InputError, find_beneficiaries
from pyitr._output.loading import from_text, to_text
from pyitr._stats.resampling import Units, random_stream
from pyitr.simulate.beneficiaries import substance_use_trial
from tests.beneficiaries.oracle import in_own_order

COVARIATES = ["ethnicity", "age", "confidence", "days_troubled"]
ROLES = {"outcome": "abstinent", "better": "higher", "covariates": COVARIATES, "relapse": "relapse"}
FIRST, SECOND = (substance_use_trial(300, 300, gap=0.6, seed=seed) for seed in (0, 1))


@pytest.fixture(scope="module")
def split():
    return find_beneficiaries(
        FIRST, **ROLES, treatment="arm", control="CAU", select=True, labels={"age": "Age (years)"}
    )


def test_a_refit_is_the_analysis_without_a_tenth_of_the_patients():
    arm = FIRST[FIRST["arm"] == "MET"]
    arm = arm.iloc[in_own_order(arm, **ROLES)]
    result = find_beneficiaries(arm, **ROLES, resamples=10)
    folds = Units(len(arm), strata=arm["abstinent"].to_numpy()).folds(
        10, random_stream(0, "refits")
    )
    good = arm[arm["abstinent"] == 1]
    refits = (find_beneficiaries(arm[folds != fold], **ROLES, resamples=0) for fold in range(10))
    expected = [np.mean(refit.predict(good) != result.labels[good.index]) for refit in refits]
    assert result.stability["changed"].tolist() == expected
    assert max(expected) > 0


def test_noise_is_called_unstable_and_two_clear_groups_are_not():
    noise = pd.DataFrame(np.random.default_rng(0).integers(2, size=(200, 20))).add_prefix("x")
    names, good = list(noise), np.arange(200) < 120
    clear = noise.add(10 * (np.arange(200) < 60), axis=0)
    shaky, firm = (
        find_beneficiaries(it.assign(y=good), outcome="y", better="higher", covariates=names)
        for it in (noise, clear)
    )
    assert "The split is unstable" in shaky.summary()
    assert firm.stability["changed"].max() == 0
    assert "unstable" not in firm.summary()


def test_the_second_trial_is_tested_on_the_predicted_groups(split):
    checked = from_text(to_text(split)).evaluate(SECOND)
    good = SECOND[(SECOND["arm"] == "MET") & (SECOND["abstinent"] == 1)]
    table = pd.crosstab(split.predict(good), good["relapse"])
    assert checked.p_relapse == pytest.approx(
        stats.chi2_contingency(table, correction=False).pvalue
    )
    assert checked.relapse["relapsed"].tolist()[:2] == table[1].tolist()
    assert checked.labels[good.index].equals(split.predict(good))
    assert checked.gaps["lower"].notna().all()
    assert checked.finding == "supported"
    assert split.evaluate(SECOND, relapsed=0).verdict.startswith("The split points the wrong way")


def test_the_second_trial_may_have_other_names_or_one_arm(split):
    expected = split.evaluate(SECOND)
    renamed = SECOND.drop(columns=["arm", "relapse"]).assign(
        treated=SECOND["arm"] == "MET", later=SECOND["relapse"].map({1: "Y", 0: "N"})
    )
    found = split.evaluate(renamed, treatment="treated", relapse="later", relapsed="Y")
    pd.testing.assert_frame_equal(found.gaps, expected.gaps)
    alone = split.evaluate(SECOND[SECOND["arm"] == "MET"])
    assert (alone.control, alone.p_relapse) == (None, expected.p_relapse)
    with pytest.raises(InputError, match="'MET' does not occur"):
        split.evaluate(SECOND[SECOND["arm"] == "CAU"])


@pytest.mark.parametrize(
    "table",
    [FIRST[::-1], FIRST[::3], pd.concat([FIRST, SECOND.assign(patient=SECOND["patient"] + 600)])],
    ids=["reordered", "part", "pooled"],
)
def test_the_first_trial_cannot_confirm_itself(split, table):
    with pytest.raises(InputError, match=r"made from .*these .*patients"):
        from_text(to_text(split)).evaluate(table)
