% Generated from the Python source by `make r-package`. Do not edit.
\name{predict.pyitr_responder_result}
\alias{predict.pyitr_responder_result}
\title{Each patient's \code{probability} of response, and \code{responder}: is it above the cutoff?}
\description{
Each patient's \code{probability} of response, and \code{responder}: is it above the cutoff?
}
\usage{
\method{predict}{pyitr_responder_result}(
  object,
  data,
  na = NULL,
  as_is = character(),
  ...
)
}
\arguments{
\item{object}{The result.}
\item{data}{New patients, with the covariates and sizes under the same names.}
\item{na}{Values that mean missing, as list(column = codes), such as 999 or "Unknown".}
\item{as_is}{Columns whose names and values mean just what they say: 99 is a number, and "Unknown"
  is a level. It answers the refusals that doubt them.}
\item{...}{Not used, except that the table may be named \code{data} or \code{newdata}.}
}
\value{
A data frame.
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
