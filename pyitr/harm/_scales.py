"""The scales on which harm is measured."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import expit, logit

from pyitr._data.arguments import number, one_of
from pyitr._data.columns import Floats
from pyitr._data.outcomes import direction
from pyitr._errors import InputError
from pyitr._stats.glm import Family

Link = Literal["log", "logit", "identity"]

_KINDS: dict[str, tuple[Family, Link]] = {
    "odds_ratio": ("binomial", "log"),
    "risk_difference": ("binomial", "identity"),
    "rate_ratio": ("poisson", "log"),
    "hazard_ratio": ("cox", "log"),
    "mean_difference": ("gaussian", "identity"),
    "mean_ratio": ("poisson", "log"),
    "risk": ("binomial", "logit"),
    "mean": ("gaussian", "identity"),
}
_LARGEST_LOG = 700


@dataclass(frozen=True)
class Scale:
    """Effects are computed as scores, which `link` maps to the user's units."""

    name: str
    family: Family
    link: Link
    threshold: float
    turned: bool
    """Whether a larger outcome (or hazard) is the better one."""

    @property
    def words(self) -> str:
        return self.name.replace("_", " ")

    @property
    def single_arm(self) -> bool:
        return self.name in ("risk", "mean")

    @property
    def of_means(self) -> bool:
        return self.name.startswith("mean")

    @property
    def of_rates(self) -> bool:
        return self.name in ("rate_ratio", "hazard_ratio")

    @property
    def sign(self) -> int:
        """A yes-or-no outcome is turned when it is read, and any other by this factor."""
        return -1 if self.turned and self.family != "binomial" else 1

    @property
    def cut(self) -> float:
        """The threshold as a score."""
        to_score = {"log": np.log, "logit": logit, "identity": float}[self.link]
        return float(to_score(self.threshold))

    @property
    def widest(self) -> float:
        """The largest score there can be."""
        return 1.0 if self.name == "risk_difference" else np.inf

    def effect(self, score: Floats) -> Floats:
        if self.link == "log":
            return np.exp(np.where(np.isinf(score), score, np.minimum(score, _LARGEST_LOG)))
        return expit(score) if self.link == "logit" else score


def read_scale(name: Any, better: Any, threshold: Any, controlled: bool) -> Scale:
    family, link = _KINDS[one_of("scale", name, list(_KINDS))]
    turned = direction(better) == (-1 if family == "cox" else 1)
    scale = Scale(name, family, link, number("threshold", threshold), turned)
    if scale.single_arm and controlled:
        raise InputError(
            f"scale={name!r} is for a single arm, but treatment= is given. To compare arms use "
            f'scale="{name}_difference"; to study one arm, keep its rows and leave treatment= out.'
        )
    if not scale.single_arm and not controlled:
        raise InputError(
            f"scale={name!r} compares arms. Name their column in treatment=, or use "
            'scale="risk" or "mean" for a single arm.'
        )
    if link == "log" and threshold <= 0:
        raise InputError(
            f"threshold={threshold!r} is not a ratio. Give a number above 0 and not its "
            "logarithm: 1.2 is a rise of 20%."
        )
    if family == "binomial" and link != "log":
        least = 0 if scale.single_arm else -1
        if not least < threshold < 1:
            raise InputError(
                f"threshold={threshold!r} is not a {scale.words}. Give a share between {least} "
                "and 1, not a percentage: 0.05 is 5 in 100."
            )
    return scale
