"""Out-of-fold predictions from a user's scikit-learn model."""

from typing import Any

import numpy as np

from pyitr._data.columns import Floats, Integers, Mask, commonest_first
from pyitr._errors import InputError
from pyitr._stats.resampling import Units, random_stream

_FOLDS = 5
_SEEDS = 2**32  # scikit-learn takes none larger


def deal_folds(classes: Integers, clusters: Integers | None, seed: int) -> Integers:
    """Each patient's fold. Folds share out each class evenly, and keep clusters whole."""
    classes = commonest_first(classes)[0]
    return Units(len(classes), clusters, classes).folds(_FOLDS, random_stream(seed, "cross-fit"))


def cross_fit(
    model: Any,
    matrix: Floats,
    target: Floats,
    usable: Mask,
    folds: Integers,
    seed: int,
    argument: str,
) -> Floats:
    """Fits on the `usable` rows outside each fold and predicts for every row in it.

    A classifier gives the chance of each class 0, 1, ...; a regressor gives one column.
    """
    from sklearn.base import clone

    classifier = hasattr(model, "predict_proba")
    predictions = np.zeros(
        (len(matrix), max(2, int(target[usable].max()) + 1) if classifier else 1)
    )
    for fold in np.unique(folds):
        train, test = usable & (folds != fold), folds == fold
        if classifier and len(set(target[train])) == 1:
            predictions[test, int(target[train][0])] = 1
            continue
        try:
            fresh = clone(model)
            unseeded = [
                name
                for name, value in fresh.get_params().items()
                if name.endswith("random_state") and value is None
            ]
            fresh.set_params(**dict.fromkeys(unseeded, seed % _SEEDS))
            fresh.fit(matrix[train], target[train].astype(int if classifier else float))
            if classifier:
                predictions[np.ix_(test, fresh.classes_)] = fresh.predict_proba(matrix[test])
            else:
                predictions[test, 0] = fresh.predict(matrix[test])
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{argument}: the model could not be fitted to a numeric matrix of "
                f"{train.sum()} patients ({error}). Pass a scikit-learn estimator that can."
            ) from error
    return predictions
