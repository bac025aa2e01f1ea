"""How often `find_beneficiaries` endorses a split, in noise and when there is one to find."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import print_table, run
from benchmarks.simulation import simulate
from pyitr import find_beneficiaries
from pyitr.beneficiaries import BeneficiariesResult
from pyitr.simulate.beneficiaries import SUBSTANCE_USE_COVARIATES, substance_use_trial

MODEL: dict[str, Any] = {
    "outcome": "abstinent",
    "better": "higher",
    "treatment": "arm",
    "control": "CAU",
    "relapse": "relapse",
}


def with_gaps(data: pd.DataFrame, share: float, seed: int = 0) -> pd.DataFrame:
    """Each covariate's value is lost with this probability."""
    covariates = data[list(SUBSTANCE_USE_COVARIATES)]
    lost = np.random.default_rng([seed, 1]).random(covariates.shape) < share
    return data.assign(**covariates.mask(lost))


def noise(seed: int) -> pd.DataFrame:
    return substance_use_trial(gap=0, seed=seed)


def rare_noise_with_gaps(seed: int) -> pd.DataFrame:
    data = with_gaps(noise(seed), 0.1, seed)
    return data.assign(relapse=np.random.default_rng([seed, 2]).random(len(data)) < 0.1)


def planted(n: int, gap: float, control_gap: float) -> Callable[[int], pd.DataFrame]:
    return lambda seed: substance_use_trial(n, n, gap=gap, control_gap=control_gap, seed=seed)


def measure(
    figures: Callable[[BeneficiariesResult], tuple[float, ...]],
    trial: Callable[[int], pd.DataFrame],
    runs: int,
    covariates: int,
    select: bool,
) -> np.ndarray:
    """Figures by data sets."""
    options = MODEL | {"covariates": SUBSTANCE_USE_COVARIATES[:covariates], "select": select}
    options |= {} if select else {"resamples": 0}

    def once(seed: int) -> tuple[float, ...]:
        return figures(find_beneficiaries(trial(seed), **options, seed=runs + seed, threads=1))

    return np.transpose(simulate(once, runs))


def rejections(share: float) -> Iterator[list[str]]:
    def figures(fit: BeneficiariesResult) -> tuple[float, ...]:
        return fit.p_relapse, fit.p_naive, fit.gaps.at["treated", "gap"]

    for name, trial, runs, covariates, select in [
        ("noise", noise, 1000, 11, False),
        ("noise", noise, 1000, 11, True),
        ("noise", noise, 200, 15, True),
        ("noise, 10% relapse, 10% of values missing", rare_noise_with_gaps, 1000, 8, True),
        ("the hidden types differ by 0.35", planted(142, 0.35, 0), 300, 11, False),
        ("the hidden types differ by 0.35", planted(142, 0.35, 0), 300, 11, True),
    ]:
        runs = int(runs * share)
        adjusted, naive, gaps = measure(figures, trial, runs, covariates, select)
        used = f"{covariates}, {'selected among' if select else 'fixed'}"
        rates = (f"{np.mean(p <= 0.05):.1%}" for p in (adjusted, naive))
        yield [name, used, f"{runs:,}", *rates, f"{np.nanmean(gaps):z.2f}"]


def prognosis(share: float) -> Iterator[list[str]]:
    def figures(fit: BeneficiariesResult) -> tuple[float, ...]:
        return fit.p_relapse, *fit.gaps["gap"][:2], *fit.gaps.loc["difference", "lower":"upper"]

    runs = int(1000 * share)
    for name, control_gap in [("does nothing", 0.5), ("makes the gap", 0)]:
        trial = planted(400, 0.5, control_gap)
        p, treated, control, lower, upper = measure(figures, trial, runs, 11, select=False)
        endorsed, apart = np.mean((p <= 0.05) & (treated > 0)), np.mean((lower > 0) | (upper < 0))
        gaps = (f"{np.nanmean(gap):z.2f}" for gap in (treated, control))
        yield [name, f"{runs:,}", f"{endorsed:.1%}", *gaps, f"{apart:.1%}"]


def second_trial(share: float) -> Iterator[list[str]]:
    """A split selected among 8 covariates in 142 treated patients, and checked in 400 more."""
    options = MODEL | {"covariates": SUBSTANCE_USE_COVARIATES[:8], "select": True, "resamples": 0}
    for name, gap, runs in [("noise", 0, 1000), ("the hidden types differ by 0.35", 0.35, 300)]:
        runs = int(runs * share)

        def once(seed: int, gap: float = gap, runs: int = runs) -> tuple[float, ...]:
            split = find_beneficiaries(planted(142, gap, 0)(seed), **options, threads=1)
            checked = split.evaluate(planted(400, gap, 0)(runs + seed))
            gaps = (fit.gaps.at["treated", "gap"] for fit in (split, checked))
            return checked.p_relapse <= 0.05, checked.finding == "supported", *gaps

        rejected, supported, first, second = np.nanmean(simulate(once, runs), axis=0)
        yield [
            name,
            f"{runs:,}",
            f"{rejected:.1%}",
            f"{supported:.1%}",
            f"{first:z.2f}",
            f"{second:z.2f}",
        ]


def main(quick: bool) -> None:
    share = 0.01 if quick else 1
    print_table(
        "Trials with 142 treated patients",
        [
            "Relapse",
            "Covariates",
            "Data sets",
            "`p_relapse` ≤ 0.05",
            "`p_naive` ≤ 0.05",
            "Mean gap",
        ],
        rejections(share),
    )
    print_table(
        "400 patients per arm, and hidden types that differ by 0.5",
        [
            "Treatment",
            "Data sets",
            "Gap endorsed",
            "Mean gap",
            "In control",
            "Difference excludes 0",
        ],
        prognosis(share),
    )
    print_table(
        "A selected split, evaluated on a second trial",
        [
            "Relapse",
            "Pairs of trials",
            "`p_relapse` ≤ 0.05",
            '"supported"',
            "First gap",
            "Second gap",
        ],
        second_trial(share),
    )


if __name__ == "__main__":
    run(main)
