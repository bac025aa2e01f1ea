\name{formulas}
\alias{formulas}
\title{Formulas}
\description{
Each analysis of one table takes a formula, before or after the data, in place of the arguments that
name columns. \pkg{survival} need not be attached.
}
\section{The left side}{
\tabular{ll}{
  \code{y}, \code{log(y)}, \code{y == "CR"} \tab The outcome. \cr
  \code{Surv(time, status)}, \code{Surv(AVAL, 1 - CNSR)} \tab A right-censored time to an event. \cr
  \code{Surv(time, state)}, with a factor \tab Competing risks. \cr
  \code{cbind(events, others)} \tab Counts of patients, for \code{find_harm}.
}
With competing risks the factor's first level is censoring, the second is the event of interest, and
the rest compete with it. \code{positive} names another event of interest.
}
\section{The right side}{
\tabular{ll}{
  \code{age + sex} \tab The covariates, or \code{by} in \code{compare_subgroups}. \cr
  \code{.}, \code{. - id} \tab Every column that the call does not use in another way. \cr
  \code{1} \tab None. \cr
  \code{arm | age + sex} \tab The treatment, then the covariates. \cr
  \code{factor(site)} \tab A number that is a code. \cr
  \code{log(psa)}, \code{I(age > 65)} \tab Worked out again by \code{predict}. \cr
  \code{strata(site, stage)}, \code{cluster(clinic)} \tab The design. \cr
  \code{offset(log(years))} \tab The time at risk, for a count.
}
Every covariate must be measured at baseline, so take later columns out of a dot. With
\code{treatment} given, \code{arm * (age + sex)} means \code{age + sex}. Products of covariates are
for \code{find_harm} only. A term that depends on other patients, such as \code{scale(age)} or a
spline, is refused except by \code{compare_subgroups}: make it a column first. So are late entry and
left or interval censoring.
}
\section{Other arguments}{
An argument that names columns takes text (\code{weights = "w"}), a bare name (\code{weights = w}),
an expression (\code{event = status == 2}) or a one-sided formula (\code{adjust = ~ age + sex}).
}
\examples{
trial <- read_trial("example:gbsg2")
find_subgroup(
  Surv(time, cens) ~ age + log(progrec + 1), data = trial,
  treatment = horTh, control = "no", better = "higher", resamples = 200
)
}
