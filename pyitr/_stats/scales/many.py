"""The effects on thousands of yes-or-no outcomes of the same patients, such as adverse events."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from pyitr._data.columns import Floats, Integers
from pyitr._data.hashes import distinct_rows
from pyitr._stats.scales.effect import Effect
from pyitr._stats.scales.sample import Sample
from pyitr._stats.scales.scale import Scale


def effects_on_many(scale: Scale, sample: Sample, had: sparse.csr_array) -> Effect:
    """Outcomes by arms after control, each as `scale.effects` gives it.

    `had` is outcomes by patients, and stands in for the values of the sample's own outcome.
    """
    if totals := scale.totals(sample, had):
        table = scale.of_totals(sample, totals)
        return scale.wald(table.values, table.variances, np.inf, table.sparse)
    # Patients whom the design does not tell apart share two rows: with the event, and without.
    first, kind = _kinds(sample, keep_apart=scale.is_thin(sample))
    both, sizes = sample.take(np.tile(first, 2)), np.bincount(kind)
    both = replace(both, outcome=replace(both.outcome, values=np.repeat([1.0, 0.0], len(first))))
    fitted: dict[bytes, Floats] = {}
    rows = []
    for start, stop in zip(had.indptr, had.indptr[1:], strict=False):
        kinds = np.sort(kind[had.indices[start:stop]])
        if (key := kinds.tobytes()) not in fitted:
            events = np.bincount(kinds, minlength=len(first))
            counts = np.append(events, sizes - events).astype(np.float64)
            own = replace(both, counts=counts).take(counts > 0)
            own = own if len(first) < sample.n else replace(own, counts=None)
            fitted[key] = np.array(scale.effects(own), np.float64).T
        rows.append(fitted[key])
    shape = len(rows), len(Effect._fields), len(sample.arms.labels) - 1
    found = Effect(*np.reshape(rows, shape).swapaxes(0, 1))
    return found._replace(sparse=found.sparse == 1)


def _kinds(sample: Sample, keep_apart: bool) -> tuple[Integers, Integers]:
    """The first patient of each kind, and each patient's kind."""
    if keep_apart:
        return np.arange(sample.n), np.arange(sample.n)
    design = sample.design
    parts = sample.arms.codes, design.strata, design.clusters, design.weights
    return distinct_rows(it for it in (*parts, sample.outcome.exposure) if it is not None)
