% Generated from the Python source by `make r-package`. Do not edit.
\name{simulate_observational_study}
\alias{simulate_observational_study}
\title{The simulated study of Table 1: treatment is better where x1 > 0.5, and is not randomised}
\description{
The simulated study of Table 1: treatment is better where x1 > 0.5, and is not randomised.
}
\usage{
simulate_observational_study(n = 500, confounder = 1, theta = 0.5, seed = NULL)
}
\arguments{
\item{n}{The number of patients.}
\item{confounder}{The covariate that drives treatment: 1 (predictive), 2 (prognostic) or 3
  (neither).}
\item{theta}{The size of the effect, in standard deviations of the noise.}
\item{seed}{A whole number. By default it is drawn, so that \code{set.seed} holds.}
}
\value{
A data frame.
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
head(simulate_observational_study())
}
