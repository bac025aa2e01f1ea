"""The R package keeps step with Python, passes R's checks, and does what its manual says."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import pyitr
from pyitr.rbridge._generate import existing_files, generated_files
from pyitr.rbridge._wording import in_r
from tests.rbridge.session import assert_same

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "r-bridge"


def test_the_generated_files_are_up_to_date():
    wanted, found = generated_files(PACKAGE), existing_files(PACKAGE)
    stale = sorted(file.name for file in wanted | found if wanted.get(file) != found.get(file))
    assert not stale, "Run `make r-package`, or python -m pyitr.rbridge._generate."


def test_each_function_has_its_python_arguments_and_defaults(r):
    functions = [name for name in pyitr.__all__ if inspect.isfunction(getattr(pyitr, name))]
    for name in functions:
        parameters = inspect.signature(getattr(pyitr, name)).parameters
        formals = f"formals(pyitr::{'load_result' if name == 'load' else name})"
        formals = f"{formals}[names({formals}) != 'formula']"
        assert r(f"names({formals})").values == list(parameters), name
        defaults = {key: p.default for key, p in parameters.items() if p.default is not p.empty}
        assert_same(defaults, r(f"lapply(Filter(Negate(is.name), {formals}), eval)"), name)


def test_nothing_is_masked(r, require_r_packages):
    require_r_packages("survival", "broom", "ggplot2")
    # broom brings dplyr, tidyr, purrr, stringr and tibble.
    code = """
    others <- c("base", "stats", "utils", "graphics", "grDevices", "methods", "survival", "broom",
                "ggplot2", "dplyr", "tidyr", "purrr", "stringr", "tibble")
    masked <- function(other) Filter(
      function(name) !identical(getExportedValue("pyitr", name), getExportedValue(other, name)),
      intersect(getNamespaceExports("pyitr"), getNamespaceExports(other))
    )
    as.character(unlist(lapply(others, masked)))
    """
    assert r(code).values == []


def test_the_help_has_no_python_terms():
    terms = r"\b(None|True|False|dict|DataFrame|Series|tuple|pandas|numpy|scikit-learn)\b"
    terms += r"(?! of| flag|-flag)"
    terms += r"|>>>|\\\{[^}]*:|[{ ]\.(predict|save|report|plot|evaluate)|pyitr\.[a-z]|\[\""
    pages = {file.name: text for file, text in generated_files(PACKAGE).items()}
    found = {name: re.search(terms, text) for name, text in pages.items() if name.endswith(".Rd")}
    assert {name: match[0] for name, match in found.items() if match} == {}


@pytest.mark.parametrize(
    ("in_python", "expected"),
    [
        ("Give a DataFrame, not None.", "Give a data frame, not NULL."),
        ("Use select=True or {arm: p}.", "Use select=TRUE or list(arm = p)."),
        ("Give {'a': [1, 2.5], 'b': ['x']}.", "Give list('a' = c(1, 2.5), 'b' = c('x'))."),
        ("Call .predict, or read `.table`.", "Call predict(), or read `$table`."),
        ("None of 'True [1]' or \"dict\" is in a .csv file.", None),
        ("False flags are rare.", None),
        ("outcome= takes a name, not a float.", "outcome= takes a name, not a number."),
        ("The patient's level stage[2] isn't in 'a.plot'.", None),
    ],
)
def test_messages_are_in_r_s_terms_and_quoted_text_is_left_alone(in_python, expected):
    assert in_r(in_python) == (expected or in_python)


def test_r_cmd_check_runs_the_examples_and_finds_nothing(reticulate_command, environment, tmp_path):
    settings = environment | {"RETICULATE_PYTHON": sys.executable, "_R_CHECK_FORCE_SUGGESTS_": "0"}
    # With no repository it asks no server about dependencies.
    (tmp_path / "src/contrib").mkdir(parents=True)
    (tmp_path / "src/contrib/PACKAGES").touch()
    (tmp_path / "profile").write_text(f"options(repos = c(CRAN = '{tmp_path.as_uri()}'))\n")
    settings["R_PROFILE_USER"] = str(tmp_path / "profile")
    options = {"cwd": tmp_path, "env": settings, "capture_output": True, "text": True}
    subprocess.run(["R", "CMD", "build", PACKAGE], check=True, **options)
    (archive,) = tmp_path.glob("*.tar.gz")
    log = subprocess.run(["R", "CMD", "check", "--no-manual", archive], **options).stdout
    assert "checking examples ... OK" in log and "Status: OK" in log, log


def test_the_manual_runs(r, require_r_packages):
    require_r_packages("survival", "ggplot2")
    manual = (ROOT / "docs" / "r.md").read_text(encoding="utf-8")
    blocks = re.findall(r"^```r\n(.*?)^```", manual, re.MULTILINE | re.DOTALL)
    assert len(blocks) > 2
    r("\n".join(["pdf(NULL)", *blocks, "dev.off()"]))
    assert r.warnings == []
