% Generated from the Python source by `make r-package`. Do not edit.
\name{evaluate.pyitr_beneficiaries_result}
\alias{evaluate.pyitr_beneficiaries_result}
\title{Check the split on a second trial: do its GI patients relapse more often than its GE?}
\description{
Check the split on a second trial: do its GI patients relapse more often than its GE?

Nothing is learned from that trial, so the gap and its interval are unbiased. Give only the
arguments in which it differs from the first.
}
\usage{
\method{evaluate}{pyitr_beneficiaries_result}(
  object,
  test,
  outcome = NULL,
  better = NULL,
  treatment = NULL,
  arm = NULL,
  control = NULL,
  relapse = NULL,
  positive = NULL,
  negative = NULL,
  relapsed = NULL,
  not_relapsed = NULL,
  id = NULL,
  na = NULL,
  as_is = character(),
  labels = NULL,
  ...
)
}
\arguments{
\item{object}{The result.}
\item{test}{The second trial, with a row per patient and the split's covariates under the same
  names. Patients of the first trial are refused.}
\item{outcome}{The column of early outcomes: 0/1, or any levels with \code{positive}.}
\item{better}{"higher" if 1 is the good outcome, "lower" if 0 is.}
\item{treatment}{The column of arms.}
\item{arm}{The arm to split.}
\item{control}{The control arm, whose good outcomes are placed by the same medoids. For a factor
  it is by default the first level.}
\item{relapse}{The column that is 1 for a later relapse.}
\item{positive}{The level or levels of \code{outcome} that count as 1.}
\item{negative}{The level or levels that count as 0, or as censored in \code{event}. Beside
  \code{positive}, a level in neither is missing. "" names a blank.}
\item{relapsed}{The level or levels of \code{relapse} that mean a relapse.}
\item{not_relapsed}{Those that mean none. Beside \code{relapsed}, a level in neither is missing.}
\item{id}{The column that names the patient. Repeated patients are refused.}
\item{na}{Values that mean missing, as list(column = codes), such as 999 or "Unknown".}
\item{as_is}{Columns whose names and values mean just what they say: 99 is a number, and "Unknown"
  is a level. It answers the refusals that doubt them.}
\item{labels}{What to call columns in summaries and figures, as list(column = text). By default
  the file's own variable labels.}
\item{...}{Not used, except that the table may be named \code{data} or \code{newdata}.}
}
\value{
A list of class pyitr_beneficiaries_evaluation. With \code{$relapse}, \code{$gaps}, \code{$p_relapse} and \code{$profiles}.
\item{n}{The number of patients analysed.}
\item{excluded}{Those left out, counted by arm and reason.}
\item{settings}{The arguments of the call, as plain values.}
\item{labels}{For each row of the data: GE, GI, PI, CG or CP, or missing if the patient was left
  out.}
\item{arm}{The arm that was split. NULL without \code{treatment}.}
\item{control}{The arm that it is compared with, if any.}
\item{counts}{The number of patients with each label.}
\item{covariates}{Those that the split uses.}
\item{profiles}{Each covariate in "G vs P" and in "GE vs GI"; \code{first} and \code{second}
  follow that order.}
\item{relapse}{Relapses by group. The control arm's good outcomes are placed by the same medoids.}
\item{gaps}{GI's relapse rate less GE's, in each arm. These tests take no account of
  \code{select}.}
\item{p_relapse}{The p-value of the gap, allowing for \code{select}. NA if the gap cannot be
  tested.}
\item{baseline}{The patients' baseline characteristics by arm, as text: mean (SD) or n (\%).}
\item{finding}{Is "supported" if GI relapsed more often than GE, beyond chance.}
\item{table}{The main table: \code{gaps}, with the gap as \code{estimate}. Without relapse it is
  \code{profiles}.}
\item{verdict}{The sentence that opens the summary.}
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
trial <- simulate_substance_use_trial()
fit <- find_beneficiaries(
  abstinent ~ age + drug + confidence + days_worked, data = trial, better = "higher",
  relapse = "relapse", treatment = "arm", control = "CAU"
)
fit
table(fit$labels)
head(predict(fit, trial))
evaluate(fit, simulate_substance_use_trial(seed = 1))
}
