"""The result's tables."""

import numpy as np
import pandas as pd
from scipy.special import logit

from pyitr._data.columns import Floats, Label
from pyitr.harm import _comparator as comparator
from pyitr.harm._basis import Cells, Terms
from pyitr.harm._estimate import Estimate
from pyitr.harm._false_flags import Harmless, observed_too_few
from pyitr.harm._fitting import Fitter
from pyitr.harm._groups import Groups
from pyitr.harm._model import AT_RISK, STATUSES, TOO_FEW, Model


def group_table(
    fitter: Fitter,
    found: Estimate,
    groups: Groups,
    arms: tuple[Label, ...],
    harmless: Harmless | None,
) -> tuple[pd.DataFrame, float | None]:
    """A row for each arm and group, and the chance that a harmless drug has any row flagged."""
    trial, model, scale = fitter.trial, found.model, fitter.scale
    parts, false_flags = [], []
    for position, arm in enumerate(fitter.layout.compared()):
        sides = {"": arm} if scale.single_arm else {"": arm, "control_": 0}
        counts = {
            prefix + name: values
            for prefix, side in sides.items()
            for name, values in _counts(fitter, groups, side).items()
        }
        average = _representatives(fitter, model, groups, arm)
        answers = model.assess(average, arm, found.intervals)
        few = observed_too_few(fitter, groups, arm, trial.y)[0]
        answers["status"] = answers["status"].where(~few, TOO_FEW)
        whole = np.zeros((1, model.layout.size))
        whole[0, model.chosen] = model.beta
        answers["point_flag"] = (model.share_flagged(average, arm, whole) > 0) & (
            answers["status"] != TOO_FEW
        )
        in_arms = [trial.arm == side for side in sides.values()]
        tests = [
            comparator.compare(scale, trial, [rows & side for side in in_arms], found.dispersion)
            for rows in groups.members
        ]
        answers["p_value"] = [p for p, _ in tests]
        answers["test_flag"] = [p < comparator.LEVEL and worse for p, worse in tests]
        if harmless is not None:
            flags = np.vstack(list(model.flags(average, arm, harmless.coefficients)))
            false_flags.append(flags & ~harmless.too_few[position])
            answers["false_flag"] = false_flags[-1].mean(axis=1)
        parts.append(
            pd.DataFrame({"group": groups.labels, "arm": arms[arm], **counts}).join(answers)
        )
    table = pd.concat(parts, ignore_index=True)
    for name, levels in reversed(groups.levels.items()):
        if name not in table.columns:
            table.insert(1, name, levels * len(parts))
    return table, float(np.vstack(false_flags).any(axis=0).mean()) if false_flags else None


def _representatives(fitter: Fitter, model: Model, groups: Groups, arm: int) -> Floats:
    """For each group, the mean of its rows of the basis at which the effect is the whole group's.

    The plain mean would understate harm, since events crowd among those at high risk.
    """
    glm, basis = fitter.as_glm(), fitter.layout.split(fitter.x)[0]
    sides = fitter.layout.sides(basis, arm)
    eta = np.array([rows[:, model.chosen] @ model.evidence.beta for rows in sides]).clip(-30, 30)
    shares = groups.members * fitter.trial.count
    if fitter.scale.link == "log":  # by the information on the ratio
        shares /= (1 / glm.variance(glm.mean(eta))).sum(axis=0)
    elif fitter.family == "binomial":  # by the secant's slope, which gives the mean risk
        risk = glm.mean(eta[0])
        overall = (shares @ risk / shares.sum(axis=1))[:, None]
        apart = eta[0] - logit(overall)
        near = np.abs(apart) < 1e-6
        shares *= np.where(near, glm.variance(risk), (risk - overall) / np.where(near, 1, apart))
    return shares @ basis / shares.sum(axis=1, keepdims=True)


