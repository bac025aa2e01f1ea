import matplotlib
import numpy as np
import pytest
from bs4 import BeautifulSoup
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.text import Text

from pyitr import InputError
from pyitr._output.charts import Bars, Counts, Forest, Histogram
from pyitr._output.drawing import draw
from pyitr._output.figures import paged, svg
from tests.output.sample import AWKWARD, sample


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    file = tmp_path_factory.mktemp("report") / "report.html"
    sample().report(file)
    return BeautifulSoup(file.read_bytes(), "html.parser")


def test_the_report_runs_from_the_verdict_to_what_reproduces_it(page):
    paragraphs = [p.text for p in page("p")]
    assert paragraphs[0] == f"Verdict: {AWKWARD}"
    assert [h.text for h in page("h2")] == [AWKWARD, "Patients", "Methods"]
    assert [cell.text for cell in page("table")[-1]("td")] == [AWKWARD, "missing outcome", "3"]
    assert "seed=7" in paragraphs[-2]
    assert f"numpy {np.__version__}" in paragraphs[-1]


def test_names_stay_text_in_the_report(page):
    assert not page("img")
    assert page.title.text == page.th.text == page.td.text == AWKWARD
    assert len(page("svg")) == 6
    for figure in page("svg"):
        assert AWKWARD in [text.text for text in figure("text")]


def test_a_notebook_gets_the_findings_without_page_styles_or_formulas():
    shown = BeautifulSoup(sample()._repr_html_(), "html.parser")
    assert "mathjax_ignore" in shown.div["class"]
    assert (len(shown("svg")), len(shown("img"))) == (6, 0)
    assert "body" not in shown.style.text


def test_plot_keeps_names_as_text_and_leaves_the_users_style_alone(tmp_path):
    matplotlib.use("agg")
    before = matplotlib.rcParams.copy()
    figure = sample().plot()
    figure.savefig(tmp_path / "plot.png", dpi=30)  # Read as a formula, AWKWARD would fail here.
    assert len(figure.axes) == 6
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
        return paged([Bars(title="Votes", labels=list(map(str, rows)), series={"": rows})])

    first, second = pages(50)
    assert (first.title, second.title) == (
        "Votes, rows 1 to 25 of 50",
        "Votes, rows 26 to 50 of 50",
    )
    assert (second.labels[0], second.series[""][0]) == ("25", 25)
    assert pages(3000)[-1].title == "Votes, rows 91 to 120 of 3,000"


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
    ],
)
def test_a_chart_with_nothing_to_show_draws_without_a_warning(chart):
    assert svg(chart).startswith("<svg")


def test_a_result_cannot_be_changed_through_what_it_hands_out():
    result = sample()
    result.settings["seed"] = 0
    excluded = result.excluded
    excluded["n"] = 0
    assert (result.settings["seed"], result.excluded["n"].sum()) == (7, 3)
