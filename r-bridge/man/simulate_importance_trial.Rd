% Generated from the Python source by `make r-package`. Do not edit.
\name{simulate_importance_trial}
\alias{simulate_importance_trial}
\title{The simulated trial of Figure 6: of ten covariates, x4 and x6 define the subgroup}
\description{
The simulated trial of Figure 6: of ten covariates, x4 and x6 define the subgroup.
}
\usage{
simulate_importance_trial(n = 500, seed = NULL)
}
\arguments{
\item{n}{The number of patients.}
\item{seed}{A whole number. By default it is drawn, so that \code{set.seed} holds.}
}
\value{
A data frame.
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
head(simulate_importance_trial())
}
