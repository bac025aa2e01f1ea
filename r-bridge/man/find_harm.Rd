% Generated from the Python source by `make r-package`. Do not edit.
\name{find_harm}
\alias{find_harm}
\title{Find who is at risk of harm, by the bagged individual treatment effect}
\description{
Find who is at risk of harm, by the bagged individual treatment effect.

A patient is at risk if, in at least half of the resamples, the treatment's effect for such a
patient is at or past \code{threshold}. That favours sensitivity, so the result also says how often
a harmless drug would be flagged.
}
\usage{
find_harm(
  data,
  outcome,
  covariates,
  better,
  threshold,
  scale,
  treatment = NULL,
  control = NULL,
  totals = NULL,
  exposure = NULL,
  event = NULL,
  censored = NULL,
  adjust = character(),
  propensity = "estimate",
  interactions = NULL,
  select = FALSE,
  resamples = 2000,
  firth = TRUE,
  positive = NULL,
  id = NULL,
  nominal = character(),
  seed = 0,
  threads = NULL,
  progress = NULL,
  formula = NULL
)
}
\arguments{
\item{data}{(data frame) A row per patient or, with \code{totals} or \code{exposure}, a row per
  group of patients.}
\item{outcome}{(string) The column of the adverse event (0/1, or text with \code{positive}), of a
  number of events, of a measurement, or of the time to an event.}
\item{covariates}{(character vector) Baseline columns that may mark who is at risk.}
\item{better}{("higher", "lower") Which way the outcome is good: "lower" for an adverse event,
  "higher" for the time to one.}
\item{threshold}{(number) The smallest harm that matters, in the units of \code{scale} turned so
  that larger is worse. An odds ratio of 1.2 is always 20\% higher odds of the bad outcome.}
\item{scale}{(string) "odds_ratio", "risk_difference", "rate_ratio", "hazard_ratio",
  "mean_difference" or "mean_ratio"; without \code{treatment}, "risk" or "mean".}
\item{treatment}{(string) The column of arms. Each is compared with \code{control}. Leave it out
  for a single-arm study.}
\item{control}{(string or number) The control arm. Required unless the arms are 0/1 or logical.}
\item{totals}{(string) For published counts, the column of patients in each row. \code{outcome}
  then counts events.}
\item{exposure}{(string) The column of person-time, for "rate_ratio". By default each patient
  counts as one unit.}
\item{event}{(string) For "hazard_ratio", the column that is 1 for an event and 0 for censoring.
  Leave it out if the time is a Surv.}
\item{censored}{(string) In place of \code{event}, a column that is 0 for an event, such as
  CDISC's CNSR.}
\item{adjust}{(character vector) Confounders, or the study in pooled trials. They enter the
  outcome and propensity models, but do not define who is at risk.}
\item{propensity}{(string, number, named list or classifier) "estimate", "randomized", list(arm =
  probability or column); with two arms also a number or column, the chance of treatment.}
\item{interactions}{(logical or character vector) Products of covariates, such as
  c("ckd:diabetes"). TRUE is all of them (all pairs if a covariate is continuous) and FALSE is
  none. By default, all if the covariates are categories that make at most 24 cells. Every term
  always interacts with the arm.}
\item{select}{(logical) Choose among many covariates by forward selection, repeated inside each
  resample.}
\item{resamples}{(whole number) The number of bootstrap resamples that vote.}
\item{firth}{(logical) Use Firth's penalty, which keeps estimates finite where a group has no
  events. FALSE is plain maximum likelihood. Means are never penalised.}
\item{positive}{(string or character vector) The levels of a text outcome (or of \code{event} or
  \code{censored}) that count as 1.}
\item{id}{(string) The patient column. Repeated patients are refused.}
\item{nominal}{(character vector) Covariates or confounders whose numbers are really codes.}
\item{seed}{(whole number) Fixes the resamples.}
\item{threads}{(whole number) By default, all that the process may use. The result does not depend
  on it.}
\item{progress}{(logical) Show a progress bar. By default, only for long work in a terminal.}
\item{formula}{In place of the arguments that name columns, as in
  \code{Surv(time, status) ~ age + sex}. Unnamed, it may come before or after the data.
  See \link{formulas}.}
}
\value{
A list of class pyitr_harm_result. With \code{$table}, \code{$patients}, \code{$coefficients}, \code{$false_flag_rate}, \code{predict()} and \code{evaluate()}.
\item{n}{The number of patients analysed.}
\item{excluded}{Those left out, counted by arm and reason.}
\item{settings}{The arguments of the call, as plain values.}
\item{table}{A row for each arm and group: counts, the effect, the vote, and the within-group
  test.}
\item{patients}{For each arm, how many of the patients analysed would have each status under it.}
\item{coefficients}{On the scale of the model's link, with 95\% limits.}
\item{false_flag_rate}{The chance that a harmless drug would have at least one row of \code{table}
  flagged.}
\item{baseline}{The patients' baseline characteristics by arm, as text: mean (SD) or n (\%).}
\item{finding}{The verdict in a word: "supported", "varies", "none" or "undetermined".}
\item{verdict}{The sentence that opens the summary.}
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
trial <- simulate_contrast_media_trial()
fit <- find_harm(
  trial, outcome = "nephropathy", better = "lower", covariates = c("ckd", "diabetes"),
  treatment = "medium", control = "IOCM", scale = "odds_ratio", threshold = 2
)
fit$table

# The simulation knows who is truly harmed.
new <- transform(simulate_contrast_media_trial(seed = 1), harmed = odds_ratio >= 2)
head(predict(fit, new))
evaluate(fit, new, harmed = "harmed")
}
