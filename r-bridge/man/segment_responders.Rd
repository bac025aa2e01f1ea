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
  positive = NULL,
  id = NULL,
  nominal = character(),
  seed = 0,
  threads = NULL,
  progress = NULL,
  formula = NULL
)
}
\arguments{
\item{data}{(data frame) The training trials, with a row per patient.}
\item{response}{(string) The column of best overall response: 0/1, or text with \code{positive}.}
\item{covariates}{(character vector) Baseline columns. May be empty if there are \code{sizes} or
  \code{changes}.}
\item{sizes}{(character vector) Tumour size at baseline and then at each early visit, in order, as
  \code{tumor_sizes} gives them. The model takes the principal components of the percent changes.
  Visits with many negative values are read as percent changes already. A size that is not
  followed by another enters as a covariate.}
\item{changes}{(character vector) In place of \code{sizes}, the percent change from baseline at
  each early visit, in order.}
\item{trial}{(string) The column that tells training trials apart. Each gets its own model and
  cutoff, and these are averaged.}
\item{schemes}{(string or character vector) Families of cross-validation ("leave_one_out",
  "leave_pair_out", "holdout", "kfold", "stratified_kfold", "repeated_kfold",
  "repeated_stratified_kfold") or single schemes, such as "kfold_5" or "repeated_kfold_10x2".}
\item{choose}{("f1", "cutoff") Take the scheme with the best F1, or the one with the largest
  cutoff. "holdout" is taken only if no other scheme ran.}
\item{components}{(whole number) The most principal components to keep. By default, enough for
  95\% of the variance.}
\item{penalty}{(number) The ridge penalty on standardised terms (scikit-learn's 1/C). It keeps the
  score finite when the terms separate responders from the rest.}
\item{positive}{(string or character vector) The levels of \code{response} that count as a
  response, such as c("CR", "PR").}
\item{id}{(string) The patient column. Repeated patients are refused.}
\item{nominal}{(character vector) Covariates whose numbers are really codes.}
\item{seed}{(whole number) Fixes the folds and the permutation test.}
\item{threads}{(whole number) By default, all that the process may use. The result does not depend
  on it.}
\item{progress}{(logical) Show a progress bar. By default, only for long work in a terminal.}
\item{formula}{In place of the arguments that name columns, as in
  \code{Surv(time, status) ~ age + sex}. Unnamed, it may come before or after the data.
  See \link{formulas}.}
}
\value{
A list of class pyitr_responder_result. With \code{$cutoff}, \code{$schemes}, \code{$coefficients}, \code{predict()} and \code{evaluate()}.
\item{n}{The number of patients analysed.}
\item{excluded}{Those left out, counted by arm and reason.}
\item{settings}{The arguments of the call, as plain values.}
\item{cutoff}{The mean of the training trials' cutoffs.}
\item{schemes}{A row per trial and scheme: its F1-best cutoff, and out-of-fold measures at that
  cutoff.}
\item{coefficients}{Log odds per unit of each term: the mean over trials, and each trial's own.}
\item{trials}{Each trial's size and chosen scheme.}
\item{p_value}{Of the permutation test that nothing in the model is related to response.}
\item{baseline}{The patients' baseline characteristics by arm, as text: mean (SD) or n (\%).}
\item{components}{Each principal component's share of the variance, and its loading on each
  visit.}
\item{finding}{The verdict in a word: "supported", "varies", "none" or "undetermined".}
\item{scoring}{The score to apply by hand: points per unit, and the value to use for a missing
  one.}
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
check <- evaluate(fit, unseen, time = "weeks", event = "died", landmark = 24)
check$cox
}
