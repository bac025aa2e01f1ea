"""Who was studied and for what: the plain data with which every summary and report opens."""

import datetime
import re
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pyitr._data.columns import Label, fold
from pyitr._data.naming import Naming
from pyitr._data.outcomes import Outcome
from pyitr._data.patients import Patients
from pyitr._output.baseline import NO_AND_YES, Row, baseline_rows
from pyitr._output.document import Block, Section, captioned
from pyitr._output.text import in_a_list
from pyitr._output.versions import current_versions

MOST_BASELINE_COVARIATES = 40
"""About two pages of the table. It describes the first so many, in the order given."""
_MOST_NAMED = 12
"""Covariates named in the sentence on missing values. Beyond that, only a report lists them."""
_BARE_CODE = re.compile(r"[-+\d.]+|yes|no|y|n|true|false", re.IGNORECASE)
_NAMES_NO_DRUG = re.compile(r"\b(arm|group|treat|allocat|assign|random|code)|[?=]", re.IGNORECASE)
_KINDS = {
    "continuous": "a measurement",
    "binary": "yes or no",
    "ordered": "an ordered scale",
    "count": "a count",
    "survival": "a time to event",
}


@dataclass(frozen=True, kw_only=True)
class Study:
    """Counts and summaries only: it holds no patient's record."""

    naming: Naming = field(default_factory=Naming)
    date: str = ""
    """The day of the analysis, in ISO 8601."""
    versions: tuple[str, ...] = field(default_factory=current_versions)
    """Of the software that ran it, which may not be what later loads it."""
    treatment: Hashable | None = None
    arms: tuple[Label, ...] = ()
    """Those that have a patient. The control comes first."""
    sizes: tuple[int, ...] = ()
    """The patients in each arm, or all of them if there are no arms."""
    endpoint: str = ""
    """Its label."""
    endpoint_words: str = ""
    """Sentences on its kind, its coding, and the patients who had it or lack it."""
    design_words: str = ""
    covariates: int = 0
    missing: tuple[tuple[Hashable, int], ...] = ()
    """Each covariate that has missing values and how many, the most first."""
    baseline: tuple[Row, ...] = ()

    @classmethod
    def of(cls, patients: Patients) -> "Study":
        """Give it the patients who were analysed, after the method's own `leave_out`."""
        naming, arms, outcome = patients.naming, patients.arms, patients._outcome
        sizes = arms.counts()
        present = tuple(label for label, size in zip(arms.labels, sizes, strict=True) if size)
        groups, sizes, covariates = (
            np.cumsum(sizes > 0)[arms.codes] - 1,
            sizes[sizes > 0],
            patients.baseline,
        )
        columns = list(zip(covariates.specs, covariates.columns, strict=True))
        lacking = [(spec.name, int(np.count_nonzero(np.isnan(x)))) for spec, x in columns]
        return cls(
            naming=naming,
            date=datetime.date.today().isoformat(),
            treatment=arms.name,
            arms=() if arms.name is None else present,
            sizes=tuple(sizes.tolist()),
            endpoint="" if outcome is None else naming(outcome.name),
            endpoint_words="" if outcome is None else endpoint_words(outcome, naming),
            design_words=_design_words(patients),
            covariates=len(columns),
            missing=tuple(sorted((it for it in lacking if it[1]), key=lambda it: -it[1])),
            baseline=tuple(
                row
                for spec, values in columns[:MOST_BASELINE_COVARIATES]
                for row in baseline_rows(naming(spec.name), spec, values, groups, sizes)
            ),
        )

    def arm(self, label: Label) -> str:
        """An arm's name. No and yes become "No aspirin" and "Aspirin" if the column has that label.

        Any other bare code gets its column: "hormon = 1".
        """
        if self.treatment is None or not _BARE_CODE.fullmatch(str(label)):
            return str(label)
        name, codes = self.naming(self.treatment), tuple(map(fold, self.arms))
        names_a_drug = self.treatment in self.naming.labels and not _NAMES_NO_DRUG.search(name)
        if not (names_a_drug and codes in NO_AND_YES and fold(label) in codes):
            return f"{name} = {label}"
        if fold(label) == codes[1]:
            return name
        return f"No {name[0].lower() + name[1:] if name.split()[0].istitle() else name}"

    def baseline_table(self) -> pd.DataFrame:
        counted = zip(self.arms, self.sizes, strict=False)
        headings = [f"{self.arm(arm)} (N = {size:,})" for arm, size in counted]
        if len(self.sizes) != 1 or not headings:
            headings.append(f"All (N = {sum(self.sizes):,})")
        return pd.DataFrame(list(self.baseline), columns=["Characteristic", "Level", *headings])


