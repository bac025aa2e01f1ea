% Generated from the Python source by `make r-package`. Do not edit.
\name{find_beneficiaries}
\alias{find_beneficiaries}
\title{Find whose good response is likely to last}
\description{
Find whose good response is likely to last.

Splits the patients of one arm who had a good outcome into those who resemble a reference
group (GI: the treatment was probably ineffective) and the rest (GE), by latent group
effectiveness modelling. Later relapse checks the split. It does not show that the treatment
is the cause.
}
\usage{
find_beneficiaries(
  data,
  outcome,
  covariates,
  better,
  treatment = NULL,
  arm = NULL,
  control = NULL,
  reference = "poor",
  relapse = NULL,
  select = FALSE,
  min_group = NULL,
  resamples = 2000,
  positive = NULL,
  negative = NULL,
  relapsed = NULL,
  not_relapsed = NULL,
  id = NULL,
  nominal = character(),
  na = NULL,
  as_is = character(),
  labels = NULL,
  seed = 0,
  threads = NULL,
  progress = NULL,
  formula = NULL
)
}
\arguments{
\item{data}{A table with a row per patient.}
\item{outcome}{The column of early outcomes: 0/1, or any levels with \code{positive}.}
\item{covariates}{The baseline columns to compare patients on. A missing value is skipped.}
\item{better}{"higher" if 1 is the good outcome, "lower" if 0 is.}
\item{treatment}{The column of arms. Without it, all patients form one arm.}
\item{arm}{The arm to split; by default the one that is not the control. It may be the control
  itself.}
\item{control}{The control arm. Not needed if the arms are 0/1 or logical, or to analyse
  \code{arm} alone. For a factor it is by default the first level.}
\item{reference}{Whom GI resembles: "poor" for the arm's poor outcomes, or "control" for the
  control arm's good outcomes.}
\item{relapse}{The column that is 1 for a later relapse. It is read for good outcomes only.}
\item{select}{Try every subset of two or more covariates (at most 22), and keep the one with the
  largest gap in relapse between GI and GE.}
\item{min_group}{With \code{select}, the fewest patients with known relapse that GE and GI may
  each have. By default a tenth of them, and at least 5.}
\item{resamples}{With \code{select}, the shuffles of relapse that give the adjusted p-value. Up to
  30 refits also show how stable the split is. 0 for neither.}
\item{positive}{The level or levels of \code{outcome} that count as 1.}
\item{negative}{The level or levels that count as 0, or as censored in \code{event}. Beside
  \code{positive}, a level in neither is missing. "" names a blank.}
\item{relapsed}{The level or levels of \code{relapse} that mean a relapse.}
\item{not_relapsed}{Those that mean none. Beside \code{relapsed}, a level in neither is missing.}
\item{id}{The column that names the patient. Repeated patients are refused.}
\item{nominal}{Number columns that are really codes.}
\item{na}{Values that mean missing, as list(column = codes), such as 999 or "Unknown".}
\item{as_is}{Columns whose names and values mean just what they say: 99 is a number, and "Unknown"
  is a level. It answers the refusals that doubt them.}
\item{labels}{What to call columns in summaries and figures, as list(column = text). By default
  the file's own variable labels.}
\item{seed}{Seeds all that is drawn at random.}
\item{threads}{How many threads to use. By default all. The result does not depend on it.}
\item{progress}{Whether to show a bar. By default, for long work in a terminal.}
\item{formula}{In place of the arguments that name columns, as in
  \code{Surv(time, status) ~ age + sex}. Unnamed, it may come before or after the data.
  See \link{formulas}.}
}
\value{
A list of class pyitr_beneficiaries_result. With \code{$labels}, \code{$profiles}, \code{$relapse}, \code{$gaps}, \code{$p_relapse}, \code{$stability}, \code{predict()} and \code{evaluate()}.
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
\item{medoids}{The covariates of the most typical patient of E and of I. These are two real
  patients: they are saved, for \code{predict}, but are in no summary, report or JSON output.}
\item{medoid_patients}{The \code{id} of the two medoids, or else their row names.}
\item{converged}{FALSE if the medoids went round in a cycle, which was stopped at its first
  repeat.}
\item{agreement}{The share of good outcomes that the other reference labels the same way.}
\item{references}{The counts behind \code{agreement}.}
\item{p_naive}{The paper's p-value: Pearson's, as if the covariates had been fixed in advance.}
\item{subsets}{With \code{select}, the subsets of covariates, best first: all of them, up to
  50,000.}
\item{stability}{A row for each refit without a tenth of the patients: the share of the good
  outcomes whose label it \code{changed}. NULL with resamples=0.}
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
