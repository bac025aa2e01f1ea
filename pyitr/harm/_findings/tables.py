"""The result's tables."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtr

from pyitr._data.columns import Floats, Label, Mask
from pyitr._stats.levels import Z
from pyitr.harm._findings.false_flags import NullTrials
from pyitr.harm._findings.groups import RiskGroups
from pyitr.harm._model.basis import Cells, LinearTerms
from pyitr.harm._model.estimate import Estimate
from pyitr.harm._model.evidence import LARGEST_ETA
from pyitr.harm._model.fitting import Fitter
from pyitr.harm._model.model import AT_RISK, NOT_AT_RISK, NOT_FLAGGED, STATUSES, TOO_FEW, HarmModel
from pyitr.harm._model.rows import ModelRows
from pyitr.harm._scales.scale import NO_COMPARISON, Comparison, whole

TEST_LEVEL = 0.1
"""Of the paper's comparator: a two-sided test within each subgroup."""
_OFTEN_SELECTED = 0.1


@dataclass(frozen=True)
class TestedGroups:
    """The groups that the table shows. Arrays are arms compared by groups."""

    groups: RiskGroups
    z: Floats
    p_adjusted: Floats


def group_table(
    fitter: Fitter,
    found: Estimate,
    tested: TestedGroups,
    arms: tuple[Label, ...],
    harmless: NullTrials | None,
    adjusted: bool,
) -> tuple[pd.DataFrame, float | None]:
    """A row for each arm and group, and the chance that a harmless drug has any row flagged.

    `adjusted` says that the crude estimates may be confounded.
    """
    trial, model, scale, groups = fitter.trial, found.model, fitter.scale, tested.groups
    estimate = np.zeros((1, model.layout.size))
    estimate[0, model.chosen] = model.beta
    parts, false_flags = [], []
    for position, arm in enumerate(fitter.layout.compared()):
        sides = {"": trial.arm == arm} | ({} if scale.single_arm else {"control_": trial.arm == 0})
        columns: dict[str, object] = {"group": groups.codes, "arm": arms[arm]}
        for prefix, side in sides.items():
            sums = trial.patients, trial.count * trial.y, trial.count * trial.exposure
            counts = scale.describe(*groups.total(side, np.array(sums)))
            columns |= {prefix + name: values for name, values in counts.items()}

        average = _representatives(fitter, model, groups, arm)
        answers = model.assess(average, arm, found.intervals)
        crude = _crude(fitter, trial, groups, list(sides.values()), found.fitted.dispersion)
        status = answers["status"].to_numpy(copy=True)
        if not (adjusted or trial.robust):
            # A model that spreads its penalty or a straight line over a group must not clear it.
            status[(status == NOT_AT_RISK) & (crude.score + Z * crude.error >= scale.cut)] = (
                NOT_FLAGGED
            )
        status[groups.too_few(scale, trial, arm, trial.y)[0]] = TOO_FEW
        columns |= dict(answers.items()) | {"status": status, "crude": scale.effect(crude.score)}
        p, worse = crude.p, crude.score > scale.harmless
        if trial.robust:  # the usual tests do not allow for the design
            p, worse = 2 * ndtr(-np.abs(tested.z[position])), tested.z[position] > 0
        else:
            for name, sign in (("crude_lower", -1), ("crude_upper", 1)):
                end = np.clip(crude.score + sign * Z * crude.error, -scale.widest, scale.widest)
                columns[name] = scale.effect(end)
        columns |= {
            "point_flag": (model.share_flagged(average, arm, estimate) > 0) & (status != TOO_FEW),
            "p_value": p,
            "test_flag": (p < TEST_LEVEL) & worse,
            "p_adjusted": tested.p_adjusted[position],
        }
        if harmless is not None:
            flags = np.vstack(list(model.flags(average, arm, harmless.coefficients)))
            false_flags.append(flags & ~harmless.too_few[position])
            columns["false_flag"] = false_flags[-1].mean(axis=1)
        if trial.competing is not None:
            for prefix, side in sides.items():
                columns[f"{prefix}competing"] = whole(groups.total(side, trial.competing))
            rival = replace(trial, y=trial.competing)
            score = _crude(fitter, rival, groups, list(sides.values()), 1).score
            columns["competing_crude"] = scale.effect(score)
        parts.append(pd.DataFrame(columns))
    table = pd.concat(parts, ignore_index=True)
    for covariate, levels in reversed(groups.levels.items()):
        if covariate not in table.columns:
            table.insert(1, covariate, levels * len(parts))
    return table, float(np.vstack(false_flags).any(axis=0).mean()) if false_flags else None


@dataclass(frozen=True)
class _Crude:
    """The fields of `Comparison`, by group."""

    score: Floats
    error: Floats
    p: Floats


def _crude(
    fitter: Fitter, trial: ModelRows, groups: RiskGroups, sides: list[Mask], dispersion: float
) -> _Crude:
    def compare(members: Mask) -> Comparison:
        own = [members & side for side in sides]
        if not all(rows.any() for rows in own):
            return NO_COMPARISON._replace(score=fitter.scale.harmless)
        return fitter.scale.compare(trial, own, dispersion)

    return _Crude(*np.array([compare(members) for members in groups.members]).T)


def _representatives(fitter: Fitter, model: HarmModel, groups: RiskGroups, arm: int) -> Floats:
    """For each group, the mean of its rows of the basis at which the effect is the whole group's.

    The plain mean would understate harm, since events crowd among those at high risk.
    """
    basis = fitter.layout.split(fitter.x)[0]
    sides = fitter.layout.sides(basis, arm)
    eta = np.array([rows[:, model.chosen] @ model.evidence.beta for rows in sides])
    trial = fitter.trial
    shares = fitter.scale.averaging(
        groups.members * (fitter.weights if trial.robust else trial.count),
        eta.clip(-LARGEST_ETA, LARGEST_ETA),
        fitter.as_glm().exposure,
    )
    return shares @ basis / shares.sum(axis=1, keepdims=True)


def patient_table(
    fitter: Fitter,
    model: HarmModel,
    cells: pd.DataFrame | None,
    arms: tuple[Label, ...],
    harmless: NullTrials | None,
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
        row: dict[str, float] = {name: round(patients[status == name].sum()) for name in STATUSES}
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
    fitter: Fitter,
    found: Estimate,
    basis: Cells | LinearTerms,
    confounders: LinearTerms,
    arm_names: list[str],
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

    shown = fitter.identified(np.ones(layout.size, np.bool_))
    extra: dict[str, Floats] = {}
    if fitter.select:
        selected = (model.draws.dense() != 0).mean(axis=0)
        shown &= np.isin(np.arange(layout.size), model.chosen) | (selected >= _OFTEN_SELECTED)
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
