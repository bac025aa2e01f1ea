"""Times `segment_responders` against a scikit-learn loop over the pairs, and as trials grow."""

import argparse
import time
from itertools import combinations

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.responders_study import MODEL, simulate
from pyitr import segment_responders
from pyitr.responders import ResponderResult


def timed(n: int, repeats: int) -> tuple[float, ResponderResult]:
    """The least CPU time of the whole call, with all 47 schemes, on one thread."""
    data, seconds = simulate(n, trials=1), []
    for _ in range(repeats):
        start = time.process_time()
        result = segment_responders(data, **MODEL)
        seconds.append(time.process_time() - start)
    return min(seconds), result


def loop_over_pairs(result: ResponderResult) -> float:
    """The same model on the same columns, by scikit-learn's default solver and tolerance."""
    data, card = simulate(result.n, trials=1), result._card
    x = card.encoding.columns(card.terms.matrix(card.terms.read(data)))
    y = data["responded"].to_numpy()
    start = time.process_time()
    for pair in combinations(range(len(y)), 2):
        model = LogisticRegression().fit(np.delete(x, pair, axis=0), np.delete(y, pair))
        model.predict_proba(x[list(pair)])
    return time.process_time() - start


def main(quick: bool = False) -> None:
    timed(30, 1)  # imports
    seconds, result = timed(30 if quick else 200, 5)
    loop = loop_over_pairs(result)
    print("| patients | pyitr, all schemes | scikit-learn, pairs only | ratio |\n|---|---|---|---|")
    print(f"| {result.n} | {seconds:.3f} s | {loop:.1f} s | {loop / seconds:.0f} |")
    print("\n| patients | pyitr, all schemes | leave-pair-out |\n|---|---|---|")
    for n in (300,) if quick else (250, 2_000, 20_000):
        seconds, result = timed(n, 1)
        note = result.schemes.set_index("scheme").loc["leave_pair_out", "note"]
        print(f"| {n:,} | {seconds:.2f} s | {note or 'every pair'} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    main(parser.parse_args().quick)