def _counts(fitter: Fitter, groups: Groups, arm: int) -> dict[str, np.ndarray]:
    trial, scale = fitter.trial, fitter.scale
    patients, total, size = (
        groups.total(trial, arm, values)
        for values in (trial.patients, trial.count * trial.y, trial.count * trial.exposure)
    )
    observed = np.divide(total, size, out=np.zeros_like(total), where=size > 0)
    n = patients.astype(np.int64)
    if scale.of_means:
        return {"n": n, "mean": observed}
    absolute = {"exposure": size, "rate": observed} if scale.of_rates else {"risk": observed}
    return {"n": n, "events": total.astype(np.int64), **absolute}


def patient_table(
    fitter: Fitter,
    model: Model,
    cells: pd.DataFrame | None,
    arms: tuple[Label, ...],
    harmless: Harmless | None,
) -> pd.DataFrame:
    """For each arm, how many of all the patients analysed would have each status under it.

    `cells` is the table of groups, if those are cells.
    """
    basis, patients = fitter.layout.split(fitter.x)[0], fitter.trial.patients
    if cells is not None:
        patients = patients @ basis
    rows = []
    for arm in model.layout.compared():
        answers = model.assess(basis, arm) if cells is None else cells[cells["arm"] == arms[arm]]
        status = answers["status"].to_numpy()
        row: dict[str, float] = {name: int(patients[status == name].sum()) for name in STATUSES}
        row["share"] = row[AT_RISK] / patients.sum()
        if harmless is not None:
            chance = (
                model.share_flagged(basis, arm, harmless.coefficients) * (status != TOO_FEW)
                if cells is None
                else answers["false_flag"].to_numpy()
            )
            row["false_share"] = float(np.average(chance, weights=patients))
        rows.append(row)
    index = pd.Index([arms[arm] for arm in model.layout.compared()], name="arm", dtype=object)
    return pd.DataFrame(rows, index=index)


def coefficient_table(
    fitter: Fitter, found: Estimate, basis: Cells | Terms, confounders: Terms, arm_names: list[str]
) -> pd.DataFrame:
    """The terms under control, then what each arm adds to them, then the confounders.

    After selection it has the terms chosen in the data or in a tenth of the resamples.
    """
    model, layout = found.model, fitter.layout
    terms, within = basis.factorial()
    none = np.zeros((len(within), confounders.size - 1))
    control = layout.rows(within, 0, none)
    names = [term or "intercept" for term in terms]
    blocks = [control]
    for arm in range(1, layout.arms):
        names += [f"{arm_names[arm]}:{term}" if term else arm_names[arm] for term in terms]
        blocks.append(layout.rows(within, arm, none) - control)
    terms, within = confounders.factorial()
    names += terms[1:]
    blocks.append(layout.rows(np.zeros((len(terms) - 1, layout.width)), 0, within[1:, 1:]))
    contrasts = np.vstack(blocks)

    shown = np.arange(layout.size) >= (fitter.family == "cox")
    extra: dict[str, Floats] = {}
    if fitter.select:
        selected = (model.draws.dense() != 0).mean(axis=0)
        shown &= np.isin(np.arange(layout.size), model.chosen) | (selected >= 0.1)
        extra["selected"] = selected[shown]
    rows = contrasts[shown][:, model.chosen]
    unit = rows / np.maximum(np.abs(rows).max(axis=1), 1e-300)[:, None]
    blank = model.evidence.unspanned(unit[None])
    lower, upper = found.intervals(rows * ~blank[:, None])
    if fitter.select:
        lower, upper = (np.where(rows.any(axis=1), end, 0) for end in (lower, upper))
        lower, upper = model.widen(lower, upper, [contrasts[shown] @ model.draws.dense().T])
    shift = fitter.shift * (np.flatnonzero(shown) == 0)
    return pd.DataFrame(
        {
            "estimate": np.where(blank, 0, rows @ model.beta + shift),
            "lower": np.where(blank, -np.inf, lower + shift),
            "upper": np.where(blank, np.inf, upper + shift),
            **extra,
        },
        index=pd.Index(np.array(names, dtype=object)[shown], name="term"),
    )
