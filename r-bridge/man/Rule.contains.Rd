% Generated from the Python source by `make r-package`. Do not edit.
\name{Rule.contains}
\alias{Rule.contains}
\title{Whether each patient is inside the box}
\description{
Whether each patient is inside the box.
}
\usage{
Rule.contains(rule, data)
}
\arguments{
\item{rule}{A rule: see \code{Rule.parse}.}
\item{data}{A data frame with a row per patient. Columns are found by name.}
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
