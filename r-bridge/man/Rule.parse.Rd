% Generated from the Python source by `make r-package`. Do not edit.
\name{Rule.parse}
\alias{Rule.parse}
\title{Read a rule as it is printed, or only its conditions. Nothing in it is run as code}
\description{
Read a rule as it is printed, or only its conditions. Nothing in it is run as code.
}
\usage{
Rule.parse(text)
}
\arguments{
\item{text}{Such as 'age <= 65 and sex in \{"F"\}' or 'if age <= 65 then "Drug" else "Placebo"'.}
}
\value{
A list of class pyitr_rule.
\item{box}{The conditions, which are joined by AND. It holds \code{covariate}, \code{op},
  \code{value}.}
\item{inside}{The arm, or further rule, for those who meet them all.}
\item{outside}{The arm, or further rule, for everyone else.}
\item{conditions}{All of them. In a tree, from the root down and the "yes" branch first.}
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
