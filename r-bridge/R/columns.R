# Columns that are written as expressions. Each is added to a copy of the data under its own text,
# such as "age > 65", from which predict() works it out again for new patients.

# With these, a patient's value depends on no other patient's.
ROW_WISE <- c(
  "(", "I", "+", "-", "*", "/", "^", "%%", "%/%", "<", "<=", ">", ">=", "==", "!=", "!", "&", "|",
  "%in%", "abs", "exp", "log", "log10", "log1p", "log2", "sqrt", "floor", "ceiling", "round",
  "pmin", "pmax", "ifelse", "is.na", "as.character", "as.logical", "cut"
)

# These ask another package for a random effect, a penalty or a product, and are no columns.
MODEL_TERMS <- "^(frailty.*|pspline|ridge|tt|s|te|ti|t2|Error|strata|cluster|offset|:)$"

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
  if (grepl(MODEL_TERMS, called(expression))) {
    refuse(
      "The term ", name, " is not supported here. Name the column itself, or write cluster(site) ",
      "or strata(site) in the formula for the design."
    )
  }
  # An unknown name is left for pyitr, which suggests the column that was meant.
  if (is.name(expression) && NROW(get0(name, scope)) != nrow(data)) return(arguments)
  values <- tryCatch(eval(expression, with_written_no(data, expression), scope), error = function(error) {
    refuse("Cannot work out ", name, ": ", conditionMessage(error), ". Check its columns' names.")
  })
  arguments$data <- with_column(data, name, values)
  arguments
}

# In one of ADaM's flags a blank is N, where R would make the whole expression NA. An expression
# that asks for the blanks themselves is left alone.
with_written_no <- function(data, expression) {
  if (grepl('is[.]na|""', deparse1(expression))) return(data)
  for (name in grep("FL$", intersect(all.vars(expression), names(data)), TRUE, value = TRUE)) {
    values <- trimws(as.character(data[[name]]))
    if (all(values %in% c("Y", "", NA)) && !"N" %in% levels(data[[name]])) {
      data[[name]] <- ifelse(values %in% "Y", "Y", "N")
    }
  }
  data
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

# An exported rule names a term such as log(x) as a column. R's code works it out if there is none.
with_terms <- function(code, export, rule) {
  names <- unique(vapply(rule[["conditions"]], function(it) as.character(it[["covariate"]]), ""))
  is_term <- function(name) {
    expression <- as_expression(name)
    is.call(expression) && length(all.vars(expression)) > 0 && is_row_wise(expression) &&
      identical(column_name(expression), name)
  }
  terms <- Filter(is_term, names)
  if (export != "to_r") {
    # A name such as mg/dl is more likely a column.
    if (length(terms <- grep("[( ]", terms, value = TRUE))) {
      refuse(
        "The rule has the term ", terms[1], ", which only R can work out. Use Rule.to_r(), or make ",
        "the term a column with a plain name before the analysis."
      )
    }
    return(code)
  }
  if (length(terms) == 0) return(code)
  quoted <- vapply(terms, function(name) deparse1(as.name(name), backtick = TRUE), "")
  steps <- sprintf("if (!exists(%s)) %s <- %s; ", vapply(terms, deparse1, ""), quoted, terms)
  paste0("local({", paste(steps, collapse = ""), code, "})")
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
      parts <- one_sided_terms(value, name)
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

one_sided_terms <- function(formula, argument) {
  if ("." %in% all.vars(formula)) refuse("A dot is not supported in ", argument, "=. Name the columns.")
  model <- stats::terms(formula)
  parts <- lapply(attr(model, "term.labels"), str2lang)
  if (any(vapply(parts, called, "") == "|")) refuse_random_effects()
  c(parts, as.list(attr(model, "variables"))[-1][attr(model, "offset")])
}

refuse_random_effects <- function() {
  refuse("Random effects are not supported. Write cluster(site) or strata(site) for the design.")
}

name_columns <- function(arguments, name, parts, scope) {
  parts <- lapply(parts, function(part) if (is.character(part)) as.name(part) else part)
  for (part in parts) arguments <- add_column(arguments, part, scope)
  arguments[[name]] <- vapply(parts, column_name, "")
  arguments
}
