# Columns that are written as expressions. Each is added to a copy of the data under its own text,
# such as "age > 65", from which predict() works it out again for new patients.

# With these, a patient's value depends on no other patient's.
ROW_WISE <- c(
  "(", "I", "+", "-", "*", "/", "^", "%%", "%/%", "<", "<=", ">", ">=", "==", "!=", "!", "&", "|",
  "%in%", "abs", "exp", "log", "log10", "log1p", "log2", "sqrt", "floor", "ceiling", "round",
  "pmin", "pmax", "ifelse", "is.na", "as.character", "as.logical", "cut"
)

is_row_wise <- function(expression) {
  if (!is.call(expression)) return(TRUE)
  if (!is.name(expression[[1]])) return(FALSE)
  parts <- as.list(expression)[-1]
  name <- as.character(expression[[1]])
  if (name %in% c("c", ":")) return(length(all.vars(expression)) == 0 && all(vapply(parts, is_row_wise, NA)))
  if (name == "%in%" && (length(parts) != 2 || length(all.vars(parts[[2]])))) return(FALSE)
  # cut(age, 3) would take its limits from the data.
  if (name == "cut" && (length(parts) < 2 || called(parts[[2]]) != "c" || length(parts[[2]]) < 3)) {
    return(FALSE)
  }
  name %in% ROW_WISE && all(vapply(parts, is_row_wise, NA))
}

# age > limit becomes age > 65, so that the name says what was done.
with_constants <- function(expression, data, scope) {
  outside <- lapply(stats::setNames(nm = setdiff(all.vars(expression), names(data))), get0, scope)
  is_constant <- function(value) is.atomic(value) && length(value) %in% seq_len(nrow(data) - 1)
  written <- lapply(Filter(is_constant, outside), function(value) {
    str2lang(deparse1(as.vector(value), control = NULL))
  })
  do.call(substitute, list(expression, written))
}

column_name <- function(expression) {
  while (called(expression) %in% c("I", "(")) expression <- expression[[2]]
  if (is.name(expression)) as.character(expression) else deparse1(expression)
}

as_expression <- function(name) tryCatch(str2lang(name), error = function(error) NULL)

add_column <- function(arguments, expression, scope) {
  data <- arguments[["data"]]
  name <- column_name(expression)
  if (name %in% names(data)) return(arguments)
  # An unknown name is left for pyitr, which suggests the column that was meant.
  if (is.name(expression) && NROW(get0(name, scope)) != nrow(data)) return(arguments)
  values <- tryCatch(eval(expression, data, scope), error = function(error) {
    refuse("Cannot work out ", name, ": ", conditionMessage(error), ". Check its columns' names.")
  })
  arguments$data <- with_column(data, name, values)
  arguments
}

with_column <- function(data, name, values) {
  if (NROW(values) != nrow(data) || (NCOL(values) != 1 && !inherits(values, "Surv"))) {
    refuse(name, " does not give one value for each row of the data. Make it a column first.")
  }
  # Arithmetic keeps a column's label, which no longer describes it.
  attr(values, "label") <- NULL
  oldClass(values) <- setdiff(oldClass(values), "AsIs")
  class(data) <- "data.frame"
  data[[name]] <- values
  data
}

# The columns that a result or rule was made with, where a formula had them as expressions. Their
# text may come from a file, so only the functions in ROW_WISE are ever run.
with_derived_columns <- function(data, objects) {
  texts <- function(it) {
    if (inherits(it, "pyitr_result")) it[["settings"]] else if (inherits(it, "pyitr_rule")) unclass(it)
  }
  wanted <- setdiff(as.character(unlist(lapply(objects, texts), use.names = FALSE)), names(data))
  for (name in grep("[-(+*/<>=!&|%^]", wanted, value = TRUE)) {
    expression <- as_expression(name)
    columns <- all.vars(expression)
    if (length(columns) && all(columns %in% names(data)) && is_row_wise(expression)) {
      data <- add_column(list(data = data), expression, baseenv())[["data"]]
    }
  }
  data
}

# As in coxph() and survey, a column may be written bare (weights = w), as an expression or vector
# (event = status == 2), or as a one-sided formula (strata = ~ site + stage).
take_columns <- function(arguments, frame, caller) {
  for (name in intersect(COLUMN_ARGUMENTS, names(arguments))) {
    value <- arguments[[name]]
    rows <- nrow(arguments[["data"]])
    if (is.null(value) || is.character(value) && (length(value) != rows || !anyDuplicated(value))) {
      next
    }
    written <- do.call(substitute, list(as.name(name), frame))
    is_column <- is.name(written) && as.character(written) %in% names(arguments[["data"]])
    if (inherits(value, "formula") && length(value) == 2) {
      parts <- lapply(attr(stats::terms(value), "term.labels"), str2lang)
      arguments <- name_columns(arguments, name, parts, environment(value))
    } else if (is_column || inherits(value, "error")) {
      parts <- if (called(written) == "c") as.list(written)[-1] else list(written)
      arguments <- name_columns(arguments, name, parts, caller)
    } else if (is.atomic(value) && NROW(value) == rows) {
      label <- if (is.language(written)) column_name(written) else name
      own <- sub("^.*[$]", "", label) # trial$arm is the column arm.
      if (identical(arguments[["data"]][[own]], value)) {
        label <- own
      } else {
        arguments$data <- with_column(arguments[["data"]], label, value)
      }
      arguments[[name]] <- label
    }
  }
  arguments
}

name_columns <- function(arguments, name, parts, scope) {
  parts <- lapply(parts, function(part) if (is.character(part)) as.name(part) else part)
  for (part in parts) arguments <- add_column(arguments, part, scope)
  arguments[[name]] <- vapply(parts, column_name, "")
  arguments
}
