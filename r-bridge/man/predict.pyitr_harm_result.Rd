% Generated from the Python source by `make r-package`. Do not edit.
\name{predict.pyitr_harm_result}
\alias{predict.pyitr_harm_result}
\title{Each patient's effect, lower, upper, vote and status}
\description{
Each patient's effect, lower, upper, vote and status.

With several doses these are for \code{arm}. By default they are for the dose with the worst
status and then the highest vote, which a further column, \code{arm}, names.
}
\usage{
\method{predict}{pyitr_harm_result}(
  object,
  data,
  arm = NULL,
  na = NULL,
  as_is = character(),
  ...
)
}
\arguments{
\item{object}{The result.}
\item{data}{A table with a row per patient.}
\item{arm}{The dose to judge.}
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
trial <- simulate_contrast_media_trial()
fit <- find_harm(
  nephropathy ~ ckd + diabetes, data = trial, better = "lower",
  treatment = "medium", control = "IOCM", scale = "odds_ratio", threshold = 2
)
fit$table

# The simulation knows who is truly harmed.
new <- transform(simulate_contrast_media_trial(seed = 1), harmed = odds_ratio >= 2)
head(predict(fit, new))
evaluate(fit, new, harmed = "harmed")
}
