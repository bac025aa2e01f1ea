% Generated from the Python source by `make r-package`. Do not edit.
\name{read_trial}
\alias{read_trial}
\title{Read a table of patients from a file}
\description{
Read a table of patients from a file.

It reads CSV and TSV, Excel, Parquet, SAS (xpt, sas7bdat), Stata, SPSS, R (rds, rda) and
Dataset-JSON. In text files and workbooks it finds the separator, the header and the decimal
mark, skips titles and blank rows, and trims cells. What it cannot settle it refuses, naming
the option that settles it. The file's variable labels, and how it was read, go with the table
into each report.
}
\usage{
read_trial(
  path,
  join = NULL,
  where = NULL,
  id = NULL,
  absent = NULL,
  ordered = NULL,
  sheet = NULL,
  header = NULL,
  decimal = NULL,
  na = NULL,
  as_is = character(),
  encoding = NULL
)
}
\arguments{
\item{path}{The file. "example:gbsg2" is the German Breast Cancer Study Group's trial, which comes
  with pyitr.}
\item{join}{A second file with a row per patient, such as ADSL, whose columns are added by the
  patient identifier that both files have. A join that would lose or repeat patients is refused.}
\item{where}{Conditions that a row must meet, in the language of rules, such as 'PARAMCD == "OS"
  and AGE >= 18'. The rows that are left out are counted.}
\item{id}{The column that names the patient in both files, in any letter case. By default USUBJID,
  or another usual identifier.}
\item{absent}{For patients who have no row at the chosen visit or parameter: "keep" gives each a
  row with a missing outcome, and "drop" only counts them. By default they are kept in ADaM's
  tables of parameters and visits, and dropped in a table of events.}
\item{ordered}{Columns whose levels have an order: list(column = levels from lowest to highest),
  or only the names of columns that hold numbers or labelled codes, or that ADaM numbers.}
\item{sheet}{The sheet of a workbook, or the data frame of an .rda file, if several hold a table.
  A second name is for the file in \code{join}.}
\item{header}{The line or row, counted from 1, that holds the column names. By default it is
  found.}
\item{decimal}{"." or ",": the decimal mark, where a number such as 1,234 can be read both ways.}
\item{na}{The cells that mean missing, besides empty ones. By default NA, N/A, NA, #N/A and ".".
  As list(column = codes), further codes in those columns only, such as 999.}
\item{as_is}{Columns in which a word such as "Total" is a patient's value, and marks no row of
  totals.}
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
