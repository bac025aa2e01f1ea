% Generated from the Python source by `make r-package`. Do not edit.
\name{screen_harms}
\alias{screen_harms}
\title{Screen every adverse event of a randomised trial, and say which excesses are real}
\description{
Screen every adverse event of a randomised trial, and say which excesses are real.

Each patient counts once for a term. Permuting the patients holds the chance of any false
signal at 5\%, over all terms, arms and subgroups.
}
\usage{
screen_harms(
  patients,
  events,
  id,
  treatment,
  control = NULL,
  term,
  group = NULL,
  covariates = character(),
  scale = NULL,
  exposure = NULL,
  strata = character(),
  cluster = NULL,
  weights = NULL,
  resamples = 10000,
  nominal = character(),
  na = NULL,
  as_is = character(),
  labels = NULL,
  seed = 0,
  threads = NULL,
  progress = NULL
)
}
\arguments{
\item{patients}{A table with a row for every patient, with or without an event, such as ADSL. The
  arms, covariates and design are read from it.}
\item{events}{A table with a row per adverse event, such as ADAE. If it has a column TRTEMFL, only
  the rows marked "Y" are screened, and the others are counted.}
\item{id}{The column that names the patient, in both tables.}
\item{treatment}{The column of arms.}
\item{control}{The control arm. Required unless the arms are 0/1, logical or an ADaM flag. For a
  factor it is by default the first level.}
\item{term}{The column of \code{events} that names the event, such as AEDECOD.}
\item{group}{The column of \code{events} that terms roll up to, such as AEBODSYS.}
\item{covariates}{Baseline columns that may mark who is harmed. Their levels or thirds are the
  subgroups.}
\item{scale}{"odds_ratio" (the default), "risk_ratio" or "risk_difference"; with \code{exposure},
  "rate_ratio".}
\item{exposure}{The column of each patient's time at risk, such as TRTDUR.}
\item{strata}{The columns that the randomisation was stratified by.}
\item{cluster}{The column of the randomised or sampled unit, if that is not the patient. Several
  columns if it is numbered within the others.}
\item{weights}{The column of sampling weights.}
\item{resamples}{The number of permutations.}
\item{nominal}{Number columns that are really codes.}
\item{na}{Values that mean missing, as list(column = codes), such as 999 or "Unknown".}
\item{as_is}{Columns whose names and values mean just what they say: 99 is a number, and "Unknown"
  is a level. It answers the refusals that doubt them.}
\item{labels}{What to call columns in summaries and figures, as list(column = text). By default
  the file's own variable labels.}
\item{seed}{Seeds all that is drawn at random.}
\item{threads}{How many threads to use. By default all. The result does not depend on it.}
\item{progress}{Whether to show a bar. By default, for long work in a terminal.}
}
\value{
A list of class pyitr_harm_screen. With \code{$table}, \code{$groups}, \code{$subgroups} and \code{$p_harm}.
\item{n}{The number of patients analysed.}
\item{excluded}{Those left out, counted by arm and reason.}
\item{settings}{The arguments of the call, as plain values.}
\item{table}{A row for each term and arm, signals first: the counts, \code{estimate} with its 95\%
  limits, \code{p}, \code{p_adjusted} (family-wise), \code{fdr}, \code{signal} and
  \code{in_whom}.}
\item{groups}{The same for each group of terms, such as an organ class, and for any event.}
\item{subgroups}{Each signal and the ten leading terms within each subgroup, with
  \code{p_interaction}. \code{term} is empty for a group of terms.}
\item{p_harm}{The smallest adjusted p-value: is anything more frequent, in any arm or subgroup?}
\item{baseline}{The patients' baseline characteristics by arm, as text: mean (SD) or n (\%).}
\item{finding}{The verdict in a word: "supported", "none" or "undetermined".}
\item{verdict}{The sentence that opens the summary.}
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
safety <- simulate_safety_database()
screen <- screen_harms(
  safety$patients, safety$events, id = "patient", treatment = "arm", control = "Placebo",
  term = "term", group = "organ_class", covariates = ~ sex + age
)
screen
head(tidy(screen))
}
