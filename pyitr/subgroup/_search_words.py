"""The words and figures that the results of `find_subgroup` and `search_rules` share."""

import pandas as pd

from pyitr._data.rule import Rule
from pyitr._output.charts import Bars
from pyitr._output.document import Block, captioned
from pyitr._output.numbers import format_chance, format_rough_p
from pyitr._output.text import in_a_list
from pyitr.subgroup.result import Searched

UNTESTED = "No verdict: with resamples=0 every value is apparent, and flattered by the search."
_LISTED = 8


def verdict(result: Searched, rule: Rule, comparator: str) -> str:
    """For any finding but "undetermined"."""
    if result.finding == "supported":
        return (
            "The subgroup is supported: in patients kept out of the search, rules found this way "
            f"did better than {comparator}."
        )
    if result.finding == "varies":
        return (
            "The effect of treatment differs between patients, but no rule was shown to do better "
            f"than {comparator}."
        )
    why = (
        "the rule below may be an artefact of the search"
        if rule.box
        else "one arm for all did best"
    )
    return f"There is no evidence of a real subgroup: {why}."


def modifier_blocks(result: Searched) -> tuple[Block, ...]:
    """The ranking, or without one the paper's importance. Empty if there is neither."""
    ranking, importance = result.ranking, result.importance
    if ranking is not None:
        listed = ranking.head(_LISTED)
        drawn = listed["probability"]
        columns = {
            "Covariate": [result._naming(name) for name in listed.index],
            "Probability of being a modifier": listed["probability"].map(format_chance).to_numpy(),
            "Adjusted p": [format_rough_p(p)[2:].removeprefix("= ") for p in listed["p_adjusted"]],
        }
        title, axis = "Candidate effect modifiers", "Probability of being a modifier"
        note = (
            f"The first {len(listed)} of {len(ranking):,} covariates. "
            * (len(listed) < len(ranking))
            + "Probabilities start from even odds that the effect varies at all. Each p-value is "
            "for the covariate alone, and allows for all that were tried."
        )
    elif importance is not None and importance.any():
        listed = drawn = importance.head(_LISTED)
        columns = {
            "Covariate": [result._naming(name) for name in listed.index],
            "Share of the best subgroups": listed.map(format_chance).to_numpy(),
        }
        title, axis = "Covariates in the best subgroups", "Share that use the covariate"
        note = (
            f"Of the best {100 * result.settings['importance']:g}% of all subgroups. Some "
            "covariate leads even when none matters."
        )
    else:
        return ()
    labels = [result._naming(name) for name in drawn.index]
    chart = Bars(
        title=title,
        note=note,
        x_label=axis,
        percent=True,
        labels=labels,
        series={"": drawn.to_numpy()},
    )
    return captioned(pd.DataFrame(columns), title), note, chart


def stability_words(result: Searched, rule: Rule) -> str:
    stability = result.stability
    if stability is None:
        return ""
    uses = [
        f"{result._naming(name)} in {stability.covariates[name]:.0%}" for name in rule._covariates()
    ]
    return (
        f"Searches of resampled patients gave {stability.agreement:.0%} of patients the same arm"
        + f", and used {in_a_list(uses)} of their rules" * bool(uses)
        + "."
    )
