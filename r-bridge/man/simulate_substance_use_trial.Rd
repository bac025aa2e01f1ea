% Generated from the Python source by `make r-package`. Do not edit.
\name{simulate_substance_use_trial}
\alias{simulate_substance_use_trial}
\title{A simulated look-alike of the paper's trial of motivational enhancement therapy}
\description{
A simulated look-alike of the paper's trial of motivational enhancement therapy.

Patients are of two hidden types, with the covariates of the paper's GE and GI. \code{type} holds
the truth, and is no covariate. \code{arm} is "MET" or "CAU" (the control), \code{abstinent} is the
early outcome, and \code{relapse} is known for the abstinent.
}
\usage{
simulate_substance_use_trial(
  n_treated = 142,
  n_control = 147,
  gap = 0.35,
  control_gap = 0,
  seed = NULL
)
}
\arguments{
\item{n_treated}{(whole number) The sizes of the arms.}
\item{n_control}{(whole number) The sizes of the arms.}
\item{gap}{(number) In each arm, how much more often the "fragile" type relapses than the
  "lasting" type. With 0, relapse is pure noise. With the two equal, the treatment does nothing.}
\item{control_gap}{(number) In each arm, how much more often the "fragile" type relapses than the
  "lasting" type. With 0, relapse is pure noise. With the two equal, the treatment does nothing.}
\item{seed}{A whole number. By default it is drawn, so that \code{set.seed} holds.}
}
\value{
A data frame.
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
head(simulate_substance_use_trial())
}
