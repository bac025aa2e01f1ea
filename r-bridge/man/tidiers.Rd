\name{tidiers}
\alias{tidiers}
\alias{tidy}
\alias{glance}
\alias{augment}
\alias{tidy.pyitr_result}
\alias{glance.pyitr_result}
\alias{augment.pyitr_result}
\alias{as.data.frame.pyitr_result}
\alias{confint.pyitr_result}
\alias{nobs.pyitr_result}
\title{A result as data frames}
\description{
These work on every result, with or without \pkg{broom}. A result's main table is its effects by
subgroup, its terms, or its designs.
}
\usage{
\method{tidy}{pyitr_result}(x, conf.int = TRUE, conf.level = 0.95, exponentiate = NULL, ...)
\method{glance}{pyitr_result}(x, ...)
\method{augment}{pyitr_result}(x, data, newdata = data, ...)
\method{as.data.frame}{pyitr_result}(x, row.names = NULL, optional = FALSE, ...)
\method{confint}{pyitr_result}(object, parm, level = 0.95, ...)
\method{nobs}{pyitr_result}(object, ...)
}
\arguments{
\item{x, object}{A result.}
\item{conf.int}{Whether to keep the columns of confidence limits.}
\item{conf.level, level}{Only 0.95.}
\item{exponentiate}{\code{FALSE} gives the logarithm of a ratio and of its limits, as
  \code{mice::pool} needs. \code{TRUE} is refused unless the estimates are ratios.}
\item{data, newdata}{The patients, as a data frame. A result does not keep them.}
\item{row.names, optional}{As in \code{\link[base]{as.data.frame}}.}
\item{parm}{The names or numbers of the rows to give. By default, all.}
\item{...}{For \code{augment}, passed to \code{predict}. Otherwise not used.}
}
\value{
\code{as.data.frame} gives the main table. \code{tidy} gives it with \pkg{broom}'s names:
\code{term}, \code{estimate}, \code{conf.low}, \code{conf.high} and \code{p.value}. A ratio is
given as a ratio, and its \code{std.error} is that of its logarithm, as with \pkg{broom}'s
\code{exponentiate = TRUE}.

\code{confint} gives a matrix with a row for each of those, which is \code{NA} where there is no
interval, and further rows for corrected or shrunken estimates. For a subgroup that a search chose,
report the row that is marked \code{(corrected)}.

\code{glance} gives one row: the finding, the p-values and the result's other single values.
\code{augment} gives the patients with what \code{predict} says of each, in columns whose names
start with a dot. \code{nobs} gives the number of patients analysed.
}
\examples{
trial <- read_trial("example:gbsg2")
fit <- find_subgroup(
  Surv(time, cens) ~ age + progrec, trial, treatment = "horTh", control = "no", better = "higher",
  resamples = 200
)
tidy(fit)
glance(fit)
confint(fit)
head(augment(fit, trial))
}
