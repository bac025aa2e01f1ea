% Generated from the Python source by `make r-package`. Do not edit.
\name{load_result}
\alias{load_result}
\title{Read a result that \code{save_result()} wrote}
\description{
Read a result that \code{save_result()} wrote.

It summarises, plots, reports and predicts as it did before. Fields with a row per patient
are not saved, and are NULL.
}
\usage{
load_result(path)
}
\arguments{
\item{path}{The saved file. One that is damaged, or is from a newer pyitr, is refused.}
}
\value{
A Any.
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
found <- search_rules(cbind(age = 41:80), cbind(a = 0, b = 41:80 - 60.5))
file <- tempfile(fileext = ".json")
save_result(found, file)
load_result(file)$rule
}
