"""What a result of the first release never held, worked out from what it did hold.

Format 2 carried those gaps along when it saved such a result again. What cannot be known is NaN.
"""

from typing import Any

import numpy as np
import pandas as pd

from pyitr._saved.codec import Record

Content = dict[str, Any]

HETEROGENEITY = (
    "Heterogeneity was tested on the difference scale by the most extreme subgroup, against "
    "redrawn arms and a wild bootstrap."
)
BOUNDS = "Lower bounds are from the bootstrap of the largest error in any subgroup."
_DIFFERENCES = {"binary": "risk_difference", "survival": "restricted_mean_difference"}
_LATER_SETTINGS = {"cluster": None, "weights": None}


def completed(name: str, content: Content) -> Content:
    """The keys to add to a result, or to replace. They are format 2's, without underscores."""
    if name in ("subgroup.result", "subgroup.evaluation"):
        return _of_a_rule(content, searched=name == "subgroup.result")
    if name == "harm.result":
        return _harm(content)
    added: Content = {"study": Record("output.study", {})}
    if name == "subgroup.search":
        added["settings"] = {"resamples": 0} | content["settings"]
    if name == "responders.result":
        added["notes"] = (_response_words(**content["response"].content), *content["notes"])
    return added


def _of_a_rule(content: Content, searched: bool) -> Content:
    """Its effects were differences of the scores' means."""
    endpoint = content["endpoint"]
    levels = " or ".join(map(str, endpoint.get("positive", ())))
    counted = f"Yes is {endpoint['name']} = {levels}." * bool(levels)
    study = {
        "treatment": endpoint["treatment"],
        "arms": endpoint["arms"],
        "sizes": tuple(content["arms"]["n"].tolist()),
        "endpoint": str(endpoint["name"]),
        "endpoint_words": f"{counted} {endpoint['events']}".strip(),
    }
    scale = _DIFFERENCES.get(endpoint["kind"], "mean_difference")
    contrasts = _contrasts(content, endpoint["sign"], endpoint["arms"])
    unknown = ["corrected", "corrected_lower", "corrected_upper"] * searched
    return {
        "study": Record("output.study", study),
        "settings": content["settings"] | _LATER_SETTINGS,
        "endpoint": endpoint | {"events": ""},
        "scale": Record(f"stats.{scale}", {"horizon": endpoint["horizon"]}),
        "model": "Each effect is a difference between the arms' mean scores.",
        "contrasts": contrasts.assign(**dict.fromkeys(unknown, np.nan)),
    }


def _contrasts(content: Content, sign: int, labels: tuple[Any, ...]) -> pd.DataFrame:
    arms, effects, control = content["arms"], content["effects"], labels[0]
    sizes, values = arms["n"].to_numpy(), arms["value"].to_numpy()
    rows = [
        {"group": "all", "arm": arm, "n": n, "n_control": sizes[0], "estimate": value - values[0]}
        for arm, n, value in zip(labels[1:], sizes[1:], values[1:], strict=True)
    ]
    for group, own in effects.to_dict("index").items() if len(effects) > 1 else ():
        for arm in labels[1:]:
            estimate = own[f"mean_{arm}"] - own[f"mean_{control}"]
            rows.append({"group": group, "arm": arm, "estimate": estimate})
            if "lower" in own and {own["arm"], own["versus"]} == {arm, control}:
                turn = sign if own["arm"] == arm else -sign
                lower, upper = sorted((turn * own["lower"], turn * own["upper"]))
                rows[-1] |= {"estimate": turn * own["estimate"], "lower": lower, "upper": upper}
    columns = ["arm", "n", "n_control", "events", "events_control", "estimate", "lower", "upper"]
    return pd.DataFrame(rows).set_index("group").reindex(columns=[*columns, "p"])


def _harm(content: Content) -> Content:
    table, settings = content["table"], content["settings"]
    study = {"endpoint": str(settings["outcome"]), "endpoint_words": content.get("events", "")}
    return {
        "study": Record("output.study", study),
        "settings": settings | _LATER_SETTINGS,
        "labels": tuple(table["group"][table["arm"] == table["arm"].iloc[0]]),
        "strongest": None,
        "obstacle": "this result was saved before pyitr tested for it, so run the analysis again",
    }


def _response_words(name: Any, positive: tuple[Any, ...], others: tuple[Any, ...]) -> str:
    yes, no = (" or ".join(map(str, levels)) for levels in (positive or (1,), others))
    return f"A responder has {name} = {yes}" + (f", and a non-responder {no}." if positive else ".")
