% Generated from the Python source by `make r-package`. Do not edit.
\name{predict.pyitr_beneficiaries_result}
\alias{predict.pyitr_beneficiaries_result}
\title{The group, "GE" or "GI", that each patient would join given a good outcome}
\description{
The group, "GE" or "GI", that each patient would join given a good outcome.

It is missing for a patient who shares no covariate with either medoid.
}
\usage{
\method{predict}{pyitr_beneficiaries_result}(
  object,
  data,
  na = NULL,
  as_is = character(),
  ...
)
}
\arguments{
\item{object}{The result.}
\item{data}{A table with a row per patient.}
\item{na}{Values that mean missing, as list(column = codes), such as 999 or "Unknown".}
\item{as_is}{Columns whose names and values mean just what they say: 99 is a number, and "Unknown"
  is a level. It answers the refusals that doubt them.}
\item{...}{Not used, except that the table may be named \code{data} or \code{newdata}.}
}
\value{
A vector.
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
trial <- simulate_substance_use_trial()
fit <- find_beneficiaries(
  abstinent ~ age + drug + confidence + days_worked, data = trial, better = "higher",
  relapse = "relapse", treatment = "arm", control = "CAU"
)
fit
table(fit$labels)
head(predict(fit, trial))
evaluate(fit, simulate_substance_use_trial(seed = 1))
}