def endpoint_words(outcome: Outcome, naming: Naming, role: str = "Endpoint") -> str:
    seen = int(outcome.seen.sum())
    sentences = [f"{role}: {naming(outcome.name)}, {_KINDS[outcome.kind]}.", outcome.coding]
    if outcome.event is not None and seen:
        events = int((outcome.event & outcome.seen).sum())
        sentences.append(f"{events:,} of {seen:,} patients had the event ({events / seen:.1%}).")
        if outcome.competing is not None:
            rival = int((outcome.competing & outcome.seen).sum())
            sentences.append(f"{rival:,} had a competing event first.")
    elif outcome.kind == "binary" and seen:
        ones = int(np.nansum(outcome.values))
        sentences.append(f"It was yes in {ones:,} of {seen:,} patients ({ones / seen:.1%}).")
    elif outcome.kind == "ordered" and not outcome.coding:
        sentences.append(f"From the lowest: {', '.join(map(str, outcome.levels))}.")
    if seen < len(outcome.values):
        sentences.append(f"It is missing in {len(outcome.values) - seen:,}.")
    return " ".join(filter(None, sentences))


def _design_words(patients: Patients) -> str:
    design, sentences = patients.design, []
    if design.strata is not None and patients.n:
        names = in_a_list([patients.naming(name) for name in design.strata_names])
        sentences.append(f"Stratified by {names} ({design.strata.max() + 1:,} strata).")
    if design.clusters is not None and patients.n:
        count = design.clusters.max() + 1
        sentences.append(f"The patients are in {count:,} cluster{'s' * int(count > 1)}.")
    if design.weights is not None and patients.n:
        # Kish (1965), Survey Sampling: (Σw)² / Σw².
        effective = design.weights.sum() ** 2 / np.square(design.weights).sum()
        sentences.append(
            f"Estimates use sampling weights (effective sample size {effective:,.0f}); "
            "counts and baseline characteristics are unweighted."
        )
    return " ".join(filter(None, [*sentences, patients.conventions]))


def opening_sections(
    study: Study, n: int, excluded: pd.DataFrame, population: tuple[Block, ...]
) -> list[Section]:
    """The patients and endpoint, then the baseline table."""
    counted = f"{n:,} analysed, {int(excluded['n'].sum()):,} left out."
    if study.arms:
        arms = [
            f"{size:,} on {study.arm(arm)}"
            + (" (the control)" if at == 0 < len(study.arms) - 1 else "")
            for at, (arm, size) in enumerate(zip(study.arms, study.sizes, strict=True))
        ]
        counted += f" Arms: {in_a_list([*arms[1:], arms[0]])}."
    blocks: list[Block] = [counted]
    if len(excluded):
        table = excluded.assign(arm=[study.arm(arm) for arm in excluded["arm"]])
        table = table.drop(columns="arm") if set(table["arm"]) == {"all"} else table
        table = table.rename(columns={"arm": "Arm", "reason": "Reason", "n": "Left out"})
        blocks.append(captioned(table, "Patients left out"))
    sentences = (study.endpoint_words, study.design_words, _missing_words(study))
    blocks += [*filter(None, sentences), *population]
    sections = [Section("Patients and endpoint", tuple(blocks))]
    if study.baseline:
        sections.append(Section("Baseline characteristics", _baseline_blocks(study), printed=False))
    return sections


def _missing_words(study: Study) -> str:
    if not study.missing:
        return "No covariate has a missing value." if study.covariates else ""
    named = [f"{study.naming(name)} {count:,}" for name, count in study.missing[:_MOST_NAMED]]
    rest = study.missing[_MOST_NAMED:]
    more = f"; up to {rest[0][1]:,} in {len(rest):,} more, listed in the report" if rest else ""
    return f"Missing values: {'; '.join(named)}{more}."


def _baseline_blocks(study: Study) -> tuple[Block, ...]:
    note = "Values are the mean (standard deviation) or the number of patients (percentage)."
    if study.covariates > MOST_BASELINE_COVARIATES:
        note += (
            f" The first {MOST_BASELINE_COVARIATES} of {study.covariates:,} covariates are shown."
        )
    blocks: tuple[Block, ...] = (
        note,
        captioned(study.baseline_table(), "Patients analysed, at baseline"),
    )
    if len(study.missing) > _MOST_NAMED:
        listed = "; ".join(f"{study.naming(name)} {count:,}" for name, count in study.missing)
        blocks += (f"Missing values in every covariate that has any: {listed}.",)
    return blocks
