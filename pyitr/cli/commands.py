"""The commands, and the function that each one calls."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Command:
    summary: str
    example: str
    package: str = ""
    function: str = ""
    """Its keyword arguments are the command's options."""
    reads_saved: bool = False
    reads_table: bool = True
    writes_table: bool = False
    """Otherwise it gives a result."""


COMMANDS = {
    "subgroup": Command(
        "who should get which treatment?",
        """\
pyitr subgroup example:gbsg2 --outcome time --event cens --horizon 1825 --better higher \\
    --treatment horTh --control no --covariates age,menostat,tsize,tgrade,pnodes,progrec,estrec
pyitr subgroup itr.csv --itr-layout --depth 3 --report rule.html --save rule.json""",
        "subgroup",
        "find_subgroup",
    ),
    "harm": Command(
        "who is at risk of harm?",
        """\
pyitr harm trial.xlsx --outcome bleed --better lower --treatment arm --control Placebo \\
    --covariates sex,elderly --scale odds_ratio --threshold 1.5 --report harm.html""",
        "harm",
        "find_harm",
    ),
    "beneficiaries": Command(
        "whose good response is likely to last?",
        """\
pyitr beneficiaries trial.csv --outcome remitted --better higher --relapse relapsed \\
    --treatment arm --arm Drug --control Placebo --covariates age,sex,severity""",
        "beneficiaries",
        "find_beneficiaries",
    ),
    "responders": Command(
        "who will respond, judged early?",
        """\
pyitr responders phase2.csv --response response --positive CR,PR --covariates age,sex \\
    --sizes baseline,size_1,size_2 --save score.json""",
        "responders",
        "segment_responders",
    ),
    "predict": Command(
        "apply a saved result to new patients",
        "pyitr predict rule.json new.csv --id patient --output predictions.csv",
        reads_saved=True,
        writes_table=True,
    ),
    "show": Command(
        "print, plot or report a saved result",
        "pyitr show rule.json --report rule.html",
        reads_saved=True,
        reads_table=False,
    ),
    "evaluate-rule": Command(
        "check a rule, fixed in advance, on a confirming trial",
        """\
pyitr evaluate-rule phase3.csv --rule rule.json --outcome change --better higher \\
    --treatment arm --control Placebo""",
        "subgroup",
        "evaluate_rule",
    ),
    "evaluate-responders": Command(
        "check a saved responder score on an unseen trial",
        "pyitr evaluate-responders score.json phase3.csv --time weeks --event died --landmark 24",
        "responders",
        "ResponderResult.evaluate",
        reads_saved=True,
    ),
    "tumor-sizes": Command(
        "turn a long table of scans into a row per patient",
        """\
pyitr tumor-sizes scans.csv --id patient --time week --size diameter --lesion lesion \\
    --visits 6,12 --output sizes.csv""",
        "responders",
        "tumor_sizes",
        writes_table=True,
    ),
    "r": Command(
        "start R, or run an R script, with library(pyitr) ready",
        """\
pyitr r analysis.R trial.csv
pyitr r --install""",
        reads_table=False,
    ),
}
