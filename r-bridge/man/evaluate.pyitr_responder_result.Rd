% Generated from the Python source by `make r-package`. Do not edit.
\name{evaluate.pyitr_responder_result}
\alias{evaluate.pyitr_responder_result}
\title{Check the score on an unseen trial, beside the standard cutoff of 0.5}
\description{
Check the score on an unseen trial, beside the standard cutoff of 0.5.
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
  id = NULL,
  nominal = character(),
  formula = NULL,
  ...
)
}
\arguments{
\item{object}{The result.}
\item{test}{(data frame) The unseen trial, with a row per patient. Nothing is learned from it.
  Without the response column, only survival is compared.}
\item{time}{(string) The column of time to the event, such as overall survival.}
\item{landmark}{(number) Survival is compared from this time on, among patients still at risk.
  Every scan that the score uses must have been taken by then.}
\item{event}{(string) The column in which 1 is an event. Leave it out if the time is a Surv.}
\item{censored}{(string) In place of \code{event}, the column in which 0 is an event (CDISC's
  CNSR).}
\item{adjust}{(character vector) Columns that the Cox and AFT models adjust for. By default the
  score's covariates; an empty list for none.}
\item{adjust_components}{(logical) Also adjust for the principal components of tumour change, as
  the paper does. What is left to test is then only a jump in survival at the cutoff.}
\item{aft}{("weibull", "lognormal", "loglogistic") The distribution of the accelerated failure
  time model.}
\item{positive}{(string or character vector) The levels that count as 1 in a text \code{event} or
  \code{censored} column.}
\item{id}{(string) The patient column. Repeated patients are refused.}
\item{nominal}{(character vector) Columns of \code{adjust} whose numbers are really codes.}
\item{formula}{In place of the arguments that name columns, as in
  \code{Surv(time, status) ~ 1}. Unnamed, it may come before or after the data.
  See \link{formulas}.}
\item{...}{Not used, except that \code{newdata} may stand for \code{data}.}
}
\value{
A list of class pyitr_responder_evaluation. With \code{$metrics}, \code{$medians}, \code{$cox} and \code{$aft}.
\item{n}{The number of patients analysed.}
\item{excluded}{Those left out, counted by arm and reason.}
\item{settings}{The arguments of the call, as plain values.}
\item{metrics}{Agreement with the response, among all patients in whom it is known.}
\item{medians}{Kaplan-Meier median time from the landmark with its 95\% interval; inf if not
  reached.}
\item{cox}{The adjusted hazard ratio of predicted responders, its 95\% interval, p and partial
  AIC. \code{p_wald} is lifelines' own p-value, which is too small when events are few.}
\item{aft}{Their adjusted ratio of survival times, its 95\% interval, p and AIC.}
\item{log_rank}{The unadjusted p-value.}
\item{baseline}{The patients' baseline characteristics by arm, as text: mean (SD) or n (\%).}
\item{finding}{The verdict in a word: "supported", "varies", "none" or "undetermined".}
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
check <- evaluate(fit, unseen, time = "weeks", event = "died", landmark = 24)
check$cox
}
