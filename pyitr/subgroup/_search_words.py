"""The words and figures that the results of `find_subgroup` and `search_rules` share."""

import pandas as pd

from pyitr._output import text
from pyitr._output.charts import Bars
from pyitr._output.document import Block, captioned
from pyitr._output.text import in_a_list
from pyitr._stats.levels import LEVEL
from pyitr.subgroup._inference.bootstrap import samples_in
from pyitr.subgroup._rules.rule import Rule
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


def format_p(p: float) -> str:
    """A large p-value comes from few replicates, so its third decimal would be noise."""
    return f"p = {p:.2f}" if p >= 2 * LEVEL else text.format_p(p)


def percent(share: float) -> str:
    """Whole percentages, which never claim certainty."""
    return ">99%" if share > 0.995 else "<1%" if share < 0.005 else f"{share:.0%}"


def modifier_blocks(result: Searched) -> tuple[Block, ...]:
    """The ranking, or without one the paper's importance. Empty if there is neither."""
    ranking, importance = result.ranking, result.importance
    if ranking is not None:
        listed = ranking.head(_LISTED)
        drawn = listed["probability"]
        columns = {
            "Covariate": [result._naming(name) for name in listed.index],
            "Probability of being a modifier": listed["probability"].map(percent).to_numpy(),
            "Adjusted p": [format_p(p)[2:].removeprefix("= ") for p in listed["p_adjusted"]],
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
            "Share of the best subgroups": listed.map(percent).to_numpy(),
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


def inference_methods(result: Searched, null: str) -> str:
    """`null` names the resampling that came before the wild bootstrap."""
    if result.stability is None:
        return ""
    resamples = result.settings["resamples"]
    validation = (
        "The gain of the rule was estimated by sequential validation (Luedtke and van der Laan, "
        f"2016), over {result._orders:,} random orders of the patients."
    )
    if result.ranking is None:  # saved in format 1
        return (
            "Heterogeneity was tested on the difference scale by the most extreme subgroup, "
            f"against redrawn arms and a wild bootstrap. {validation} Lower bounds are from the "
            "bootstrap of the largest error in any subgroup."
        )
    return (
        "Heterogeneity was tested by averaging the likelihood ratios of score statistics for each "
        "covariate's slope and cuts, for subgroups of two covariates, and for all slopes together. "
        f"Its null distribution came from {null}a wild bootstrap, with about {resamples:,} "
        "replicates (fewer for a p-value far from 0.05, and more for one close to it)"
        + ", and the larger p-value was kept"
        * bool(null)
        + ". A covariate's probability is its posterior under that model, and its p-value is "
        f"adjusted by Westfall and Young's single-step method. {validation} Stability is from "
        f"{samples_in(resamples):,} bootstrap samples. Unless the rule was supported, the "
        "recommendation is the rule of highest posterior mean value."
    )
