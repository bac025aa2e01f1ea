\name{pyitr-package}
\alias{pyitr-package}
\alias{pyitr}
\docType{package}
\title{Subgroup analysis for clinical trials, with a check that each finding is real}
\description{
\tabular{ll}{
  \code{\link{find_subgroup}} \tab Who should get which treatment? \cr
  \code{\link{compare_subgroups}} \tab The forest plot of subgroups fixed in advance. \cr
  \code{\link{plan_trial}} \tab How large must the confirming trial be? \cr
  \code{\link{evaluate_rule}} \tab Does that trial confirm the rule? \cr
  \code{\link{find_harm}} \tab Who is at risk of harm? \cr
  \code{\link{screen_harms}} \tab Which of all the adverse events are signals? \cr
  \code{\link{find_beneficiaries}} \tab Whose good response is likely to last? \cr
  \code{\link{segment_responders}} \tab Who will respond, judged early? \cr
  \code{\link{search_rules}} \tab The bare search, on your own scores.
}
Name the columns in \link{formulas} or in arguments. See \link{results} and \link{tidiers} for what
the functions return, and \code{\link{read_trial}} for ADaM and other files.
}
\section{Set-up}{
The work is done in Python, which \pkg{reticulate} starts on first use. The package sets up a Python
of its own, once, from the folder, wheel or git address in \code{options(pyitr.source = )}. If pyitr
is already in a Python, run \code{pyitr r --install} in a terminal to use that one.
}
\section{Data}{
\code{NA} is missing in every type of column. A factor is a nominal covariate, and an ordered factor
keeps its order. A \pkg{haven} column whose codes all have labels is read as those labels. A
right-censored or multi-state \code{Surv} column may be named as \code{outcome} or \code{time}, without
\code{event}.

Resampling is fixed by the \code{seed} argument, and \code{set.seed} has no effect on it.
The simulators follow \code{set.seed}.
}
\section{Conditions}{
A refusal is an error of class \code{pyitr_input_error}, whose message names the cause and the
remedy. A warning has class \code{pyitr_warning}. An interrupt stops the analysis and leaves the
session running.
}
