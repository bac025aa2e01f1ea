% Generated from the Python source by `make r-package`. Do not edit.
\name{find_harm}
\alias{find_harm}
\title{Test whether a drug harms any group of patients, and find who is at risk}
\description{
Test whether a drug harms any group of patients, and find who is at risk.

The verdict allows for every group that was looked at. A patient is flagged at risk if, in at
least half of the bootstrap resamples, the effect for such a patient is at or past \code{threshold}:
the bagged individual treatment effect. Flags favour sensitivity, and are leads.
}
\usage{
find_harm(
  data,
  outcome,
  covariates,
  better,
  threshold,
  scale = NULL,
  treatment = NULL,
  control = NULL,
  totals = NULL,
  exposure = NULL,
  event = NULL,
  censored = NULL,
  competing = NULL,
  strata = character(),
  cluster = NULL,
  weights = NULL,
  adjust = character(),
  propensity = "estimate",
  missing = "weight",
  overlap = 0.01,
  interactions = NULL,
  select = FALSE,
  resamples = 2000,
  firth = TRUE,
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
\item{data}{A table with a row per patient or, with \code{totals} or \code{exposure}, a row per
  group of patients.}
\item{outcome}{The column of a measurement, a yes/no or ordered outcome, a count of events, or a
  time to an event.}
\item{covariates}{Baseline columns that may mark who is at risk.}
\item{better}{"higher" or "lower": which way the outcome is good. For a time to an event it
  applies to the time.}
\item{threshold}{The smallest harm that matters, in the units of \code{scale} turned so that
  larger is worse. An odds ratio of 1.2 is always 20\% higher odds of the bad outcome.}
\item{scale}{By default "odds_ratio" for a yes/no or ordered outcome, "hazard_ratio" for a time,
  "rate_ratio" with \code{exposure}, and else "mean_difference". Also "risk_ratio",
  "risk_difference" and "mean_ratio". Without \code{treatment}, "risk" or "mean".}
\item{treatment}{The column of arms. Each is compared with \code{control}. Leave it out for a
  single-arm study.}
\item{control}{The control arm. Required unless the arms are 0/1, logical or an ADaM flag. For a
  factor it is by default the first level.}
\item{totals}{For published counts, the column of patients in each row. \code{outcome} then counts
  events.}
\item{exposure}{For a count of events, the column of time at risk.}
\item{event}{For a time to an event, the column that is 1 for an event and 0 for censoring (or R's
  2 and 1). Leave it out if the time is a Surv.}
\item{censored}{In place of \code{event}: a column that is 0 for an event, as CDISC's CNSR is.}
\item{competing}{The level or levels of the event column that are competing events.}
\item{strata}{The columns that the randomisation was stratified by.}
\item{cluster}{The column of the randomised or sampled unit, if that is not the patient. Several
  columns if it is numbered within the others.}
\item{weights}{The column of sampling weights.}
\item{adjust}{Baseline columns to adjust for, such as confounders, the site or the study. They
  enter the models, and define no subgroup.}
\item{propensity}{"estimate", "randomized", a number or column for each arm as list(arm = p). With
  two arms also one number or column: the chance of the treated arm.}
\item{missing}{For missing outcomes: "weight" similar patients up, "drop" them, or raise an
  "error".}
\item{overlap}{Patients whose chance of some arm is below this are left out and counted.}
\item{interactions}{Products of covariates, such as c("ckd:diabetes"). TRUE is all of them (all
  pairs if a covariate is continuous) and FALSE is none. By default, all if the covariates are
  categories that make at most 24 cells. Every term always interacts with the arm.}
\item{select}{Choose among many covariates by forward selection, repeated inside each resample.}
\item{resamples}{The number of bootstrap resamples that vote.}
\item{firth}{Use Firth's penalty, which keeps estimates finite where a group has no events. FALSE
  is plain maximum likelihood. Means are never penalised.}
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
A list of class pyitr_harm_result. With \code{$p_harm}, \code{$table}, \code{$overall}, \code{$patients}, \code{$coefficients}, \code{$false_flag_rate}, \code{predict()} and \code{evaluate()}.
\item{n}{The number of patients analysed.}
\item{excluded}{Those left out, counted by arm and reason.}
\item{settings}{The arguments of the call, as plain values.}
\item{balance}{Each term's largest standardised difference between arms, before and after
  weighting.}
\item{table}{A row for each arm and group: counts, the model's effect and the crude one, the vote
  and status, the group's own test, and \code{p_adjusted}.}
\item{patients}{For each arm, how many of the patients analysed would have each status under it.}
\item{coefficients}{On the scale of the model's link, with 95\% limits.}
\item{false_flag_rate}{The chance that a harmless drug would have at least one row of \code{table}
  flagged.}
\item{p_harm}{Is any group harmed, allowing for all that were looked at? One-sided. NULL if the
  data cannot say.}
\item{overall}{The effects in all patients, as \code{compare_subgroups} gives them. NULL in a
  single arm.}
\item{baseline}{The patients' baseline characteristics by arm, as text: mean (SD) or n (\%).}
\item{finding}{The verdict in a word: "supported", "none" or "undetermined".}
\item{verdict}{The sentence that opens the summary.}
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
trial <- simulate_contrast_media_trial()
fit <- find_harm(
  nephropathy ~ ckd + diabetes, data = trial, better = "lower",
  treatment = "medium", control = "IOCM", scale = "odds_ratio", threshold = 2
)
fit$table

# The simulation knows who is truly harmed.
new <- transform(simulate_contrast_media_trial(seed = 1), harmed = odds_ratio >= 2)
head(predict(fit, new))
evaluate(fit, new, harmed = "harmed")
}
