"""How often `find_beneficiaries` endorses a split, in noise and when there is one to find."""

import argparse
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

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


def fits(
    trial: Callable[[int], pd.DataFrame], runs: int, covariates: int, select: bool
) -> Iterator[BeneficiariesResult]:
    names = SUBSTANCE_USE_COVARIATES[:covariates]
    for seed in range(runs):
        yield find_beneficiaries(
            trial(seed), **MODEL, covariates=names, select=select, seed=runs + seed, threads=1
        )


def rejections(share: float) -> None:
    print("| Relapse | Covariates | Data sets | `p_relapse` ≤ 0.05 | `p_naive` ≤ 0.05 | Mean gap |")
    print("|---|---|---|---|---|---|")
    for name, trial, runs, covariates, select in [
        ("noise", noise, 1000, 11, False),
        ("noise", noise, 1000, 11, True),
        ("noise", noise, 200, 15, True),
        ("noise, 10% relapse, 10% of values missing", rare_noise_with_gaps, 1000, 8, True),
        ("the hidden types differ by 0.35", planted(142, 0.35, 0), 300, 11, False),
        ("the hidden types differ by 0.35", planted(142, 0.35, 0), 300, 11, True),
    ]:
        runs = int(runs * share)
        adjusted, naive, gaps = np.transpose(
            [
                (fit.p_relapse, fit.p_naive, fit.gaps.at["treated", "gap"])
                for fit in fits(trial, runs, covariates, select)
            ]
        )
        print(
            f"| {name} | {covariates}, {'selected among' if select else 'fixed'} | {runs:,} "
            f"| {np.mean(adjusted <= 0.05):.1%} | {np.mean(naive <= 0.05):.1%} "
            f"| {np.nanmean(gaps):z.2f} |"
        )


def prognosis(share: float) -> None:
    print(
        "\n| Treatment | Data sets | Gap endorsed | Mean gap | In control | Difference excludes 0 |"
    )
    print("|---|---|---|---|---|---|")
    runs = int(1000 * share)
    for name, control_gap in [("does nothing", 0.5), ("makes the gap", 0)]:
        p, treated, control, lower, upper = np.transpose(
            [
                (fit.p_relapse, *fit.gaps["gap"][:2], *fit.gaps.loc["difference", "lower":"upper"])
                for fit in fits(planted(400, 0.5, control_gap), runs, 11, select=False)
            ]
        )
        print(
            f"| {name} | {runs:,} | {np.mean((p <= 0.05) & (treated > 0)):.1%} "
            f"| {np.nanmean(treated):z.2f} | {np.nanmean(control):z.2f} "
            f"| {np.mean((lower > 0) | (upper < 0)):.1%} |"
        )


def main(quick: bool = False) -> None:
    share = 0.02 if quick else 1
    rejections(share)
    prognosis(share)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    main(parser.parse_args().quick)
