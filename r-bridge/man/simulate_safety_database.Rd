% Generated from the Python source by `make r-package`. Do not edit.
\name{simulate_safety_database}
\alias{simulate_safety_database}
\title{Two simulated tables for \code{screen_harms}: \code{patients}, and \code{events} with a row per event}
\description{
Two simulated tables for \code{screen_harms}: \code{patients}, and \code{events} with a row per event.

Patients have \code{patient}, \code{arm}, \code{sex}, \code{age} and \code{days} at risk. Events have \code{patient}, \code{term}
and \code{organ_class}. Most terms are rare, and frail patients have more of all of them.
}
\usage{
simulate_safety_database(n = 1200, terms = 200, harmful = TRUE, seed = NULL)
}
\arguments{
\item{n}{(whole number) The number of patients.}
\item{terms}{(whole number) The number of terms that can occur.}
\item{harmful}{(logical) Whether the drug causes Rash in everyone, and Dizziness in women.}
\item{seed}{A whole number. By default it is drawn, so that \code{set.seed} holds.}
}
\value{
A list.
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
head(simulate_safety_database())
}
