% Generated from the Python source by `make r-package`. Do not edit.
\name{simulate_randomized_trial}
\alias{simulate_randomized_trial}
\title{The simulated trial of Figure 5: an effect of theta in a box and of -theta outside it}
\description{
The simulated trial of Figure 5: an effect of theta in a box and of -theta outside it.
}
\usage{
simulate_randomized_trial(n = 500, depth = 2, theta = 0.5, seed = NULL)
}
\arguments{
\item{n}{The number of patients.}
\item{depth}{The box: 1 for x1 <= 0.6; 2 for x1 <= 0.7 and x3 > 0.3; 3 for x1 <= 0.8, x2 > 0.2 and
  x3 > 0.2.}
\item{theta}{The size of the effect, in standard deviations of the noise.}
\item{seed}{A whole number. By default it is drawn, so that \code{set.seed} holds.}
}
\value{
A data frame.
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
head(simulate_randomized_trial())
}
