% Generated from the Python source by `make r-package`. Do not edit.
\name{Rule.contains}
\alias{Rule.contains}
\title{Whether each patient is inside the box}
\description{
Whether each patient is inside the box.
}
\usage{
Rule.contains(rule, data, na = NULL, as_is = character())
}
\arguments{
\item{rule}{A rule: see \code{Rule.parse}.}
\item{data}{A table with a row per patient.}
\item{na}{Values that mean missing, as list(column = codes), such as 999 or "Unknown".}
\item{as_is}{Columns whose names and values mean just what they say: 99 is a number, and "Unknown"
  is a level. It answers the refusals that doubt them.}
}
\value{
A vector.
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
trial <- read_trial("example:gbsg2")
rule <- Rule.parse('if age <= 60 and progrec > 20 then "yes" else "no"')
table(Rule.contains(rule, trial))
table(Rule.assign(rule, trial)) # or predict(rule, trial)
Rule.to_r(rule)
Rule.to_sql(rule)
}
