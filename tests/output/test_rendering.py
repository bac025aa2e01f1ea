from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.text import Text

import pyitr
from pyitr import InputError
from pyitr._output.charts import Band, Bars, Counts, Forest, Histogram, Points, SurvivalCurves
from pyitr._output.drawing import draw
from pyitr._output.drawing.paging import paged
from pyitr._output.figures import svg
from tests.output.sample import AWKWARD, CHARTS, sample, study_forest


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    file = tmp_path_factory.mktemp("report") / "report.html"
    sample().report(file)
    return BeautifulSoup(file.read_bytes(), "html.parser")


def test_the_report_runs_from_the_verdict_to_what_reproduces_it(page):
    paragraphs = [p.text for p in page("p")]
    assert paragraphs[0] == f"Verdict: {AWKWARD}"
    assert [h.text for h in page("h2")] == ["Patients and endpoint", AWKWARD, "Methods"]
    assert [cell.text for cell in page.table("td")] == [AWKWARD, "missing outcome", "3"]
    assert page.find(class_="origin").text == f"Data: {AWKWARD}.\nAnalysed on 2020-02-29."
    assert [it.text.split(".")[0] for it in page("figcaption")][-1] == f"Figure {CHARTS}"
    assert "seed=7" in paragraphs[-2]
    assert f"numpy {np.__version__}" in paragraphs[-1]


def test_names_stay_text_in_the_report(page):
    assert not page("img")
    assert page.title.text == page("table")[1].th.text == page.td.text == page.li.text == AWKWARD
    assert len(page("svg")) == CHARTS
    for figure in page("svg")[:-1]:
        assert AWKWARD in [text.text for text in figure("text")]


def test_a_notebook_gets_the_findings_without_page_styles_or_formulas():
    shown = BeautifulSoup(sample()._repr_html_(), "html.parser")
    assert "mathjax_ignore" in shown.div["class"]
    assert (len(shown("svg")), len(shown("img"))) == (CHARTS, 0)
    assert "body" not in shown.style.text


def test_plot_keeps_names_as_text_and_leaves_the_users_style_alone(tmp_path):
    matplotlib.use("agg")
    before = matplotlib.rcParams.copy()
    figure = sample().plot()
    figure.savefig(tmp_path / "plot.png", dpi=30)  # Read as a formula, AWKWARD would fail here.
    assert len(figure.axes) == CHARTS
    assert AWKWARD in [text.get_text() for text in figure.subfigs[0].legends[0].findobj(Text)]
    assert matplotlib.rcParams == before
    pyplot.close(figure)


def test_plot_writes_the_format_that_the_name_asks_for(tmp_path):
    sample("a").plot(tmp_path / "plot.PDF")
    assert (tmp_path / "plot.PDF").read_bytes().startswith(b"%PDF")
    with pytest.raises(InputError, match=r"plot\.doc.*\.png"):
        sample().plot(tmp_path / "plot.doc")


def test_an_open_end_runs_to_the_edge_and_gets_an_arrow():
    axes = Figure().add_subplot()
    draw(Forest(title="", labels=["a"], estimate=[2], lower=[1], upper=[np.inf]), axes)
    right = axes.get_xlim()[1]
    assert axes.collections[0].get_segments()[0][:, 0].tolist() == [1, right]
    assert [(line.get_marker(), *line.get_xdata()) for line in axes.lines] == [
        ("s", 2),
        (">", right),
    ]


def test_a_long_chart_is_split_and_its_titles_count_the_rows():
    def pages(total):
        rows = np.arange(total)
        return paged(Bars(title="Votes", labels=list(map(str, rows)), series={"": rows}))

    first, second = pages(60)
    assert first.title == "Votes, rows 1 to 30 of 60"
    assert second.title == "Votes, rows 31 to 60 of 60"
    assert (second.labels[0], second.series[""][0]) == ("30", 30)
    assert len(pages(3000)) == 6
    assert pages(3000)[-1].title.endswith(" of 3,000")


def test_a_forest_of_forty_rows_fits_a_page_and_a_longer_one_breaks_between_covariates():
    assert len(paged(replace(study_forest(40), second=None))) == 1
    whole = study_forest(90)
    pages = paged(whole)
    assert len(pages) > 1
    assert all(page.headings[0] for page in pages)
    assert len({page.x_limits for page in pages}) == 1
    rejoined = pd.concat([page.table() for page in pages], ignore_index=True)
    pd.testing.assert_frame_equal(rejoined.drop(columns="row"), whole.table().drop(columns="row"))


def test_one_wild_interval_does_not_squeeze_the_others():
    ends = {"estimate": [1, 1, 1], "lower": [0.5, 0.5, 1e-9], "upper": [2, 2, 1e9]}
    axes = Figure().add_subplot()
    draw(Forest(title="", labels=list("abc"), log_scale=True, **ends), axes)
    assert 0.05 < axes.get_xlim()[0] < 0.5
    assert {line.get_marker() for line in axes.lines} == {"s", "<", ">"}


