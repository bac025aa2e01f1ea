% Generated from the Python source by `make r-package`. Do not edit.
\name{evaluate_rule}
\alias{evaluate_rule}
\title{Judge a rule that was fixed before these data were seen, with ordinary intervals}
\description{
Judge a rule that was fixed before these data were seen, with ordinary intervals.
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
  propensity = "estimate",
  estimator = "aipw",
  outcome_model = NULL,
  adjust = character(),
  margin = 0,
  missing = "weight",
  overlap = 0.01,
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
\item{data}{A table with a row per patient.}
\item{rule}{A Rule or its text. Conditions alone mean the treated arm inside and control outside.}
\item{outcome}{The column of a number, a yes/no outcome, or a time to an event.}
\item{treatment}{The column of arms.}
\item{better}{"higher" or "lower". In survival it applies to the time.}
\item{covariates}{Baseline columns for the models, beside those in the rule.}
\item{control}{The control arm. Required unless the arms are 0/1 or logical.}
\item{event}{For survival, the column that is 1 for an event and 0 for censoring (or R's 2 and 1).
  Leave it out if the time is a Surv.}
\item{censored}{For survival, in place of event: a column that is 0 for an event, as CDISC's CNSR
  is.}
\item{horizon}{For survival, the time up to which the mean time without the event is taken.}
\item{propensity}{"estimate", "randomized", a number or column for each arm as list(arm = p). With
  two arms also one number or column: the chance of the treated arm.}
\item{estimator}{"aipw" (doubly robust), "residual" (the paper's) or "ipw" (raw weighting).}
\item{outcome_model}{A model cannot be passed from R. Leave it out.}
\item{adjust}{Confounders, or the study in pooled trials. They enter the models, censoring
  included, and not the rule.}
\item{margin}{The benefit over control that treatment must exceed: a number, list(arm = number) or
  "average".}
\item{missing}{For missing outcomes: "weight" similar patients up, "drop" them, or raise an
  "error".}
\item{overlap}{Patients whose chance of some arm is below this are left out and counted.}
\item{positive}{The level or levels that count as 1 in a text outcome, or in the event column.}
\item{id}{The column that names the patient. Repeated patients are refused.}
\item{nominal}{Number columns that are really codes.}
\item{seed}{Seeds any scikit-learn model.}
\item{threads}{Has no effect, as there is no search.}
\item{progress}{Has no effect, as there is no search.}
\item{formula}{In place of the arguments that name columns, as in
  \code{Surv(time, status) ~ age + sex}. Unnamed, it may come before or after the data.
  See \link{formulas}.}
}
\value{
A list of class pyitr_evaluation. With \code{value}, \code{gain}, \code{effects}, \code{arms} and \code{balance}.
\item{n}{The number of patients analysed.}
\item{excluded}{Those left out, counted by arm and reason.}
\item{settings}{The arguments of the call, as plain values.}
\item{rule}{Who gets which arm. It is applied exactly as it is printed.}
\item{value}{The estimated mean outcome if everyone followed the rule. Apparent, if a search chose
  it.}
\item{gain}{What the rule gains over the best single arm, with its 95\% interval. It holds
  \code{estimate}, \code{lower}, \code{upper}.}
\item{arms}{For each arm, the estimated mean outcome if everyone got it, with a 95\% interval.}
\item{effects}{For each group, its size, its mean under each arm, and the benefit of \code{arm}
  over \code{versus}.}
\item{balance}{Each term's largest standardised difference between arms, before and after
  weighting.}
\item{baseline}{The patients' baseline characteristics by arm, as text: mean (SD) or n (\%).}
\item{finding}{The verdict in a word: "supported", "varies", "none" or "undetermined".}
\item{verdict}{The sentence that opens the summary.}
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
trial <- read_trial("example:gbsg2")
evaluate_rule(
  trial, 'if progrec > 20 then "yes" else "no"',
  outcome = "time", event = "cens", horizon = 1825, better = "higher",
  treatment = "horTh", control = "no"
)
}
