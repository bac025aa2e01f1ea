% Generated from the Python source by `make r-package`. Do not edit.
\name{simulate_marker_counts}
\alias{simulate_marker_counts}
\title{Simulated counts of an adverse event, with a row for each arm and pair of markers}
\description{
Simulated counts of an adverse event, with a row for each arm and pair of markers.

The columns are \code{x1}, \code{x2}, \code{treated}, \code{events}, \code{patients} and the true \code{odds_ratio}.
}
\usage{
simulate_marker_counts(
  per_cell = 200,
  odds_ratios = c(1, 1.5, 1.5, 2),
  control_risk = 0.05,
  seed = NULL
)
}
\arguments{
\item{per_cell}{(whole number) Patients in each arm of each of the four subgroups.}
\item{odds_ratios}{(numeric vector) Of harm with neither marker, \code{x1} alone, \code{x2} alone,
  and both.}
\item{control_risk}{(number) The risk under control, the same in every subgroup.}
\item{seed}{A whole number. By default it is drawn, so that \code{set.seed} holds.}
}
\value{
A data frame.
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
head(simulate_marker_counts())
}