@pytest.mark.parametrize("ends", [(0.93, 1.04), (0.4, 1.2), (0.1, 30), (1e-6, 1e5), (40, 41)])
def test_a_log_axis_has_a_few_plain_ticks(ends):
    axes = Figure().add_subplot()
    row = {"estimate": [ends[0]], "lower": [ends[0]], "upper": [ends[1]]}
    draw(Forest(title="", labels=["a"], log_scale=True, **row), axes)
    ticks = [label.get_text() for label in axes.get_xticklabels()]
    assert 2 <= len(ticks) <= 10
    assert [float(tick.replace(",", "")) for tick in ticks] == pytest.approx(axes.get_xticks())


def test_censor_marks_lie_on_the_curve_and_an_incidence_fills_its_axis():
    curve = {"a": ([0, 2, 5], [0, 0.1, 0.2])}
    chart = SurvivalCurves(
        title="", series=curve, risk_times=[0, 5], at_risk={"a": [9, 2]}, censored={"a": [1, 2, 6]}
    )
    axes = Figure().add_subplot()
    draw(chart, axes)
    assert axes.lines[1].get_ydata().tolist() == [0, 0.1, 0.2]
    assert 0.2 < axes.get_ylim()[1] < 0.25
    assert axes.get_yticklabels()[0].get_text() == "0%"
    table = chart.table()
    assert table[table.kind == "at risk"].at_risk.tolist() == [9, 2]


def test_each_chart_hands_over_its_data_even_if_titles_repeat():
    tables = list(sample("a").figure_data().values())
    assert len(tables) == CHARTS
    assert tables[0].upper.tolist()[:2] == [4, np.inf]
    assert tables[1].iloc[1].tolist() == ["a", "b", 2]
    assert tables[4].iloc[1].tolist() == ["a", 1, 1, 40, "b", "b"]
    assert tables[7].note.tolist()[11:13] == ["Term 11", ""]


@pytest.mark.parametrize("suffix", ["html", "docx"])
def test_reports_made_in_threads_are_the_same_and_leave_matplotlib_alone(tmp_path, suffix):
    def written(name):
        sample(charts=2).report(file := tmp_path / f"{name}.{suffix}")
        return file.read_bytes()

    alone, before = written("alone"), dict(matplotlib.rcParams.copy())
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(written, range(4))) == {alone}
    assert dict(matplotlib.rcParams.copy()) == before


def test_a_report_is_not_written_under_the_name_of_another_format(tmp_path):
    with pytest.raises(InputError, match=r"report\.PDF.*\.html or \.docx"):
        sample().report(tmp_path / "report.PDF")
    sample(charts=0).report(tmp_path / "report", title="Study 12")
    assert "<h1>Study 12</h1>" in (tmp_path / "report").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "chart",
    [
        Forest(
            title="", labels=["a"], estimate=[np.nan], lower=[0], upper=[np.inf], log_scale=True
        ),
        Forest(title="", labels=[], estimate=[], lower=[], upper=[]),
        Bars(title="", labels=["薬\x00"], series={"a": [np.nan]}, x_marks={"b": np.nan}),
        Histogram(title="", values=[]),
        Histogram(title="", values=[1, 1 + 1e-15, np.inf]),
        Counts(title="", series={"a": ([], [], [])}),
        Points(title="", series={}, log_scale=True),
        Points(title="", series={"a": ([np.inf], [np.nan])}, notes=[(np.inf, np.nan, "a")]),
        Band(title="", x=[1], estimate=[np.nan], lower=[0], upper=[np.inf], log_scale=True),
        SurvivalCurves(title="", series={"a": ([], [])}, risk_times=[], at_risk={}),
    ],
)
def test_a_chart_with_nothing_to_show_draws_without_a_warning(chart):
    assert svg(chart).startswith("<svg")
    assert len(chart.table()) <= 3


def test_a_result_cannot_be_changed_through_what_it_hands_out():
    result = sample()
    result.settings["seed"] = 0
    excluded = result.excluded
    excluded["n"] = 0
    assert (result.settings["seed"], result.excluded["n"].sum()) == (7, 3)


@pytest.mark.parametrize(
    ("analyse", "options"),
    [
        (pyitr.compare_subgroups, {"by": "menostat"}),
        (pyitr.find_harm, {"covariates": ["menostat"], "threshold": 0.05}),
    ],
)
def test_overlap_and_balance_are_in_the_report_and_not_beside_the_forest_plot(
    analyse, options, tmp_path
):
    trial = pyitr.read_trial("example:gbsg2")  # whose arms differ in menopausal status
    roles = {"outcome": "cens", "better": "lower", "treatment": "horTh", "control": "no"}
    result = analyse(trial, **roles, **options)
    result.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    for title in ("Overlap of the arms", "Balance of the covariates"):
        assert title in page and title not in result.figure_data()
