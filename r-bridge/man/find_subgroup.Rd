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
  competing = NULL,
  exposure = NULL,
  scale = NULL,
  horizon = NULL,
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
\item{outcome}{The column of a measurement, a yes/no or ordered outcome, a count of events, or a
  time to an event.}
\item{treatment}{The column of arms.}
\item{covariates}{The baseline columns that may define a subgroup.}
\item{better}{"higher" or "lower": which way the outcome is good. For a time to an event it
  applies to the time.}
\item{control}{The control arm. Required unless the arms are 0/1, logical or an ADaM flag. For a
  factor it is by default the first level.}
\item{event}{For a time to an event, the column that is 1 for an event and 0 for censoring (or R's
  2 and 1). Leave it out if the time is a Surv.}
\item{censored}{In place of \code{event}: a column that is 0 for an event, as CDISC's CNSR is.}
\item{competing}{The level or levels of the event column that are competing events.}
\item{exposure}{For a count of events, the column of time at risk.}
\item{scale}{The measure of effect. By default "hazard_ratio" for a time, "odds_ratio" for a
  yes/no or ordered outcome, "rate_ratio" with \code{exposure}, and else "mean_difference". Also
  "risk_ratio", "risk_difference" and "restricted_mean_difference".}
\item{horizon}{The time up to which the restricted mean is taken. By default it is chosen from the
  follow- up, and the summary states it.}
\item{strata}{The columns that the randomisation was stratified by.}
\item{cluster}{The column of the randomised or sampled unit, if that is not the patient. Several
  columns if it is numbered within the others.}
\item{weights}{The column of sampling weights.}
\item{depth}{The most conditions in a subgroup, or levels in a tree: 0 to 3, or "auto".}
\item{shape}{"box" for one arm inside a subgroup and another outside, or "tree" for an arm in each
  leaf.}
\item{inside}{The only arm allowed inside the subgroup, or "any".}
\item{cuts}{A number of quantiles, a list of cuts, "all", or a named list of those by column. A
  single cut is written list(50), since 50 is a count.}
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
\item{min_share}{The least share of patients on each side of a subgroup, or in each leaf.}
\item{max_share}{The greatest share of patients not given the control. Not for trees.}
\item{min_per_arm}{A group is given an arm only if at least this many of its patients had that
  arm.}
\item{top}{How many of the best rules to list.}
\item{importance}{The top share of all subgroups in which to count each covariate. 0 skips it.}
\item{resamples}{Replicates for the inference. 0 gives the search alone, and no verdict.}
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
\item{seed}{Seeds all that is drawn at random.}
\item{threads}{How many threads to use. By default all. The result does not depend on it.}
\item{progress}{Whether to show a bar. By default, for long work in a terminal.}
\item{formula}{In place of the arguments that name columns, as in
  \code{Surv(time, status) ~ age + sex}. Unnamed, it may come before or after the data.
  See \link{formulas}.}
}
\value{
A list of class pyitr_subgroup_result. With \code{contrasts}, \code{p_heterogeneity}, \code{ranking}, \code{rule}, \code{gain} and \code{recommended}.
\item{n}{The number of patients analysed.}
\item{excluded}{Those left out, counted by arm and reason.}
\item{settings}{The arguments of the call, as plain values.}
\item{balance}{Each term's largest standardised difference between arms, before and after
  weighting.}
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
\item{recommended}{The rule to act on, which \code{predict} applies: \code{rule} if that is
  supported, and otherwise the best once noise is shrunk away, which is usually one arm for all.}
\item{p_heterogeneity}{Tests that the effect of treatment, on \code{scale}, is the same for
  everyone.}
\item{ranking}{By covariate, best first: the \code{probability} that it modifies the effect, and
  \code{p_adjusted} for all the covariates.}
\item{importance}{For each covariate, the share of the top subgroups that use it, evened out for
  its cuts.}
\item{stability}{How much of the rule recurs in bootstrap samples. It holds \code{covariates},
  \code{agreement}, \code{patients}.}
\item{p_absolute}{The same test as \code{p_heterogeneity}, on the difference scale.}
\item{detectable}{The smallest difference in effect between two halves of the patients that the
  test would find 80\% of the time, on \code{scale}: a ratio of ratios, or a difference of
  differences.}
\item{modifier}{The subgroup whose effect differs most from that of the rest. Often it is not the
  rule.}
\item{depth}{The depth that was searched, or that depth="auto" chose.}
\item{top}{The best rules, best first: rule, apparent value and size.}
\item{baseline}{The patients' baseline characteristics by arm, as text: mean (SD) or n (\%).}
\item{finding}{The verdict in a word: "supported", "varies", "none" or "undetermined".}
\item{overall}{For observational data, the overall effect both crude and adjusted. Otherwise
  NULL.}
\item{table}{The main table: \code{contrasts}, with \code{group} as a column.}
\item{verdict}{The sentence that opens the summary.}
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
trial <- read_trial("example:gbsg2")
fit <- find_subgroup(
  Surv(time, cens) ~ age + tsize + pnodes + progrec, data = trial,
  treatment = "horTh", control = "no", better = "higher"
)
fit
tidy(fit)
fit$ranking
table(predict(fit, trial))
}
