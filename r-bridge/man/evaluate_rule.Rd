% Generated from the Python source by `make r-package`. Do not edit.
\name{evaluate_rule}
\alias{evaluate_rule}
\title{Judge a rule that was fixed before these data were seen, with ordinary intervals}
\description{
Judge a rule that was fixed before these data were seen, with ordinary intervals.

Three questions are answered apart: does the arm work in the subgroup, does it work better
there than elsewhere, and does the rule beat one arm for all?
}
\usage{
evaluate_rule(
  data,
  rule,
  outcome,
  treatment,
  better,
  covariates = character(),
  control = NULL,
  event = NULL,
  censored = NULL,
  horizon = NULL,
  competing = NULL,
  exposure = NULL,
  scale = NULL,
  strata = character(),
  cluster = NULL,
  weights = NULL,
  propensity = "estimate",
  estimator = "aipw",
  outcome_model = NULL,
  adjust = character(),
  margin = 0,
  missing = "weight",
  overlap = 0.01,
  positive = NULL,
  negative = NULL,
  id = NULL,
  nominal = character(),
  na = NULL,
  as_is = character(),
  labels = NULL,
  seed = 0,
  threads = NULL,
  progress = NULL,
  formula = NULL
)
}
\arguments{
\item{data}{A table with a row per patient.}
\item{rule}{A Rule, its text, or the result of find_subgroup on other patients. Conditions alone
  mean the treated arm inside and control outside.}
\item{outcome}{The column of a measurement, a yes/no or ordered outcome, a count of events, or a
  time to an event.}
\item{treatment}{The column of arms.}
\item{better}{"higher" or "lower": which way the outcome is good. For a time to an event it
  applies to the time.}
\item{covariates}{Baseline columns for the models, beside those in the rule.}
\item{control}{The control arm. Required unless the arms are 0/1, logical or an ADaM flag. For a
  factor it is by default the first level.}
\item{event}{For a time to an event, the column that is 1 for an event and 0 for censoring (or R's
  2 and 1). Leave it out if the time is a Surv.}
\item{censored}{In place of \code{event}: a column that is 0 for an event, as CDISC's CNSR is.}
\item{horizon}{The time up to which the restricted mean is taken. By default it is chosen from the
  follow- up, and the summary states it.}
\item{competing}{The level or levels of the event column that are competing events.}
\item{exposure}{For a count of events, the column of time at risk.}
\item{scale}{The measure of effect. By default "hazard_ratio" for a time, "odds_ratio" for a
  yes/no or ordered outcome, "rate_ratio" with \code{exposure}, and else "mean_difference". Also
  "risk_ratio", "risk_difference" and "restricted_mean_difference".}
\item{strata}{The columns that the randomisation was stratified by.}
\item{cluster}{The column of the randomised or sampled unit, if that is not the patient. Several
  columns if it is numbered within the others.}
\item{weights}{The column of sampling weights.}
\item{propensity}{"estimate", "randomized", a number or column for each arm as list(arm = p). With
  two arms also one number or column: the chance of the treated arm.}
\item{estimator}{"aipw" (doubly robust), "residual" (the paper's) or "ipw" (raw weighting).}
\item{outcome_model}{A model cannot be passed from R. Leave it out.}
\item{adjust}{Baseline columns to adjust for, such as confounders, the site or the study. They
  enter the models, and define no subgroup.}
\item{margin}{The benefit over control that treatment must exceed, on the difference scale: a
  number, list(arm = number), or "average" to find whom to enrol in an enriched trial.}
\item{missing}{For missing outcomes: "weight" similar patients up, "drop" them, or raise an
  "error".}
\item{overlap}{Patients whose chance of some arm is below this are left out and counted.}
\item{positive}{The level or levels that count as 1 in a text outcome, or in the event column.}
\item{negative}{The level or levels that count as 0, or as censored in \code{event}. Beside
  \code{positive}, a level in neither is missing. "" names a blank.}
\item{id}{The column that names the patient. Repeated patients are refused.}
\item{nominal}{Number columns that are really codes.}
\item{na}{Values that mean missing, as list(column = codes), such as 999 or "Unknown".}
\item{as_is}{Columns whose names and values mean just what they say: 99 is a number, and "Unknown"
  is a level. It answers the refusals that doubt them.}
\item{labels}{What to call columns in summaries and figures, as list(column = text). By default
  the file's own variable labels.}
\item{seed}{Seeds the folds of any model that is cross-fitted.}
\item{threads}{Has no effect, as there is no search.}
\item{progress}{Whether to show a bar. By default, for long work in a terminal.}
\item{formula}{In place of the arguments that name columns, as in
  \code{Surv(time, status) ~ age + sex}. Unnamed, it may come before or after the data.
  See \link{formulas}.}
}
\value{
A list of class pyitr_evaluation. With \code{finding}, \code{contrasts}, \code{p_interaction}, \code{gain}, \code{value}, \code{effects}, \code{arms} and \code{balance}.
\item{n}{The number of patients analysed.}
\item{excluded}{Those left out, counted by arm and reason.}
\item{settings}{The arguments of the call, as plain values.}
\item{balance}{Each term's largest standardised difference between arms, before and after
  weighting.}
\item{rule}{Who gets which arm. It is applied exactly as it is printed.}
\item{value}{The estimated mean outcome if everyone followed the rule. Apparent, if a search chose
  it.}
\item{gain}{What the rule gains over the best single arm, with its 95\% interval. It holds
  \code{estimate}, \code{lower}, \code{upper}.}
\item{contrasts}{Each arm against control on \code{scale}, in all patients and in each of the
  rule's groups.}
\item{arms}{For each arm, the estimated mean outcome if everyone got it, with a 95\% interval.}
\item{effects}{For each group, its size, its mean under each arm, and the benefit of \code{arm}
  over \code{versus}.}
\item{p_interaction}{Tests that the effect on \code{scale} is the same in the rule's groups. NULL
  if only one of them has both arms.}
\item{baseline}{The patients' baseline characteristics by arm, as text: mean (SD) or n (\%).}
\item{finding}{The verdict in a word: "supported", "varies", "none" or "undetermined".  It is
  "supported" if the rule gains, or if the trial enrolled only the group and the arm works there,
  and "varies" if only \code{p_interaction} is small.}
\item{overall}{For observational data, the overall effect both crude and adjusted. Otherwise
  NULL.}
\item{table}{The main table: \code{contrasts}, with \code{group} as a column.}
\item{verdict}{The sentence that opens the summary.}
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
trial <- read_trial("example:gbsg2")
check <- evaluate_rule(
  Surv(time, cens) ~ 1, data = trial, rule = 'if progrec > 20 then "yes" else "no"',
  treatment = "horTh", control = "no", better = "higher"
)
check
confint(check)
}
