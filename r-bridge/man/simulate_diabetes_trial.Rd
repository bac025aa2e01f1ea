% Generated from the Python source by `make r-package`. Do not edit.
\name{simulate_diabetes_trial}
\alias{simulate_diabetes_trial}
\title{A simulated look-alike of the paper's private trial. The outcome is change in HbA1c}
\description{
A simulated look-alike of the paper's private trial. The outcome is change in HbA1c.

Only the published rule and the four means of its Table 2 are the paper's. Treatment 1 stands
for pioglitazone and 0 for gliclazide, and lower is better.
}
\usage{
simulate_diabetes_trial(n = 1184, seed = NULL)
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
head(simulate_diabetes_trial())
}
