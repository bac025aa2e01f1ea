% Generated from the Python source by `make r-package`. Do not edit.
\name{predict.pyitr_subgroup_result}
\alias{predict.pyitr_subgroup_result}
\title{Each patient's recommended arm; missing for those who could not have had every arm}
\description{
Each patient's recommended arm; missing for those who could not have had every arm.
}
\usage{
\method{predict}{pyitr_subgroup_result}(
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
trial <- read_trial("example:gbsg2")
fit <- find_subgroup(
  Surv(time, cens) ~ age + tsize + pnodes + progrec, data = trial,
  treatment = "horTh", control = "no", better = "higher"
)
fit
tidy(fit)
fit$ranking
table(predict(fit, trial))
}
