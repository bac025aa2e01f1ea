% Generated from the Python source by `make r-package`. Do not edit.
\name{compare_subgroups}
\alias{compare_subgroups}
\title{Estimate the effect in subgroups that were fixed in advance, and draw their forest plot}
\description{
Estimate the effect in subgroups that were fixed in advance, and draw their forest plot.

It gives counts and effects, tests of interaction with and without allowance for their number,
and shrunken estimates. Confounding and missing outcomes are allowed for as in evaluate_rule.
}
\usage{
compare_subgroups(
  data,
  outcome,
  treatment,
  better,
  by = character(),
  covariates = character(),
  control = NULL,
  event = NULL,
  censored = NULL,
  competing = NULL,
  exposure = NULL,
  positive = NULL,
  negative = NULL,
  scale = NULL,
  horizon = NULL,
  adjust = character(),
  strata = character(),
  cluster = NULL,
  weights = NULL,
  propensity = "estimate",
  missing = "weight",
  overlap = 0.01,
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
\item{outcome}{The column of a measurement, a yes/no or ordered outcome, a count of events, or a
  time to an event.}
\item{treatment}{The column of arms.}
\item{better}{"higher" or "lower": which way the outcome is good. For a time to an event it
  applies to the time.}
\item{by}{The subgroups: columns, list(column = cuts), rules as text such as "nodes > 3", or a
  list of those. A column of more than six different numbers is divided at its median unless it
  has cuts. A value equal to a cut is in the lower subgroup, unless the cut is written ">= 65".
  Missing values have a subgroup of their own. With none, the overall effect is given alone. Cuts
  are written list("sex", age = c(50, 65)).}
\item{covariates}{Baseline columns, beside those in \code{by}, that may explain who got which arm
  or whose outcome is missing. They enter the weights, and define no subgroup.}
\item{control}{The control arm. Required unless the arms are 0/1, logical or an ADaM flag. For a
  factor it is by default the first level.}
\item{event}{For a time to an event, the column that is 1 for an event and 0 for censoring (or R's
  2 and 1). Leave it out if the time is a Surv.}
\item{censored}{In place of \code{event}: a column that is 0 for an event, as CDISC's CNSR is.}
\item{competing}{The level or levels of the event column that are competing events.}
\item{exposure}{For a count of events, the column of time at risk.}
\item{positive}{The level or levels that count as 1 in a text outcome, or in the event column.}
\item{negative}{The level or levels that count as 0, or as censored in \code{event}. Beside
  \code{positive}, a level in neither is missing. "" names a blank.}
\item{scale}{The measure of effect. By default "hazard_ratio" for a time, "odds_ratio" for a
  yes/no or ordered outcome, "rate_ratio" with \code{exposure}, and else "mean_difference". Also
  "risk_ratio", "risk_difference" and "restricted_mean_difference".}
\item{horizon}{The time up to which the restricted mean is taken. By default it is chosen from the
  follow- up, and the summary states it.}
\item{adjust}{Baseline columns to adjust for, such as confounders, the site or the study. They
  enter the models, and define no subgroup.}
\item{strata}{The columns that the randomisation was stratified by.}
\item{cluster}{The column of the randomised or sampled unit, if that is not the patient. Several
  columns if it is numbered within the others.}
\item{weights}{The column of sampling weights.}
\item{propensity}{"estimate", "randomized", a number or column for each arm as list(arm = p). With
  two arms also one number or column: the chance of the treated arm.}
\item{missing}{For missing outcomes: "weight" similar patients up, "drop" them, or raise an
  "error".}
\item{overlap}{Patients whose chance of some arm is below this are left out and counted.}
\item{id}{The column that names the patient. Repeated patients are refused.}
\item{nominal}{Number columns that are really codes.}
\item{na}{Values that mean missing, as list(column = codes), such as 999 or "Unknown".}
\item{as_is}{Columns whose names and values mean just what they say: 99 is a number, and "Unknown"
  is a level. It answers the refusals that doubt them.}
\item{labels}{What to call columns in summaries and figures, as list(column = text). By default
  the file's own variable labels.}
\item{seed}{Seeds all that is drawn at random.}
\item{threads}{How many threads to use. By default all. The result does not depend on it.}
\item{progress}{Whether to show a bar. By default, for long work in a terminal.}
\item{formula}{In place of the arguments that name columns, as in
  \code{Surv(time, status) ~ age + sex}. Unnamed, it may come before or after the data.
  See \link{formulas}.}
}
\value{
A list of class pyitr_subgroup_comparison.
\item{n}{The number of patients analysed.}
\item{excluded}{Those left out, counted by arm and reason.}
\item{settings}{The arguments of the call, as plain values.}
\item{balance}{Each term's largest standardised difference between arms, before and after
  weighting.}
\item{table}{A row for "all" and for each level, and for each arm but control: covariate, level,
  arm, n, n_control, events, events_control, estimate, lower, upper and p; shrunk, shrunk_lower
  and shrunk_upper; the covariate's p_interaction, and p_adjusted for the number of covariates;
  \code{sparse} marks an arm without events. A time to event also has each arm's median.}
\item{baseline}{The patients' baseline characteristics by arm, as text: mean (SD) or n (\%).}
\item{finding}{It is "varies" if an interaction test is significant after allowing for their
  number, and "undetermined" if there is none to trust, as with by=().}
\item{overall}{For observational data, the overall effect both crude and adjusted. Otherwise
  NULL.}
\item{verdict}{The sentence that opens the summary.}
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
trial <- read_trial("example:gbsg2")
forest <- compare_subgroups(
  Surv(time, cens) ~ menostat + tgrade, data = trial, by = list(age = c(50, 60), "pnodes > 3"),
  treatment = "horTh", control = "no", better = "higher"
)
forest
tidy(forest)
plot(forest)
}
