% Generated from the Python source by `make r-package`. Do not edit.
\name{tumor_sizes}
\alias{tumor_sizes}
\title{Turn a long table of scans into each patient's baseline and early visits}
\description{
Turn a long table of scans into each patient's baseline and early visits.
}
\usage{
tumor_sizes(
  long_table,
  id,
  time,
  size = NULL,
  change = NULL,
  lesion = NULL,
  visits = 4,
  window = NULL,
  until = NULL,
  baseline = 0,
  repeated = "missing"
)
}
\arguments{
\item{long_table}{A row for each scan, or for each lesion on each scan.}
\item{id}{The patient column.}
\item{time}{The time of the scan since treatment began, as a number.}
\item{size}{The size of the lesion, or the sum over lesions.}
\item{change}{In place of \code{size}, a column that already holds percent change from baseline.}
\item{lesion}{The column that tells a patient's lesions apart. Those measured at baseline are
  summed, and a visit that lacks one of them is missing.}
\item{visits}{A count takes each patient's first scans in order. A list gives the scheduled times,
  and each takes the scan nearest to it. A single time is written list(6), since 6 is a count.}
\item{window}{How far a scan may be from its scheduled time. By default, half way to the next
  visit.}
\item{until}{Later scans are not used. Set it to the landmark of the survival comparison.}
\item{baseline}{The last measurement at or before this time is the baseline.}
\item{repeated}{What to make of different values for one patient, lesion and time: "missing",
  their "mean" (several readers) or their "sum" (unnamed lesions). Exact repeats count once, but
  for "sum".}
}
\value{
A data frame. A row for every patient: the id, \code{baseline}, and for each visit \code{size_1}, \code{change_1} (percent) and \code{scan_time_1}, which are missing for a missed visit. \code{unused_rows} counts the patient's rows that were not used, and \code{attr(x, "unused_rows")} counts them by reason.
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
sizes <- tumor_sizes(
  simulate_lung_scans(), id = "patient", time = "week", size = "diameter", lesion = "lesion",
  visits = c(6, 12)
)
head(sizes)
}
