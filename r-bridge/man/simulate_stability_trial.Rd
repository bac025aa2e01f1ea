% Generated from the Python source by `make r-package`. Do not edit.
\name{simulate_stability_trial}
\alias{simulate_stability_trial}
\title{The simulated trial of Figure 4: no noise, and treatment is better where x1 <= 0.6}
\description{
The simulated trial of Figure 4: no noise, and treatment is better where x1 <= 0.6.
}
\usage{
simulate_stability_trial(n = 200, intercept = 0, seed = NULL)
}
\arguments{
\item{n}{The number of patients.}
\item{intercept}{Added to every outcome.}
\item{seed}{A whole number. By default it is drawn, so that \code{set.seed} holds.}
}
\value{
A data frame.
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
head(simulate_stability_trial())
}
