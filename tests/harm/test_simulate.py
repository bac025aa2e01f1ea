import numpy as np
import pandas as pd

from pyitr.simulate.harm import contrast_media_trial, marker_counts
from tests.harm.trials import harm


def test_marker_counts_have_the_stated_risks():
    table = marker_counts(10**6, odds_ratios=[1, 1.5, 2, 4], control_risk=0.1)
    odds = (table["events"] / (table["patients"] - table["events"])).to_numpy()
    np.testing.assert_allclose(odds, np.array([1, 1, 1, 1, 1, 1.5, 2, 4]) / 9, rtol=0.02)


def test_the_contrast_media_trial_has_its_stated_odds_ratios():
    pd.testing.assert_frame_equal(contrast_media_trial(seed=1), contrast_media_trial(seed=1))
    data = contrast_media_trial(300_000)
    options = {"outcome": "nephropathy", "treatment": "medium", "control": "IOCM"}
    found = harm(data, covariates=["ckd", "diabetes"], **options).predict(data)
    np.testing.assert_allclose(found["effect"], data["odds_ratio"], rtol=0.15)
