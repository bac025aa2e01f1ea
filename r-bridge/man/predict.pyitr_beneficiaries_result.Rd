% Generated from the Python source by `make r-package`. Do not edit.
\name{predict.pyitr_beneficiaries_result}
\alias{predict.pyitr_beneficiaries_result}
\title{The group, "GE" or "GI", that each patient would join given a good outcome}
\description{
The group, "GE" or "GI", that each patient would join given a good outcome.

It is missing for a patient who shares no covariate with either medoid.
}
\usage{
\method{predict}{pyitr_beneficiaries_result}(object, data, ...)
}
\arguments{
\item{object}{The result.}
\item{data}{A data frame with a row per patient. Columns are found by name.}
\item{...}{Not used, except that \code{newdata} may stand for \code{data}.}
}
\value{
A vector.
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
trial <- simulate_substance_use_trial()
fit <- find_beneficiaries(
  trial, outcome = "abstinent", better = "higher", relapse = "relapse",
  treatment = "arm", control = "CAU", covariates = c("age", "drug", "confidence", "days_worked")
)
fit
table(fit$labels)
head(predict(fit, trial))
}
