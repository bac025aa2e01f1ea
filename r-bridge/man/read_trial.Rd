% Generated from the Python source by `make r-package`. Do not edit.
\name{read_trial}
\alias{read_trial}
\title{Read a table of patients from a file}
\description{
Read a table of patients from a file.

It reads CSV and TSV, Excel, Parquet, SAS (xpt, sas7bdat), Stata, SPSS and RDS. In text files
and workbooks it finds the separator, the header and the decimal mark, skips titles and blank
rows, and trims cells. What it cannot settle it refuses, naming the option that settles it.
}
\usage{
read_trial(
  path,
  sheet = NULL,
  header = NULL,
  decimal = NULL,
  na = NULL,
  encoding = NULL
)
}
\arguments{
\item{path}{The file. "example:gbsg2" is the German Breast Cancer Study Group's trial, which comes
  with pyitr.}
\item{sheet}{The sheet of a workbook, if several hold a table.}
\item{header}{The line or row, counted from 1, that holds the column names. By default it is
  found.}
\item{decimal}{"." or ",": the decimal mark, where a number such as 1,234 can be read both ways.}
\item{na}{The cells that mean missing, besides empty ones. By default NA, N/A, NA, #N/A and ".".}
\item{encoding}{The encoding of text that is not Unicode or Windows-1252, such as "cp932", or of a
  SAS, Stata or SPSS file that does not state its own.}
}
\value{
A data frame.
}
\seealso{\link{pyitr-package}, \link{results}, \link{tidiers}}
\examples{
str(read_trial("example:gbsg2"))
}
