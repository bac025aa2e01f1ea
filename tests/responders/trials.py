"""The simulated trials and the call that most tests start from."""

from pyitr import segment_responders
from pyitr.simulate.responders import lung_trials

COVARIATES = ["age", "sex", "smoking"]
SIZES = ["baseline", "size_1", "size_2", "size_3", "size_4"]
DATA = lung_trials(90)
TRAIN, TEST = DATA[DATA["trial"] < 3], DATA[DATA["trial"] == 3]


def segment(data=TRAIN, **changed):
    options = {
        "response": "response",
        "positive": ["CR", "PR"],
        "covariates": COVARIATES,
        "sizes": SIZES,
        "schemes": "kfold_5",
        "threads": 1,
    }
    return segment_responders(data, **options | changed)
