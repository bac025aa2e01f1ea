"""Small, awkward search problems for property tests."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from pyitr._data.covariates import read_covariates
from pyitr.subgroup._search.engine import Engine
from pyitr.subgroup._search.grid import make_grid

COLUMNS = {
    "normal": lambda rng, n: pd.Series(rng.normal(size=n)),
    "ties": lambda rng, n: pd.Series(rng.integers(4, size=n).astype(float)),
    "offset": lambda rng, n: pd.Series(1e12 + rng.integers(50, size=n) / 8),
    "constant": lambda rng, n: pd.Series(np.ones(n)),
    "nominal": lambda rng, n: pd.Series(rng.choice(list("abcd"), n), dtype=object),
    "many": lambda rng, n: pd.Series(pd.Categorical(rng.permutation(n) % 9)),
    "ordered": lambda rng, n: pd.Series(
        pd.Categorical.from_codes(rng.integers(3, size=n), ["low", "mid", "high"], ordered=True)
    ),
}
SCORES = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "ties": lambda rng, shape: rng.integers(-1, 2, size=shape).astype(float),
    "sparse": lambda rng, shape: 1.0 * (rng.random(shape) < 0.05),
    "zero": lambda rng, shape: np.zeros(shape),
    "heavy": lambda rng, shape: rng.standard_cauchy(shape) ** 3 % 1e9 * rng.choice([-1, 1], shape),
    "offset": lambda rng, shape: 2.0**30 + rng.integers(-999, 999, size=shape) / 64,
    "tiny": lambda rng, shape: 1e-100 * rng.normal(size=shape),
}


@dataclass(frozen=True)
class Problem:
    table: pd.DataFrame
    scores: np.ndarray
    depth: int
    cuts: int
    limits: dict

    def engine(self, isa, shape="box"):
        grid = make_grid(read_covariates(self.table, self.table.columns), self.cuts)
        inside = self.limits.get("inside")
        arguments = {"depth": self.depth, "shape": shape, "max_share": 1} | self.limits
        arguments["inside"] = "any" if inside is None else inside
        engine = Engine.from_arguments(grid, range(self.scores.shape[1]), arguments)
        counted = {name: self.limits[name] for name in ("min_per_arm", "received")}
        return replace(engine, isa=isa, **counted)


@st.composite
def problems(draw, trees=False):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, arms = draw(st.sampled_from([40, 23, 67, 9, 3, 2, 1])), draw(st.sampled_from([2, 2, 3]))
    kinds = draw(st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=3))
    kinds += draw(st.sampled_from([["ties"], [], ["ties", "ordered"]][: 2 if trees else 3]))
    table = pd.DataFrame(
        {
            f"c{at}": COLUMNS[kind](rng, n).mask(rng.random(n) < draw(st.sampled_from([0, 0.2])))
            for at, kind in enumerate(rng.permutation(kinds))
        }
    )
    limits = {
        "min_share": draw(st.sampled_from([0, 0, 0.1, 0.3])),
        "min_per_arm": draw(st.sampled_from([0, 0, 2])),
        "received": rng.integers(-1, arms, size=n),
    }
    if not trees:
        limits["max_share"] = draw(st.sampled_from([1, 1, 0.5]))
        limits["inside"] = draw(st.sampled_from([None, None, 0, 1]))
    scores = SCORES[draw(st.sampled_from(list(SCORES)))](rng, (n, arms))
    return Problem(
        table, scores, draw(st.sampled_from([3, 3, 2, 1, 0])), draw(st.integers(1, 3)), limits
    )
