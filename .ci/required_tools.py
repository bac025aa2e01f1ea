"""A pytest plugin. In CI, a test that is skipped for want of R or a browser fails the run."""

import os
import re

import pytest

_TOOLS = re.compile(r"\b(R|Rscript|rpy2|reticulate|(?i:chrom\w+|browser|playwright))\b")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _refuse_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _refuse_skip((yield))


def _refuse_skip(report):
    if os.environ.get("CI") == "true" and report.skipped and isinstance(report.longrepr, tuple):
        reason = report.longrepr[2]
        if _TOOLS.search(reason):
            report.outcome, report.longrepr = "failed", f"CI may not skip this test. {reason}"
    return report
