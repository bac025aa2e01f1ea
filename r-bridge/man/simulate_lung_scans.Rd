% Generated from the Python source by `make r-package`. Do not edit.
\name{simulate_lung_scans}
\alias{simulate_lung_scans}
\title{The early scans of the simulated \code{lung_trials}, with a row per lesion and scan}
\description{
The early scans of the simulated \code{lung_trials}, with a row per lesion and scan.

The columns are \code{patient}, \code{week} (up to a week early), \code{lesion} and \code{diameter}.
}
\usage{
simulate_lung_scans(n = 120, trials = 3, seed = NULL)
}
\arguments{
\item{n}{(whole number) Patients in each trial.}
\item{trials}{(whole number) The number of trials.}
\item{seed}{A whole number. By default it is drawn, so that \code{set.seed} holds.}
}
\value{
A data frame.
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
head(simulate_lung_scans())
}
