% Generated from the Python source by `make r-package`. Do not edit.
\name{evaluate.pyitr_responder_result}
\alias{evaluate.pyitr_responder_result}
\title{Check the score against response and survival, beside the standard cutoff of 0.5}
\description{
Check the score against response and survival, beside the standard cutoff of 0.5.

Patients that the score was learned from are recognised, and each is called by a score and
cutoff learned without them. So one trial can serve for both steps. A score that was saved,
or made in R, does not know who is who: give it all of those patients or none.
}
\usage{
\method{evaluate}{pyitr_responder_result}(
  object,
  test,
  time,
  landmark,
  event = NULL,
  censored = NULL,
  adjust = NULL,
  adjust_components = FALSE,
  aft = "weibull",
  positive = NULL,
  negative = NULL,
  id = NULL,
  nominal = character(),
  na = NULL,
  as_is = character(),
  labels = NULL,
  threads = NULL,
  progress = NULL,
  formula = NULL,
  ...
)
}
\arguments{
\item{object}{The result.}
\item{test}{An unseen trial or the training trial, with a row per patient. An unseen one may lack
  the response column, and then only survival is compared.}
\item{time}{The column of time to the event, such as overall survival.}
\item{landmark}{Survival is compared from this time on, among patients still at risk. Every scan
  that the score uses must have been taken by then.}
\item{event}{For a time to an event, the column that is 1 for an event and 0 for censoring (or R's
  2 and 1). Leave it out if the time is a Surv.}
\item{censored}{In place of \code{event}: a column that is 0 for an event, as CDISC's CNSR is.}
\item{adjust}{Baseline columns that the Cox and AFT models adjust for. By default the score's
  covariates; an empty list for none.}
\item{adjust_components}{Also adjust for the principal components of tumour change, as the paper
  does. What is left to test is then only a jump in survival at the cutoff.}
\item{aft}{The distribution of the accelerated failure time model: "weibull", "lognormal" or
  "loglogistic".}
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
\item{threads}{How many threads to use. By default all. The result does not depend on it.}
\item{progress}{Whether to show a bar. By default, for long work in a terminal.}
\item{formula}{In place of the arguments that name columns, as in
  \code{Surv(time, status) ~ 1}. Unnamed, it may come before or after the data.
  See \link{formulas}.}
\item{...}{Not used, except that the table may be named \code{data} or \code{newdata}.}
}
\value{
A list of class pyitr_responder_evaluation. With \code{$metrics}, \code{$medians}, \code{$cox}, \code{$aft}, \code{$cox_terms} and \code{$aft_terms}.
\item{n}{The number of patients analysed.}
\item{excluded}{Those left out, counted by arm and reason.}
\item{settings}{The arguments of the call, as plain values.}
\item{metrics}{Agreement with the response, among all patients in whom it is known.}
\item{medians}{Kaplan-Meier median time from the landmark with its 95\% interval; inf if not
  reached.}
\item{cox}{The adjusted hazard ratio of predicted responders, its 95\% interval, p and partial
  AIC. \code{p_wald} is the plain Wald p-value, as R prints it, which is too small when events are
  few.}
\item{aft}{Their adjusted ratio of survival times, its 95\% interval, p and AIC.}
\item{cox_terms}{Every term of the Cox models, per unit of its column. NA if it has no finite
  estimate.}
\item{aft_terms}{Every term of the accelerated failure time models, with the intercept and log
  scale.}
\item{log_rank}{The unadjusted p-value.}
\item{cross_fitted}{How many patients were among those that the score was learned from, and were
  therefore called by a score learned without them. 0 for an unseen trial.}
\item{baseline}{The patients' baseline characteristics by arm, as text: mean (SD) or n (\%).}
\item{finding}{Is "supported" if predicted responders have the lower risk of the event.}
\item{table}{The main table: \code{cox}, with the hazard ratio as \code{estimate}.}
\item{verdict}{The sentence that opens the summary.}
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
trials <- simulate_lung_trials()
fit <- segment_responders(
  subset(trials, trial < 3), response = "response", positive = c("CR", "PR"), trial = "trial",
  covariates = c("age", "sex"), sizes = c("baseline", "size_1", "size_2"), schemes = "kfold_5"
)
fit$cutoff

unseen <- subset(trials, trial == 3)
head(predict(fit, unseen))
check <- evaluate(fit, Surv(weeks, died) ~ 1, unseen, landmark = 24)
check$cox
}
