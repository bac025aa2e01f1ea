% Generated from the Python source by `make r-package`. Do not edit.
\name{segment_responders}
\alias{segment_responders}
\title{Learn who will respond, from baseline covariates and early tumour sizes}
\description{
Learn who will respond, from baseline covariates and early tumour sizes.
}
\usage{
segment_responders(
  data,
  response,
  covariates,
  sizes = character(),
  changes = character(),
  trial = NULL,
  schemes = "all",
  choose = "f1",
  components = NULL,
  penalty = 1,
  resamples = 100,
  positive = NULL,
  negative = NULL,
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
\item{data}{The training trials, with a row per patient.}
\item{response}{The column of best overall response: 0/1, or text with \code{positive}.}
\item{covariates}{Baseline columns. May be empty if there are \code{sizes} or \code{changes}.}
\item{sizes}{Tumour size at baseline and then at each early visit, in order, as \code{tumor_sizes}
  gives them. The model takes the principal components of the percent changes. Visits with many
  negative values are read as percent changes already. A size that is not followed by another
  enters as a covariate.}
\item{changes}{In place of \code{sizes}, the percent change from baseline at each early visit, in
  order.}
\item{trial}{The column that tells training trials apart. Each gets its own model and cutoff, and
  these are averaged.}
\item{schemes}{"all", or families of cross-validation ("leave_one_out", "leave_pair_out",
  "holdout", "kfold", "stratified_kfold", "repeated_kfold", "repeated_stratified_kfold") or single
  schemes, such as "kfold_5" or "repeated_kfold_10x2".}
\item{choose}{Take the scheme with the best "f1", or the one with the largest "cutoff". "holdout"
  is taken only if no other scheme ran.}
\item{components}{The most principal components to keep. By default, enough for 95\% of the
  variance.}
\item{penalty}{The ridge penalty on standardised terms. It keeps the score finite when the terms
  separate responders from the rest.}
\item{resamples}{How many bootstrap resamples show how far the cutoff and the calls move; 0 for
  none.}
\item{positive}{The levels of \code{response} that count as a response, such as c("CR", "PR").}
\item{negative}{The level or levels that count as 0, or as censored in \code{event}. Beside
  \code{positive}, a level in neither is missing. "" names a blank.}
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
A list of class pyitr_responder_result. With \code{$cutoff}, \code{$schemes}, \code{$coefficients}, \code{$stability}, \code{predict()} and \code{evaluate()}.
\item{n}{The number of patients analysed.}
\item{excluded}{Those left out, counted by arm and reason.}
\item{settings}{The arguments of the call, as plain values.}
\item{cutoff}{The mean of the training trials' cutoffs.}
\item{schemes}{A row per trial and scheme: its F1-best cutoff, and out-of-fold measures at that
  cutoff.}
\item{coefficients}{Log odds per unit of each term: the mean over trials, and each trial's own.}
\item{trials}{Each trial's size and chosen scheme.}
\item{p_value}{Of the permutation test that nothing in the model is related to response.}
\item{stability}{A row per bootstrap resample: its \code{cutoff}, and the share of the patients
  whose call it \code{changed}. NULL with resamples=0.}
\item{baseline}{The patients' baseline characteristics by arm, as text: mean (SD) or n (\%).}
\item{components}{Each principal component's share of the variance, and its loading on each
  visit.}
\item{finding}{Is "supported" if the covariates and early sizes predict response.}
\item{scoring}{The score to apply by hand: points per unit, and the value to use for a missing
  one.}
\item{table}{The main table: \code{coefficients}, with their mean as \code{estimate}.}
\item{verdict}{The sentence that opens the summary.}
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
trials <- simulate_lung_trials()
fit <- segment_responders(
  subset(trials, trial < 3), response = "response", positive = c("CR", "PR"), trial = "trial",
  covariates = c("age", "sex"), sizes = c("baseline", "size_1", "size_2"), schemes = "kfold_5"
)
fit$cutoff

unseen <- subset(trials, trial == 3)
head(predict(fit, unseen))
check <- evaluate(fit, Surv(weeks, died) ~ 1, unseen, landmark = 24)
check$cox
}
