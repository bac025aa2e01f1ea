"""The records of today's format: each one's name, its keys, and the class that it becomes.

A file holds these keys and no others, whatever a class keeps. A key fills the field of that name,
public or private, and `key=field` fills another. So a class can be moved or renamed, and its fields
too, with no change to any file. To change a name or a key here is to make a new format.

Loading builds only these classes, and never imports a module that the file names.
"""

from dataclasses import fields
from functools import cache
from importlib import import_module
from typing import Any

_RESULT = "n excluded settings study"
_OF_A_TRIAL = f"{_RESULT} trial balance"
_OF_A_RULE = f"{_OF_A_TRIAL} rule value gain contrasts arms effects policy curves fingerprint"
_SEARCHED = "recommended p_heterogeneity ranking importance stability search"
_LATENT_GROUPS = (
    f"{_RESULT} arm control counts covariates profiles relapse gaps p_relapse pair unplaced "
    "good_means relapse_coding"
)
_SCALE = "horizon default_horizon"
_MEASURE = "scale threshold turned"

RECORDS: dict[str, tuple[str, str]] = {
    "data.condition": ("_data.conditions:Condition", "covariate op value levels gaps pair reading"),
    "data.covariate": ("_data.covariates:Covariate", "name kind levels pair reading"),
    "data.reading": ("_data.declared:Reading", "na is_flag span"),
    "data.model_matrix": ("_data.matrix:ModelMatrix", "terms"),
    "data.term": ("_data.matrix:Term", "name covariate kind level fill"),
    "data.naming": ("_data.naming:Naming", "labels source"),
    "data.roster": ("_data.overlap:Roster", "columns patients chance sketch"),
    "data.stated_chances": ("_data.chances:StatedChances", "by_arm"),
    "stats.assignment_model": (
        "_stats.nuisance.assignment:AssignmentModel",
        "basis coefficients confounded",
    ),
    "stats.basis": ("_stats.nuisance.terms:Basis", "design centre scale steps pairs"),
    "stats.overlap": ("_stats.nuisance.propensity:Positivity", "source specs"),
    "stats.curve": ("_stats.survival:Curve", "times values errors at_risk censored is_incidence"),
    "stats.common_odds_ratio": ("_stats.scales:CommonOddsRatio", _SCALE),
    "stats.hazard_ratio": ("_stats.scales:HazardRatio", _SCALE),
    "stats.mean": ("_stats.scales:Mean", _SCALE),
    "stats.mean_difference": ("_stats.scales:MeanDifference", _SCALE),
    "stats.mean_ratio": ("_stats.scales:MeanRatio", _SCALE),
    "stats.odds_ratio": ("_stats.scales:OddsRatio", _SCALE),
    "stats.rate_ratio": ("_stats.scales:RateRatio", _SCALE),
    "stats.restricted_mean_difference": ("_stats.scales:RestrictedMeanDifference", _SCALE),
    "stats.risk": ("_stats.scales:Risk", _SCALE),
    "stats.risk_difference": ("_stats.scales:RiskDifference", _SCALE),
    "stats.risk_ratio": ("_stats.scales:RiskRatio", _SCALE),
    "trial.summary": (
        "_trial.summary:TrialSummary",
        "outcome kind sign scale arms model propensity shortage missing missing_by_arm "
        "unmatched weighted_for_missing complete_cases levels competing incomplete_strata "
        "not_compared population confounding",
    ),
    "trial.population": ("_trial.trial:Population", "positivity least"),
    "trial.confounding": (
        "_trial.confounding:Confounding",
        "stated weighted overall effective_sizes overlap risk spread",
    ),
    "trial.factor": ("_trial.subgroups:Factor", "name title levels has_gaps at_quantiles rare"),
    "output.study": (
        "_output.study:Study",
        "naming date versions treatment arms sizes endpoint endpoint_words design_words "
        "covariates missing baseline",
    ),
    "forest.result": ("forest:SubgroupComparison", f"{_OF_A_TRIAL} table factors"),
    "subgroup.rule": ("_data.rule:Rule", "box inside outside"),
    "subgroup.result": (
        "subgroup:SubgroupResult",
        f"{_OF_A_RULE} {_SEARCHED} p_absolute detectable modifier depth top map enriched profiles "
        "by_level",
    ),
    "subgroup.evaluation": (
        "subgroup:Evaluation",
        f"{_OF_A_RULE} p_interaction only_group guard_gains",
    ),
    "subgroup.search": (
        "subgroup:SearchResult",
        f"{_RESULT} {_SEARCHED} rule value gain comparators rules values sizes",
    ),
    "subgroup.plan": (
        "subgroup:TrialPlan",
        f"{_RESULT} designs apparent finding rule arms scale estimates method",
    ),
    "subgroup.search_summary": (
        "subgroup._inference.summary:SearchSummary",
        "finding remarks methods fails_a_guard",
    ),
    "subgroup.stability": ("subgroup._inference.bootstrap:Stability", "covariates agreement"),
    "subgroup.profile": (
        "subgroup._inference.profiles:Profile",
        "covariate arm x estimate lower upper",
    ),
    "subgroup.policy": (
        "subgroup._policy.tables:PolicySummary",
        "costs comparators as_treated early_events",
    ),
    "subgroup.gain": ("subgroup._policy.gain:Gain", "estimate lower upper"),
    "subgroup.comparators": ("subgroup._policy.gain:Comparators", "single_arms random_allocation"),
    "subgroup.fingerprint": (
        "subgroup._policy.fingerprint:Fingerprint",
        "outcome treatment covariates digests roster",
    ),
    "subgroup.rule_map": ("subgroup._rule_map:RuleMap", "names ticks counts"),
    "harm.result": (
        "harm:HarmResult",
        f"{_OF_A_TRIAL} table patients coefficients false_flag_rate p_harm overall basis model "
        "summary curves",
    ),
    "harm.summary": (
        "harm.result:HarmSummary",
        "labels strongest competing obstacle dispersion overlap_weights balanced_strata sandwich",
    ),
    "harm.strongest": ("harm.result:StrongestSignal", "arm group p tests"),
    "harm.cells": ("harm._model.basis:Cells", "specs values"),
    "harm.terms": ("harm._model.basis:LinearTerms", "specs design factors centre spread seen"),
    "harm.model": (
        "harm._model.model:HarmModel",
        "measure layout chosen beta covariance evidence draws scatter slack freedom clears_below",
    ),
    "harm.draws": ("harm._model.model:Draws", "present values shape"),
    "harm.evidence": ("harm._model.evidence:Evidence", "leverage variance beta"),
    "harm.layout": ("harm._model.layout:Layout", "arms shared typical"),
    "harm.odds_ratio": ("harm._measures:Odds", _MEASURE),
    "harm.common_odds_ratio": ("harm._measures:CumulativeOdds", _MEASURE),
    "harm.risk_ratio": ("harm._measures:TwoRisks", _MEASURE),
    "harm.risk_difference": ("harm._measures:DifferenceOfRisks", _MEASURE),
    "harm.risk": ("harm._measures:SingleRisk", _MEASURE),
    "harm.rate_ratio": ("harm._measures:Rates", _MEASURE),
    "harm.hazard_ratio": ("harm._measures:Hazards", _MEASURE),
    "harm.mean_difference": ("harm._measures:DifferenceOfMeans", _MEASURE),
    "harm.mean_ratio": ("harm._measures:RatioOfMeans", _MEASURE),
    "harm.mean": ("harm._measures:SingleMean", _MEASURE),
    "harm.screen": (
        "harm:HarmScreen",
        f"{_RESULT} table groups subgroups p_harm scale model counts tests obstacle",
    ),
    "harm.event_counts": (
        "harm._screen.events:EventCounts",
        "used not_emergent of_unknown_patients of_patients_left_out unknown_patients uncoded",
    ),
    "beneficiaries.result": (
        "beneficiaries:BeneficiariesResult",
        f"{_LATENT_GROUPS} medoids converged agreement references p_naive subsets stability "
        "search roster levels",
    ),
    "beneficiaries.evaluation": ("beneficiaries:BeneficiariesEvaluation", _LATENT_GROUPS),
    "beneficiaries.gower_scale": ("beneficiaries._clustering:GowerScale", "specs low high"),
    "beneficiaries.medoids": ("beneficiaries._clustering:MedoidPair", "scale values"),
    "beneficiaries.selection": (
        "beneficiaries._selection:Search",
        "tried eligible tied min_group best_gap chance_gaps",
    ),
    "responders.result": (
        "responders:ResponderResult",
        f"{_RESULT} cutoff schemes coefficients trials p_value stability roster card response "
        "curves notes",
    ),
    "responders.evaluation": (
        "responders:ResponderEvaluation",
        f"{_RESULT} metrics medians cox aft cox_terms aft_terms log_rank cross_fitted card "
        "response curves terms notes",
    ),
    "responders.response": ("responders._response:Response", "name positive others unknown"),
    "responders.scorecard": ("responders._scoring:Scorecard", "terms encoding points cutoff"),
    "responders.terms": ("responders._scoring:Predictors", "specs sizes changes design"),
    "responders.encoding": (
        "responders._scoring:Encoding",
        "center basis loadings variance_shares",
    ),
}


