% Generated from the Python source by `make r-package`. Do not edit.
\name{evaluate.pyitr_harm_result}
\alias{evaluate.pyitr_harm_result}
\title{Sensitivity, specificity and predictive values against known labels, with exact limits}
\description{
Sensitivity, specificity and predictive values against known labels, with exact limits.

Use patients who were not in the analysis. "Not flagged" counts as a negative, and "too few
events" as neither.
}
\usage{
\method{evaluate}{pyitr_harm_result}(
  object,
  data,
  harmed,
  positive = NULL,
  negative = NULL,
  arm = NULL,
  na = NULL,
  as_is = character(),
  ...
)
}
\arguments{
\item{object}{The result.}
\item{data}{A table with a row per patient.}
\item{harmed}{The column that is 1 for patients who are truly harmed.}
\item{positive}{The level or levels of \code{harmed} that count as 1.}
\item{negative}{The level or levels that count as 0, or as censored in \code{event}. Beside
  \code{positive}, a level in neither is missing. "" names a blank.}
\item{arm}{The dose to judge. By default, each patient's worst.}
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
