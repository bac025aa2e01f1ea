% Generated from the Python source by `make r-package`. Do not edit.
\name{search_rules}
\alias{search_rules}
\title{Find the rule with the highest mean score, exactly. Its value is apparent, not validated}
\description{
Find the rule with the highest mean score, exactly. Its value is apparent, not validated.
}
\usage{
search_rules(
  X,
  scores,
  depth = 2,
  shape = "box",
  inside = "any",
  cuts = 9,
  min_share = 0,
  max_share = 1,
  top = 10,
  importance = NULL,
  id = NULL,
  nominal = character(),
  seed = 0,
  threads = NULL,
  progress = NULL
)
}
\arguments{
\item{X}{The covariates, a row per patient. A matrix's columns are called x1, x2, ...}
\item{scores}{A table or matrix of patients by arms, in which higher is better. The arms are the
  columns' labels, and the first is the control. The arms of a matrix with no column names are 1,
  2, ...}
\item{depth}{The most conditions in a box, or levels in a tree: 0 to 3.}
\item{shape}{"box" for one arm inside and another outside, or "tree" for an arm in each leaf.}
\item{inside}{The only arm allowed inside a box, or "any".}
\item{cuts}{A number of quantiles, a list of cuts, "all", or a named list of those by column. A
  single cut is written list(50), since 50 is a count.}
\item{min_share}{The least share of patients on each side of a box, or in each leaf.}
\item{max_share}{The greatest share of patients not given the control. For boxes only.}
\item{top}{How many of the best rules to list.}
\item{importance}{The top share of all boxes in which to count each covariate, such as 0.01.}
\item{id}{The column of X that names the patient. It is no covariate, and repeats are refused.}
\item{nominal}{Number columns that are really codes.}
\item{seed}{Has no effect, as the search is exact.}
\item{threads}{How many threads to use. By default all. The result does not depend on it.}
\item{progress}{Whether to show a bar. By default, for long work in a terminal.}
}
\value{
A list of class pyitr_search_result. With \code{rule}, \code{value}, \code{top} and \code{importance}.
\item{n}{The number of patients analysed.}
\item{excluded}{Those left out, counted by arm and reason.}
\item{settings}{The arguments of the call, as plain values.}
\item{rule}{The rule of highest mean score.}
\item{value}{The mean score under the rule.}
\item{importance}{For each covariate, the share of the top boxes that use it. NULL unless it was
  asked for.}
\item{baseline}{The patients' baseline characteristics by arm, as text: mean (SD) or n (\%).}
\item{finding}{The verdict in a word: "supported", "varies", "none" or "undetermined".}
\item{top}{The best rules, best first: rule, value and size.}
\item{verdict}{The sentence that opens the summary.}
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
