% Generated from the Python source by `make r-package`. Do not edit.
\name{predict.pyitr_evaluation}
\alias{predict.pyitr_evaluation}
\title{Each patient's recommended arm; missing for those who could not have had every arm}
\description{
Each patient's recommended arm; missing for those who could not have had every arm.
}
\usage{
\method{predict}{pyitr_evaluation}(object, data, na = NULL, as_is = character(), ...)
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
trial <- read_trial("example:gbsg2")
check <- evaluate_rule(
  Surv(time, cens) ~ 1, data = trial, rule = 'if progrec > 20 then "yes" else "no"',
  treatment = "horTh", control = "no", better = "higher"
)
check
confint(check)
}
