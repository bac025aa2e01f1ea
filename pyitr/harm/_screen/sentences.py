"""What a safety screen says of its events and its methods."""

from pyitr._output.document import Block
from pyitr._output.text import counted, in_a_list
from pyitr._stats.levels import LEVEL
from pyitr.harm._screen.events import EMERGENT_FLAG, UNCODED
from pyitr.harm._screen.result import HarmScreen
from pyitr.harm._screen.stepdown import SUBGROUPS_WEIGHT
from pyitr.harm._screen.tables import LEAST_EVENTS


def population(result: HarmScreen) -> tuple[Block, ...]:
    counts, table = result._counts, result.table
    text = (
        f"{counted(counts.used, 'adverse event')} in {counted(table['term'].nunique(), 'term')} "
        "were screened. A patient counts once for a term, and once for a group of terms."
    )
    reasons = {
        f"not treatment-emergent ({EMERGENT_FLAG} is not Y)": counts.not_emergent,
        "of patients who are not in the patients' table": counts.of_unknown_patients,
        "of patients who were left out": counts.of_patients_left_out,
    }
    if left := [f"{count:,} {reason}" for reason, count in reasons.items() if count]:
        text += f" Events left out: {'; '.join(left)}."
    if counts.uncoded:
        text += f" Events without a term ({counts.uncoded:,}) are screened as {UNCODED}."
    if (exposure := result.settings["exposure"]) is not None:
        text += f" Time at risk is {result._naming(exposure)}."
    return (text,)


def methods(result: HarmScreen) -> str:
    settings = result.settings
    strata, clustered = bool(settings["strata"]), settings["cluster"] is not None
    is_exact = not (strata or clustered) and settings["weights"] is settings["exposure"] is None
    text = f"{result._model} "
    if settings["exposure"] is not None:
        text += (
            "A rate is the patients with the event over the arm's total time at risk. Tests took "
            "the hazard to be constant, and allowed for the time after a first event. "
        )
    text += (
        "Unadjusted p-values are from Fisher's exact test, and terms were ranked by one-sided "
        "mid-p values. "
        if is_exact
        else "P-values are from score tests corrected for skewness. "
    )
    text += (
        f"The family-wise error of all {result._tests:,} one-sided tests was held at {LEVEL:.0%} "
        f"by Westfall and Young's step-down method, with {settings['resamples']:,} permutations of "
        f"the {'clusters' if clustered else 'patients'}{' within strata' * strata} between each "
        "arm and the control. The false discovery rate, over the terms, came from the same "
        "permutations. Neither is reported as less than the unadjusted p-value."
    )
    if settings["covariates"]:
        names = in_a_list([result._naming(name) for name in settings["covariates"]])
        text += (
            f" Subgroups were the levels or thirds of {names}. A term was tested in those where at "
            f"least {LEAST_EVENTS} patients had it, with {SUBGROUPS_WEIGHT} of its overall test's "
            "weight shared among them. Interaction was tested by Cochran's Q."
        )
    return text
