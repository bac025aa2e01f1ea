"""Times `segment_responders` against a scikit-learn loop over the pairs, and as trials grow."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.harness import duration, median_seconds, print_table, ratio, run
from benchmarks.responders_study import MODEL, trials_of
from pyitr import segment_responders
from pyitr.responders import ResponderResult


def analysis(n: int) -> partial[ResponderResult]:
    """The whole call, with all 47 schemes, on one thread."""
    return partial(segment_responders, trials_of(n, trials=1), **MODEL)


def against_loop(n: int) -> Iterator[list[str]]:
    """The same model on the same columns, by scikit-learn's default solver and tolerance."""
    data, card = trials_of(n, trials=1), analysis(n)()._card
    x = card.encoding.columns(card.terms.matrix(card.terms.read(data)))
    y = data["responded"].to_numpy()

    def loop_over_pairs() -> None:
        for pair in combinations(range(n), 2):
            model = LogisticRegression().fit(np.delete(x, pair, axis=0), np.delete(y, pair))
            model.predict_proba(x[list(pair)])

    ours, loop = median_seconds(analysis(n)), median_seconds(loop_over_pairs)
    yield [f"{n:,}", duration(ours), duration(loop), ratio(loop, ours)]


def growth(sizes: list[int]) -> Iterator[list[str]]:
    for n in sizes:
        call = analysis(n)
        note = call().schemes.set_index("scheme").loc["leave_pair_out", "note"]
        yield [f"{n:,}", duration(median_seconds(call)), note or "every pair"]


def main(quick: bool) -> None:
    print_table(
        "Cross-validation on one thread",
        ["Patients", "pyitr, all schemes", "scikit-learn, pairs only", "Ratio"],
        against_loop(30 if quick else 200),
    )
    print_table(
        "Growth",
        ["Patients", "pyitr, all schemes", "Leave-pair-out"],
        growth([300] if quick else [250, 2_000, 20_000]),
    )


if __name__ == "__main__":
    run(main)
