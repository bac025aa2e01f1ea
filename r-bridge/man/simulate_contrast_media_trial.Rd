% Generated from the Python source by `make r-package`. Do not edit.
\name{simulate_contrast_media_trial}
\alias{simulate_contrast_media_trial}
\title{A simulated trial of two contrast media, with a row per patient}
\description{
A simulated trial of two contrast media, with a row per patient.

\code{nephropathy} is more likely under \code{medium} "LOCM" than under "IOCM" in patients with kidney
disease (\code{ckd}), and more so if they have \code{diabetes} too; \code{odds_ratio} is the true one. \code{age},
\code{weight}, \code{creatinine}, \code{volume} and \code{pressure} are continuous. The paper's counts are not used.
}
\usage{
simulate_contrast_media_trial(n = 2727, seed = NULL)
}
\arguments{
\item{n}{(whole number) The number of patients.}
\item{seed}{A whole number. By default it is drawn, so that \code{set.seed} holds.}
}
\value{
A data frame.
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
head(simulate_contrast_media_trial())
}
