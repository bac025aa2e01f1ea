% Generated from the Python source by `make r-package`. Do not edit.
\name{simulate_lung_scans}
\alias{simulate_lung_scans}
\title{The early scans of the simulated \code{lung_trials}, with a row per lesion and scan}
\description{
The early scans of the simulated \code{lung_trials}, with a row per lesion and scan.

The columns are \code{patient}, \code{week} (up to a week early), \code{lesion} and \code{diameter}.
}
\usage{
simulate_lung_scans(n = 120, trials = 3, seed = 0)
}
\arguments{
\item{n}{(whole number) Patients in each trial.}
\item{trials}{(whole number) The number of trials.}
\item{seed}{(whole number) The same seed gives the same patients as in \code{lung_trials}.}
}
\value{
A data frame.
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
head(simulate_lung_scans())
}
