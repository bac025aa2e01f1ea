import pandas as pd
import pytest

from pyitr.simulate.beneficiaries import substance_use_trial


def test_the_seed_fixes_the_trial():
    pd.testing.assert_frame_equal(substance_use_trial(seed=4), substance_use_trial(seed=4))
    assert not substance_use_trial(seed=4).equals(substance_use_trial(seed=5))


def test_the_trial_has_the_papers_rates():
    trial = substance_use_trial(40_000, 40_000)
    rates = trial.groupby(["arm", "type"])["relapse"].mean()
    assert trial["abstinent"].mean() == pytest.approx(83 / 142, abs=0.015)
    assert rates["MET"].tolist() == pytest.approx([20 / 32, 14 / 51], abs=0.015)
    assert rates["CAU", "fragile"] == pytest.approx(rates["CAU", "lasting"], abs=0.02)
    assert trial["relapse"].isna().equals(trial["abstinent"] == 0)
