% Generated from the Python source by `make r-package`. Do not edit.
\name{find_subgroup}
\alias{find_subgroup}
\title{Find who should get which treatment, and say whether the finding is real}
\description{
Find who should get which treatment, and say whether the finding is real.
}
\usage{
find_subgroup(
  data,
  outcome,
  treatment,
  covariates,
  better,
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
  depth = 2,
  shape = "box",
  inside = "any",
  cuts = 9,
  propensity = "estimate",
  estimator = "aipw",
  outcome_model = NULL,
  adjust = character(),
  margin = 0,
  missing = "weight",
  overlap = 0.01,
  min_share = 0.05,
  max_share = 1,
  min_per_arm = 5,
  top = 100,
  importance = 0.01,
  resamples = 1000,
  positive = NULL,
  id = NULL,
  nominal = character(),
  labels = NULL,
  seed = 0,
  threads = NULL,
  progress = NULL,
  formula = NULL
)
}
\arguments{
\item{data}{A table with a row per patient.}
\item{outcome}{The column of a number, a yes/no outcome, or a time to an event.}
\item{treatment}{The column of arms.}
\item{covariates}{The baseline columns that the rule may use.}
\item{better}{"higher" or "lower". In survival it applies to the time.}
\item{control}{The control arm. Required unless the arms are 0/1 or logical.}
\item{event}{For survival, the column that is 1 for an event and 0 for censoring (or R's 2 and 1).
  Leave it out if the time is a Surv.}
\item{censored}{For survival, in place of event: a column that is 0 for an event, as CDISC's CNSR
  is.}
\item{horizon}{For survival, the time up to which the mean time without the event is taken.}
\item{competing}{The level or levels of the event column that are competing events.}
\item{exposure}{For a count of events, the column of time at risk.}
\item{scale}{The measure of effect. By default "hazard_ratio" for a time, "odds_ratio" for a
  yes/no or ordered outcome, "rate_ratio" with \code{exposure}, and else "mean_difference". Also
  "risk_ratio", "risk_difference" and "restricted_mean_difference".}
\item{strata}{The columns that the randomisation was stratified by.}
\item{cluster}{The column of the randomised or sampled unit, if that is not the patient.}
\item{weights}{The column of sampling weights.}
\item{depth}{The most conditions in a box, or levels in a tree: 0 to 3, or "auto".}
\item{shape}{"box" for one arm inside and another outside, or "tree" for an arm in each leaf.}
\item{inside}{The only arm allowed inside a box, or "any".}
\item{cuts}{A number of quantiles, a list of cuts, "all", or a named list of those by column. A
  single cut is written list(50), since 50 is a count.}
\item{propensity}{"estimate", "randomized", a number or column for each arm as list(arm = p). With
  two arms also one number or column: the chance of the treated arm.}
\item{estimator}{"aipw" (doubly robust), "residual" (the paper's) or "ipw" (raw weighting).}
\item{outcome_model}{A model cannot be passed from R. Leave it out.}
\item{adjust}{Confounders, or the study in pooled trials. They enter the models, censoring
  included, and not the rule.}
\item{margin}{The benefit over control that treatment must exceed: a number, list(arm = number),
  or "average" to find those who gain more than most.}
\item{missing}{For missing outcomes: "weight" similar patients up, "drop" them, or raise an
  "error".}
\item{overlap}{Patients whose chance of some arm is below this are left out and counted.}
\item{min_share}{The least share of patients on each side of a box, or in each leaf.}
\item{max_share}{The greatest share of patients not given the control. For boxes only.}
\item{min_per_arm}{A group is given an arm only if at least this many of its patients had that
  arm.}
\item{top}{How many of the best rules to list.}
\item{importance}{The top share of all boxes in which to count each covariate. 0 skips it.}
\item{resamples}{Replicates for the inference. 0 gives the search alone, and no verdict.}
\item{positive}{The level or levels that count as 1 in a text outcome, or in the event column.}
\item{id}{The column that names the patient. Repeated patients are refused.}
\item{nominal}{Number columns that are really codes.}
\item{labels}{What to call columns in summaries and figures, as list(column = text). By default
  the file's own variable labels.}
\item{seed}{Seeds the resampling.}
\item{threads}{How many threads to use. By default all. The result does not depend on it.}
\item{progress}{Whether to show a bar. By default, for long work in a terminal.}
\item{formula}{In place of the arguments that name columns, as in
  \code{Surv(time, status) ~ age + sex}. Unnamed, it may come before or after the data.
  See \link{formulas}.}
}
\value{
A list of class pyitr_subgroup_result. With \code{rule}, \code{value}, \code{gain}, \code{p_heterogeneity}, \code{modifier}, \code{effects}, \code{arms}, \code{top}, \code{importance}, \code{stability} and \code{balance}.
\item{n}{The number of patients analysed.}
\item{excluded}{Those left out, counted by arm and reason.}
\item{settings}{The arguments of the call, as plain values.}
\item{rule}{Who gets which arm. It is applied exactly as it is printed.}
\item{value}{The estimated mean outcome if everyone followed the rule. Apparent, if a search chose
  it.}
\item{gain}{What such rules gain over the best single arm, in held-out patients. NULL if
  resamples=0. It holds \code{estimate}, \code{lower}, \code{upper}.}
\item{contrasts}{Each arm against control on \code{scale}, in all patients and in each of the
  rule's groups.}
\item{arms}{For each arm, the estimated mean outcome if everyone got it, with a 95\% interval.}
\item{effects}{For each group, its size, its mean under each arm, and the benefit of \code{arm}
  over \code{versus}.}
\item{balance}{Each term's largest standardised difference between arms, before and after
  weighting.}
\item{depth}{The depth that was searched, or that depth="auto" chose.}
\item{top}{The best rules, best first: rule, apparent value and size.}
\item{importance}{For each covariate, the share of the top boxes that use it.}
\item{stability}{How much of the rule recurs in bootstrap resamples. NULL if resamples=0. It holds
  \code{covariates}, \code{agreement}, \code{patients}.}
\item{baseline}{The patients' baseline characteristics by arm, as text: mean (SD) or n (\%).}
\item{finding}{The verdict in a word: "supported", "varies", "none" or "undetermined".}
\item{modifier}{The box whose effect differs most from that of the rest. Often it is not the
  rule.}
\item{overall}{For observational data, the overall effect both crude and adjusted. Otherwise
  NULL.}
\item{p_heterogeneity}{Tests that the effect of treatment is the same for everyone.}
\item{verdict}{The sentence that opens the summary.}
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
trial <- read_trial("example:gbsg2")
fit <- find_subgroup(
  trial, outcome = "time", event = "cens", horizon = 1825, better = "higher",
  treatment = "horTh", control = "no", covariates = c("age", "tsize", "pnodes", "progrec")
)
fit
fit$p_heterogeneity
fit$gain$estimate
table(predict(fit, trial))
}
