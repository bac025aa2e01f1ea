% Generated from the Python source by `make r-package`. Do not edit.
\name{predict.pyitr_search_result}
\alias{predict.pyitr_search_result}
\title{Each patient's arm under the recommended rule}
\description{
Each patient's arm under the recommended rule.
}
\usage{
\method{predict}{pyitr_search_result}(object, data, na = NULL, as_is = character(), ...)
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
# Simulated scores: the second arm is the better one where x1 is positive.
set.seed(1)
X <- matrix(rnorm(1500), 500, 3)
scores <- cbind(0, sign(X[, 1]) + rnorm(500))
found <- search_rules(X, scores, depth = 2, shape = "tree")
found$rule
found$top
table(predict(found, X))
}
