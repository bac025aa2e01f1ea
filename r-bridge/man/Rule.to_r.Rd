% Generated from the Python source by `make r-package`. Do not edit.
\name{Rule.to_r}
\alias{Rule.to_r}
\title{For R's \code{subset}: those inside the box or, given \code{arm}, those who get it}
\description{
For R's \code{subset}: those inside the box or, given \code{arm}, those who get it.
}
\usage{
Rule.to_r(rule, arm = NULL)
}
\arguments{
\item{rule}{A rule: see \code{Rule.parse}.}
\item{arm}{See the description.}
}
\value{
A string.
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
