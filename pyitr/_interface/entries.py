"""Every public name. `pyitr`, the command line, the R package and the reference are drawn from it.

A function's arguments, defaults and words are in its own signature and docstring. Only names are
written here, so that reading the list imports nothing.
"""

import pkgutil
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Command:
    name: str
    summary: str
    example: str
    inputs: tuple[str, ...] = ("FILE",)
    """What the usage calls the function's first arguments: each a table or a saved result."""
    layout: str = ""
    """A function that names the columns for the user. Its name is the flag."""
    per_patient: str = ""
    """A field with a row per patient, which the option of that name writes as CSV."""
    own_parser: bool = False
    """The function takes the typed words as they are, and returns the exit status."""


@dataclass(frozen=True)
class Entry:
    name: str
    """A function or class, or a result's method as Class.method."""
    home: str
    """The module that has it, under pyitr."""
    gives: str = ""
    """The class of its result, from the same module. It is exported too."""
    command: Command | None = None
    formula: str = ""
    """In R: the argument that takes the right side of a formula."""
    r_name: str = ""
    """Where `name` would mask one of R's own functions."""
    shell_only: bool = False

    def resolve(self) -> Any:
        return pkgutil.resolve_name(f"pyitr.{self.home}:{self.name}")


ENTRIES = (
    Entry(
        "find_subgroup",
        "subgroup",
        gives="SubgroupResult",
        formula="covariates",
        command=Command(
            "subgroup",
            "who should get which treatment?",
            """\
pyitr subgroup example:gbsg2 --outcome time --event cens --better higher \\
    --treatment horTh --control no --covariates age,menostat,tsize,tgrade,pnodes,progrec,estrec
pyitr subgroup itr.csv --itr-layout --depth 3 --report rule.html --save rule.json""",
            layout="pyitr.cli._itr_layout:itr_layout",
        ),
    ),
    Entry(
        "evaluate_rule",
        "subgroup",
        gives="Evaluation",
        formula="covariates",
        command=Command(
            "evaluate-rule",
            "check a rule, fixed in advance, on a confirming trial",
            """\
pyitr evaluate-rule phase3.csv --rule rule.json --outcome change --better higher \\
    --treatment arm --control Placebo""",
        ),
    ),
    Entry(
        "compare_subgroups",
        "forest",
        gives="SubgroupComparison",
        formula="by",
        command=Command(
            "forest",
            "the forest plot of subgroups fixed in advance",
            """\
pyitr forest example:gbsg2 --outcome time --event cens --better higher --treatment horTh \\
    --control no --by menostat,tgrade age=50,60 "pnodes > 3" --report forest.html""",
        ),
    ),
    Entry(
        "plan_trial",
        "subgroup",
        gives="TrialPlan",
        command=Command(
            "plan",
            "size the trial that would confirm a subgroup",
            "pyitr plan rule.json --power 0.9 --report plan.docx",
            inputs=("SAVED",),
        ),
    ),
    Entry("search_rules", "subgroup", gives="SearchResult"),
    Entry(
        "find_harm",
        "harm",
        gives="HarmResult",
        formula="covariates",
        command=Command(
            "harm",
            "who is at risk of harm?",
            """\
pyitr harm trial.xlsx --outcome bleed --better lower --treatment arm --control Placebo \\
    --covariates sex,elderly --scale odds_ratio --threshold 1.5 --report harm.html""",
        ),
    ),
    Entry(
        "screen_harms",
        "harm",
        gives="HarmScreen",
        command=Command(
            "screen",
            "which of all the adverse events are signals?",
            """\
pyitr screen adsl.xpt adae.xpt --id USUBJID --treatment TRT01A --control Placebo \\
    --term AEDECOD --group AEBODSYS --covariates AGE,SEX --report safety.html""",
            inputs=("ADSL", "ADAE"),
        ),
    ),
    Entry(
        "find_beneficiaries",
        "beneficiaries",
        gives="BeneficiariesResult",
        formula="covariates",
        command=Command(
            "beneficiaries",
            "whose good response is likely to last?",
            """\
pyitr beneficiaries trial.csv --outcome remitted --better higher --relapse relapsed \\
    --treatment arm --arm Drug --control Placebo --covariates age,sex,severity""",
            per_patient="labels",
        ),
    ),
    Entry(
        "BeneficiariesResult.evaluate",
        "beneficiaries",
        gives="BeneficiariesEvaluation",
        command=Command(
            "evaluate-beneficiaries",
            "check a saved split against relapse in a second trial",
            "pyitr evaluate-beneficiaries split.json second.csv --report confirmed.docx",
            inputs=("SAVED", "FILE"),
        ),
    ),
    Entry(
        "segment_responders",
        "responders",
        gives="ResponderResult",
        formula="covariates",
        command=Command(
            "responders",
            "who will respond, judged early?",
            """\
pyitr responders phase2.csv --response response --positive CR,PR --covariates age,sex \\
    --sizes baseline,size_1,size_2 --save score.json""",
        ),
    ),
    Entry(
        "ResponderResult.evaluate",
        "responders",
        gives="ResponderEvaluation",
        command=Command(
            "evaluate-responders",
            "check a saved responder score against survival",
            """\
pyitr evaluate-responders score.json phase3.csv --time weeks --event died --landmark 24""",
            inputs=("SAVED", "FILE"),
        ),
    ),
    Entry(
        "tumor_sizes",
        "responders",
        command=Command(
            "tumor-sizes",
            "turn a long table of scans into a row per patient",
            """\
pyitr tumor-sizes scans.csv --id patient --time week --size diameter --lesion lesion \\
    --visits 6,12 --output sizes.csv""",
        ),
    ),
    Entry("read_trial", "_io.files"),
    Entry("load", "_output.loading", r_name="load_result"),
    Entry("Result", "_output.result"),
    Entry("Rule", "subgroup"),
    Entry(
        "predict",
        "cli._saved_results",
        shell_only=True,
        command=Command(
            "predict",
            "apply a saved result to new patients",
            "pyitr predict rule.json new.csv --id patient --output predictions.csv",
            inputs=("SAVED", "FILE"),
        ),
    ),
    Entry(
        "show",
        "cli._saved_results",
        shell_only=True,
        command=Command(
            "show",
            "print, plot or report a saved result",
            "pyitr show rule.json --report rule.html",
            inputs=("SAVED",),
        ),
    ),
    Entry(
        "run_r",
        "cli._r",
        shell_only=True,
        command=Command(
            "r",
            "start R, or run an R script, with library(pyitr) ready",
            "pyitr r analysis.R trial.csv\npyitr r --install",
            own_parser=True,
        ),
    ),
)

PUBLIC = tuple(entry for entry in ENTRIES if not entry.shell_only)
HOMES = {
    name: entry.home
    for entry in PUBLIC
    for name in (entry.name.partition(".")[0], entry.gives)
    if name
}
"""The module of each name that `pyitr` exports."""
COMMANDS = {entry.command.name: (entry, entry.command) for entry in ENTRIES if entry.command}
