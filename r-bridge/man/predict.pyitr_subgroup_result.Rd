% Generated from the Python source by `make r-package`. Do not edit.
\name{predict.pyitr_subgroup_result}
\alias{predict.pyitr_subgroup_result}
\title{Each patient's recommended arm; missing for those who could not have had every arm}
\description{
Each patient's recommended arm; missing for those who could not have had every arm.
}
\usage{
\method{predict}{pyitr_subgroup_result}(object, data, ...)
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
fit <- find_subgroup(
  Surv(time, cens) ~ age + tsize + pnodes + progrec, data = trial,
  treatment = "horTh", control = "no", better = "higher"
)
fit
tidy(fit)
fit$ranking
table(predict(fit, trial))
}
