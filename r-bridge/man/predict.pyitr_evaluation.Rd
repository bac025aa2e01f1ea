% Generated from the Python source by `make r-package`. Do not edit.
\name{predict.pyitr_evaluation}
\alias{predict.pyitr_evaluation}
\title{Each patient's recommended arm; missing for those who could not have had every arm}
\description{
Each patient's recommended arm; missing for those who could not have had every arm.
}
\usage{
\method{predict}{pyitr_evaluation}(object, data, ...)
}
\arguments{
\item{object}{The result.}
\item{data}{A data frame with a row per patient. Columns are found by name.}
\item{...}{Not used, except that the table may be named \code{data} or \code{newdata}.}
}
\value{
A vector.
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
trial <- read_trial("example:gbsg2")
check <- evaluate_rule(
  Surv(time, cens) ~ 1, data = trial, rule = 'if progrec > 20 then "yes" else "no"',
  treatment = "horTh", control = "no", better = "higher"
)
check
confint(check)
}
