"""Errors, warnings, interrupts, files and plots, under both hosts."""

import signal
import subprocess
import time

import pytest

import pyitr
from tests.rbridge.analyses import METHODS, gbsg2, gbsg2_arguments
from tests.rbridge.session import RError, assert_same, r_arguments

HARM = gbsg2_arguments("find_harm")


@pytest.fixture
def fitted(r):
    r(f"fit <- find_harm(d, {r_arguments(HARM)}); NULL", d=gbsg2())
    return r


@pytest.mark.parametrize(
    "mistake",
    [{"outcome": "tíme"}, {"outcome": "zzz"}, {"control": "100% none"}, {"resamples": -1}],
)
def test_a_refusal_is_an_error_with_the_same_message(r, mistake):
    with pytest.raises(pyitr.InputError) as in_python:
        pyitr.find_harm(gbsg2(), **HARM | mistake)
    with pytest.raises(RError) as in_r:
        r(f"find_harm(d, {r_arguments(HARM | mistake)})", d=gbsg2())
    assert str(in_r.value) == str(in_python.value)
    assert in_r.value.classes == ["pyitr_input_error", "pyitr_error", "error", "condition"]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("find_harm(d, outcome = 'cens', scale = 'risk', threshold = 1)", "covariates=, better="),
        ("tumor_sizes(d, id = sum, time = 'time')", "id: .* Name a column in quotes"),
        ("predict(fit)", "no default for data="),
        ("predict(fit, d, amr = 'yes')", "no argument amr="),
        ("predict(fit, d[-2])", "no column 'age'"),
        ("predict(fit, transform(d, age = Sys.Date()))", "Turn it into plain numbers"),
        ("d$age <- I(as.list(d$age)); predict(fit, d)", "holds lists"),
        ("d$menostat[1] <- rawToChar(as.raw(0xe9)); predict(fit, d)", "not valid in this session"),
        ("fit$n <- 1", "cannot be changed"),
        ("report(list(), 'a.html')", "not a result or rule"),
        ("plot(fit, which = 99)", "which=99 is not valid"),
        ("attr(fit, 'pyitr_state')[200] <- as.raw(0); print(fit)", "damaged"),
    ],
)
def test_mistakes_that_only_r_can_make(fitted, code, message):
    with pytest.raises(RError, match=message) as error:
        fitted(code)
    assert "pyitr_input_error" in error.value.classes


def test_a_warning_is_an_r_warning_and_a_fault_an_r_error(r):
    assert r("pyitr:::call_python('rbridge._server.warnings.warn', list(message = 'né'))") is None
    assert r.warnings == ["né"]
    with pytest.raises(RError, match=r"^AttributeError: ") as error:
        r("pyitr:::call_python('rbridge._server.traceback.format_tb', list(tb = 1))")
    assert "pyitr_input_error" not in error.value.classes


def test_an_argument_that_a_wrapper_leaves_out_takes_its_default(fitted):
    code = (
        "wrapper <- function(arm) predict(fit, d, arm = arm); identical(wrapper(), predict(fit, d))"
    )
    assert fitted(code).values == [True]


LONG_SEARCH = "search_rules(X, scores, depth = 3, cuts = 40, threads = 1)"


@pytest.mark.parametrize("endless", [LONG_SEARCH, "repeat NULL"])
def test_ctrl_c_stops_the_work_and_not_the_session(r, endless):
    warm_up = "search_rules(X[, 1:2], scores)$value"
    before = r(f"X <- matrix(runif(3e5), 2000); scores <- X[, 1:2]; {warm_up}")
    r.send(f"cat('<started>\\n'); flush(stdout()); try({endless}); 'carried on'")
    r.wait_for("<started>")
    time.sleep(0.5)
    r.process.send_signal(signal.SIGINT)
    with pytest.raises(RError, match="interrupted"):
        r.receive()
    assert r(f"Sys.sleep(0.2); {warm_up}") == before


def test_results_outlive_the_session_and_the_host(r, command, environment):
    calls = ", ".join(f"{name}(d, {r_arguments(gbsg2_arguments(name))})" for name in METHODS)
    use = "lapply(fits, function(fit) list(predict(fit, d), capture.output(summary(fit))))"
    r(f"fits <- list({calls}); saveRDS(list(fits, d, {use}), 'fits.rds')", d=gbsg2())
    (r.folder / "later.R").write_text(
        "library(pyitr); kept <- readRDS('fits.rds'); fits <- kept[[1]]; d <- kept[[2]]\n"
        f"stopifnot(identical({use}, kept[[3]]), length(fits[[3]]$labels) == nrow(d))\n"
    )
    subprocess.run([*command, "later.R"], cwd=r.folder, env=environment, check=True)


def test_saved_results_pass_between_the_languages(fitted):
    expected = pyitr.find_harm(gbsg2(), **HARM)
    fitted("save_result(fit, 'from r.json'); report(fit, 'é.html')")
    assert pyitr.load(fitted.folder / "from r.json").summary() == expected.summary()
    assert "<html" in (fitted.folder / "é.html").read_text(encoding="utf-8")
    expected.save(fitted.folder / "from python.json")
    assert_same(expected.predict(gbsg2()), fitted("predict(load_result('from python.json'), d)"))


def test_relative_paths_follow_setwd(fitted):
    fitted("dir.create('inner'); old <- setwd('inner'); save_result(fit, 'a.json'); setwd(old)")
    assert (fitted.folder / "inner" / "a.json").exists()


def test_plot_draws_on_the_current_device_or_to_a_file(fitted):
    charts = len(pyitr.find_harm(gbsg2(), **HARM)._charts())
    fitted("pdf('page%d.pdf', onefile = FALSE); plot(fit); dev.off(); plot(fit, 'all.svg'); NULL")
    pages = list(fitted.folder.glob("page*.pdf"))
    assert len(pages) == charts and all(b"/Image" in page.read_bytes() for page in pages)
    assert "<svg" in (fitted.folder / "all.svg").read_text(encoding="utf-8")


def test_the_data_are_not_changed_and_no_object_is_lost_to_the_collector(fitted):
    code = """
    copy <- unserialize(serialize(d, NULL)); calm <- predict(fit, d)
    gctorture2(25); stressed <- predict(fit, d); gctorture2(0)
    c(identical(d, copy), identical(calm, stressed))
    """
    assert fitted(code).values == [True, True]
