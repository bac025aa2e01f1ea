% Generated from the Python source by `make r-package`. Do not edit.
\name{search_rules}
\alias{search_rules}
\title{Find the rule with the highest mean score, exactly, and if asked say whether it is real}
\description{
Find the rule with the highest mean score, exactly, and if asked say whether it is real.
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
  resamples = 0,
  id = NULL,
  nominal = character(),
  na = NULL,
  as_is = character(),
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
\item{depth}{The most conditions in a subgroup, or levels in a tree: 0 to 3.}
\item{shape}{"box" for one arm inside a subgroup and another outside, or "tree" for an arm in each
  leaf.}
\item{inside}{The only arm allowed inside the subgroup, or "any".}
\item{cuts}{A number of quantiles, a list of cuts, "all", or a named list of those by column. A
  single cut is written list(50), since 50 is a count.}
\item{min_share}{The least share of patients on each side of a subgroup, or in each leaf.}
\item{max_share}{The greatest share of patients not given the control. Not for trees.}
\item{top}{How many of the best rules to list.}
\item{importance}{The top share of all subgroups in which to count each covariate, such as 0.01.}
\item{resamples}{Above 0, such as 1000: the test, ranking, gain and verdict. They need each
  patient's own cross-fitted doubly robust scores, as grf and econml give them, and not predicted
  effects.}
\item{id}{The column of X that names the patient. It is no covariate, and repeats are refused.}
\item{nominal}{Number columns that are really codes.}
\item{na}{Values that mean missing, as list(column = codes), such as 999 or "Unknown".}
\item{as_is}{Columns whose names and values mean just what they say: 99 is a number, and "Unknown"
  is a level. It answers the refusals that doubt them.}
\item{seed}{Seeds all that is drawn at random.}
\item{threads}{How many threads to use. By default all. The result does not depend on it.}
\item{progress}{Whether to show a bar. By default, for long work in a terminal.}
}
\value{
A list of class pyitr_search_result. With \code{rule}, \code{value} and \code{top}; with \code{resamples} also \code{p_heterogeneity}, \code{ranking}, \code{gain} and \code{recommended}.
\item{n}{The number of patients analysed.}
\item{excluded}{Those left out, counted by arm and reason.}
\item{settings}{The arguments of the call, as plain values.}
\item{recommended}{The rule to act on, which \code{predict} applies: \code{rule} if that is
  supported, and otherwise the best once noise is shrunk away, which is usually one arm for all.}
\item{p_heterogeneity}{Tests that the effect of treatment, on \code{scale}, is the same for
  everyone.}
\item{ranking}{By covariate, best first: the \code{probability} that it modifies the effect, and
  \code{p_adjusted} for all the covariates.}
\item{importance}{For each covariate, the share of the top subgroups that use it, evened out for
  its cuts.}
\item{stability}{How much of the rule recurs in bootstrap samples. It holds \code{covariates},
  \code{agreement}, \code{patients}.}
\item{rule}{The rule of highest mean score.}
\item{value}{The mean score under the rule. It is apparent: flattered by the search.}
\item{gain}{What such rules gain over the best single arm, in held-out patients. It holds
  \code{estimate}, \code{lower}, \code{upper}.}
\item{baseline}{The patients' baseline characteristics by arm, as text: mean (SD) or n (\%).}
\item{finding}{The verdict in a word: "supported", "varies", "none" or "undetermined".}
\item{table}{The main table: \code{top}, with the value as \code{estimate}.}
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
