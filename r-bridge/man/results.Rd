\name{results}
\alias{results}
\alias{print.pyitr_object}
\alias{summary.pyitr_result}
\alias{plot.pyitr_result}
\alias{evaluate}
\alias{report}
\alias{save_result}
\alias{figure_data}
\title{Print, plot, report and save a result}
\description{
A result is a list whose fields are on its function's help page. It cannot be changed.
\code{saveRDS} keeps it whole, with any field that has a row per patient, and it works in a new
session. \code{save_result} leaves those rows out, and writes a file that Python and the command
line read too, and \code{\link{load_result}} reads back.

\code{plot} draws each chart for the size and resolution of the current device. In R Markdown or
Quarto, a result on a line of its own prints as its report, with real tables, and figures at the
size that each needs.
}
\usage{
\method{print}{pyitr_object}(x, ...)
\method{summary}{pyitr_result}(object, ...)
\method{plot}{pyitr_result}(x, path = NULL, which = NULL, ...)
evaluate(object, ...)
figure_data(object)
report(object, path, title = NULL)
save_result(object, path)
}
\arguments{
\item{x, object}{A result.}
\item{path}{A file. For \code{plot} it ends in .png, .pdf or .svg and gets every chart; without it
  each chart is drawn on a page of the current device. \code{report} writes one file: .html, or
  .docx for Word.}
\item{title}{The report's title.}
\item{which}{The numbers of the charts to draw. By default, all.}
\item{...}{For \code{evaluate}, see \code{\link{evaluate.pyitr_responder_result}} and
  \code{\link{evaluate.pyitr_harm_result}}. Otherwise not used.}
}
\value{
\code{summary} gives the findings as text. \code{figure_data} gives a list with a data frame for
each chart, named by its title, for drawing it in another way, as with \pkg{ggplot2}.
}
\examples{
trial <- simulate_contrast_media_trial()
fit <- find_harm(
  nephropathy ~ ckd + diabetes, data = trial, better = "lower",
  treatment = "medium", control = "IOCM", scale = "odds_ratio", threshold = 2
)
summary(fit)
plot(fit, which = 1)
str(figure_data(fit)[[1]])
report(fit, tempfile(fileext = ".html"))

file <- tempfile(fileext = ".json")
save_result(fit, file)
head(predict(load_result(file), trial))
}
