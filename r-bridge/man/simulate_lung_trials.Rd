% Generated from the Python source by `make r-package`. Do not edit.
\name{simulate_lung_trials}
\alias{simulate_lung_trials}
\title{Simulated lung cancer trials, with a row per patient}
\description{
Simulated lung cancer trials, with a row per patient.

Scans are due every six weeks. \code{baseline} and \code{size_1} to \code{size_4} are in mm, \code{response} is
the best overall response (CR, PR, SD or PD), and \code{weeks} and \code{died} are overall survival.
Age and smoking bear on both response and survival. Patients who die early have fewer scans
and less chance to respond, so only a landmark of 24 weeks or later gives a fair comparison.
}
\usage{
simulate_lung_trials(
  n = 120,
  trials = 3,
  hazard_ratio = 0.5,
  shrinkage = 0.3,
  seed = NULL
)
}
\arguments{
\item{n}{(whole number) Patients in each trial.}
\item{trials}{(whole number) The number of trials, which column \code{trial} numbers from 1.}
\item{hazard_ratio}{(number) Of death, for patients whose tumour is set to respond. At 1, response
  has no effect.}
\item{shrinkage}{(number) The typical fall in log size. At 0.3 about two patients in five
  respond.}
\item{seed}{A whole number. By default it is drawn, so that \code{set.seed} holds.}
}
\value{
A data frame.
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
head(simulate_lung_trials())
}
