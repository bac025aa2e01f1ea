"""A result with every kind of chart, whose names are all the text that it is given."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyitr._data.naming import Naming
from pyitr._output.charts import (
    Band,
    Bars,
    Counts,
    Forest,
    Histogram,
    Lines,
    Points,
    SurvivalCurves,
)
from pyitr._output.document import Document, Section, captioned
from pyitr._output.result import Result, describe
from pyitr._output.study import Study

AWKWARD = "_<img src=x> \"$x^$\" 'a' &amp;"
CHARTS = 9


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Sample(Result):
    text: str
    charts: int


@describe.register
def _describe(result: Sample) -> Document:
    text = result.text
    table = pd.DataFrame({text: [text, "b"], "effect": [0.123456, np.nan]})
    section = Section(text, (text, captioned(table, text), *charts(text)[: result.charts]))
    return Document(text, f"Verdict: {text}", (section,), text, key_points=(text,))


def study_forest(rows, text="Prior therapy"):
    """As a study report has it: every third row names a covariate."""
    rng = np.random.default_rng(0)
    headings = np.arange(rows) % 3 == 0
    estimate = np.where(headings, np.nan, np.exp(rng.normal(-0.3, 0.3, rows)))
    width = np.exp(rng.uniform(0.2, 0.7, rows))

    def printed(cells):
        return ["" if heading else cell for heading, cell in zip(headings, cells, strict=True)]

    return Forest(
        title="Subgroups",
        note=text,
        x_label="Hazard ratio (95% CI)",
        labels=[text if heading else f"Level {at}" for at, heading in enumerate(headings)],
        estimate=estimate,
        lower=estimate / width,
        upper=estimate * width,
        log_scale=True,
        headings=headings,
        left={f"{arm}\nevents/N": printed(["1,123/2,304"] * rows) for arm in (text, "Placebo")},
        right={
            "Hazard ratio (95% CI)": printed(
                f"{e:.2f} ({e / w:.2f} to {e * w:.2f})"
                for e, w in zip(estimate, width, strict=True)
            ),
            "p for interaction": ["0.123" if heading else "" for heading in headings],
        },
        second=(estimate**0.3 * 0.8, estimate**0.3 * 0.65, estimate**0.3),
        names=("Observed", "Shrunken"),
        favours=(f"Favours {text}", "Favours Placebo"),
        x_marks={"All patients": 0.74},
    )


def charts(text):
    x = np.linspace(0, 10, 11)
    names = {"title": text, "x_label": text}
    curves = {text: (x, np.exp(-x / 5)), "b": (x, np.exp(-x / 9))}
    cloud = np.random.default_rng(0).normal(size=(2, 40))
    cloud = np.exp(cloud[0]), np.abs(cloud[0]) + np.abs(cloud[1])
    return [
        Forest(
            **names,
            labels=[text, "open above", "open below", "absent"],
            estimate=[2, 3, 0.5, np.nan],
            lower=[1.1, 0.8, 0, np.nan],
            upper=[4, np.inf, 2, np.nan],
            log_scale=True,
            x_marks={"": 1, text: 2.5},
        ),
        Bars(**names, labels=[text, "b"], series={text: [1, 2], "b": [2, np.nan], "c": [1, 1]}),
        Histogram(**names, values=np.sin(np.arange(500)), x_marks={text: 3}),
        Lines(**names, y_label=text, series=curves, y_marks={text: 0.5}),
        Counts(
            **names,
            series={text: ([0, 1], [0, 1], [5, 40]), "b": ([0, 1], [1, 0], [20, 1])},
            x_ticks=[text, "b"],
            y_ticks=[text, "b"],
        ),
        SurvivalCurves(
            **names,
            series=curves,
            risk_times=[0, 5, 10],
            at_risk={text: [1200, 400, 3], "b": [90, 50, 0]},
            censored={text: [1.5, 4], "b": [7.5]},
        ),
        Band(
            **names,
            y_label="Hazard ratio",
            x=x,
            estimate=np.exp(0.2 - x / 10),
            lower=np.exp(-0.2 - x / 8),
            upper=np.exp(0.6 - x / 12),
            log_scale=True,
            favours=(f"Favours {text}", "Favours b"),
        ),
        Points(
            **names,
            series={text: cloud, "b": ([2], [3])},
            notes=[(*point, f"Term {at}") for at, point in enumerate(zip(*cloud, strict=True))][
                :12
            ],
            log_scale=True,
        ),
        study_forest(6, text),
    ]


def sample(text=AWKWARD, charts=CHARTS):
    excluded = pd.DataFrame({"arm": [text], "reason": ["missing outcome"], "n": [3]})
    study = Study(naming=Naming(source=text), date="2020-02-29", sizes=(10,))
    settings = {"outcome": text, "seed": 7}
    return Sample(
        n=10, excluded=excluded, settings=settings, text=text, charts=charts, _study=study
    )
