% Generated from the Python source by `make r-package`. Do not edit.
\name{evaluate.pyitr_harm_result}
\alias{evaluate.pyitr_harm_result}
\title{Sensitivity, specificity and predictive values against known labels, with exact limits}
\description{
Sensitivity, specificity and predictive values against known labels, with exact limits.

\code{harmed} is a column that is 1 (or \code{positive}) for patients who are truly harmed. Use
patients who were not in the analysis. "Not flagged" counts as a negative, and "too few
events" as neither.
}
\usage{
\method{evaluate}{pyitr_harm_result}(
  object,
  data,
  harmed,
  positive = NULL,
  arm = NULL,
  ...
)
}
\arguments{
\item{object}{The result.}
\item{data}{A data frame with a row per patient. Columns are found by name.}
\item{harmed}{See the description.}
\item{positive}{See the description.}
\item{arm}{See the description.}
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
