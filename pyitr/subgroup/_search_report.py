"""The result of `search_rules`, in words and figures."""

from dataclasses import astuple

import pandas as pd

from pyitr._output.charts import Bars
from pyitr._output.document import Document, Section
from pyitr._output.numbers import IntervalText, format_number, format_rough_p
from pyitr._output.result import describe
from pyitr.subgroup import _search_words as words
from pyitr.subgroup._value_words import comparator_words
from pyitr.subgroup.result import SearchResult
from pyitr.subgroup.search import FEWEST_PATIENTS

_SHOWN = 10


@describe.register
def _document(result: SearchResult) -> Document:
    verdict = (
        f"The best rule has an apparent mean score of {format_number(result.value)}; whether it "
        "is real has not been tested."
    )
    points = []
    if result.gain and result._comparators and result.p_heterogeneity is not None:
        comparator, gain = comparator_words(result._comparators), result.gain
        verdict = words.verdict(result, result.rule, comparator)
        p = format_rough_p(result.p_heterogeneity)
        points = [
            f"Test that the effect is the same for everyone: {p}.",
            f"Gain of rules found this way over {comparator}, in held-out patients: "
            f"{IntervalText.of(astuple(gain)).labelled()}.",
            f"Recommendation: {result.recommended}",
        ]
    elif result.settings["resamples"]:
        verdict = f"No verdict: there are fewer than {FEWEST_PATIENTS} patients."

    top = result.top.head(_SHOWN)
    ranks = [f"Rule {rank + 1}" for rank in range(len(top))]
    best = Bars(
        title="The best rules",
        x_label="Apparent mean score",
        labels=ranks,
        series={"": top["value"].to_numpy()},
    )
    gaps = 'A patient who lacks a value does not meet a condition on it, and goes to "else".'
    notes = (gaps, words.stability_words(result, result.rule), *result._search.remarks)
    listed = pd.DataFrame({"": ranks, "Mean score": top["value"], "Patients": top["size"]})
    sections = [
        Section("Best rule found", (str(result.rule), *filter(None, notes))),
        Section("Effect modifiers", words.modifier_blocks(result)),
        Section("Best rules (apparent values)", (listed.assign(Rule=top["rule"]), best)),
    ]
    methods = "Every rule of the given shape and depth was scored by its mean score. "
    methods += result._search.methods
    shown = tuple(section for section in sections if section.blocks)
    return Document("Rule search", verdict, shown, methods.strip(), key_points=tuple(points))
