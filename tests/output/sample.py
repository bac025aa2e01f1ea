"""A result with every kind of chart, whose names are all the text that it is given."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyitr._output.charts import Bars, Counts, Forest, Histogram, Lines, SurvivalCurves
from pyitr._output.document import Document, Section
from pyitr._output.result import Result

AWKWARD = "_<img src=x> \"$x^$\" 'a' &amp;"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Sample(Result):
    text: str

    def _document(self):
        text = self.text
        table = pd.DataFrame({text: [text, "b"], "effect": [0.123456, np.nan]})
        return Document(text, f"Verdict: {text}", (Section(text, (text, table)),), text)

    def _charts(self):
        text, x = self.text, np.linspace(0, 10, 11)
        names = {"title": text, "x_label": text}
        curves = {text: (x, np.exp(-x / 5)), "b": (x, np.exp(-x / 9))}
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
            ),
        ]


def sample(text=AWKWARD):
    excluded = pd.DataFrame({"arm": [text], "reason": ["missing outcome"], "n": [3]})
    return Sample(n=10, excluded=excluded, settings={"outcome": text, "seed": 7}, text=text)
