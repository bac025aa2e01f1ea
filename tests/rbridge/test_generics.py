"""broom's verbs, figures and R Markdown, on results of every kind and age."""

import re
import subprocess

import pytest
from matplotlib.image import imread

import pyitr
from tests.kinds import AWKWARD, KINDS, SAVED, analysis
from tests.rbridge.analyses import TABLES, gbsg2
from tests.rbridge.session import RError, assert_same


def load_in_r(r, result):
    result.save(r.folder / "result.json")
    r("fit <- load_result('result.json'); NULL")


@pytest.mark.parametrize("kind", KINDS)
def test_every_result_gives_tables(r, kind):
    data, result = analysis(kind)
    load_in_r(r, result)
    assert r(f"{TABLES}nobs(fit)").values == [result.n]
    assert_same(result.figure_data(), r("figure_data(fit)"))
    whole, predicted = r("augment(fit, d)", d=data[:9]), result.predict(data[:9])
    added = predicted.add_prefix(".") if predicted.ndim == 2 else predicted.to_frame(".fitted")
    assert whole.names == [*data, *added]
    for name, column in added.items():
        assert_same(column.reset_index(drop=True), whole[name], name)


@pytest.mark.parametrize(
    "file", sorted(SAVED.rglob("*.rds")), ids=lambda file: f"{file.parent.name}/{file.stem}"
)
def test_what_a_release_kept_with_save_rds(r, file):
    code = """
    kept <- readRDS(file); fit <- kept$fit
    if (!is.null(kept$patients)) {
      stopifnot(all.equal(predict(fit, kept$patients), kept$predictions, tolerance = 1e-9))
    }
    capture.output(print(fit))
    """
    assert any(r(code, file=str(file)).values)
    if file.stem != "rule":
        r(f"{TABLES}if (!is.null(kept$patients)) augment(fit, kept$patients)")
        if file.parent == SAVED or file.stem.endswith("made_in_r"):
            r("pdf(NULL); plot(fit, which = 1); dev.off()")
        assert r.warnings == []


def test_tidy_and_confint_hold_the_contrasts_and_their_correction(r):
    roles = {"outcome": "time", "event": "cens", "treatment": "horTh", "control": "no"}
    result = pyitr.find_subgroup(
        gbsg2(), **roles, covariates=["age", "progrec"], better="higher", resamples=100
    )
    load_in_r(r, result)
    table, tidied = result.contrasts, r("tidy(fit)")
    assert tidied["term"].values == ["all", "inside", "outside"]
    for ours, brooms in {"estimate": "estimate", "upper": "conf.high", "p": "p.value"}.items():
        assert tidied[brooms].values == table[ours].tolist()
    corrected = table.loc["inside", ["corrected_lower", "corrected_upper"]].tolist()
    assert r("confint(fit, 'inside (corrected)')").values == corrected
    assert r("glance(fit)$p_heterogeneity").values == [result.p_heterogeneity]
    assert_same(table, r("as.data.frame(fit)"))
    with pytest.raises(RError, match="95% intervals only"):
        r("confint(fit, level = 0.9)")


def test_the_verbs_are_broom_s_in_either_order(command, environment, require_r_packages, tmp_path):
    require_r_packages("broom")
    (tmp_path / "verbs.R").write_text(
        f"library(pyitr); fit <- readRDS({str(SAVED / 'harm.rds')!r})$fit; alone <- tidy(fit)\n"
        "library(broom); stopifnot(identical(tidy(fit), alone), nrow(glance(fit)) == 1)\n"
        "stopifnot(nrow(pyitr::tidy(lm(mpg ~ wt, mtcars))) == 2)\n"
    )
    options = {"cwd": tmp_path, "env": environment, "capture_output": True, "text": True}
    done = subprocess.run([*command, "verbs.R"], **options)
    assert (done.returncode, "masked" in done.stderr) == (0, False), done.stderr


def test_a_figure_is_drawn_for_its_device(r):
    load_in_r(r, analysis("subgroup")[1])
    r("room <- list(inches = c(7, 5), dots_per_inch = 150)")
    height, width = r("dim(pyitr:::call_python('pictures', room, fit)[[1]])").values
    assert width == pytest.approx(1050, abs=1) and height <= 750
    resolution = r("png('device.png', 7, 5, 'in', res = 150); pyitr:::device_resolution()")
    r("plot(fit, which = 1); dev.off()")
    assert resolution.values == pytest.approx([150])
    assert imread(r.folder / "device.png").std() > 0


def test_in_r_markdown_a_result_is_its_report_and_names_stay_text(r, require_r_packages):
    require_r_packages("knitr")
    result = analysis("subgroup", AWKWARD)[1]
    load_in_r(r, result)
    (r.folder / "note.Rmd").write_text("```{r shown}\nfit\n```\n")
    r("knitr::knit('note.Rmd', quiet = TRUE)")
    text = (r.folder / "note.md").read_text(encoding="utf-8")
    plain = re.sub(r"\\(.)", r"\1", text)
    assert f"**{result.verdict}**" in plain and AWKWARD in plain and "\n| :--" in text
    assert not re.search(r"(?<!\\)[<$]", text)
    figures = re.findall(r"\]\((figure/[^)]+)\)", text)
    assert len(figures) == len(result._charts())
    assert all(imread(r.folder / file).shape[1] > 1500 for file in figures)
