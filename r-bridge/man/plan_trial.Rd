% Generated from the Python source by `make r-package`. Do not edit.
\name{plan_trial}
\alias{plan_trial}
\title{Size a confirming trial: in the subgroup alone (enriched), and in all comers}
\description{
Size a confirming trial: in the subgroup alone (enriched), and in all comers.

The next trial is taken to have this one's kind of patients, follow-up and design.
}
\usage{
plan_trial(result, power = 0.9, alpha = 0.025, ratio = 1, effect = NULL)
}
\arguments{
\item{result}{A result of \code{find_subgroup}.}
\item{power}{The chance of success if the effect is as planned.}
\item{alpha}{The one-sided level of the trial's test.}
\item{ratio}{Treated patients for each control.}
\item{effect}{The effect in the subgroup to plan for, on the result's scale. By default its
  corrected estimate, which allows for the search.}
}
\value{
A list of class pyitr_trial_plan. With \code{designs} and \code{apparent}.
\item{n}{The number of patients analysed.}
\item{excluded}{Those left out, counted by arm and reason.}
\item{settings}{The arguments of the call, as plain values.}
\item{designs}{For "enriched" and "all_comers": the \code{effect} planned for, the \code{events}
  needed, patients \code{randomised} and \code{screened}, and the \code{assurance}, or chance of
  success. Sizes are infinite if the effect is no benefit.}
\item{apparent}{The same for an enriched trial that was sized on the uncorrected effect.}
\item{baseline}{The patients' baseline characteristics by arm, as text: mean (SD) or n (\%).}
\item{finding}{That of the analysis that it rests on.}
\item{table}{The main table: \code{designs}, with the effect as \code{estimate}.}
\item{verdict}{The sentence that opens the summary.}
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
trial <- simulate_randomized_trial(600, theta = 1)
fit <- find_subgroup(outcome ~ x1 + x2 + x3, data = trial, treatment = "treatment", better = "higher")
plan <- plan_trial(fit, power = 0.9)
plan
as.data.frame(plan)
}
