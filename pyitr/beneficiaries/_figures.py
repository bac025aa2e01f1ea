"""The result as charts."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pyitr._output.charts import Bars, Chart, Forest, Histogram

if TYPE_CHECKING:
    from pyitr.beneficiaries.result import BeneficiariesResult

_PROFILE_ROWS = 15


def charts(result: "BeneficiariesResult") -> list[Chart]:
    counts, relapse, gaps, search = result.counts, result.relapse, result.gaps, result._search
    found: list[Chart] = []
    if relapse is not None and gaps is not None and counts["GI"]:
        rates = 100 * relapse["rate"].to_numpy()
        found.append(
            Bars(
                title="Relapse after a good outcome"
                + (" (the treated gap was selected)" if search and search.eligible else ""),
                x_label="Patients who relapsed (%)",
                labels=gaps.index[:2].tolist(),
                series={"GE, or like GE": rates[0::2], "GI, or like GI": rates[1::2]},
            )
        )
        if gaps["lower"].notna().all():
            found.append(
                Forest(
                    title="The gap in relapse, with 95% intervals",
                    x_label="GI's rate less GE's",
                    x_marks={"": 0},
                    labels=gaps.index.tolist(),
                    estimate=gaps["gap"].to_numpy(),
                    lower=gaps["lower"].to_numpy(),
                    upper=gaps["upper"].to_numpy(),
                )
            )
    if search is not None and len(search.chance_gaps):
        found.append(
            Histogram(
                title="What the same search finds by chance",
                x_label="Largest gap of any subset, with relapse shuffled",
                y_label="Shuffles",
                x_marks={"Chosen subset": search.best_gap},
                values=search.chance_gaps,
            )
        )
    if counts["GI"]:
        found.append(_differences(result.profiles))
    sizes = Bars(
        title="Groups", x_label="Patients", labels=list(counts), series={"": [*counts.values()]}
    )
    return found or [sizes]


def _differences(profiles: pd.DataFrame) -> Bars:
    rows = profiles[profiles["comparison"] == "GE vs GI"]
    variances = [
        (rows[f"{side}_sd"] ** 2).where(rows["test"] == "Welch", rows[side] * (1 - rows[side]))
        for side in ("first", "second")
    ]
    spread = np.sqrt(sum(variances) / 2)
    differences = (rows["first"] - rows["second"]) / spread.where(spread > 0)
    # A covariate with no spread within the groups has no bar, and comes last.
    order = differences.abs().sort_values(ascending=False, kind="stable").index[:_PROFILE_ROWS]
    return Bars(
        title="How GE differs from GI",
        x_label="Standardised difference, GE less GI",
        labels=[
            str(row.covariate) if row.test == "Welch" else f"{row.covariate}: {row.level}"
            for row in rows.loc[order].itertuples()
        ],
        series={"": differences[order].to_numpy()},
    )
