\name{pyitr-package}
\alias{pyitr-package}
\alias{pyitr}
\docType{package}
\title{Subgroup analysis for clinical trials, with a check that each finding is real}
\description{
\tabular{ll}{
  \code{\link{find_subgroup}} \tab Who should get which treatment? \cr
  \code{\link{find_harm}} \tab Who is at risk of harm? \cr
  \code{\link{find_beneficiaries}} \tab Whose good response is likely to last? \cr
  \code{\link{segment_responders}} \tab Who will respond, judged early? \cr
  \code{\link{search_rules}} \tab The bare search, on your own scores.
}
Each has the name, arguments and defaults of the Python function that does the work. Columns are
named in quotes. See \link{results} for what they return.
}
\section{Set-up}{
In a terminal, \code{pyitr r} starts R with this package ready. For RStudio or Rscript, run
\code{pyitr r --install} once. Python is then started through \pkg{reticulate} on first use.
}
\section{Data}{
\code{NA} is missing in every type of column. A factor is a nominal covariate, and an ordered factor
keeps its order. A \pkg{haven} column whose codes all have labels is read as those labels. A
right-censored \code{Surv} column may be named as \code{outcome} or \code{time}, without
\code{event}.

Resampling is fixed by the \code{seed} argument, and \code{set.seed} has no effect on it.
}
\section{Conditions}{
A refusal is an error of class \code{pyitr_input_error}, whose message names the cause and the
remedy. A warning has class \code{pyitr_warning}. An interrupt stops the analysis and leaves the
session running.
}
