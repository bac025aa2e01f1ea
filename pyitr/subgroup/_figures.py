"""The figures that only `find_subgroup` has: the effect along a modifier, and the rule's map."""

import numpy as np
import pandas as pd

from pyitr._output.charts import Band, Chart, Counts
from pyitr.subgroup._inference.profiles import Profile
from pyitr.subgroup.result import SubgroupResult


def modifier_charts(result: SubgroupResult) -> list[Chart]:
    """One for each leading covariate, in the order of the ranking."""
    if result.ranking is None:
        return []
    charts: dict[object, Chart] = {it.covariate: _band(result, it) for it in result._profiles}
    words, everyone = result._words, result.contrasts.loc[["all"]]
    for name, rows in result._by_level.items():
        binary = set(rows.index) == {0, 1}
        levels = [("no", "yes")[int(it)] if binary else str(it) for it in rows.index]
        labels = ["All patients"] * len(everyone) + levels
        title = f"{words.scale.words.capitalize()} by {result._naming(name)} (exploratory)"
        charts[name] = words.forest(pd.concat([everyone[rows.columns], rows]), labels, title)
    return [charts[name] for name in result.ranking.index if name in charts]


def _band(result: SubgroupResult, profile: Profile) -> Chart:
    words, name = result._words, result._naming(profile.covariate)
    scale, arms = words.scale, [result._arm(result._trial.arms[at]) for at in (profile.arm, 0)]
    favours = f"Favours {arms[0]}", f"Favours {arms[1]}"
    return Band(
        title=f"{scale.words.capitalize()} by {name} (exploratory)",
        note="A spline, adjusted for prognostic covariates. The 95% band holds at all values at "
        "once, but does not allow for the choice of this covariate.",
        x_label=name,
        y_label=f"{scale.words.capitalize()}, {arms[0]} against {arms[1]}",
        percent=scale.is_share,
        x=profile.x,
        estimate=scale.natural(profile.estimate),
        lower=scale.natural(profile.lower),
        upper=scale.natural(profile.upper),
        log_scale=scale.is_ratio,
        favours=favours if scale.benefit_sign(words.direction) < 0 else favours[::-1],
    )


def map_charts(result: SubgroupResult) -> list[Chart]:
    if result._map is None:
        return []
    names = [*map(result._naming, result._map.names), ""]
    series = {}
    for arm, counts in zip(result._trial.arms, result._map.counts, strict=True):
        if counts.any():
            across, up = np.nonzero(counts)
            series[result._arm(arm)] = (across, up, counts[across, up])
    chart = Counts(
        title="The arm that the best rule found gives",
        note="The area of a point is in proportion to its number of patients.",
        x_label=names[0],
        y_label=names[1],
        series=series,
        x_ticks=result._map.ticks[0],
        y_ticks=result._map.ticks[1],
    )
    return [chart]
