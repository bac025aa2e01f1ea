import subprocess
import sys

import pyitr


def test_importing_loads_no_scientific_library_and_a_search_only_what_it_needs():
    program = """
import sys, pyitr
assert "numpy" not in sys.modules
trial = pyitr.simulate.randomized_trial()
roles = dict(outcome="outcome", treatment="treatment", covariates="x1", better="higher")
pyitr.find_subgroup(trial, **roles)
print(sorted({"sklearn", "statsmodels", "lifelines", "matplotlib", "rpy2"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


def test_every_public_name_resolves():
    assert all(getattr(pyitr, name).__doc__ for name in pyitr.__all__)
    assert not hasattr(pyitr, "find_subgroups")
