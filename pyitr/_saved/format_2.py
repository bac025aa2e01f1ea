"""The records of format 2, as those of format 3.

Format 2 held each class's fields as they were. Its sentences stand here as it worded them, since
they say what was run. A record that began in format 1 lacks some keys, or has None in them.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pyitr._saved import first_release
from pyitr._saved.codec import Record

Content = dict[str, Any]

_NAMES = {
    "subgroup.comparison": "forest.result",
    "subgroup.confounding": "trial.confounding",
    "subgroup.factor": "trial.factor",
    "subgroup.population": "trial.population",
}
_KINDS = {
    "binary": ("odds_ratio", "risk_ratio", "risk_difference", "risk"),
    "continuous": ("mean_difference", "mean_ratio", "mean"),
    "ordered": ("common_odds_ratio",),
    "count": ("rate_ratio",),
    "survival": ("hazard_ratio", "restricted_mean_difference"),
}
_KIND_OF = {scale: kind for kind, scales in _KINDS.items() for scale in scales}
_SHARED_COLUMNS = {
    "estimate": "effect",
    "p": "p_value",
    "n_control": "control_n",
    "events_control": "control_events",
}
_NOT_ALWAYS_KEPT = ("crude", "crude_lower", "crude_upper", "p_adjusted")


def upgrade(name: str, content: Content) -> Any:
    content = {key.lstrip("_"): value for key, value in content.items()}
    if name in ("subgroup.endpoint", "responders.curve"):
        return content
    if name.startswith("harm.") and (scale := name.removeprefix("harm.")) in _KIND_OF:
        content["scale"] = Record(f"stats.{scale}", {})
    if "versions" in content:
        if content.get("study") is None:
            content |= first_release.completed(name, content)
        content["study"].content["versions"] = content.pop("versions")
    if name in _CHANGES:
        content |= _CHANGES[name](content)
    return Record(_NAMES.get(name, name), content)


def _taken(content: Content, *keys: str) -> Content:
    return {key: content.pop(key) for key in keys if key in content}


def _of_a_rule(content: Content) -> Content:
    trial = content.pop("endpoint")
    events = trial["events"].removeprefix("Events before the horizon: ").rstrip(".")
    _taken(trial, "events", "treatment", "positive", "horizon", "default_horizon")
    trial |= {"outcome": trial.pop("name")}
    trial["weighted_for_missing"] = bool(trial.get("complete_cases"))
    trial |= _taken(content, "scale", "model", "population", "confounding")
    policy = _taken(content, "costs", "comparators", "as_treated")
    policy["early_events"] = int(events.replace(",", "")) if events else None
    return {"trial": Record("trial.summary", trial), "policy": Record("subgroup.policy", policy)}


def _evaluation(content: Content) -> Content:
    gain = content.pop("event_free_gain", None)
    return _of_a_rule(content) | {"guard_gains": () if gain is None else (gain,)}


def _searched(content: Content, null: str) -> Content:
    summary = _taken(content, "finding", "remarks")
    summary["fails_a_guard"] = content.pop("by_competing_events", False)
    resamples, orders = content["settings"].get("resamples"), content.pop("orders", 0)
    validation = (
        "The gain of the rule was estimated by sequential validation (Luedtke and van der Laan, "
        f"2016), over {orders:,} random orders of the patients."
    )
    if content.get("ranking") is not None:
        summary["methods"] = (
            "Heterogeneity was tested by averaging the likelihood ratios of score statistics for "
            "each covariate's slope and cuts, for subgroups of two covariates, and for all slopes "
            f"together. Its null distribution came from {null} and from a wild bootstrap, with "
            f"about {resamples:,} replicates (fewer for a p-value far from 0.05, and more for one "
            "close to it), and the larger p-value was kept. A covariate's probability is its "
            "posterior under that model, and its p-value is adjusted by Westfall and Young's "
            f"single-step method. {validation} Stability is from {max(resamples // 8, 64):,} "
            "bootstrap samples. Unless the rule was supported, the recommendation is the rule of "
            "highest posterior mean value."
        )
    elif content.get("stability") is not None:
        summary["methods"] = f"{first_release.HETEROGENEITY} {validation} {first_release.BOUNDS}"
    return {"search": Record("subgroup.search_summary", summary)}


def _unweighted_trial(content: Content, scale: Record, **known: Any) -> Content:
    """The forest and harm left out whoever lacked an outcome, and kept no table of balance."""
    settings = content["settings"]
    trial = {
        "outcome": settings["outcome"],
        "kind": _KIND_OF[scale.name.removeprefix("stats.")],
        "sign": 1 if settings["better"] == "higher" else -1,
        "scale": scale,
        "propensity": "taken to be the same for every patient",
        "competing": "competing" in content["table"],
    }
    terms = pd.Index([], name="term", dtype=object)
    balance = pd.DataFrame(np.empty((0, 2)), terms, ["before", "after"])
    return {"trial": Record("trial.summary", trial | known), "balance": balance}


def _forest(content: Content) -> Content:
    arms = (content.pop("control"), *dict.fromkeys(content["table"]["arm"].tolist()))
    known = _taken(content, "shortage", "model") | {"sign": content.pop("direction")}
    return _unweighted_trial(content, content.pop("scale"), arms=arms, **known)


def _harm(content: Content) -> Content:
    table, weighting = content["table"], content.pop("weighting")
    summary = _taken(content, "labels", "strongest", "competing", "obstacle", "dispersion")
    summary |= _taken(content, "sandwich", "balanced_strata") | {"overlap_weights": bool(weighting)}
    content.pop("events", None)
    known = {"arms": content.pop("arms"), "model": "The estimate is the crude one."}
    if weighting:
        known |= {"propensity": weighting, "model": "The estimate has the overlap weights."}
    shared = {name: table[own] for name, own in _SHARED_COLUMNS.items() if own in table}
    shared |= {name: np.nan for name in _NOT_ALWAYS_KEPT if name not in table}
    scale = content["model"].content["measure"].content["scale"]
    added = {"summary": Record("harm.summary", summary), "table": table.assign(**shared)}
    return added | _unweighted_trial(content, scale, **known)


def _harm_model(content: Content) -> Content:
    measure = content.pop("scale")
    cut = threshold = measure.content["threshold"]
    if measure.name.endswith("ratio"):
        cut = math.log(threshold)
    elif measure.name == "harm.risk":
        cut = math.log(threshold / (1 - threshold))
    return {"measure": measure, "clears_below": math.inf if content.pop("clears_by_vote") else cut}


def _screen(content: Content) -> Content:
    settings, words = content["settings"], content["scale"].name.removeprefix("stats.")
    pooled = "Mantel-Haenszel " * bool(settings["strata"])
    model = f"Each arm was compared with the control by {pooled}{words.replace('_', ' ')}s"
    if words.endswith("ratio"):
        model += ", with 0.5 added to each cell of a table that had an empty one."
    else:
        model += " with Newcombe's intervals."
    if settings["cluster"] is not None or settings["weights"] is not None:
        model += " Intervals were scaled by the design effect, from the sandwich variance."
    del content["exact"]
    return {"model": model}


def _responder_evaluation(content: Content) -> Content:
    """A curve was kept as it is drawn: from time 0, and with the numbers at risk at `marks`."""
    marks = content.pop("risk_times")

    def curve(steps: Content) -> Record:
        times = steps["times"][1:]
        curve = {
            "times": times,
            "values": steps["survival"][1:],
            "errors": np.full(len(times), np.nan),
            "at_risk": np.array(steps["at_risk"])[marks.searchsorted(times, "right") - 1],
            "censored": np.isin(times, steps.get("censored", ())),
        }
        return Record("stats.curve", curve)

    return {"curves": tuple(steps and curve(steps) for steps in content["curves"])}


_CHANGES: dict[str, Callable[[Content], Content]] = {
    "subgroup.population": lambda it: {"positivity": it.pop("overlap")},
    "subgroup.factor": lambda it: {"at_quantiles": it.pop("at_median")},
    "subgroup.comparison": _forest,
    "subgroup.evaluation": _evaluation,
    "subgroup.result": lambda it: (
        _of_a_rule(it) | _searched(it, "redrawing the arms as they were allocated")
    ),
    "subgroup.search": lambda it: _searched(it, "shuffling the patients' scores"),
    "harm.result": _harm,
    "harm.model": _harm_model,
    "harm.screen": _screen,
    "responders.evaluation": _responder_evaluation,
}
"""Each takes out what format 3 has no more, and gives what it adds."""