def build(name: str, content: dict[str, Any]) -> Any:
    """Today's object for a record."""
    if name not in RECORDS:
        raise ValueError(f"pyitr has no {name!r}")
    cls, field_of = class_and_fields(name)
    return cls(**{field_of[key]: value for key, value in content.items()})


def take_apart(value: Any) -> tuple[str, dict[str, Any]]:
    """The reverse of `build`."""
    cls: type = type(value)
    name = _name_of(cls)
    return name, {key: getattr(value, field) for key, field in class_and_fields(name)[1].items()}


@cache
def class_and_fields(name: str) -> tuple[type, dict[str, str]]:
    """The class of a record, and the field that each of its keys fills."""
    home, keys = RECORDS[name]
    module, _, class_name = home.partition(":")
    cls = getattr(import_module(f"pyitr.{module}"), class_name)
    own = {field.name.lstrip("_"): field.name for field in fields(cls)}
    pairs = (entry.partition("=") for entry in keys.split())
    return cls, {key: other or own[key] for key, _, other in pairs}


@cache
def _name_of(cls: type) -> str:
    for name, (home, _) in RECORDS.items():
        if home.endswith(f":{cls.__name__}") and class_and_fields(name)[0] is cls:
            return name
    raise TypeError(f"{cls!r} has no record in the saved format, so it cannot be saved.")
